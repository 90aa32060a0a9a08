#include "passes/driver/Candidates.h"

#include "passes/rlwe/Cost.h"
#include "passes/schemes/Scheme.h"
#include "runtime/encoding/Roots.h"
#include "runtime/math/Primes.h"

using namespace mlir;

namespace ringsmith {
namespace {

uint64_t numberOf(ModuleOp module, StringRef name) {
  auto number = module->getAttrOfType<IntegerAttr>(name);
  return number ? number.getValue().getZExtValue() : 0;
}

StringRef arithmeticOf(ModuleOp module) {
  return module->getAttrOfType<StringAttr>("fhe.arithmetic");
}

/// The least prime with a full set of slots that covers the results' bounds; else the largest.
uint64_t integerModulus(func::FuncOp circuit, uint32_t degree) {
  int32_t bits = 0;
  for (unsigned result = 0; result < circuit.getNumResults(); ++result)
    bits = std::max(bits, boundBitsOf(circuit, result) + 1);
  const uint64_t step = 2 * uint64_t{degree};
  uint64_t modulus = bits < 64 ? std::max(uint64_t{1} << bits, step) + 1 : 1 - step;
  while (!isPrime(modulus))
    modulus += bits < 64 ? step : -step;
  return modulus;
}

} // namespace

bool computesRightIn(ModuleOp module, const PlainSpace &plain) {
  if (arithmeticOf(module) != "integer")
    return plain.modulus == numberOf(module, "fhe.modulus") &&
           plain.polynomialLength == numberOf(module, "fhe.polynomial_length");
  func::FuncOp circuit = circuitOf(module);
  return plain.exact() && llvm::all_of(llvm::seq(circuit.getNumResults()), [&](unsigned result) {
           auto magnitude = circuit.getResultAttrOfType<IntegerAttr>(result, "fhe.magnitude");
           return magnitude.getValue().getZExtValue() <= (plain.modulus - 1) / 2;
         });
}

FailureOr<std::vector<Setting>> candidateSettings(ModuleOp module, uint32_t degree) {
  const Options options(module);
  func::FuncOp circuit = circuitOf(module);
  Setting base;
  base.ring.degree = degree;
  base.ring.transform = options.transform == "auto"  ? rlwe::fasterTransform()
                        : options.transform == "dgt" ? Transform::Dgt
                                                     : Transform::Ntt;
  const uint32_t degreeBits = llvm::Log2_32(degree);
  if (arithmeticOf(module) == "approximate") {
    base.scheme = "ckks";
    base.plain.slotBits = degreeBits - 1;
    return std::vector{base};
  }

  PlainSpace &plain = base.plain;
  plain.modulus = arithmeticOf(module) == "integer" ? integerModulus(circuit, degree)
                                                    : numberOf(module, "fhe.modulus");
  plain.polynomialLength = numberOf(module, "fhe.polynomial_length");
  plain.slotBits =
      plain.polynomialLength != 0 ? 0 : std::min(degreeBits, maxSlotBits(plain.modulus));
  if (plain.polynomialLength > degree)
    return emitError(circuit.getLoc()) << "polynomials of length " << plain.polynomialLength
                                       << " do not fit a ring of degree " << degree;
  if (!computesRightIn(module, plain))
    return emitError(circuit.getLoc(), "a result may come too near the ends of int64: the largest "
                                       "plaintext modulus covers magnitudes up to ")
           << plain.modulus / 2;

  std::vector<Setting> rings{base};
  // X^N + 1 has one slot for bits, but Phi_m has many.
  constexpr uint32_t largestIndex = 65535;
  const bool bits = plain.modulus == 2 && plain.polynomialLength == 0;
  for (uint32_t m = 3; bits && !options.standardRing && m <= largestIndex; m += 2)
    if (largestIndex % m == 0 && cyclotomicDegree(m) == degree) {
      rings.push_back(base);
      rings.back().ring.cyclotomic = m;
      rings.back().plain.slotBits = llvm::Log2_32(cyclotomicSlots(m));
    }

  std::vector<Setting> settings;
  for (const StringRef scheme : {"bfv", "bgv", "ltv"})
    if (options.scheme == scheme || (options.scheme == "auto" && scheme != "ltv"))
      for (const Setting &ring : rings) {
        settings.push_back(ring);
        settings.back().scheme = scheme;
      }
  return settings;
}

} // namespace ringsmith
