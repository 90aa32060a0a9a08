// Rewrites the ops that look at the order of secret integers, until only small ones are left. Each
// round finds the ranges, and takes one step at each op.
//
// The quotient of an input costs nothing, as KnownValues.h describes, and digits are differences of
// quotients. So 0x2a7 > 0x2b3 is found from
//
//   greater   0 0 1      and a pair of neighbours joins as    greater = g_high + e_high g_low
//   equal     1 0 0                                           equal   = e_high e_low

#include "passes/fhe/Fitter.h"
#include "passes/fhe/KnownValues.h"
#include "passes/fhe/Simplify.h"
#include "runtime/clear/Order.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_EXPANDCOMPARISONS
#include "passes/fhe/Passes.h.inc"

namespace {

using Order = clear::Instruction::Order;

/// A digit's difference takes one of 31 values, and so a polynomial of depth 5.
constexpr int64_t radix = 16;
/// Under this width of a difference, digits would save no level and triple the request.
constexpr long double leastWidthForDigits = 2048;
/// A table of this length takes some 130 products, and its interpolation 0.1 s.
constexpr long double longestTable = 4096;

class Expander {
public:
  Expander(rs::CircuitOp circuit, const Sampler &sampler)
      : circuit(circuit), arithmetic(arithmeticOf(circuit)), fitter(sampler) {}

  LogicalResult run() {
    if (arithmetic.exact && arithmetic.modulus == 0 && failed(splitWideOutputs()))
      return failure();
    for (bool changed = true; changed; tidy(circuit)) {
      const SmallVector<AmongOp> notes = rs::opsOf<AmongOp>(circuit);
      const SmallVector<OrderOpInterface> ops = rs::opsOf<OrderOpInterface>(circuit);
      if (notes.empty() && ops.empty())
        break;
      const FailureOr<bool> hasReplaced = takeSteps(notes, ops);
      if (failed(hasReplaced))
        return failure();
      changed = *hasReplaced;
    }
    return success();
  }

private:
  LogicalResult findRanges() {
    FailureOr<Ranges> found = fitter.exactRanges(circuit);
    if (succeeded(found))
      ranges = std::move(*found);
    return found;
  }

  /// One round. Gives whether it has replaced an op. Residues have no ranges.
  FailureOr<bool> takeSteps(ArrayRef<AmongOp> notes, ArrayRef<OrderOpInterface> ops) {
    const bool isModular = arithmetic.modulus != 0;
    if (!isModular && failed(findRanges()))
      return failure();
    // The ranges are of the old ops, so none is replaced before all have been read.
    SmallVector<std::pair<Operation *, Value>> replacements;
    for (AmongOp note : notes)
      if (isModular)
        replace(note, note.getInput());
      else
        replacements.emplace_back(note, Builder(note).within(note.getInput(), ranges.at(note)));
    for (const OrderOpInterface op : ops) {
      const FailureOr<Value> value = expand(op);
      if (failed(value))
        return failure();
      if (*value)
        replacements.emplace_back(op, *value);
    }
    for (const auto &[op, value] : replacements)
      replace(op, value);
    return !replacements.empty();
  }

  /// Gives null where the op is to stay.
  FailureOr<Value> expand(OrderOpInterface op) {
    Builder builder(op);
    if (auto equal = dyn_cast<EqualOp>(*op); equal && equal.getModulus())
      return expandResidues(builder, equal);
    if (!isSecret(op->getResult(0)))
      return noteReach(op);
    if (auto quotient = dyn_cast<QuotientOp>(*op))
      return expandQuotient(builder, quotient);

    const Value a = op.getLhs(), b = op.getRhs();
    const Range d = rangeOf(a) - rangeOf(b);
    const bool isWhole =
        isa<EqualOp>(op) || (isa<GreaterOp>(op) && !cast<GreaterOp>(*op).getResolution());
    if (d.high - d.low >= leastWidthForDigits && isKnown(a) && isKnown(b) &&
        (isWhole || (arithmetic.exact && isa<MaximumOp>(op))))
      return compareDigits(builder, op);
    if (!arithmetic.exact)
      return isa<EqualOp>(op) ? equalBySteps(builder, a, b) : Value();

    const Order kind = isa<GreaterOp>(op) ? Order::Greater
                       : isa<EqualOp>(op) ? Order::Equal
                                          : Order::Maximum;
    const FailureOr<Value> table = tabulate(builder, builder.subtract(a, b), d, [&](long double x) {
      return clear::ordered(kind, x, 0, 0);
    });
    if (failed(table) || kind != Order::Maximum)
      return table;
    return builder.within(builder.add(*table, b), ranges.at(op->getResult(0)));
  }

