#include "dialects/rlwe/NoiseTerms.h"

using namespace mlir;

namespace ringsmith::rlwe {

NoiseTerms::Read NoiseTerms::weighed(Value operand, int64_t index) const {
  if (rules.descends(typeOf(operand), type))
    return {operand, index, {rules.rounding(typeOf(operand))}};
  return {operand, index};
}

Noise NoiseTerms::noiseOf(const Read &read) const {
  return {errors.at(read.value)[read.index] + totalOf(read.gained),
          known.at(read.value)[read.index]};
}

void NoiseTerms::add(int64_t row, const Sources &sources, long double factor) {
  for (const Source &source : sources)
    terms.add(row, source.account, factor * source.amount);
}

void NoiseTerms::carry(int64_t row, const Read &read, long double gain) {
  terms.carry(row, terms.operand(read.value), read.index, gain);
  add(row, read.gained, gain);
}

// (w + d)(a + e) - wa = (w + d) e + d a
void NoiseTerms::multiply(int64_t row, const Read &read, const Multiplier &multiplier) {
  const long double magnitude = known.at(read.value)[read.index];
  carry(row, read, multiplier.size + totalOf(multiplier.errors));
  add(row, multiplier.errors, magnitude);
  magnitudes[row] += multiplier.size * magnitude;
}

void NoiseTerms::multiply(ArrayRef<PlainProduct> products, Value plain, double overlap) {
  if (products.empty())
    return;
  auto op = plain.getDefiningOp<PlaintextOpInterface>();
  const uint32_t period = op.getPeriod();
  const auto multipliers = llvm::map_to_vector(llvm::seq(batchOf(plain)), [&](int64_t index) {
    return rules.plaintext(boundAt(op.getBoundsAttr(), index), period,
                           typeOf(products[0].like->value), type);
  });

  // The overlap says nothing of which ciphertexts meet, so it holds for the worst, and may not pay.
  const rs::Amounts &operandErrors = errors.at(products[0].like->value);
  const PlainProduct *worst = &products.front();
  long double largest = 0, total = 0;
  for (const PlainProduct &product : products) {
    const long double error =
        overlap < 1 ? operandErrors[product.column] + totalOf(product.like->gained) : 0;
    worst = error > largest ? &product : worst;
    largest = std::max(largest, error);
    total += error;
  }
  const bool pays = largest * overlap * products.size() < total;

  const auto multiplyBy = [&](const PlainProduct &product, const Multiplier &multiplier) {
    const int64_t row = product.row;
    const Read read = product.read();
    if (!pays)
      return multiply(row, read, multiplier);
    // The plaintext's own errors are in every slot, and still meet the operand's in full.
    multiply(row, read, {0, multiplier.errors});
    carry(row, worst->read(), multiplier.size * overlap);
    magnitudes[row] += multiplier.size * noiseOf(read).magnitude;
  };

  // The bounds are linear in the multiplier. So a row's *run* of products that read one ciphertext
  // alike, as a matrix's diagonals do, counts as one product with the sum of their multipliers.
  // Those differ only in their amounts, and not in their accounts.
  struct Run {
    const PlainProduct *first = nullptr;
    Multiplier sum = {0};
  };
  std::vector<Run> runs(magnitudes.size());
  for (const PlainProduct &product : products) {
    const Multiplier &multiplier = multipliers[product.index];
    auto &[first, sum] = runs[product.row];
    if (first && first->column == product.column && first->like == product.like) {
      sum.size += multiplier.size;
      for (auto [own, other] : llvm::zip_equal(sum.errors, multiplier.errors))
        own.amount += other.amount;
      continue;
    }
    if (first)
      multiplyBy(*first, sum);
    first = &product;
    sum = multiplier;
  }
  for (const auto &[first, sum] : runs)
    if (first)
      multiplyBy(*first, sum);
}

} // namespace ringsmith::rlwe
