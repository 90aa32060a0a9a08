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
  const PlainProduct *worst = &products.front();
  long double largest = 0, total = 0;
  for (const PlainProduct &product : products) {
    const long double error = overlap < 1 ? noiseOf(product.read()).error : 0;
    worst = error > largest ? &product : worst;
    largest = std::max(largest, error);
    total += error;
  }
  const bool pays = largest * overlap * products.size() < total;

  terms.gains.reserve(terms.gains.size() + products.size() * (pays ? 2 : 1));
  for (const PlainProduct &product : products) {
    const int64_t row = product.row;
    const Read read = product.read();
    const Multiplier &multiplier = multipliers[product.index];
    if (!pays) {
      multiply(row, read, multiplier);
      continue;
    }
    // The plaintext's own errors are in every slot, and still meet the operand's in full.
    multiply(row, read, {0, multiplier.errors});
    carry(row, worst->read(), multiplier.size * overlap);
    magnitudes[row] += multiplier.size * noiseOf(read).magnitude;
  }
}

} // namespace ringsmith::rlwe
