file(GLOB definitions CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} */Passes.td)
foreach(definition IN LISTS definitions)
  cmake_path(GET definition PARENT_PATH folder)
  ringsmith_tablegen(generated ${definition} ${folder}/Passes.h.inc -gen-pass-decls)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS 
  analysis/*.cpp fhe/*.cpp schemes/*.cpp layout/*.cpp rlwe/*.cpp poly/*.cpp emit/*.cpp driver/*.cpp)
add_library(ringsmith_passes STATIC ${sources} ${generated})
target_link_libraries(ringsmith_passes PUBLIC ringsmith_dialects)
target_precompile_headers(ringsmith_passes REUSE_FROM ringsmith_dialects)

add_executable(ringsmith-opt tools/Opt.cpp)
target_link_libraries(ringsmith-opt PRIVATE ringsmith_passes MLIROptLib)
set_target_properties(ringsmith-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(ringsmith-compile tools/Compile.cpp)
target_link_libraries(ringsmith-compile PRIVATE ringsmith_passes)
set_target_properties(ringsmith-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${RINGSMITH_NATIVE}/bin)
