# Makes the layer of a dialect, from its folder, its ops/ and what TableGen makes of `definition`.
function(ringsmith_dialect dialect definition)
  set(folder dialects/${dialect})
  set(source ${folder}/${definition})
  ringsmith_tablegen(generated ${source} ${folder}/Dialect.h.inc -gen-dialect-decls -dialect=${dialect})
  ringsmith_tablegen(generated ${source} ${folder}/Dialect.cpp.inc -gen-dialect-defs -dialect=${dialect})
  ringsmith_tablegen(generated ${source} ${folder}/Ops.h.inc -gen-op-decls)
  ringsmith_tablegen(generated ${source} ${folder}/Ops.cpp.inc -gen-op-defs)
  ringsmith_tablegen(generated ${folder}/Interfaces.td ${folder}/Interfaces.h.inc -gen-op-interface-decls)
  ringsmith_tablegen(generated ${folder}/Interfaces.td ${folder}/Interfaces.cpp.inc -gen-op-interface-defs)
  if(dialect STREQUAL rs)
    ringsmith_tablegen(generated ${source} ${folder}/Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=rs)
    ringsmith_tablegen(generated ${source} ${folder}/Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=rs)
  else()
    ringsmith_tablegen(generated ${source} ${folder}/Types.h.inc -gen-typedef-decls -typedefs-dialect=${dialect})
    ringsmith_tablegen(generated ${source} ${folder}/Types.cpp.inc -gen-typedef-defs -typedefs-dialect=${dialect})
  endif()
  file(GLOB ops CONFIGURE_DEPENDS ${dialect}/ops/*.cpp)
  ringsmith_layer(${folder} SOURCES ${ops} ${generated} ${ARGN})
endfunction()

ringsmith_dialect(rs Rs.td USES runtime/format ringsmith_mlir)
ringsmith_dialect(fhe Fhe.td USES dialects/rs runtime/clear)
ringsmith_dialect(rlwe Rlwe.td USES dialects/fhe)
ringsmith_dialect(poly Poly.td USES dialects/rs)

# MLIR's headers take most of the time to compile each file, so all layers share one reading of them.
target_precompile_headers(ringsmith_dialects_rs PRIVATE
  <mlir/IR/DialectImplementation.h> <mlir/IR/PatternMatch.h> <mlir/Interfaces/LoopLikeInterface.h>
  <mlir/Interfaces/SideEffectInterfaces.h> <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h>
  <llvm/ADT/TypeSwitch.h> <complex> <map> <set> <gmpxx.h>)
foreach(dialect fhe rlwe poly)
  target_precompile_headers(ringsmith_dialects_${dialect} REUSE_FROM ringsmith_dialects_rs)
endforeach()
