// A Chebyshev polynomial T_K is at most 1 on [-1, 1], and leaves it more steeply than any other. So
// with u the value, mapped from its range to [-1, 1], the witness of n elements is the sum of their
// T_K(u)^2. That is at most n if all are in range. K is the least power of two at which one element
// at the end of the margin gives 2.5 n alone. Noise may move the sum by n / 2, and decryption draws
// the line at 1.5 n.
//
// For one element and a margin of 1/8, K is 4: T_4(1.08)^2 = 6.5. With y = 2 T, each doubling of K
// is y^2 - 2, and the witness is a sum of y^2, four times all the above.
//
// The analyses take u to be in range, which shows that no alarm is false. Outside it errors grow,
// but only as fast as the witness does.
//
// Where rows are pooled, so are their witnesses, which would otherwise show each row to the client.
// Where state is carried, the evaluator adds each round's witness to the next one's. Either way n
// counts all that may go into the sum.

#include "passes/analysis/RangeAnalysis.h"
#include "passes/fhe/Columns.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_ADDWITNESSES
#include "passes/fhe/Passes.h.inc"

namespace {

/// In units of the largest sum in range.
constexpr double noiseOfWitness = 0.5, threshold = 1.5, leastAlarm = 2.5;

/// The assumptions of one number that have a free axis, or those that have none.
struct Group {
  SmallVector<AssumeOp> ops;
  /// In all of them, in all rounds, and in one row unless rows are pooled.
  double elements = 0;
  /// The evaluations and the rows whose witnesses are added up.
  double evaluations = 1, rows = 1;
};

/// The errors of fits take a fifth of the margin, and noise that keeps the witness within its
/// tolerance moves u by 1 / (4 K^2) at most.
unsigned doublingsFor(double margin, double elements) {
  constexpr double usableShare = 0.78;
  for (unsigned doublings = 1;; ++doublings) {
    const double degree = std::exp2(doublings);
    const double u = 1 + usableShare * margin - 1 / (4 * degree * degree);
    if (u > 1 && std::cosh(degree * std::acosh(u)) >= std::sqrt(leastAlarm * elements))
      return doublings;
  }
}

/// The operand of `op`, mapped from what is left of its range to [-2, 2].
Value normalised(Builder &builder, AssumeOp op, const Table<Range> &inputs) {
  const auto left = [](const Range &x, const Range &promise) {
    const long double low = std::clamp(x.asReal().low, promise.low, promise.high);
    return Range{low, std::clamp(x.asReal().high, low, promise.high)};
  };
  // An element that cannot leave its range takes the widest, so that its noise is not magnified.
  const Range widest = hull(zipTables(inputs, op.getPromise(), left));
  const Table<Range> ends = zipTables(inputs, op.getPromise(), [&](const Range &x, const Range &p) {
    return p.low <= x.asReal().low && x.asReal().high <= p.high ? widest : left(x, p);
  });
  // A little less, so that the map is never the identity: then the operand itself would get these
  // bounds, and a bootstrap of it would rely on them. A point still needs room for noise.
  constexpr long double width = 4 - 0x1p-30L, leastWidth = 0x1p-24L;
  Table<Scalar> factors = ends.map([](const Range &x) {
    return Scalar(static_cast<double>(
        width / (x.high > x.low ? x.high - x.low : leastWidth * std::max(1.0L, x.magnitude()))));
  });
  Table<Scalar> offsets = zipTables(ends, factors, [](const Range &x, Scalar factor) {
    return Scalar(static_cast<double>(-(x.low + x.high) / 2 * factor.real()));
  });
  factors.compact();
  offsets.compact();
  // The note keeps the map from joining the sums before it. So the witness and the assumption read
  // one value, and one bootstrap of it serves both, under the promised range.
  constexpr long double unbounded = 1e300;
  const Value operand = builder.within(op.getInput(), -unbounded, unbounded);
  return builder.within(mapElements(builder, operand, factors, offsets), -2, 2);
}

Value witnessOf(AssumeOp op, const Table<Range> &inputs, double elements) {
  Builder builder(op);
  Value y = normalised(builder, op, inputs);
  for (unsigned left = doublingsFor(*op.getMargin(), elements); left > 0; --left)
    y = builder.within(builder.affine(builder.multiply(y, y), 1, -2), -2, 2);
  const Axes labels = labelsFrom(0, shapeOf(y).size());
  return builder.contract(y, labels, y, labels, ShapedType::isDynamicShape(shapeOf(y)) ? 1 : 0);
}

/// Gives the loop around `witness` one more state, which adds it up over the rounds.
Value totalOfRounds(Value witness, double largest) {
  auto loop = cast<rs::RepeatOp>(witness.getParentBlock()->getParentOp());
  Builder outside(loop, witness);
  SmallVector<Value> firsts(loop.getFirsts());
  firsts.push_back(outside.zero(shapeOf(witness), /*secret=*/true));
  SmallVector<Type> types(loop.getResultTypes());
  types.push_back(witness.getType());
  auto wider = rs::RepeatOp::create(outside, types, firsts, loop.getCount(), nullptr, nullptr,
                                    loop.getCarriedRounds());
  wider.getRegion().takeBody(loop.getRegion());
  loop->replaceAllUsesWith(wider.getResults().drop_back());
  loop.erase();

  Operation *yield = wider.getBody()->getTerminator();
  Builder inside(yield, witness);
  const Value total = wider.getBody()->addArgument(witness.getType(), witness.getLoc());
  yield->insertOperands(yield->getNumOperands(),
                        wider.isCarried() ? witness
                                          : inside.within(inside.add(total, witness), 0, largest));
  return wider.getResults().back();
}

/// Whether `value` is computed once for each chunk.
bool isOutsideRounds(Value value) {
  auto loop = dyn_cast<rs::RepeatOp>(value.getParentBlock()->getParentOp());
  return !loop || loop.isCarried();
}

/// The sum of a witness over all rows, if it has rows and the circuit has such a `pool`.
Value totalOfRows(Value witness, PoolOp pool) {
  if (!pool || shapeOf(witness).empty())
    return witness;
  Builder builder(witness.getDefiningOp()->getNextNode(), witness);
  builder.setLoc(witness.getLoc());
  return PoolOp::create(builder, builder.type({}, /*secret=*/true), witness, pool.getMask(),
                        nullptr, pool.getMaxRows(), /*collects=*/false, nullptr);
}

struct AddWitnessesPass : impl::AddWitnessesBase<AddWitnessesPass> {
  void runOnOperation() override {
    if (failed(requireOutputs(getOperation())))
      return signalPassFailure();
    rs::CircuitOp circuit = getOperation();
    SmallVector<AssumeOp> guarded = assumptionsOf(circuit);
    llvm::erase_if(guarded, [](AssumeOp op) { return !op.getNumber(); });
    if (guarded.empty())
      return;
    const FailureOr<Ranges> ranges = inferRanges(circuit);
    if (failed(ranges))
      return signalPassFailure();

    const SmallVector<PoolOp> pools = rs::opsOf<PoolOp>(circuit);
    PoolOp pool = pools.empty() ? nullptr : pools.front();
    std::map<std::pair<uint32_t, bool>, Group> groups;
    DenseMap<Operation *, Table<Range>> inputs;
    for (AssumeOp op : guarded) {
      inputs[op] = ranges->at(op.getInput());
      if (!op.narrows(inputs[op])) {
        op.removeNumberAttr();
        continue;
      }
      const bool isFree = ShapedType::isDynamicShape(shapeOf(op));
      Group &group = groups[{*op.getNumber(), isFree}];
      group.ops.push_back(op);
      group.evaluations = isFree && !pool ? 1 : static_cast<double>(circuit.getCarriedRounds());
      group.rows = isFree && pool ? static_cast<double>(pool.getMaxRows()) : 1;
      group.elements += group.evaluations * group.rows * rs::roundsAround(op) *
                        static_cast<double>(sizeOf(shapeOf(op).drop_front(isFree ? 1 : 0)));
    }
    for (const auto &[key, group] : groups)
      addOutput(circuit, key.first, group, inputs, pool);
    tidy(circuit);
  }

