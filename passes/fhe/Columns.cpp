// With h the end of an element's range that lies farther from 0, or for exp its upper end:
//
//   1/x = (1/h) / (x/h)    sqrt x = sqrt h * sqrt(x/h)    log x = log(x/h) + log h
//   exp x = exp h * exp(x - h)

#include "passes/fhe/Columns.h"

#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// Scaling the result may cost a level, so the degree should fall by this factor.
constexpr long double worthwhile = 3;

Value scale(Builder &builder, Value value, const Table<Scalar> &factors) {
  if (factors.data.size() == 1)
    return builder.affine(value, factors.data[0]);
  Table<Scalar> weights;
  weights.data = factors.data;
  Axes labels;
  for (auto [axis, extent] : llvm::enumerate(factors.shape))
    if (extent > 1) {
      labels.push_back(static_cast<int64_t>(axis));
      weights.shape.push_back(extent);
    }
  const size_t rank = factors.shape.size();
  return builder.contract(value, labelsFrom(0, rank), builder.constant(weights), labels,
                          static_cast<int64_t>(rank));
}

} // namespace

Value mapElements(Builder &builder, Value value, const Table<Scalar> &factors,
                  const Table<Scalar> &offsets) {
  const Value scaled = scale(builder, value, factors);
  return builder.add(scaled, builder.constant(offsets));
}

Value buildAffine(Builder &builder, Value value, const Table<Scalar> &factors,
                  const Table<Scalar> &offsets) {
  auto assume = value.getDefiningOp<AssumeOp>();
  const Value mapped = mapElements(builder, assume ? assume.getInput() : value, factors, offsets);
  if (!assume)
    return mapped;
  auto moved = cast<AssumeOp>(builder.clone(*assume));
  moved.getInputMutable().assign(mapped);
  const Table<Range> ends = zipTables(assume.getPromise(), factors, [](const Range &x, Scalar f) {
    const auto [low, high] = std::minmax({x.low * f.real(), x.high * f.real()});
    return Range{low, high};
  });
  if (assume.getAllowed()) {
    const auto size = [](Scalar factor) { return static_cast<double>(std::abs(factor)); };
    const double factor = *llvm::min_element(factors.map(size).data);
    moved.setAllowed(factor * *assume.getAllowed());
    moved.setNoise(factor * assume.getAllowedToNoise());
  }
  moved.setPromise(
      zipTables(ends, offsets, [](const Range &x, Scalar c) { return x + Range::of(c); }));
  return moved;
}

Value buildAffine(Builder &builder, Value value, Scalar factor, Scalar offset) {
  const size_t rank = shapeOf(value).size();
  return buildAffine(builder, value, Table<Scalar>::uniform(rank, factor),
                     Table<Scalar>::uniform(rank, offset));
}

void alignColumns(ApproximateOp op, const Table<Range> &inputs) {
  const StringRef name = op.getFunction();
  const bool shifts = name == "exp";
  if (op.getDegree() || !isSecret(op) ||
      !(shifts || llvm::is_contained({"reciprocal", "sqrt", "rsqrt", "log"}, name)))
    return;

  // The degree grows about as this does.
  const auto difficulty = [&](const Range &input) {
    const Range x = input.asReal();
    return shifts ? 4 + x.high - x.low : std::sqrt(x.magnitude() / x.leastMagnitude());
  };
  long double apart = 0;
  for (const Range &x : inputs.data)
    apart = std::max(apart, x.magnitude() == 0 && !shifts ? INFINITY : difficulty(x));
  if (!(difficulty(hull(inputs)) > worthwhile * apart))
    return;

  const Table<Scalar> ends = inputs.map([&](const Range &input) {
    const Range x = input.asReal();
    return Scalar(shifts || x.high > 0 ? x.high : x.low);
  });
  const auto uniform = [&](Scalar x) { return Table<Scalar>::uniform(ends.shape.size(), x); };
  const Table<Scalar> images = ends.map([&](Scalar h) {
    return Scalar(static_cast<double>(clear::builtinFunction(name)->value(h.real())));
  });
  Builder builder(op);
  auto aligned = cast<ApproximateOp>(builder.clone(*op));
  builder.setInsertionPoint(aligned);
  aligned.getInputMutable().assign(
      shifts ? buildAffine(builder, op.getInput(), uniform(1), ends.map(std::negate<>()))
             : buildAffine(builder, op.getInput(), ends.map([](Scalar h) { return 1.0L / h; }),
                           uniform(0)));
  builder.setInsertionPoint(op);
  replace(op, name == "log" ? builder.add(aligned, builder.constant(images))
                            : scale(builder, aligned, images));
}

} // namespace ringsmith::fhe
