cmake_minimum_required(VERSION 3.25)
project(ringsmith LANGUAGES C CXX)

option(RINGSMITH_COMPILER "Build the compiler, which needs MLIR" ON)
option(RINGSMITH_CUDA "Build the CUDA back end, which needs nvcc" ON)
option(RINGSMITH_TESTS "Build the tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Constants must encode to the same bits on every machine, so products and sums are never fused.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off>")
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(runtime)
if(RINGSMITH_COMPILER)
  include(cmake/StaticMlir.cmake)
  add_subdirectory(dialects)
  add_subdirectory(passes)
endif()