  LogicalResult splitWideOutputs() {
    const auto known = rs::opsOf<OutputOp>(circuit, [](OutputOp op) {
      return !op.getRounds() && isSecret(op.getValue()) && isKnown(op.getValue());
    });
    if (!known.empty() && failed(findRanges()))
      return failure();
    for (const OutputOp output : known)
      splitIfWide(output);
    return success();
  }

  /// No prime under 2^64 tells all of int64 apart, so such an output leaves as two words.
  void splitIfWide(OutputOp output) {
    constexpr int64_t word = int64_t(1) << 32;
    const Value value = output.getValue();
    if (rangeOf(value).magnitude() < 0x1p63L - word)
      return;
    Builder builder(firstOutputOf(circuit), value);
    const Value high = quotientOfKnown(builder, value, word);
    output.getValueMutable().assign(
        builder.within(builder.add(value, builder.affine(high, -word)), 0, word - 1));
    builder.setInsertionPointAfter(output);
    auto next = cast<OutputOp>(builder.clone(*output));
    next.setName((output.getName() + "//" + Twine(word)).str());
    next.getValueMutable().assign(high);
    next.setHighWord(true);
  }

  Range rangeOf(Value value) const { return hull(ranges.at(value)).asReal(); }

  static Value equalBySteps(Builder &builder, Value a, Value b) {
    const Value differ =
        builder.add(builder.binary<GreaterOp>(a, b), builder.binary<GreaterOp>(b, a));
    return builder.within(builder.affine(differ, -1, 1), 0, 1);
  }

  FailureOr<Value> noteReach(OrderOpInterface op) const {
    if (!arithmetic.exact)
      return Value();
    const Range x = hull(rangeOf(op.getLhs()), rangeOf(op.getRhs()));
    if (x.magnitude() >= 0x1p63L)
      return emitError(op.getLoc())
             << "these operands may lie anywhere in " << x.text() << ", which passes int64";
    op.setReach(static_cast<uint64_t>(x.magnitude()));
    return Value();
  }

  static FailureOr<Value> tabulate(Builder &builder, Value value, const Range &x,
                                   function_ref<long double(long double)> function) {
    if (x.high - x.low >= longestTable || x.magnitude() >= 0x1p63L) {
      InFlightDiagnostic error = builder.emitError("this needs a table over ")
                                 << x.text() << ", and an exact scheme takes "
                                 << brief(longestTable) << " values at most";
      error.attachNote() << "inputs of any width compare by their digits, so compare or divide "
                            "before any arithmetic; or narrow the ranges";
      return error;
    }
    SmallVector<int64_t> values;
    for (const int64_t i : llvm::seq(static_cast<int64_t>(x.high - x.low) + 1))
      values.push_back(static_cast<int64_t>(function(x.low + i)));
    if (llvm::all_equal(values))
      return builder.affine(value, 0, values.front());
    return TabulateOp::create(builder, value.getType(), value, static_cast<int64_t>(x.low), values,
                              nullptr)
        .getResult();
  }

  FailureOr<Value> expandResidues(Builder &builder, EqualOp op) {
    const Value a = op.getLhs(), b = op.getRhs(), d = builder.subtract(a, b);
    const uint64_t modulus = *op.getModulus();
    if (arithmetic.modulus != 0) {
      // Modulo a prime, d^(p - 1) is 1 unless d is 0.
      Value power, square = d;
      for (uint64_t left = modulus - 1; left > 0; left /= 2) {
        if (left % 2 == 1)
          power = power ? builder.multiply(power, square) : square;
        square = builder.multiply(square, square);
      }
      return builder.affine(power, -1, 1);
    }
    const Range x = rangeOf(a) - rangeOf(b);
    if (x.magnitude() < modulus)
      return builder.binary<EqualOp>(a, b);
    if (isSecret(d))
      return tabulate(builder, d, x, [&](long double y) { return std::fmod(y, modulus) == 0; });
    const Value quotient = builder.binary<QuotientOp>(d, builder.number(modulus, d));
    return builder.binary<EqualOp>(d, builder.affine(quotient, modulus));
  }

