// fhe.lookup, which expands to a polynomial in its bits.
//
// The Moebius transform of a table gives the coefficient of each monomial, a product of distinct
// bits; modulo 2 that is the algebraic normal form. With H and L the monomials of the high and the
// low half of the bits, the table is sum_H H * (sum_L c[H, L] L). So it takes the monomials of each
// half, made by doubling; one linear op for the inner sums; and one summed contract. Eight bits
// take 22 monomials and depth 3.
//
// The table 0, 1, 1, 0 of the bits h and l has the coefficients 0, 1, 1, -2. So it is computed as
// l + h (1 - 2 l).

#include "dialects/fhe/Stacks.h"
#include "dialects/fhe/ops/Common.h"

#include <bit>
#include <map>
#include <set>

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// A set of bits of the table's index, and their product.
using Monomial = uint32_t;

/// Splits off the lowest bits: as many as the largest power of two below their count.
std::pair<Monomial, Monomial> factorsOf(Monomial monomial) {
  Monomial rest = monomial;
  for (unsigned left = std::bit_floor(std::popcount(monomial) - 1U); left > 0; --left)
    rest &= rest - 1;
  return {monomial - rest, rest};
}

class Expansion {
public:
  explicit Expansion(LookupOp op)
      : op(op), stacks(Builder(op), op, shapeOf(op.getInput()).drop_back()), table(op.getTable()),
        bits(shapeOf(op.getInput()).back()), lowCount(1U << (bits + 1) / 2),
        trailing(table.shape.drop_front()), width(sizeOf(trailing)), coefficients(table.list()) {}

  FailureOr<Value> run() {
    transform();
    if (!llvm::all_of(coefficients, isFinite))
      return emitError(op.getLoc(), "the differences between this table's entries overflow; use "
                                    "smaller entries, or split the table into two");

    // The high monomials that multiply some low one. The others are terms by themselves.
    std::set<Monomial> needed;
    std::set<Monomial> multipliers;
    for (Monomial monomial = 1; monomial < 1U << bits; ++monomial) {
      if (llvm::all_of(row(monomial), [](Scalar c) { return c == Scalar(0); }))
        continue;
      const Monomial low = monomial % lowCount;
      needed.insert({low, monomial - low});
      if (low != 0 && low != monomial)
        multipliers.insert(monomial - low);
    }
    makeMonomials(std::move(needed));

    std::vector<Form> sums = innerSums(0);
    for (Monomial high = lowCount; high < 1U << bits; high += lowCount)
      for (auto [sum, coefficient] : llvm::zip(sums, row(high)))
        if (coefficient != Scalar(0) && !multipliers.contains(high))
          sum.terms.emplace_back(monomials.at(high), coefficient);
    if (!multipliers.empty())
      addProducts({multipliers.begin(), multipliers.end()}, sums);
    else
      for (Form &sum : sums)
        sum.bound = largestEntry();
    return stacks.finish(stacks.combine({}, sums, trailing));
  }

private:
  ArrayRef<Scalar> row(Monomial monomial) const {
    return ArrayRef(coefficients).slice(monomial * width, width);
  }

  void transform() {
    for (Scalar &coefficient : coefficients)
      coefficient = stacks.arithmetic().reduce(coefficient);
    for (int64_t step = width; step < std::ssize(coefficients); step *= 2)
      for (int64_t i = 0; i < std::ssize(coefficients); ++i)
        if (i / step % 2 == 1)
          coefficients[i] =
              stacks.arithmetic().add({coefficients[i]}, {-coefficients[i - step]}).value;
  }

  double largestEntry() const {
    long double largest = 0;
    for (const Scalar entry : table.list())
      largest = std::max(largest, std::abs(entry));
    return static_cast<double>(largest);
  }

  Stack stackMonomials(ArrayRef<Monomial> list) {
    std::vector<Form> forms;
    for (const Monomial monomial : list)
      forms.push_back({{{monomials.at(monomial), 1}}});
    return stacks.combine(StackBuilder::axesFor(forms.size()), forms);
  }

  void makeMonomials(std::set<Monomial> needed) {
    for (auto monomial = needed.rbegin(); monomial != needed.rend(); ++monomial)
      if (std::popcount(*monomial) > 1)
        needed.insert({factorsOf(*monomial).first, factorsOf(*monomial).second});
    for (int64_t bit = 0; bit < bits; ++bit)
      monomials[1U << bit] = {{op.getInput(), 0}, bits - 1 - bit};
    for (int size = 1; size < bits; size *= 2) {
      std::vector<Monomial> products, lefts, rights;
      for (const Monomial monomial : needed)
        if (size < std::popcount(monomial) && std::popcount(monomial) <= 2 * size) {
          products.push_back(monomial);
          lefts.push_back(factorsOf(monomial).first);
          rights.push_back(factorsOf(monomial).second);
        }
      if (products.empty())
        return;
      const Stack left = stackMonomials(lefts);
      const Stack made = stacks.multiply(left, stackMonomials(rights), /*sum=*/false, 1.0);
      for (auto [number, monomial] : llvm::enumerate(products))
        monomials[monomial] = {made, static_cast<int64_t>(number)};
    }
  }

