#include "passes/driver/Attempts.h"

#include "passes/layout/Passes.h"
#include "passes/rlwe/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace ringsmith {

LogicalResult runPasses(rs::CircuitOp circuit, llvm::function_ref<void(PassManager &)> add) {
  PassManager passes(circuit->getName());
  passes.enableVerifier(false);
  add(passes);
  return success(succeeded(passes.run(circuit)) && succeeded(verify(circuit)));
}

std::vector<Diagnostic> HeldDiagnostics::take() {
  std::vector<Diagnostic> taken;
  for (Diagnostic &diagnostic : held)
    if (taken.empty() || taken.back().getSeverity() != DiagnosticSeverity::Error)
      taken.push_back(std::move(diagnostic));
  held.clear();
  return taken;
}

void emitAll(MLIRContext *context, std::vector<Diagnostic> diagnostics) {
  for (Diagnostic &diagnostic : diagnostics)
    context->getDiagEngine().emit(std::move(diagnostic));
}

const Input *findInput(const Manifest &manifest, StringRef name) {
  const auto found = std::ranges::find(manifest.inputs, name, &Input::name);
  return found == manifest.inputs.end() ? nullptr : &*found;
}

OwnedCircuit withLayouts(rs::CircuitOp circuit, const rs::Setting &setting, AxisOrder order) {
  OwnedCircuit copy = circuit.clone();
  setting.attachTo(*copy);
  copy->removeChainAttr();
  if (failed(runPasses(*copy, [&](PassManager &passes) {
        passes.addPass(layout::createAssignLayouts({order}));
      })))
    return nullptr;
  return copy;
}

LogicalResult lowerAndPlace(rs::CircuitOp circuit, bool sketch, const Manifest *earlier) {
  if (failed(runPasses(circuit, [&](PassManager &passes) {
        passes.addPass(layout::createFheToRlwe({sketch}));
      })))
    return failure();
  for (rlwe::InputOp input : circuit.getOps<rlwe::InputOp>())
    if (const Input *old = earlier ? findInput(*earlier, input.getName()) : nullptr)
      for (auto [number, level] : llvm::enumerate(earlier->levels))
        if (level == old->level)
          input.setPinnedLevel(number);
  return runPasses(circuit, [](PassManager &passes) {
    passes.addPass(createCSEPass());
    passes.addPass(rlwe::createPlaceRescales());
    passes.addPass(rlwe::createPlaceRelinearizations());
  });
}

OwnedCircuit complete(OwnedCircuit sketch, rs::CircuitOp original, const Manifest *earlier) {
  if (rs::opsOf<rlwe::DiagonalsOp>(*sketch).empty())
    return sketch;
  const rs::Setting setting(*sketch);
  OwnedCircuit whole = withLayouts(original, setting, sketch->getPackingAttr().getOrder());
  if (!whole || failed(lowerAndPlace(*whole, /*sketch=*/false, earlier)))
    return nullptr;
  setting.attachTo(*whole);
  return whole;
}

} // namespace ringsmith
