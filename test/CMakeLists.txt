# One executable for each folder of test/runtime: build/bin/test-FOLDER. GoogleTest is linked
# statically, so that they also run on a GPU host with no build tools.

find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/runtime runtime/*/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  set(target test-${folder})
  if(NOT TARGET ${target})
    add_executable(${target})
    target_link_libraries(${target} PRIVATE GTest::gtest_main)
    if(folder MATCHES "^(math|encoding|format|clear)$")
      target_link_libraries(${target} PRIVATE ringsmith_common)
    else()
      target_link_libraries(${target} PRIVATE ringsmith_runtime)
    endif()
    # Optimizing GoogleTest's macros takes longer than running them.
    target_compile_options(${target} PRIVATE -O1)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    add_test(NAME ${folder} COMMAND ${target})
  endif()
  target_sources(${target} PRIVATE runtime/${source})
endforeach()
