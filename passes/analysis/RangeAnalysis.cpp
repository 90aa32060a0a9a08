// Interval arithmetic, forward, on tables that stay compact along axes where nothing varies. It is
// tight through a linear op, whose like terms have been collected, and through a square.
//
// The host computes public values in long doubles, and each of its steps adds to their errors here.
// Secret values round only as noise, which is counted later.

#include "passes/analysis/RangeAnalysis.h"

#include "passes/analysis/Pieces.h"
#include "runtime/clear/Instruction.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// A product of a value with itself is searched for squares up to this many elements.
constexpr int64_t maxDiagonalSearch = int64_t{1} << 12;

constexpr Range zero{.whole = true};

bool isOnHost(Operation *op) { return !isSecret(op->getResult(0)) && !Arithmetic::of(op).exact; }

/// sum + term, where the host adds them if `onHost`.
Range accumulate(const Range &sum, const Range &term, bool onHost) {
  return onHost && sum.magnitude() != 0 ? (sum + term).rounded() : sum + term;
}

Table<Range> between(Attribute lows, Attribute highs) {
  const bool whole = cast<ElementsAttr>(lows).getElementType().isInteger();
  return zipTables(Numbers(lows).table(), Numbers(highs).table(), [&](Scalar low, Scalar high) {
    return Range{.low = low.real(), .high = high.real(), .whole = whole};
  });
}

Table<Range> rangesOfArgument(func::FuncOp circuit, BlockArgument argument) {
  const auto attribute = [&](StringRef name) {
    return circuit.getArgAttr(argument.getArgNumber(), name);
  };
  if (attribute("fhe.low"))
    return between(attribute("fhe.low"), attribute("fhe.high"));
  if (attribute("fhe.high"))
    return Numbers(attribute("fhe.high")).table().map([](Scalar bound) {
      return Range{0, 0, bound.real()};
    });
  const auto declared = dyn_cast_or_null<TypeAttr>(attribute("fhe.type"));
  const auto residue = dyn_cast<ModType>(declared ? declared.getValue() : elementOf(argument));
  const uint64_t largest = residue ? residue.getModulus() - 1 : 1;
  return Table<Range>::uniform(shapeOf(argument).size(),
                               {.high = static_cast<long double>(largest), .whole = true});
}

Table<Range> rangesOfLookup(LookupOp op) {
  const Numbers table(op.getTable());
  Axes shape(shapeOf(op.getInput()).size() - 1, 1);
  llvm::append_range(shape, table.shape.drop_front());
  Table<Range> result(shape);
  const auto width = std::ssize(result.data);
  for (int64_t i = 0; i < sizeOf(table.shape); ++i) {
    Range &range = result.data[i % width];
    range = i < width ? Range::of(table[i]) : hull(range, Range::of(table[i]));
  }
  if (!isOnHost(op))
    return result;
  // The polynomial of 8 bits has 2^8 terms, each made of up to 2^8 differences of entries.
  return result.map([](const Range &x) {
    const Range differences{x.low - x.high, x.high - x.low, 2 * x.radius, 0, 0, INFINITY, x.whole};
    Range y = x.rounded(0x1p8L * extendedPrecision);
    y.drift = y.error += (differences * Range::of(0x1p16L)).rounded(doublePrecision / 16).error;
    y.relative = INFINITY;
    return y;
  });
}

Table<Range> rangesOfPolynomial(PolyvalOp op, const Table<Range> &inputs) {
  const Polynomial polynomial{Numbers(op.getCoefficients()).list(), op.getChebyshev()};
  Table<Range> image = polynomial.image(inputs, Arithmetic::of(op).exact);
  if (!isOnHost(op))
    return image;
  // A term passes through as many steps as the degree. In the Chebyshev basis, the compiler has
  // also rounded the coefficients of its quotients.
  const auto steps = static_cast<long double>(2 * polynomial.coefficients.size());
  const long double precision =
      steps * (polynomial.chebyshev ? doublePrecision : extendedPrecision);
  return zipTables(image, inputs, [&](Range y, const Range &x) {
    Range terms = zero;
    for (const Scalar coefficient : llvm::reverse(polynomial.coefficients))
      terms = terms * Range::of(polynomial.chebyshev ? 1 : x.magnitude()) +
              Range::of(std::abs(coefficient));
    y.whole = terms.whole = x.whole && llvm::all_of(polynomial.coefficients, isWhole);
    const double rounding = terms.rounded(precision).error;
    y.error += rounding;
    y.drift += rounding;
    y.relative = INFINITY;
    return y;
  });
}

