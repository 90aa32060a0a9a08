// rlwe.bootstrap, and the ops that only its steps use.

#include "dialects/rlwe/ops/Common.h"

#include <numbers>

using namespace mlir;

namespace ringsmith::rlwe {

// t - sin t is at most t^3 / 6.
long double sineError(long double magnitude, long double period) {
  const long double angle = 2 * std::numbers::pi_v<long double> * magnitude / period;
  return magnitude * angle * angle / 6;
}

LogicalResult BootstrapOp::verify() {
  const rs::RingAttr ring = rs::circuitOf(*this).getRingAttr();
  if (ring && ring.isExact())
    return emitOpError("needs CKKS");
  for (const unsigned number : llvm::seq<unsigned>(getPasses().size())) {
    rs::ProcedureOp pass = getPass(number);
    const auto isOwn = [&](Value value) {
      return isCiphertext(value) && batchOf(value) == batchOf(*this);
    };
    if (number > 1 || !pass || pass.getBody()->getNumArguments() != number + 1 ||
        !llvm::all_of(pass.getBody()->getArguments(), isOwn) || !isOwn(rs::yieldedBy(pass)[0]) ||
        !(pass.getBound() > 0) || !(getPeriod() > 0))
      return emitOpError("needs a period, and one or two bounded passes on its own batch");
  }
  return verifyElementwise(*this);
}

unsigned BootstrapOp::getDepth() { return 0; }
bool BootstrapOp::refreshes() { return true; }

// The residual may be the bound over the magnification. The sine and its fit take three quarters
// of that, and this leaves a twentieth to the second pass.
long double BootstrapOp::getHarmlessError() {
  return getPass(0).getBound() / getMagnification() / getParts() / 5;
}

// The sine's slope is at most 1, so the input's error does not grow. The noise of the steps grows
// with the slots only if they pass the bound for which the steps were analysed.
void BootstrapOp::describeNoise(NoiseTerms &noise) {
  long double largest = 0;
  for (int64_t row = 0; row < batchOf(*this); ++row) {
    noise.multiply(row, {getInput(), row});
    if (long double &magnitude = noise.magnitudes[row];
        getBounds() && (getPasses().empty() || magnitude <= getPeriod() / 4))
      magnitude = std::min<long double>(magnitude, boundAt(getBoundsAttr(), row));
    noise.add(row, {{getPasses().empty() ? nominalError : 0}});
    largest = std::max(largest, noise.magnitudes[row] + noise.noiseOf({getInput(), row}).error);
  }
  if (getPasses().empty())
    return;

  const long double period = getPeriod(), fit = getFitError();
  const long double factor = getMagnification();
  const long double bound = getPass(0).getBound();
  const long double growth = std::max(1.0L, largest / bound);
  const Value first = rs::yieldedBy(getPass(0))[0];
  if (getPasses().size() == 1) {
    for (int64_t row = 0; row < batchOf(*this); ++row) {
      noise.carry(row, {first, row}, growth);
      noise.add(row, {{sineError(noise.magnitudes[row], period) + fit}});
    }
    return;
  }

  const Value second = rs::yieldedBy(getPass(1))[0];
  long double steps = 0;
  for (int64_t row = 0; row < batchOf(*this); ++row)
    steps = std::max(steps, getParts() * noise.noiseOf({first, row}).error +
                                noise.noiseOf({second, row}).error);
  const long double magnified =
      std::max(bound, factor * (sineError(largest, period) + fit + growth * steps));
  for (int64_t row = 0; row < batchOf(*this); ++row) {
    noise.carry(row, {second, row}, growth * magnified / bound);
    noise.add(row, {{(sineError(magnified, period) + fit) / factor}});
  }
}

// The procedures count their own work. Here the arguments are copied to them.
void BootstrapOp::addWork(rs::Work &work, const Rules &rules) {
  work.sum(rules.rowsOf(getInput().getType()), rules.rowsOf(getInput().getType()));
  work.launch(1);
}

LogicalResult ModRaiseOp::verify() {
  return success(succeeded(verifyElementwise(*this)) &&
                 succeeded(verifyHasBounds(*this, getBoundsAttr())));
}

unsigned ModRaiseOp::getDepth() { return 0; }
bool ModRaiseOp::refreshes() { return true; }

void ModRaiseOp::describeNoise(NoiseTerms &noise) {
  for (int64_t row = 0; row < batchOf(*this); ++row) {
    noise.magnitudes[row] = boundAt(getBoundsAttr(), row);
    noise.carry(row, {getInput(), row}, 1);
    noise.add(row, {{noise.magnitudes[row] * modulusPrecision}});
  }
}

void ModRaiseOp::addWork(rs::Work &work, const Rules &rules) {
  const double from = rules.primesOf(getInput().getType()).size();
  work.convert(static_cast<double>(batchOf(*this) * rules.parts(1)), from,
               rules.primesOf(getType()).size() - from);
  work.launch(3);
}

LogicalResult TimesIOp::verify() { return verifyElementwise(*this); }

void TimesIOp::describeNoise(NoiseTerms &noise) {
  for (int64_t row = 0; row < batchOf(*this); ++row)
    noise.multiply(row, {getInput(), row});
}

void TimesIOp::addWork(rs::Work &work, const Rules &rules) {
  work.multiply(rules.rowsOf(getType()), rules.rowsOf(getType()));
  work.keep(rules.primesOf(getType()).size());
}

LogicalResult FourierOp::verify() {
  const rs::RingAttr ring = rs::circuitOf(*this).getRingAttr();
  if (!ring || getLow() >= getHigh() || getHigh() > getSlotBits() ||
      getSlotBits() > ring.getSlotBits())
    return emitOpError("needs some of the bits of the ring's slots");
  return verifyHasBounds(*this, getBoundsAttr());
}

} // namespace ringsmith::rlwe
