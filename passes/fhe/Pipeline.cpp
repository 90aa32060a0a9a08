#include "passes/fhe/Passes.h"

namespace ringsmith::fhe {

void buildNormalFormPipeline(mlir::OpPassManager &passes, const Sampler &sampler, NormalForm form) {
  passes.addPass(createCarryState());
  passes.addPass(createChooseArithmetic(form.arithmetic));
  if (form.margin > 0)
    passes.addPass(createGuardAssumptions({form.margin}));
  passes.addPass(createUnrollLoops({.all = !form.keepsLoops}));
  passes.addPass(createFormProducts());
  passes.addPass(createLinearize());
  passes.addPass(createExpandComparisons(sampler));
  passes.addPass(createFitFunctions(sampler));
  passes.addPass(createBatch());
  // No witness may share a ciphertext with a value that is bootstrapped, so they are not batched.
  passes.addPass(createAddWitnesses());
  passes.addPass(createLinearize());
  passes.addPass(createInferRanges());
  // Nothing is simplified from here on, so the bounds of these steps stay as they are known.
  passes.addPass(createExpandSteps());
  passes.addPass(createHideResults());
}

} // namespace ringsmith::fhe