/// A built-in function is monotone on any interval of its domain.
Range imageOf(ApproximateOp op, const Range &x) {
  const clear::Function &function = *clear::builtinFunction(op.getFunction());
  Range y = hull(Range::of(function.value(x.low)), Range::of(function.value(x.high)));
  y.whole = false;
  const auto moved = [&](long double error) {
    const long double bySlope = error == 0 ? 0 : error * steepestSlope(op, x);
    return static_cast<double>(function.name == "sqrt" ? std::min(bySlope, std::sqrt(error))
                                                       : bySlope);
  };
  y.error = moved(x.error);
  y.relative = INFINITY;
  if (function.name == "log") {
    y.error = std::min(y.error, x.relativeError());
  } else if (function.name == "sqrt" || function.name == "reciprocal") {
    y.relative = x.relativeError();
    y.error = std::fmin(y.error, y.relative * static_cast<double>(y.magnitude()));
  } else if (function.name == "exp" || function.name == "sigmoid") {
    y.relative = x.error;
  }
  y.drift = x.drift > x.error ? moved(x.drift) : y.error;
  // The C library's functions are right to a few units in the last place.
  return y.rounded(8 * extendedPrecision);
}

} // namespace

Table<Range> promiseOf(AssumeOp op) { return between(op.getLow(), op.getHigh()); }

long double steepestSlope(ApproximateOp op, const Range &x) {
  const auto slope = clear::builtinFunction(op.getFunction())->steepness;
  return std::max({slope(x.low), slope(x.high), slope(std::clamp(0.0L, x.low, x.high))});
}

LogicalResult checkRounding(Value result, const Table<Range> &ranges,
                            const Table<double> &tolerance) {
  // Fits may take half the tolerance, rounding included.
  constexpr double largestShare = 0.4;
  const auto pair = [](const Range &x, double allowed) { return std::pair(x.error, allowed); };
  for (const auto [rounding, allowed] : zipTables(ranges, tolerance, pair).data)
    if (!(rounding <= largestShare * allowed)) {
      InFlightDiagnostic error = emitError(result.getLoc())
                                 << "rounding may move this result by " << brief(rounding)
                                 << ", and the tolerance allows " << brief(allowed);
      error.attachNote() << "large numbers cancel on the way to it: subtract them first, as in "
                            "(t - T) / 3 for t / 3 - T / 3, or loosen tolerance=";
      return error;
    }
  return success();
}

LogicalResult checkDomain(ApproximateOp op, const Range &x) {
  const StringRef name = op.getFunction();
  const auto refuse = [&](const Twine &what) {
    InFlightDiagnostic error = emitError(op.getLoc()) << what << x.text();
    error.attachNote()
        << "narrow the ranges of the inputs, or promise a tighter one with rs.assume";
    return error;
  };
  if (name == "reciprocal" && x.low <= 0 && 0 <= x.high)
    return refuse("division has a pole at 0, and this divisor may lie anywhere in ");
  if (name == "log" && x.low <= 0)
    return refuse(
        "log has a pole at 0 and needs a positive input, but this one may lie anywhere in ");
  if (name == "log1p" && x.low <= -1)
    return refuse("log1p has a pole at -1, and this input may lie anywhere in ");
  // What a fit or rounding has pushed below 0 counts as 0.
  if (name == "sqrt" && x.low < -2 * x.drift - 1e-15 * std::abs(x.high))
    return refuse("sqrt needs an input of 0 or more, but this one may lie anywhere in ");
  return success();
}

FailureOr<Table<Range>> exactImage(ApproximateOp op, const Table<Range> &inputs) {
  if (!clear::builtinFunction(op.getFunction()))
    return op.emitOpError("must be fitted first");
  if (llvm::any_of(inputs.data,
                   [&](const Range &x) { return failed(checkDomain(op, x.asReal())); }))
    return failure();
  return inputs.map([&](const Range &x) { return imageOf(op, x.asReal()); });
}

LogicalResult RangeAnalysis::run(func::FuncOp circuit, FunctionRule rule) {
  const bool exact = Arithmetic::of(circuit).exact;
  for (const BlockArgument argument : circuit.getArguments())
    ranges[argument] = rangesOfArgument(circuit, argument);
  for (Operation &op : circuit.front().without_terminator()) {
    FailureOr<Table<Range>> result = infer(&op, rule);
    if (failed(result))
      return failure();
    const long double limit = exact ? 1e2000L : 1e300L;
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
    ranges[op.getResult(0)] = std::move(*result);
  }
  return success();
}

FailureOr<Table<Range>> RangeAnalysis::infer(Operation *op, FunctionRule rule) const {
  if (isLinear(op))
    return inferLinear(op);
  return TypeSwitch<Operation *, FailureOr<Table<Range>>>(op)
      .Case([](ConstantOp constant) { return roundedTableOf(constant).map(Range::ofRounded); })
      .Case([&](ContractOp contract) { return inferContract(contract); })
      .Case([&](ConjOp conj) { return ranges.at(conj.getInput()); })
      .Case([&](AssumeOp assume) { return inferAssume(assume); })
      .Case([](LookupOp lookup) { return rangesOfLookup(lookup); })
      .Case([&](ApproximateOp function) { return rule(function, ranges.at(function.getInput())); })
      .Case([&](PolyvalOp polyval) {
        return rangesOfPolynomial(polyval, ranges.at(polyval.getInput()));
      })
      .Default([](Operation *other) { return other->emitOpError("must become a contract first"); });
}

