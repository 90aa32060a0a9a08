cmake_minimum_required(VERSION 3.25)

# The compiler is built with Clang and lld. Under pip, $CXX names whatever built Python.
find_program(RINGSMITH_CLANG clang++-22)
if(RINGSMITH_CLANG AND NOT CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  set(CMAKE_CXX_COMPILER ${RINGSMITH_CLANG})
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
project(ringsmith LANGUAGES C CXX)

include(cmake/Nvcc.cmake)
include(cmake/Layers.cmake)
include(CMakeDependentOption)
option(RINGSMITH_COMPILER "Build the compiler, which needs MLIR" ON)
cmake_dependent_option(RINGSMITH_CUDA "Build the CUDA back end" ON CMAKE_CUDA_COMPILER OFF)
option(RINGSMITH_TESTS "Build the tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Constants must encode to the same bits on every machine, so products and sums are never fused.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off>")

# The native part of the Python package: bin/, lib/ and include/. A developer's build writes it
# into the checkout, so that the package runs from there.
if(SKBUILD)
  set(RINGSMITH_NATIVE ${PROJECT_BINARY_DIR}/_native)
else()
  set(RINGSMITH_NATIVE ${PROJECT_SOURCE_DIR}/frontend/ringsmith/_native CACHE PATH
      "Where the compiler, the libraries and the headers are built")
endif()
set(RINGSMITH_INSTALL ringsmith/_native)

if(RINGSMITH_CUDA AND nvcc_fault)
  message(FATAL_ERROR "${nvcc_fault}")
elseif(RINGSMITH_CUDA)
  include(cmake/Cuda.cmake)
elseif(NOT CMAKE_CUDA_COMPILER)
  message(WARNING "nvcc was not found: this build runs on the CPU only")
endif()

add_subdirectory(runtime)
add_custom_target(ringsmith_native DEPENDS ringsmith ringsmith_bundle)
if(RINGSMITH_COMPILER)
  include(cmake/StaticMlir.cmake)
  add_subdirectory(dialects)
  add_subdirectory(passes)
  add_dependencies(ringsmith_native ringsmith-compile)
  install(TARGETS ringsmith-compile DESTINATION ${RINGSMITH_INSTALL}/bin)
endif()
if(RINGSMITH_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(benchmarks/ntl)
  add_subdirectory(benchmarks)
endif()
