// Chooses one recipe for all of a circuit's bootstraps, so that they share their keys and
// diagonals.
//
// The circuit is analysed with no noise but a nominal error in each bootstrap. That shows how large
// the slots are that get bootstrapped, and by what factor that error may grow.

#include "passes/bootstrap/Passes.h"
#include "passes/bootstrap/Periods.h"
#include "passes/bootstrap/Steps.h"
#include "passes/schemes/NoiseAnalysis.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith::bootstrap {

#define GEN_PASS_DEF_BUILDBOOTSTRAPS
#include "passes/bootstrap/Passes.h.inc"

namespace {

/// Ciphertexts that are bootstrapped together read each key and diagonal once. But the plan and its
/// memory grow with them, and by this many the sharing has gained most of what it can.
constexpr int64_t mostTogether = 4;

class Noiseless : public rlwe::Rules {
public:
  using Rules::Rules;

  Sources fresh(Type /*type*/, long double /*magnitude*/) const override { return {}; }
  Sources addend(Type /*type*/, long double /*magnitude*/) const override { return {}; }
  Multiplier scalar(long double weight, Type /*from*/, Type /*to*/) const override {
    return {std::abs(weight)};
  }
  Multiplier plaintext(long double magnitude, uint32_t /*period*/, Type /*from*/,
                       Type /*to*/) const override {
    return {magnitude};
  }
  Effect rescale(Type /*from*/, Type /*to*/, long double /*magnitude*/) const override {
    return {};
  }
  rlwe::Source rounding(Type /*type*/) const override { return {0}; }
  rlwe::Source keySwitch(Type /*type*/, unsigned /*level*/,
                         const Gadget * /*gadget*/) const override {
    return {0};
  }
};

FailureOr<Recipe> recipeFor(rs::CircuitOp circuit, ArrayRef<rlwe::BootstrapOp> bootstraps) {
  rs::Setting setting(circuit);
  setting.levels.resize(1);
  const Noiseless rules(setting);
  const NoiseModel model(rules);
  const ErrorAnalysis errors(model, circuit);

  double allowed = INFINITY;
  const auto allow = [&](Value value, long double tolerance) {
    allowed = std::min(allowed, static_cast<double>(rlwe::BootstrapOp::nominalError * tolerance /
                                                    errors.worst(value)));
  };
  for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
    allow(output.getValue(), *output.getTolerance());
  for (rlwe::AssumeOp cut : cutsOf(circuit))
    allow(cut.getInput(), *cut.getTolerance());
  circuit.walk([&](rlwe::PolynomialOp op) { allow(op.getInput(), op.getHarmlessError()); });

  const auto magnitudeOf = [&](rlwe::BootstrapOp op) {
    return static_cast<double>(*llvm::max_element(model.magnitudes.at(op)));
  };
  rlwe::BootstrapOp largest = std::ranges::max(bootstraps, {}, magnitudeOf);
  // Slots that are 0 still have noise, and an error as large as the slots is no use.
  allowed = std::min(allowed, std::max(magnitudeOf(largest), 0x1p-40));
  const double bound = std::max(magnitudeOf(largest), allowed);
  double reach = 0;
  for (rlwe::BootstrapOp op : bootstraps)
    reach = std::max<double>(reach, *llvm::max_element(model.magnitudes.at(op.getInput())));
  // A little more, for the noise.
  reach *= 1.01;
  if (std::optional<Recipe> recipe =
          chooseRecipe(bound, reach, allowed,
                       weightFor(setting.ring.degree, circuit.getOptions().getSecurity())))
    return std::move(*recipe);
  return emitError(largest.getLoc()) << llvm::formatv(
             "this value may reach {0:e1}, and the tolerance lets its bootstrap err by {1:e1}, "
             "which is finer than any can be",
             bound, allowed);
}

/// Replaces a large batch's bootstrap by several.
void split(rlwe::BootstrapOp op, const layout::SlotContext &shared) {
  const int64_t batch = rlwe::batchOf(op);
  if (batch <= mostTogether)
    return;
  layout::SlotBuilder builder(op.getLoc(), OpBuilder(op), shared);
  std::vector<layout::Summand> joined;
  for (int64_t first = 0; first < batch; first += mostTogether) {
    const int64_t size = std::min(mostTogether, batch - first);
    std::vector<layout::Summand> picked;
    for (const int64_t row : llvm::seq(size))
      picked.push_back({row, op.getInput(), first + row});
    auto part = rlwe::BootstrapOp::create(builder, builder.sum(size, picked));
    part.setLevel(op.getLevel());
    if (op.getBounds())
      part.setBounds(op.getBounds()->slice(first, size));
    for (const int64_t row : llvm::seq(size))
      joined.push_back({first + row, part, row});
  }
  op.replaceAllUsesWith(builder.sum(batch, joined));
  op.erase();
}

struct BuildBootstraps : impl::BuildBootstrapsBase<BuildBootstraps> {
  using Base::Base;

  void runOnOperation() override {
    rs::CircuitOp circuit = getOperation();
    const SmallVector<rlwe::BootstrapOp> bootstraps = rs::opsOf<rlwe::BootstrapOp>(circuit);
    if (bootstraps.empty())
      return;
    if (circuit.getOptions().getShareResults()) {
      emitError(bootstraps.front()->getLoc(),
                "a bootstrap's error depends on its keys in ways that flooding is not sized to "
                "hide, so share_results=True allows none");
      return signalPassFailure();
    }
    FailureOr<Recipe> recipe = recipeFor(circuit, bootstraps);
    if (failed(recipe))
      return signalPassFailure();
    const layout::SlotContext shared(circuit, /*sketch=*/false);
    for (const rlwe::BootstrapOp op : bootstraps)
      split(op, shared);
    StepBuilder steps(circuit, std::move(*recipe), isComplex,
                      slotBits != 0 ? slotBits : slotBitsOf(circuit), modulus);
    for (const rlwe::BootstrapOp op : rs::opsOf<rlwe::BootstrapOp>(circuit))
      steps.complete(op);
  }
};

} // namespace
} // namespace ringsmith::bootstrap
