file(GLOB definitions CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} */*.td)
foreach(definition IN LISTS definitions)
  cmake_path(GET definition PARENT_PATH folder)
  cmake_path(GET folder FILENAME dialect)
  ringsmith_tablegen(generated ${definition} ${folder}/Dialect.h.inc -gen-dialect-decls -dialect=${dialect})
  ringsmith_tablegen(generated ${definition} ${folder}/Dialect.cpp.inc -gen-dialect-defs -dialect=${dialect})
  ringsmith_tablegen(generated ${definition} ${folder}/Types.h.inc -gen-typedef-decls -typedefs-dialect=${dialect})
  ringsmith_tablegen(generated ${definition} ${folder}/Types.cpp.inc -gen-typedef-defs -typedefs-dialect=${dialect})
  ringsmith_tablegen(generated ${definition} ${folder}/Ops.h.inc -gen-op-decls)
  ringsmith_tablegen(generated ${definition} ${folder}/Ops.cpp.inc -gen-op-defs)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
add_library(ringsmith_dialects STATIC ${sources} ${generated})
target_link_libraries(ringsmith_dialects PUBLIC ringsmith_mlir ringsmith_common)
target_precompile_headers(ringsmith_dialects PRIVATE
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/IR/BuiltinOps.h> <mlir/IR/DialectImplementation.h>
  <mlir/IR/PatternMatch.h> <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h> <llvm/ADT/TypeSwitch.h>
  <complex> <map> <gmpxx.h>)
