#include "passes/schemes/NoiseAnalysis.h"

#include "dialects/rlwe/NoiseTerms.h"

using namespace mlir;

namespace ringsmith {

/// The one ciphertext for which a polynomial's steps stand.
static void describeStepsInput(rlwe::PolynomialOp op, rlwe::NoiseTerms &noise) {
  noise.magnitudes = {op.getRadius()};
  if (!noise.rules.setting.plain.exact())
    return;
  noise.terms.rows = rlwe::batchOf(op);
  noise.terms.cellOf.resize(noise.terms.rows);
  for (int64_t index = 0; index < rlwe::batchOf(op); ++index)
    noise.carry(index, {op.getInput(), index}, 1);
}

std::optional<rs::ErrorTerms> NoiseModel::describe(Value value, const rs::Errors &errors) const {
  if (!rlwe::isCiphertext(value))
    return std::nullopt;
  rlwe::NoiseTerms noise(value, rules, errors, magnitudes);
  if (auto op = value.getDefiningOp<rlwe::CiphertextOpInterface>()) {
    op.describeNoise(noise);
    if (const DenseF64ArrayAttr bounds = op.getBoundsAttr())
      for (auto [magnitude, bound] : llvm::zip(noise.magnitudes, bounds.asArrayRef()))
        magnitude = std::fmin(magnitude, bound);
  } else if (auto procedure = dyn_cast<rs::ProcedureOp>(rs::ownerOf(value))) {
    llvm::fill(noise.magnitudes, procedure.getBound());
  } else {
    describeStepsInput(cast<rlwe::PolynomialOp>(rs::ownerOf(value)), noise);
  }
  magnitudes[value] = std::move(noise.magnitudes);
  return std::move(noise.terms);
}

rs::ErrorTerms NoiseModel::describeCopy(Value from, Value to, const rs::Errors & /*errors*/) const {
  auto [loop, number] = rs::stateOf(to);
  const auto bounds =
      loop.getBounds() ? cast<DenseF64ArrayAttr>(loop.getBoundsAttr()[number]) : nullptr;
  rs::ErrorTerms terms(rlwe::batchOf(to));
  magnitudes[to].resize(terms.rows);
  for (auto [row, magnitude] : llvm::enumerate(magnitudes[to])) {
    terms.carry(row, terms.operand(from), row, 1);
    magnitude = rules.setting.plain.exact() ? 0 : bounds[row];
  }
  return terms;
}

SmallVector<rlwe::AssumeOp> cutsOf(rs::CircuitOp circuit) {
  return rs::opsOf<rlwe::AssumeOp>(circuit, [](rlwe::AssumeOp op) { return op.getTolerance(); });
}

bool isQuietEnough(rs::CircuitOp circuit, const Scheme &scheme) {
  const NoiseAnalysis analysis(scheme, circuit);
  return llvm::all_of(circuit.getOps<rlwe::OutputOp>(),
                      [&](rlwe::OutputOp output) { return analysis.judge(output).share <= 1; }) &&
         llvm::all_of(cutsOf(circuit),
                      [&](rlwe::AssumeOp cut) { return analysis.shareOf(cut) <= 1; });
}

} // namespace ringsmith
