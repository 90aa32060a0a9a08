// LTV: BGV over NTRU. A ciphertext of degree d is one polynomial c, with the phase f^d * c, where
// the secret f = t * f' + 1 is the same at every level.

#include "passes/schemes/Exact.h"

namespace ringsmith {
namespace {

class Ltv : public Exact {
public:
  using Exact::Exact;

  int64_t parts(unsigned /*degree*/) const override { return 1; }
  bool mixesDegrees() const override { return false; }
  llvm::StringRef weakness() const override {
    return "LTV rests on NTRU with a modulus so large that lattice attacks break it "
           "(overstretched NTRU, ePrint 2021/999)";
  }

  /// A plaintext is added to c, so the phase gains it times f.
  Sources addend(Type type, long double magnitude) const override {
    return {{totalOf(Exact::addend(type, magnitude)) * secretGain()}};
  }

private:
  long double secretGain() const override { return plainModulus() * Exact::secretGain() + 1; }
};

} // namespace

std::unique_ptr<Scheme> makeLtv(rs::Setting setting, rs::CircuitOp circuit) {
  return std::make_unique<Ltv>(std::move(setting), circuit);
}

} // namespace ringsmith
