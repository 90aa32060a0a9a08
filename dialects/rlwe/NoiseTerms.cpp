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
                           typeOf(products[0].read.value), type);
  });

  // The overlap says nothing of which ciphertexts meet, so it holds for the worst, and may not pay.
  const auto errorOf = [&](const PlainProduct &product) { return noiseOf(product.read).error; };
  const PlainProduct &worst = *std::ranges::max_element(products, {}, errorOf);
  long double total = 0;
  for (const PlainProduct &product : products)
    total += errorOf(product);
  const bool pays = overlap < 1 && errorOf(worst) * overlap * products.size() < total;

  for (const auto &[row, read, index] : products) {
    const Multiplier &multiplier = multipliers[index];
    if (!pays) {
      multiply(row, read, multiplier);
      continue;
    }
    // The plaintext's own errors are in every slot, and still meet the operand's in full.
    multiply(row, read, {0, multiplier.errors});
    carry(row, worst.read, multiplier.size * overlap);
    magnitudes[row] += multiplier.size * noiseOf(read).magnitude;
  }
}

} // namespace ringsmith::rlwe