  static void addOutput(rs::CircuitOp circuit, uint32_t number, const Group &group,
                        const DenseMap<Operation *, Table<Range>> &inputs, PoolOp pool) {
    const double largest = 4 * group.elements;
    Operation *firstOutput = firstOutputOf(circuit);
    Value sum;
    for (AssumeOp op : group.ops) {
      Value witness = witnessOf(op, inputs.at(op), group.elements);
      while (!isOutsideRounds(witness))
        witness = totalOfRounds(witness, largest / group.evaluations / group.rows);
      witness = totalOfRows(witness, pool);
      if (witness.getParentBlock() != circuit.getBody())
        witness = totalOfRounds(witness, largest);
      Builder builder(firstOutput, witness);
      builder.setLoc(op.getLoc());
      sum = sum ? builder.add(sum, witness) : witness;
    }
    ImplicitLocOpBuilder builder(group.ops.front()->getLoc(),
                                 OpBuilder::atBlockEnd(circuit.getBody()));
    auto output = OutputOp::create(builder, TypeRange(), sum,
                                   {builder.getNamedAttr("name", builder.getStringAttr(""))});
    output.setWitness(number);
    output.setThreshold(threshold * largest);
    output.setNoiseTolerance(noiseOfWitness * largest / group.evaluations);
    output.setDeclared(RealType::get(circuit.getContext()));
  }
};

} // namespace
} // namespace ringsmith::fhe
