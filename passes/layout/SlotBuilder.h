// Builds the rlwe ops that every lowering of an array op needs.

#pragma once

#include "dialects/rlwe/Rlwe.h"
#include "passes/layout/Packing.h"
#include "passes/layout/Slots.h"
#include "passes/schemes/Scheme.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <complex>

namespace ringsmith::layout {

using Weight = std::complex<long double>;

/// One term of result[row] += weight * value[index].
struct Summand {
  int64_t row;
  mlir::Value value;
  int64_t index;
  long double weight = 1;
};

/// One term of result[row] += input[column](X^galois).
struct Rotation {
  int64_t row, column;
  int32_t galois;
};

/// The slots of a plaintext that are not zero.
struct PatternEntry {
  uint32_t slot;
  long double real, imaginary;

  auto operator<=>(const PatternEntry &) const = default;
};
using Pattern = std::vector<PatternEntry>;

/// The largest of `bounds`, which broadcasts to the array, in each ciphertext of `packing`.
mlir::DenseF64ArrayAttr boundsByCiphertext(mlir::Attribute bounds, const Packing &packing);

class SlotBuilder : public mlir::ImplicitLocOpBuilder {
public:
  SlotBuilder(mlir::Operation *before, const Scheme &scheme)
      : ImplicitLocOpBuilder(before->getLoc(), before), scheme(scheme), slots(scheme.setting) {}

  /// Operands whose weights spend a level are summed apart, so that the others do not pay for it.
  mlir::Value sum(int64_t batch, llvm::ArrayRef<Summand> terms);
  mlir::Value dot(int64_t batch, mlir::Value lhs, mlir::Value rhs, const Products &products,
                  double overlap = 1);
  mlir::Value rotate(int64_t batch, mlir::Value input, llvm::ArrayRef<Rotation> terms);

  mlir::Value encode(mlir::Value array, const Packing &packing);
  /// Plaintexts that vary only over the slot bits of `span`, which their entries count from.
  mlir::Value encode(Placement span, llvm::ArrayRef<Pattern> patterns);

  /// Adds the slots that differ only in `bits`, in a value that goes on to use the bits `kept`, and
  /// multiplies by `weight`. The sum stands in all those slots if `repeat`, and otherwise perhaps
  /// only in the first, with zeros beside it.
  mlir::Value fold(mlir::Value value, uint32_t bits, uint32_t kept, bool repeat, Weight weight = 1);
  /// Copies the slots whose `bits` are zero to the others, which must hold zero.
  mlir::Value spread(mlir::Value value, uint32_t bits);

  const Scheme &scheme;
  const Slots slots;

private:
  mlir::Value combine(int64_t batch, llvm::ArrayRef<Summand> terms);
  mlir::Value encode(mlir::Value array, const Packing &packing, mlir::Attribute bounds);
  /// value + (value moved), for a move of each of `bits` in turn.
  mlir::Value addMoved(mlir::Value value, uint32_t bits, bool backwards);
  mlir::Type ciphertexts(int64_t batch, unsigned degree = 1);
};

/// The fewest adjacent bits that cover `mask`.
Placement spanOf(uint32_t mask);

} // namespace ringsmith::layout
