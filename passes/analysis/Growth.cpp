// Each range carries a bound on rounding, which grows as any other error would. So the way back
// from a result, always through the operand with the largest, shows by how much each line
// multiplies it.

#include "passes/analysis/Growth.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// Less is no reason for a refusal: doubles have that much to spare over any usual tolerance.
constexpr long double leastGrowth = 1e8L;

struct Share {
  long double logOfGain = 0;
  /// How often it comes on the way.
  double steps = 0;
};

} // namespace

LogicalResult checkGrowth(Value result, const Ranges &ranges) {
  const auto errorOf = [&](Value value) { return hull(ranges.at(value)).error; };
  llvm::MapVector<Location, Share> lines;
  Value value = result;
  while (true) {
    if (auto [loop, number] = rs::stateOf(value); loop) {
      const Value before =
          isa<OpResult>(value) ? loop.getNexts()[number] : loop.getFirsts()[number];
      if (!isa<OpResult>(value) && errorOf(before) == 0)
        break;
      value = before;
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (op->getNumOperands() == 0)
      break;
    const Value worst = std::ranges::max(llvm::to_vector_of<Value>(op->getOperands()), {}, errorOf);
    if (errorOf(worst) == 0 || errorOf(value) == 0)
      break;
    const double rounds = rs::roundsAround(op);
    Share &share = lines[op->getLoc()];
    share.logOfGain += rounds * std::log(static_cast<long double>(errorOf(value)) / errorOf(worst));
    share.steps += rounds;
    value = worst;
  }

  long double logOfGrowth = 0;
  for (const Share &share : lines.values())
    logOfGrowth += share.logOfGain;
  if (!(logOfGrowth >= std::log(leastGrowth)))
    return success();
  const auto &[line, share] =
      *std::ranges::max_element(lines, {}, [](const auto &own) { return own.second.logOfGain; });
  InFlightDiagnostic error = emitError(line)
                             << "in the worst case errors grow " << brief(std::exp(logOfGrowth))
                             << " times on their way to a result";
  if (share.steps > 2)
    error << ", or " << brief(std::exp(logOfGrowth / share.steps)) << " times a step";
  error << ", and most of all here; no precision makes up for that";
  error.attachNote() << "narrow the ranges with rs.assume, or loosen tolerance=";
  return error;
}

} // namespace ringsmith::fhe
