// Modulo a prime, any table of n values is a polynomial of degree under n. Newton's form of it, for
// the values of f at a, a + 1, and so on, is
//
//   f(a) + D f(a) (x - a) + D^2 f(a) (x - a) (x - a - 1) / 2! + ...
//
// where D takes differences of neighbours. For 0, 0, 1 at -1, 0, 1 that is (x + 1) x / 2.

#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"
#include "runtime/math/Primes.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_INTERPOLATE
#include "passes/fhe/Passes.h.inc"

namespace {

Polynomial interpolate(TabulateOp op, uint64_t prime) {
  const auto less = [&](uint64_t a, uint64_t b) { return a >= b ? a - b : a + (prime - b); };
  auto differences =
      llvm::map_to_vector(op.getValues(), [&](int64_t value) { return residue(value, prime); });
  const size_t count = differences.size();
  for (size_t order = 1; order < count; ++order)
    for (size_t i = count - 1; i >= order; --i)
      differences[i] = less(differences[i], differences[i - 1]);
  for (uint64_t order = 1, inverse = 1; order < count; ++order) {
    inverse = mulMod(inverse, inverseMod(order, prime), prime);
    differences[order] = mulMod(differences[order], inverse, prime);
  }

  // Horner's rule, in place: p <- p (x - node) + difference.
  for (size_t order = count - 1; order-- > 0;) {
    const uint64_t node = residue(__int128_t{op.getFirstAttr().getInt()} + order, prime);
    for (size_t i = order; i + 1 < count; ++i)
      differences[i] = less(differences[i], mulMod(differences[i + 1], node, prime));
  }
  Polynomial polynomial;
  for (const uint64_t coefficient : differences)
    polynomial.coefficients.emplace_back(centred(coefficient, prime));
  return polynomial;
}

/// The largest magnitude that must be told from its residue.
uint64_t reachOf(rs::CircuitOp circuit) {
  uint64_t reach = 0;
  for (OutputOp output : circuit.getOps<OutputOp>())
    reach = std::max<uint64_t>(reach, cast<IntegerAttr>(output.getMagnitudeAttr()).getInt());
  circuit.walk([&](OrderOpInterface op) { reach = std::max(reach, op.getReach().value_or(0)); });
  circuit.walk([&](TabulateOp op) { reach = std::max(reach, op.getValues().size()); });
  return reach;
}

/// 65,537 has all the slots of N = 2^15, and the others those of N = 2^16. Gives 0 if there is
/// none.
uint64_t primeCovering(uint64_t reach) {
  constexpr uint64_t fermat = 65537, step = 1 << 17;
  if (reach <= fermat / 2)
    return fermat;
  for (uint64_t multiple = 2 * reach / step + 1; multiple <= UINT64_MAX / step; ++multiple)
    if (isPrime(multiple * step + 1))
      return multiple * step + 1;
  return 0;
}

struct InterpolatePass : impl::InterpolateBase<InterpolatePass> {
  void runOnOperation() override {
    if (failed(requireOutputs(getOperation())))
      return signalPassFailure();
    rs::CircuitOp circuit = getOperation();
    const SmallVector<TabulateOp> tables = rs::opsOf<TabulateOp>(circuit);
    if (!isa<IntType>(elementOf(circuit)) ||
        (tables.empty() && rs::opsOf<OrderOpInterface>(circuit).empty()))
      return;
    const uint64_t reach = reachOf(circuit);
    const rs::EarlierAttr earlier = circuit.getEarlierAttr();
    const uint64_t prime = earlier ? earlier.getModulus() : primeCovering(reach);
    if (prime < 3 || !isPrime(prime) || reach > prime / 2) {
      emitError(circuit.getLoc()) << "to compare, this circuit needs a prime plaintext modulus "
                                     "that covers magnitudes up to "
                                  << reach
                                  << (earlier ? ", which the manifest lacks" : ", and none does");
      return signalPassFailure();
    }

    setElement(circuit, ModType::get(&getContext(), prime));
    for (TabulateOp table : tables) {
      if (!isSecret(table))
        continue;
      Builder builder(table);
      auto polynomial = builder.polynomial(table.getInput(), interpolate(table, prime))
                            .getDefiningOp<PolyvalOp>();
      replace(table, *polynomial.expand());
    }
    tidy(circuit);
  }
};

} // namespace
} // namespace ringsmith::fhe