Table<Range> RangeAnalysis::inferLinear(Operation *op) const {
  const std::vector<Piece> pieces = piecesOf(op, Arithmetic::of(op));
  Axes shape(shapeOf(op->getResult(0)).size(), 1);
  for (const auto &[value, map] : pieces)
    for (auto [axis, role] : llvm::enumerate(map.axes)) {
      if (role == LinearMap::active)
        shape[axis] = map.to[axis];
      else if (role >= 0)
        shape[axis] = std::max(shape[axis], ranges.at(value).shape[role]);
    }
  const bool onHost = isOnHost(op);
  Table<Range> sum(shape, zero);
  for (const auto &[value, map] : pieces) {
    const Table<Range> &source = ranges.at(value);
    forEachProduct(map, shape, [&](const Axes &to, const Axes &from, const Term &term) {
      const Range product = Range::ofRounded(term.rounded()) * source[from];
      const bool rounds = onHost && !isPowerOfTwo(term.weight);
      sum[to] = accumulate(sum[to], rounds ? product.rounded() : product, onHost);
    });
  }
  return sum;
}

Table<Range> RangeAnalysis::inferContract(ContractOp op) const {
  const Value values[] = {op.getLhs(), op.getRhs()};
  const ArrayRef<int64_t> labels[] = {op.getLhsLabels(), op.getRhsLabels()};
  const Table<Range> *tables[] = {&ranges.at(values[0]), &ranges.at(values[1])};
  const auto rank = std::ssize(shapeOf(op));
  const auto isConjugateOf = [](Value a, Value b) {
    return a.getDefiningOp<ConjOp>() && a.getDefiningOp()->getOperand(0) == b;
  };
  const bool conjugates =
      isConjugateOf(values[0], values[1]) || isConjugateOf(values[1], values[0]);
  bool twins = conjugates || values[0] == values[1];

  // The extent of each label in the tables, and in truth.
  Axes extents(rank, 1), full(rank, 1);
  for (const int side : {0, 1})
    for (auto [axis, label] : llvm::enumerate(labels[side])) {
      extents.resize(std::max<size_t>(extents.size(), label + 1), 1);
      full.resize(extents.size(), 1);
      extents[label] = std::max(extents[label], tables[side]->shape[axis]);
      full[label] = shapeOf(values[side])[axis];
    }
  // The squares of x.T @ x are on its diagonal, so those axes are spelled out.
  if (twins && labels[0] != labels[1]) {
    Axes wider = extents;
    for (auto [a, b] : llvm::zip(labels[0], labels[1]))
      if (a != b) {
        twins &= a < rank && b < rank;
        wider[a] = full[a];
        wider[b] = full[b];
      }
    twins &= ShapedType::isStaticShape(wider) &&
             sizeOf(ArrayRef(wider).take_front(rank)) <= maxDiagonalSearch;
    extents = twins ? wider : extents;
  }
  long double repeats = 1;
  for (size_t label = rank; label < extents.size(); ++label)
    repeats *= extents[label] == 1 ? full[label] : 1;

  const bool onHost = isOnHost(op);
  const auto steps = static_cast<long double>(summedSize(op));
  Table<Range> sum(ArrayRef(extents).take_front(rank), zero);
  Axes at[] = {Axes(labels[0].size()), Axes(labels[1].size())};
  forEachIndex(extents, [&](ArrayRef<int64_t> index) {
    for (const int side : {0, 1})
      for (auto [axis, label] : llvm::enumerate(labels[side]))
        at[side][axis] = index[label];
    const Range &a = (*tables[0])[at[0]];
    const bool square = twins && at[0] == at[1] && (conjugates || a.radius == 0);
    const Range product = square ? squaredMagnitude(a) : a * (*tables[1])[at[1]];
    // However the host orders the sum, no term passes through more steps than there are terms.
    sum[index] = sum[index] + (onHost ? product.rounded(steps * extendedPrecision) : product);
  });
  return sum.map([&](const Range &x) { return x * Range::of(repeats); });
}

FailureOr<Table<Range>> RangeAnalysis::inferAssume(AssumeOp op) const {
  bool possible = true;
  Table<Range> result = zipTables(
      ranges.at(op.getInput()), promiseOf(op), [&](const Range &input, const Range &promise) {
        Range x = input.asReal();
        const long double slack = x.drift + 1e-15L * x.magnitude();
        if (possible && (x.high + slack < promise.low || promise.high + slack < x.low)) {
          possible = false;
          emitError(op.getLoc()) << "this assumption can never hold: the value lies in " << x.text()
                                 << ", outside " << promise.text();
        }
        x.low = std::clamp(x.low, promise.low - x.drift, promise.high + x.drift);
        x.high = std::clamp(x.high, promise.low - x.drift, promise.high + x.drift);
        return x;
      });
  if (!possible)
    return failure();
  return result;
}

} // namespace ringsmith::fhe
