# One executable for each folder of test/runtime: build/bin/test-FOLDER. GoogleTest is linked
# statically, so that they also run on a GPU host with no build tools.

find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/runtime runtime/*/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  set(target test-${folder})
  if(NOT TARGET ${target})
    add_executable(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    # Kernels are tested through the back ends, and through the large integers that share them.
    string(REPLACE kernels bigint layer ${folder})
    target_link_libraries(${target} PRIVATE GTest::gtest_main ringsmith_runtime_${layer})
    # Optimizing GoogleTest's macros takes longer than running them.
    target_compile_options(${target} PRIVATE -O1)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    add_test(NAME ${folder} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
  target_sources(${target} PRIVATE runtime/${source})
endforeach()

# Includes `header` as a source of runtime/`layer` would.
function(add_include_test name layer header)
  set(folders $<TARGET_PROPERTY:ringsmith_runtime_${layer},INCLUDE_DIRECTORIES>)
  add_test(NAME ${name} COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 "-I$<JOIN:${folders},;-I>" -include ${header}
            -E -x c++ /dev/null -o /dev/null)
endfunction()

add_include_test(include-downward plan runtime/math/Error.h)
add_include_test(include-upward format runtime/plan/Plan.h)
add_include_test(include-sideways cpu runtime/cuda/CudaBackend.h)
set_tests_properties(include-upward include-sideways PROPERTIES
  PASS_REGULAR_EXPRESSION "file not found|No such file")

# What lit cannot reach of the compiler.
if(RINGSMITH_COMPILER)
  file(GLOB sources CONFIGURE_DEPENDS passes/*/*.cpp)
  add_executable(test-passes ${sources})
  target_link_libraries(test-passes PRIVATE GTest::gtest_main ringsmith_passes_driver)
  set_target_properties(test-passes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_test(NAME passes COMMAND test-passes)
endif()
