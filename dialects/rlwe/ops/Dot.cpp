// rlwe.dot.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult DotOp::verify() {
  return rs::verifyProducts(*this, batchOf(*this), batchOf(getLhs()), batchOf(getRhs()));
}

unsigned DotOp::getDepth() { return 1; }

void DotOp::describeNoise(NoiseTerms &noise) {
  const auto terms = llvm::zip(getRows(), getLhsIndices(), getRhsIndices());
  if (!isProduct(*this)) {
    const NoiseTerms::Read like = noise.weighed(getLhs(), 0);
    std::vector<NoiseTerms::PlainProduct> products;
    for (auto [row, left, right] : terms)
      products.push_back({row, left, right, &like});
    return noise.multiply(products, getRhs(), getOverlap());
  }
  for (auto [row, left, right] : terms) {
    const NoiseTerms::Read lhs{getLhs(), left}, rhs{getRhs(), right};
    const Noise a = noise.noiseOf(lhs), b = noise.noiseOf(rhs);
    const Effect effect = noise.rules.product(*this, a, b);
    noise.carry(row, lhs, effect.gain);
    noise.carry(row, rhs, effect.rhsGain);
    noise.add(row, effect.added);
    noise.magnitudes[row] += a.magnitude * b.magnitude;
  }
}

void DotOp::addWork(rs::Work &work, const Rules &rules) {
  const double primes = rules.primesOf(getType()).size();
  const auto terms = static_cast<double>(getRows().size());
  const auto parts = static_cast<double>(rules.parts(1));
  work.launch(1);
  if (!isProduct(*this)) {
    work.multiply(terms * parts * primes, rules.rowsOf(getType()));
    addPlaintexts(work, getRhs(), primes);
    return addDescents(work, *this, rules);
  }

  const auto extra = static_cast<double>(rules.auxiliaryPrimes(*this));
  const double results = rules.rowsOf(getType()) / primes;
  work.multiply(terms * parts * parts * (primes + extra), results * (primes + extra));
  if (extra == 0)
    return;
  // The factors gain the extra primes, and the results are divided into those and come back.
  const auto factors = static_cast<double>(batchOf(getLhs()) + batchOf(getRhs()));
  work.convert(factors * parts + results, primes, extra);
  work.convert(results, extra, 0);
  work.launch(6);
}

} // namespace ringsmith::rlwe
