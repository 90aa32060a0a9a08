#include "passes/fhe/Passes.h"

namespace ringsmith::fhe {

void buildNormalFormPipeline(mlir::OpPassManager &passes, const Sampler &sampler) {
  passes.addPass(createChooseArithmetic());
  mlir::OpPassManager &circuit = passes.nest<mlir::func::FuncOp>();
  circuit.addPass(createFormProducts());
  circuit.addPass(createLinearize());
  circuit.addPass(createFitFunctions(sampler));
  circuit.addPass(createBatch());
  circuit.addPass(createLinearize());
  circuit.addPass(createInferRanges());
  // Nothing is simplified from here on, so the bounds of these steps stay as they are known.
  circuit.addPass(createExpandPolynomials());
  circuit.addPass(createExpandLookups());
  circuit.addPass(createHideResults());
}

} // namespace ringsmith::fhe
