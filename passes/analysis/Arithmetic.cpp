#include "passes/analysis/Arithmetic.h"

#include "runtime/math/Primes.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;

namespace ringsmith::fhe {

Arithmetic Arithmetic::of(Operation *op) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  const auto name = module->getAttrOfType<StringAttr>("fhe.arithmetic");
  const auto modulus = module->getAttrOfType<IntegerAttr>("fhe.modulus");
  return {name && name != "approximate", modulus ? modulus.getValue().getZExtValue() : 0};
}

static Scalar centredResidue(__int128_t x, uint64_t modulus) {
  return static_cast<long double>(centred(residue(x, modulus), modulus));
}

Scalar Arithmetic::reduce(Scalar x) const {
  if (!exact)
    return Scalar(std::complex<double>(x));
  if (modulus != 0)
    return centredResidue(static_cast<__int128_t>(x.real()), modulus);
  return -0x1p63L <= x.real() && x.real() < 0x1p63L ? x.real() : NAN;
}

Scalar Arithmetic::mul(Scalar a, Scalar b) const {
  if (modulus != 0)
    return centredResidue(static_cast<__int128_t>(a.real()) * static_cast<__int128_t>(b.real()),
                          modulus);
  return reduce(
      {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()});
}

} // namespace ringsmith::fhe
