#include "passes/analysis/RangeAnalysis.h"

#include "passes/analysis/Growth.h"
#include "passes/analysis/Recurrence.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// A range is five upper bounds: on -low, high, the radius, the error, and on being no whole
/// number.
constexpr size_t boundsPerRange = 5;

void appendBounds(const Table<Range> &table, ArrayRef<int64_t> shape, StateBounds &bounds) {
  bounds.resize(bounds.size() + boundsPerRange);
  const auto own = bounds.end() - boundsPerRange;
  forEachIndex(shape, [&](ArrayRef<int64_t> index) {
    const Range &x = table[index];
    const std::array<long double, boundsPerRange> numbers{-x.low, x.high, x.radius, x.error,
                                                          x.whole ? 0.0L : 1};
    for (size_t i = 0; i < boundsPerRange; ++i)
      own[static_cast<ptrdiff_t>(i)].push_back(numbers[i]);
  });
}

Table<Range> tableOf(ArrayRef<rs::Amounts> bounds, ArrayRef<int64_t> shape) {
  Table<Range> table(shape);
  for (auto [cell, x] : llvm::enumerate(table.data))
    x = {.low = -bounds[0][cell],
         .high = bounds[1][cell],
         .radius = bounds[2][cell],
         .error = static_cast<double>(bounds[3][cell]),
         .whole = bounds[4][cell] == 0};
  return table;
}

class Inference {
public:
  explicit Inference(FunctionRule rule) : rule(rule) {}

  LogicalResult visit(Block &block) {
    for (Operation &op : block) {
      if (auto loop = dyn_cast<rs::RepeatOp>(op); loop && failed(visit(loop)))
        return failure();
      if (auto array = dyn_cast<ArrayOpInterface>(op); array && failed(visit(array)))
        return failure();
    }
    return success();
  }

  Ranges ranges;

private:
  LogicalResult visit(ArrayOpInterface op) {
    auto function = dyn_cast<ApproximateOp>(*op);
    FailureOr<Table<Range>> result =
        function && rule ? rule(function, ranges) : op.inferRange(ranges);
    if (failed(result))
      return failure();
    // Integers may pass any double on the way, and must only end within int64.
    const long double limit = arithmeticOf(op->getResult(0)).exact ? 1e2000L : 1e300L;
    if (!llvm::all_of(result->data, [&](const Range &x) {
          return std::abs(x.low) < limit && std::abs(x.high) < limit && x.radius < limit;
        })) {
      InFlightDiagnostic error = emitError(op.getLoc())
                                 << "this value may overflow: its range passes " << brief(limit);
      error.attachNote() << "narrow the ranges of the inputs, or promise a tighter one for an "
                            "earlier value with rs.assume";
      return error;
    }
    result->compact();
    ranges[op->getResult(0)] = std::move(*result);
    return success();
  }

  /// A state's table keeps one shape. If a round makes it vary along another axis, all starts
  /// again.
  LogicalResult visit(rs::RepeatOp loop) {
    auto shapes =
        llvm::map_to_vector(loop.getFirsts(), [&](Value first) { return ranges.at(first).shape; });
    const auto boundsOf = [&](ValueRange values) {
      StateBounds bounds;
      for (auto [value, shape] : llvm::zip(values, shapes))
        appendBounds(ranges.at(value), shape, bounds);
      return bounds;
    };
    bool reshaped = false;
    const auto round = [&](const StateBounds &bounds, bool isGuess) -> FailureOr<StateBounds> {
      for (auto [number, state] : llvm::enumerate(loop.getStates()))
        ranges[state] =
            tableOf(ArrayRef(bounds).drop_front(number * boundsPerRange), shapes[number]);
      const ScopedDiagnosticHandler quiet(loop.getContext(),
                                          [&](Diagnostic &) { return success(isGuess); });
      if (reshaped || failed(visit(*loop.getBody())))
        return failure();
      for (auto [next, shape] : llvm::zip(loop.getNexts(), shapes)) {
        const Axes wider = broadcastShape(shape, ranges.at(next).shape);
        reshaped |= wider != std::exchange(shape, wider);
      }
      return reshaped ? FailureOr<StateBounds>() : boundsOf(loop.getNexts());
    };
    while (failed(boundRounds(loop, boundsOf(loop.getFirsts()), round)))
      if (!std::exchange(reshaped, false))
        return failure();
    for (auto [state, next, result] :
         llvm::zip(loop.getStates(), loop.getNexts(), loop.getResults()))
      ranges[result] =
          zipTables(ranges.at(state), ranges.at(next), [](auto &, const Range &x) { return x; });
    return success();
  }

  FunctionRule rule;
};

} // namespace

FailureOr<Ranges> inferRanges(rs::CircuitOp circuit, FunctionRule rule) {
  Inference inference(rule);
  if (failed(inference.visit(*circuit.getBody())))
    return failure();
  return std::move(inference.ranges);
}

LogicalResult checkRounding(Value result, const Ranges &ranges, const Table<double> &tolerance) {
  // Fits may take half the tolerance, rounding included.
  constexpr double largestShare = 0.4;
  const auto pair = [](const Range &x, double allowed) { return std::pair(x.error, allowed); };
  for (const auto [rounding, allowed] : zipTables(ranges.at(result), tolerance, pair).data)
    if (!(rounding <= largestShare * allowed)) {
      if (failed(checkGrowth(result, ranges)))
        return failure();
      InFlightDiagnostic error = emitError(result.getLoc())
                                 << "rounding may move this result by " << brief(rounding)
                                 << ", and the tolerance allows " << brief(allowed);
      error.attachNote() << "large numbers cancel on the way to it: subtract them first, as in "
                            "(t - T) / 3 for t / 3 - T / 3, or loosen tolerance=";
      return error;
    }
  return success();
}

} // namespace ringsmith::fhe
