// Builds the rlwe ops that every lowering of an array op needs.

#pragma once

#include "dialects/rlwe/Rlwe.h"
#include "passes/layout/BitField.h"
#include "passes/layout/Recipe.h"
#include "passes/layout/Routes.h"
#include "passes/layout/Slots.h"

namespace ringsmith::layout {

using rs::Packing;
using rs::Products;
using Weight = fhe::Scalar;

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

/// Constant plaintexts that vary only over the slot bits of `span`.
struct Patterns {
  /// Sets one slot, counted within the span, of one plaintext.
  using Set = llvm::function_ref<void(size_t pattern, uint32_t slot, Weight weight)>;

  BitField span;
  /// The largest magnitude in each.
  std::vector<double> bounds = {};
  /// Tells these from others, where a sketch has no values.
  uint64_t digest = 0;
  /// How many slots `fill` sets, and whether to any complex number.
  size_t entries = 0;
  bool isComplex = false;
  std::function<void(Set)> fill = {};
  /// Gives the same as `fill`, in fewer words.
  std::optional<Recipe> recipe = {};
};

/// For each ciphertext of `whole`, the one that lies beside it in `part`, which broadcasts to that.
std::vector<int32_t> broadcastIndices(const Packing &part, const Packing &whole);

/// The largest of `bounds`, which broadcasts to the array, in each ciphertext of `packing`.
mlir::DenseF64ArrayAttr boundsByCiphertext(mlir::Attribute bounds, const Packing &packing);

/// What the lowerings of one circuit share.
struct SlotContext {
  SlotContext(rs::CircuitOp circuit, bool sketch)
      : ring(circuit.getRingAttr()), slots(ring), routes(circuit), sketch(sketch) {}

  rs::RingAttr ring;
  Slots slots;
  Routes routes;
  /// Whether diagonals are left without their values.
  bool sketch;
};

class SlotBuilder : public mlir::ImplicitLocOpBuilder {
public:
  SlotBuilder(mlir::Location location, const mlir::OpBuilder &builder, const SlotContext &shared)
      : ImplicitLocOpBuilder(location, builder), shared(shared) {}

  /// Operands whose weights spend a level are summed apart, so that the others do not pay for it.
  mlir::Value sum(int64_t batch, llvm::ArrayRef<Summand> terms);
  /// Of whole batches.
  mlir::Value sum(int64_t batch, llvm::ArrayRef<mlir::Value> values);
  mlir::Value dot(int64_t batch, mlir::Value lhs, mlir::Value rhs, const Products &products,
                  double overlap = 1);
  /// Each ciphertext of `value` times one plaintext.
  mlir::Value times(mlir::Value value, mlir::Value plain, double overlap = 1);
  mlir::Value rotate(int64_t batch, mlir::Value input, llvm::ArrayRef<Rotation> terms);

  mlir::Value encode(mlir::Value array, const Packing &packing);
  mlir::Value encode(const Patterns &patterns);

  /// Adds the slots that differ only in `bits`, in a value that goes on to use the bits `kept`, and
  /// multiplies by `weight`. The sum stands in all those slots if `repeat`, and otherwise perhaps
  /// only in the first, with zeros beside it.
  mlir::Value fold(mlir::Value value, uint32_t bits, uint32_t kept, bool repeat, Weight weight = 1);
  /// The same with products.
  mlir::Value foldProducts(mlir::Value value, uint32_t bits, uint32_t kept, bool repeat);
  /// Copies the slots whose `bits` are zero to the others, which must hold zero.
  mlir::Value spread(mlir::Value value, uint32_t bits);

  mlir::Type ciphertexts(int64_t batch) { return rlwe::CiphertextType::get(context, batch); }

  const SlotContext &shared;

private:
  mlir::Value combine(int64_t batch, llvm::ArrayRef<Summand> terms);
  mlir::Value encode(mlir::Value array, const Packing &packing, mlir::DenseF64ArrayAttr bounds);
  template <typename Number>
  mlir::Value denseArrayOf(const Patterns &patterns, mlir::RankedTensorType type,
                           mlir::Type stored);
  mlir::Value arrayOf(const Recipe &recipe, mlir::RankedTensorType type);
  mlir::Value sparseArrayOf(const Patterns &patterns, mlir::RankedTensorType type);
  /// Clears the slots beside the first along `interior`, and then copies the first to them if
  /// `repeat`.
  mlir::Value keepFirst(mlir::Value value, uint32_t interior, bool repeat, Weight weight);
  /// value + (value moved), for a move of each of `bits` in turn.
  mlir::Value addMoved(mlir::Value value, uint32_t bits, bool backwards);
};

} // namespace ringsmith::layout
