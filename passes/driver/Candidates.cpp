#include "passes/driver/Candidates.h"

#include "dialects/fhe/Fhe.h"
#include "dialects/rs/Cost.h"
#include "passes/rlwe/Price.h"
#include "runtime/encoding/Roots.h"
#include "runtime/math/Primes.h"

using namespace mlir;

namespace ringsmith {
namespace {

uint32_t polynomialLengthOf(rs::CircuitOp circuit) {
  auto polynomial = dyn_cast<fhe::PolynomialType>(fhe::elementOf(circuit));
  return polynomial ? polynomial.getLength() : 0;
}

/// The least prime with a full set of slots that covers the results' bounds; else the largest.
uint64_t integerModulus(rs::CircuitOp circuit, uint32_t degree) {
  int32_t bits = 0;
  for (fhe::OutputOp output : circuit.getOps<fhe::OutputOp>())
    bits = std::max(bits, output.getBoundBits() + 1);
  const uint64_t step = 2 * uint64_t{degree};
  uint64_t modulus = bits < 64 ? std::max(uint64_t{1} << bits, step) + 1 : 1 - step;
  while (!isPrime(modulus))
    modulus += bits < 64 ? step : -step;
  return modulus;
}

} // namespace

bool computesRightIn(rs::CircuitOp circuit, const PlainSpace &plain) {
  if (!isa<fhe::IntType>(fhe::elementOf(circuit)))
    return plain.modulus == fhe::arithmeticOf(circuit).modulus &&
           plain.polynomialLength == polynomialLengthOf(circuit);
  return plain.exact() && llvm::all_of(circuit.getOps<fhe::OutputOp>(), [&](fhe::OutputOp output) {
           return cast<IntegerAttr>(output.getMagnitudeAttr()).getValue().getZExtValue() <=
                  (plain.modulus - 1) / 2;
         });
}

bool savesBytes(rs::OptionsAttr options) {
  return !options.getLayout() && (rlwe::secondsPerByte(options) > 0 ||
                                  options.getMaxRequestBytes() || options.getMaxPeakBytes());
}

SmallVector<AxisOrder> candidateOrders(rs::CircuitOp circuit) {
  if (const std::optional<AxisOrder> asked = circuit.getOptions().getLayout())
    return {*asked};
  SmallVector<AxisOrder> orders{AxisOrder::Rows, AxisOrder::Packed, AxisOrder::Transposed,
                                AxisOrder::Direct};
  if (savesBytes(circuit.getOptions()))
    orders.push_back(AxisOrder::Tight);
  if (llvm::any_of(rs::opsOf<fhe::ContractOp>(circuit), [](fhe::ContractOp op) {
        return fhe::isSecret(op) && !op.isElementwise() && fhe::shapeOf(op).size() > 1;
      }))
    orders.push_back(AxisOrder::Balanced);
  return orders;
}

FailureOr<std::vector<rs::Setting>> candidateSettings(rs::CircuitOp circuit, uint32_t degree) {
  const rs::OptionsAttr options = circuit.getOptions();
  const fhe::Arithmetic arithmetic = fhe::arithmeticOf(circuit);
  rs::Setting base;
  base.ring.degree = degree;
  base.ring.transform = options.getTransform().value_or(rs::fasterTransform());
  const uint32_t degreeBits = llvm::Log2_32(degree);
  if (!arithmetic.exact) {
    base.plain.slotBits = degreeBits - 1;
    return std::vector{base};
  }

  PlainSpace &plain = base.plain;
  plain.modulus = arithmetic.modulus != 0 ? arithmetic.modulus : integerModulus(circuit, degree);
  plain.polynomialLength = polynomialLengthOf(circuit);
  plain.slotBits =
      plain.polynomialLength != 0 ? 0 : std::min(degreeBits, maxSlotBits(plain.modulus));
  if (plain.polynomialLength > degree)
    return emitError(circuit.getLoc()) << "polynomials of length " << plain.polynomialLength
                                       << " do not fit a ring of degree " << degree;
  if (!computesRightIn(circuit, plain))
    return emitError(circuit.getLoc(), "a result may come too near the ends of int64: the largest "
                                       "plaintext modulus covers magnitudes up to ")
           << plain.modulus / 2;

  std::vector<rs::Setting> rings{base};
  // X^N + 1 has one slot for bits, but Phi_m has many.
  constexpr uint32_t largestIndex = 65535;
  const bool bits = plain.modulus == 2 && plain.polynomialLength == 0;
  for (uint32_t m = 3; bits && !options.getStandardRing() && m <= largestIndex; m += 2)
    if (largestIndex % m == 0 && cyclotomicDegree(m) == degree) {
      rings.push_back(base);
      rings.back().ring.cyclotomic = m;
      rings.back().plain.slotBits = llvm::Log2_32(cyclotomicSlots(m));
    }

  std::vector<rs::Setting> settings;
  for (const SchemeKind scheme : {SchemeKind::Bfv, SchemeKind::Bgv, SchemeKind::Ltv})
    if (options.getScheme() ? options.getScheme() == scheme : scheme != SchemeKind::Ltv)
      for (const rs::Setting &ring : rings)
        settings.emplace_back(ring).scheme = scheme;
  return settings;
}

} // namespace ringsmith
