#include "passes/driver/Attempts.h"

#include "dialects/fhe/Fhe.h"
#include "passes/analysis/Depth.h"
#include "passes/bootstrap/Passes.h"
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

bool hasShapeOf(const Port &port, ArrayRef<int64_t> shape) {
  Shape own = port.shape;
  if (port.anyRows)
    own.front() = ShapedType::kDynamic;
  return ArrayRef(own) == shape;
}

Attempt::Attempt(rs::CircuitOp original, const rs::Setting &setting, AxisOrder order, bool converts)
    : circuit(original.clone()) {
  setting.attachTo(*circuit);
  circuit->removeChainAttr();
  if (failed(runPasses(*circuit, [&](PassManager &passes) {
        passes.addPass(layout::createAssignLayouts({order, converts}));
      }))) {
    circuit = nullptr;
    return;
  }
  for (const Value value : rs::valuesOf(*circuit)) {
    if (!rs::layoutOf(value.getType()))
      continue;
    isComplex |= isa<fhe::ComplexType>(fhe::elementOf(value));
    const rs::Packing packing(value.getType());
    types.push_back(value.getType());
    ciphertexts += packing.ciphertexts();
    const bool isInput = value.getDefiningOp<fhe::InputOp>();
    if (!isInput && llvm::none_of(value.getUsers(), llvm::IsaPred<fhe::OutputOp>))
      continue;
    (isInput ? inputs : outputs) += packing.ciphertexts();
    fullPorts += llvm::divideCeilSigned(llvm::product_of(packing.shape),
                                        int64_t{1} << setting.plain.slotBits);
  }
}

// Lowering takes time in proportion to the ciphertexts. A few thousand take no time to speak of,
// and millions take gigabytes. Between the two, a packing is passed over if it has so many times
// another's that no saving in rotations could make up for them.
constexpr int64_t fewCiphertexts = 4096, mostCiphertexts = 1 << 23, worstRatio = 16;

bool Attempt::isQuickToLower() const { return ciphertexts <= fewCiphertexts; }

bool Attempt::isComparableTo(int64_t fewest) const {
  return isQuickToLower() || ciphertexts <= worstRatio * fewest;
}

/// A pool that collects keeps the ciphertexts of all chunks, and the plan names each row of each
/// step that reduces them. That takes the compiler some 8 KB for each ciphertext and level, or
/// more. A maximum of a million reals keeps 38 ciphertexts at N = 2^16, and 38,912 at N = 64.
static LogicalResult checkCollections(rs::CircuitOp circuit) {
  constexpr int64_t mostCiphertextsTimesLevels = 1 << 20;
  for (fhe::PoolOp pool : rs::opsOf<fhe::PoolOp>(circuit)) {
    if (!pool.getCollects())
      continue;
    const Depths depths(circuit);
    const int64_t levels = std::max(depths.total() - depths[pool], 1U);
    if (rs::Packing(pool.getType()).ciphertexts() <= mostCiphertextsTimesLevels / levels)
      continue;
    InFlightDiagnostic error = emitError(pool.getLoc())
                               << "this keeps every row until the last has come, and max_rows="
                               << pool.getMaxRows() << " takes too many ciphertexts at ring degree "
                               << circuit.getRingAttr().getDegree();
    error.attachNote() << "lower max_rows="
                       << (circuit.getOptions().getRingDegree() ? ", or use a larger ring" : "");
    return error;
  }
  return success();
}

LogicalResult lower(const Attempt &attempt, bool sketch, const Manifest *earlier) {
  rs::CircuitOp circuit = *attempt.circuit;
  if (failed(checkCollections(circuit)))
    return failure();
  if (attempt.ciphertexts > mostCiphertexts)
    return emitError(circuit.getLoc()) << "this circuit takes " << attempt.ciphertexts
                                       << " ciphertexts in this layout, and the limit is "
                                       << mostCiphertexts << "; give it a first axis of None";
  if (failed(runPasses(circuit, [&](PassManager &passes) {
        passes.addPass(layout::createFheToRlwe({sketch}));
        passes.addPass(createCSEPass());
      })))
    return failure();
  for (rlwe::InputOp input : circuit.getOps<rlwe::InputOp>())
    if (const Input *old = earlier ? findInput(*earlier, input.getName()) : nullptr)
      for (auto [number, level] : llvm::enumerate(earlier->levels))
        if (level == old->level)
          input.setPinnedLevel(number);
  return success();
}

LogicalResult place(rs::CircuitOp circuit, const std::optional<Refreshing> &refreshing) {
  if (refreshing &&
      failed(bootstrap::placeBootstraps(circuit, refreshing->levels, refreshing->slotBits,
                                        refreshing->mindsInputs)))
    return emitError(circuit.getLoc(), "an op spends more levels than a bootstrap would leave it");
  return runPasses(circuit, [&](PassManager &passes) {
    if (refreshing)
      passes.addPass(bootstrap::createBuildBootstraps(
          {refreshing->isComplex, refreshing->modulus, refreshing->slotBits}));
    passes.addPass(rlwe::createPlaceRescales());
    passes.addPass(rlwe::createPlaceRelinearizations());
  });
}

OwnedCircuit complete(OwnedCircuit sketch, rs::CircuitOp original,
                      const std::optional<Refreshing> &refreshing, const Manifest *earlier) {
  if (rs::opsOf<rlwe::DiagonalsOp>(*sketch).empty())
    return sketch;
  const rs::Setting setting(*sketch);
  const rs::PackingAttr packing = sketch->getPackingAttr();
  Attempt whole(original, setting, packing.getOrder(), packing.getConverts());
  if (!whole.circuit || failed(lower(whole, /*sketch=*/false, earlier)) ||
      failed(place(*whole.circuit, refreshing)))
    return nullptr;
  // Equal diagonals that the sketch took for different ones let ops merge, and levels move.
  const auto typesOf = [](rs::CircuitOp circuit) {
    return llvm::map_to_vector(rlwe::ciphertextsOf(circuit),
                               [](Value value) { return value.getType(); });
  };
  if (earlier || typesOf(*sketch) == typesOf(*whole.circuit))
    setting.attachTo(*whole.circuit);
  else if (double bits = 0;
           failed(rlwe::selectParameters(*whole.circuit, setting.security != 0, bits)))
    return nullptr;
  return std::move(whole.circuit);
}

} // namespace ringsmith
