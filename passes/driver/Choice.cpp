#include "passes/driver/Choice.h"

#include "passes/bootstrap/Passes.h"
#include "passes/schemes/Scheme.h"

namespace ringsmith {

Alternative::Alternative(rs::CircuitOp circuit, std::optional<Refreshing> refreshing)
    : packing(circuit.getPackingAttr()), refreshing(refreshing),
      bootstraps(bootstrap::countOf(circuit)) {
  const std::unique_ptr<Scheme> rules = makeScheme(circuit);
  scheme = rules->setting.scheme;
  degree = rules->setting.ring.degree;
  cyclotomic = rules->setting.ring.cyclotomic;
  price = rlwe::priceOf(circuit, *rules);
  double levels = 0, bits = 0;
  for (rlwe::InputOp input : circuit.getOps<rlwe::InputOp>()) {
    const rlwe::CiphertextType type = input.getType();
    paired |= input.getPairs().has_value();
    levels += static_cast<double>(type.getBatch()) * (type.getLevel() + 1);
    bits += static_cast<double>(type.getBatch()) * rules->setting.bits(rules->primesOf(type));
  }
  bitsPerLevel = bits / std::max(levels, 1.0);
}

/// Between two prices that the estimate cannot tell apart, less work for the server decides.
static bool isBetter(const rlwe::Price &a, const rlwe::Price &b) {
  constexpr double resolution = 0.03;
  const bool isClose = a.rank().first == b.rank().first &&
                       std::abs(a.rank().second / b.rank().second - 1) < resolution;
  const double workOfA = a.kernelSeconds / a.rows, workOfB = b.kernelSeconds / b.rows;
  return isClose && std::abs(workOfA - workOfB) > resolution * workOfB ? workOfA < workOfB
                                                                       : a.rank() < b.rank();
}

bool Choice::merge(Choice other) {
  const bool wins = !circuit || isBetter(other.price(), price());
  if (wins)
    std::swap(*this, other);
  llvm::append_range(alternatives, other.alternatives);
  std::ranges::stable_sort(llvm::drop_begin(alternatives), {},
                           [](const Alternative &own) { return own.price.rank(); });
  return wins;
}

} // namespace ringsmith
