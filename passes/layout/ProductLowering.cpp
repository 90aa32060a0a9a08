// The padding along the axes becomes 1. Then ciphertexts are multiplied in pairs until one is left
// for each of the result's, and that is multiplied by its own rotation, once for each slot bit. So
// 1,000 elements take 10 products and 10 levels, and no mask between them.

#include "passes/layout/ProductLowering.h"

#include "dialects/fhe/Builder.h"

using namespace mlir;

namespace ringsmith::layout {

/// The other axes' padding stays zero in the result, since the first factor there is.
static Value padWithOnes(SlotBuilder &builder, fhe::ProdOp op, Value input) {
  const Packing own(op.getInput().getType());
  Packing ones(Shape(own.shape.size(), 1), {});
  for (const int64_t axis : op.getAxes())
    if (const Placement &placement = own.layout[axis]; placement.pads(own.shape[axis])) {
      ones.shape[axis] =
          placement.index(placement.ciphertexts(own.shape[axis]) - 1, placement.mask()) + 1;
      ones.layout[axis] = placement;
    }
  if (fhe::sizeOf(ones.shape) == 1)
    return input;
  const auto table = fhe::Table<fhe::Scalar>::generate(ones.shape, [&](ArrayRef<int64_t> index) {
    return llvm::equal(index, own.shape, std::less<>()) ? 0 : 1;
  });
  const Value constant =
      fhe::Builder(builder.getLoc(), builder, fhe::elementOf(op)).constant(table);

  // The ones lie where the operand is zero, so the magnitudes do not add.
  DenseF64ArrayAttr bounds;
  if (const Attribute bound = fhe::boundOf(op.getInput()))
    bounds = builder.getDenseF64ArrayAttr(llvm::map_to_vector(
        boundsByCiphertext(bound, own).asArrayRef(), [](double x) { return std::max(x, 1.0); }));
  return rlwe::AddPlainOp::create(builder, input.getType(), input, builder.encode(constant, ones),
                                  broadcastIndices(ones, own), bounds);
}

Value lowerProduct(SlotBuilder &builder, fhe::ProdOp op, Value input, bool repeat) {
  const Packing own(op.getInput().getType()), result(op.getType());
  Value value = padWithOnes(builder, op, input);

  // The ciphertexts that are still to be multiplied, for each of the result's.
  std::vector<std::vector<int64_t>> factors(result.ciphertexts());
  Shape strides = result.strides();
  for (const size_t axis : llvm::seq(own.shape.size()))
    if (llvm::is_contained(op.getAxes(), axis))
      strides.insert(strides.begin() + static_cast<ptrdiff_t>(axis), 0);
  int64_t number = 0;
  fhe::forEachIndex(own.grid(), [&](ArrayRef<int64_t> index) {
    factors[fhe::dot(index, strides)].push_back(number++);
  });

  for (size_t count = factors[0].size(); count > 1; count = factors[0].size()) {
    const size_t half = count / 2;
    Products products;
    for (const std::vector<int64_t> &row : factors)
      for (size_t i = 0; i < half; ++i)
        products.add(std::ssize(products.rows), row[i], row[half + i]);
    const Value paired = builder.dot(std::ssize(products.rows), value, value, products);
    // An odd one out waits for the next round.
    std::vector<Summand> next;
    for (auto [i, row] : llvm::enumerate(factors)) {
      const int64_t last = row.back();
      row.resize(count - half);
      for (auto [j, index] : llvm::enumerate(row)) {
        index = std::ssize(next);
        next.push_back(j < half ? Summand{index, paired, static_cast<int64_t>(i * half + j)}
                                : Summand{index, value, last});
      }
    }
    value = builder.sum(std::ssize(next), next);
  }
  const uint32_t kept = slotMask(result.layout);
  return builder.foldProducts(value, slotMask(own.layout) & ~kept, kept, repeat);
}

} // namespace ringsmith::layout
