// fhe.greater, fhe.equal, fhe.maximum and fhe.quotient.

#include "runtime/clear/Order.h"
#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

using Order = clear::Instruction::Order;

/// Nothing is known yet of their polynomials. Those of integers under an exact scheme take about
/// this many levels, and those of reals up to twice as many.
constexpr unsigned usualDepth = 8;
/// Integers that differ do so by more than this.
constexpr double slackOfIntegers = 0.5;

unsigned depthOfOrder(Value result) { return isSecret(result) ? usualDepth : 0; }

Table<Range> bitsLike(Value result) {
  return Table<Range>::uniform(shapeOf(result).size(), {.high = 1, .whole = true});
}

void describe(clear::Instruction &instruction, Order kind, double slack) {
  instruction.kind = clear::Instruction::Kind::Order;
  instruction.lists = {{static_cast<int64_t>(kind)}};
  instruction.arrays.emplace_back().real = {slack};
}

} // namespace

LogicalResult GreaterOp::verify() {
  if (!(getGap() > 0))
    return emitOpError("needs a resolution above 0");
  return verifyBinary(*this);
}

LogicalResult EqualOp::verify() {
  if (getModulus() && getModulusAttr().getInt() < 2)
    return emitOpError("needs a modulus of 2 or more");
  return verifyBinary(*this);
}

LogicalResult MaximumOp::verify() { return verifyBinary(*this); }

LogicalResult QuotientOp::verify() {
  const std::optional<Numbers> divisor = constantOf(getRhs());
  if (!divisor || sizeOf(divisor->shape) != 1 || !isInt64((*divisor)[0]) || getDivisor() < 1)
    return emitOpError("must divide by one positive integer");
  return verifyBinary(*this);
}

int64_t QuotientOp::getDivisor() { return static_cast<int64_t>((*constantOf(getRhs()))[0].real()); }

unsigned GreaterOp::getDepth() { return depthOfOrder(*this); }
unsigned EqualOp::getDepth() { return depthOfOrder(*this); }
unsigned MaximumOp::getDepth() { return depthOfOrder(*this); }
unsigned QuotientOp::getDepth() { return depthOfOrder(*this); }

FailureOr<Table<Range>> GreaterOp::inferRange(const Ranges & /*ranges*/) { return bitsLike(*this); }
FailureOr<Table<Range>> EqualOp::inferRange(const Ranges & /*ranges*/) { return bitsLike(*this); }

FailureOr<Table<Range>> MaximumOp::inferRange(const Ranges &ranges) {
  const double rough = getRough().value_or(0);
  return zipTables(ranges.at(getLhs()), ranges.at(getRhs()), [&](const Range &x, const Range &y) {
    const Range a = x.asReal(), b = y.asReal();
    return Range{.low = std::max(a.low, b.low) - rough,
                 .high = std::max(a.high, b.high) + rough,
                 .error = std::max(a.error, b.error),
                 .whole = a.whole && b.whole && rough == 0};
  });
}

FailureOr<Table<Range>> QuotientOp::inferRange(const Ranges &ranges) {
  const auto divided = [&](long double x) {
    return clear::ordered(Order::Quotient, x, getDivisor(), 0);
  };
  return ranges.at(getLhs()).map([&](const Range &x) {
    return Range{.low = divided(x.asReal().low), .high = divided(x.asReal().high), .whole = true};
  });
}

// These are right for as long as their operands' errors are far under the gap.
void GreaterOp::carryErrors(Gains &gains) { gains.start(gains.ranges.at(*this).shape); }
void EqualOp::carryErrors(Gains &gains) { gains.start(gains.ranges.at(*this).shape); }
void QuotientOp::carryErrors(Gains &gains) { gains.start(gains.ranges.at(*this).shape); }

// It errs by the larger of its operands' errors, and not by their sum. So each cell has a row for
// each operand, and the 28 stages of a sort add their errors up but do not multiply them.
void MaximumOp::carryErrors(Gains &gains) {
  const Table<Range> &cells = gains.ranges.at(*this);
  const Axes shape =
      broadcastShape(gains.ranges.at(getLhs()).shape, gains.ranges.at(getRhs()).shape);
  rs::ErrorTerms &terms = gains.terms = rs::ErrorTerms(2 * sizeOf(shape));
  terms.cells = cells.data.size();
  forEachIndex(shape, [&](ArrayRef<int64_t> index) {
    for (const Value operand : getOperands()) {
      if (gains.errs(operand))
        terms.carry(terms.cellOf.size(), terms.operand(operand),
                    gains.ranges.at(operand).offset(index), 1);
      terms.cellOf.push_back(cells.offset(index));
    }
  });
}

void GreaterOp::describeInClear(clear::Instruction &instruction) {
  const double slack = getSlack().value_or(0);
  describe(instruction, Order::Greater, getResolution() ? slack : slackOfIntegers);
}

void EqualOp::describeInClear(clear::Instruction &instruction) {
  describe(instruction, Order::Equal, slackOfIntegers);
}

void MaximumOp::describeInClear(clear::Instruction &instruction) {
  describe(instruction, Order::Maximum, 0);
}

void QuotientOp::describeInClear(clear::Instruction &instruction) {
  describe(instruction, Order::Quotient, 0);
}

} // namespace ringsmith::fhe