  FailureOr<Value> expandQuotient(Builder &builder, QuotientOp op) {
    const Value x = op.getLhs();
    const long double divisor = op.getDivisor();
    if (isKnown(x))
      return quotientOfKnown(builder, x, op.getDivisor());
    if (arithmetic.exact)
      return tabulate(builder, x, rangeOf(x), [&](long double y) { return floorOver(y, divisor); });

    // Long division: a bit of the quotient at a time, and at least one, so that x is still read.
    const Range ends = rangeOf(op);
    Value rest = builder.affine(x, 1, -divisor * ends.low), total = builder.number(ends.low, x);
    for (int bit = std::ilogb(std::max(ends.high - ends.low, 1.0L)); bit >= 0; --bit) {
      const long double step = std::ldexp(divisor, bit);
      const Value fits = builder.binary<GreaterOp>(rest, builder.number(step - 1, x));
      rest = builder.within(builder.add(rest, builder.affine(fits, -step)), 0, step - 1);
      total = builder.add(builder.affine(fits, std::ldexp(1.0L, bit)), total);
    }
    return builder.within(total, ranges.at(op));
  }

  /// The lowest first. The highest keeps its sign, and whatever else is left.
  static SmallVector<Value> digitsOf(Builder &builder, Value value, size_t count) {
    SmallVector<Value> digits{value};
    for (int64_t place = 1; digits.size() < count;) {
      const Value above = quotientOfKnown(builder, value, place *= radix);
      Value &digit = digits.back();
      digit = builder.within(builder.add(digit, builder.affine(above, -radix)), 0, radix - 1);
      digits.push_back(above);
    }
    return digits;
  }

  Value compareDigits(Builder &builder, OrderOpInterface op) {
    const Value a = op.getLhs(), b = op.getRhs();
    const Range x = hull(rangeOf(a), rangeOf(b));
    size_t count = 1;
    long double place = 1;
    for (; floorOver(x.high, place) - floorOver(x.low, place) >= radix; ++count)
      place *= radix;
    std::vector<std::pair<Value, Value>> outcomes;
    for (auto [own, other] : llvm::zip(digitsOf(builder, a, count), digitsOf(builder, b, count)))
      outcomes.emplace_back(builder.binary<GreaterOp>(own, other),
                            builder.binary<EqualOp>(own, other));
    while (outcomes.size() > 1) {
      std::vector<std::pair<Value, Value>> joined;
      for (size_t i = 0; i + 1 < outcomes.size(); i += 2) {
        const auto [greater, equal] = outcomes[i + 1];
        joined.emplace_back(
            builder.within(builder.add(greater, builder.multiply(equal, outcomes[i].first)), 0, 1),
            builder.multiply(equal, outcomes[i].second));
      }
      if (outcomes.size() % 2 == 1)
        joined.push_back(outcomes.back());
      outcomes = std::move(joined);
    }
    const auto [greater, equal] = outcomes.front();
    if (!isa<MaximumOp>(op))
      return isa<GreaterOp>(op) ? greater : equal;
    return builder.within(builder.add(builder.multiply(greater, builder.subtract(a, b)), b),
                          ranges.at(op->getResult(0)));
  }

  rs::CircuitOp circuit;
  Arithmetic arithmetic;
  Fitter fitter;
  Ranges ranges;
};

struct ExpandComparisonsPass : impl::ExpandComparisonsBase<ExpandComparisonsPass> {
  void runOnOperation() override {
    if (failed(requireOutputs(getOperation())) || failed(Expander(getOperation(), sampler).run()))
      signalPassFailure();
  }

  Sampler sampler;
};

} // namespace

std::unique_ptr<Pass> createExpandComparisons(const Sampler &sampler) {
  auto pass = std::make_unique<ExpandComparisonsPass>();
  pass->sampler = sampler;
  return pass;
}

} // namespace ringsmith::fhe