  /// The sum over L of c[high, L] L, for each column of the table.
  std::vector<Form> innerSums(Monomial high) const {
    std::vector<Form> sums(width);
    for (auto [column, sum] : llvm::enumerate(sums)) {
      sum.constant = row(high)[column];
      sum.bound = static_cast<double>(std::abs(sum.constant));
      for (Monomial low = 1; low < lowCount; ++low)
        if (const Scalar coefficient = row(high + low)[column]; coefficient != Scalar(0)) {
          sum.terms.emplace_back(monomials.at(low), coefficient);
          sum.bound += static_cast<double>(std::abs(coefficient));
        }
    }
    return sums;
  }

  /// Adds each of `multipliers` times its inner sums to `sums`.
  void addProducts(const std::vector<Monomial> &multipliers, std::vector<Form> &sums) {
    std::vector<Form> inner;
    for (const Monomial high : multipliers)
      llvm::append_range(inner, innerSums(high));
    double restBound = 0;
    for (Form &sum : sums) {
      sum.bound = static_cast<double>(std::abs(sum.constant));
      for (const auto &[layer, weight] : sum.terms)
        sum.bound += static_cast<double>(std::abs(weight));
      restBound = std::max(restBound, sum.bound);
    }
    const Stack factors =
        stacks.combine(StackBuilder::axesFor(multipliers.size()), inner, trailing);
    const double largest = largestEntry();
    const Stack products =
        stacks.multiply(factors, stackMonomials(multipliers), /*sum=*/true, largest + restBound);
    // The rest may spend a level on fractions, so it is an op of its own.
    const bool varies = llvm::any_of(sums, [](const Form &sum) { return !sum.terms.empty(); });
    const Stack rest = varies ? stacks.combine({}, sums, trailing) : Stack();
    for (auto [column, sum] : llvm::enumerate(sums)) {
      const auto number = static_cast<int64_t>(column);
      sum = {{{{products, number}, 1}}, varies ? 0 : sum.constant, largest};
      if (varies)
        sum.terms.emplace_back(Layer{rest, number}, 1);
    }
  }

  LookupOp op;
  StackBuilder stacks;
  Numbers table;
  int64_t bits;
  /// The number of low monomials, 1 among them.
  Monomial lowCount;
  /// The shape and the size of a row of the table.
  ArrayRef<int64_t> trailing;
  int64_t width;
  std::vector<Scalar> coefficients;
  std::map<Monomial, Layer> monomials;
};

} // namespace

LogicalResult LookupOp::verify() {
  // The expansion goes over all monomials, and each half of these bits has 256.
  constexpr int64_t mostBits = 16;
  const ArrayRef<int64_t> input = shapeOf(getInput());
  const ArrayRef<int64_t> table = getTable().getShapedType().getShape();
  if (input.empty() || table.empty() || !allWithin(input.back(), 1, mostBits + 1) ||
      table.front() != int64_t{1} << input.back())
    return emitOpError("needs a table of 2^k rows for k bits on the last axis");
  SmallVector<int64_t> shape(input.drop_back());
  llvm::append_range(shape, table.drop_front());
  if (ArrayRef(shape) != shapeOf(*this))
    return emitOpError("must have the table's further axes in place of the bits'");
  return verifyNumbers(*this, getTable());
}

unsigned LookupOp::getDepth() {
  return isSecret(*this) ? llvm::Log2_64_Ceil(shapeOf(getInput()).back()) : 0;
}

FailureOr<Table<Range>> LookupOp::inferRange(const Ranges & /*ranges*/) {
  const Numbers table(getTable());
  Axes shape(shapeOf(getInput()).size() - 1, 1);
  llvm::append_range(shape, table.shape.drop_front());
  Table<Range> result(shape);
  const auto width = std::ssize(result.data);
  for (int64_t i = 0; i < sizeOf(table.shape); ++i) {
    Range &range = result.data[i % width];
    range = i < width ? Range::of(table[i]) : hull(range, Range::of(table[i]));
  }
  if (!isRoundedOnHost(*this))
    return result;
  // The polynomial of 8 bits has 2^8 terms, each made of up to 2^8 differences of entries.
  return result.map([](const Range &x) {
    const Range differences{x.low - x.high, x.high - x.low, 2 * x.radius, 0, INFINITY, x.whole};
    Range y = x.rounded(0x1p8L * extendedPrecision);
    y.error += (differences * Range::of(0x1p16L)).rounded(doublePrecision / 16).error;
    y.relative = INFINITY;
    return y;
  });
}

// Bits come from no fit.
void LookupOp::carryErrors(Gains & /*gains*/) {}

FailureOr<Value> LookupOp::expand() { return Expansion(*this).run(); }

} // namespace ringsmith::fhe
