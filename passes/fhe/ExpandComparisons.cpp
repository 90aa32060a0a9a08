// Rewrites the ops that look at the order of secret integers, until only small ones are left. Each
// round finds the ranges, and takes one step at each op.
//
// The client holds its inputs in the clear, so x // c costs it nothing: that becomes one more
// input, named "x//c". Digits are differences of such quotients. So 0x2a7 > 0x2b3 is found from
//
//   greater   0 0 1      and a pair of neighbours joins as    greater = g_high + e_high g_low
//   equal     1 0 0                                           equal   = e_high e_low

#include "passes/analysis/RangeAnalysis.h"
#include "passes/fhe/Fitter.h"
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

long double floorOver(long double x, long double divisor) {
  return clear::ordered(Order::Quotient, x, divisor, 0);
}

bool onlyMoves(LinearOp op) {
  return llvm::adjacent_find(op.getRows()) == op.getRows().end() &&
         llvm::all_of(op.getPieces(), [](const Piece &piece) {
           return llvm::all_of(piece.map.terms,
                               [](const Term &term) { return term.rounded() == Rounded{1}; });
         });
}

/// Whether the client, or the host, holds each element in the clear.
bool isKnown(Value value) {
  if (auto input = value.getDefiningOp<InputOp>(); input && isSecret(value))
    return isa<IntType, BitType, ModType>(input.getDeclared().value_or(elementOf(value)));
  auto move = value.getDefiningOp<LinearOp>();
  return !isSecret(value) || (move && onlyMoves(move) && llvm::all_of(move.getInputs(), isKnown));
}

class Expander {
public:
  explicit Expander(rs::CircuitOp circuit) : circuit(circuit), arithmetic(arithmeticOf(circuit)) {}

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

  Ranges ranges;

private:
  Range rangeOf(Value value) const { return hull(ranges.at(value)).asReal(); }

  template <typename Op, typename... Attributes>
  static Value build(Builder &builder, Value a, Value b, Attributes... attributes) {
    const Type type =
        builder.type(broadcastShape(shapeOf(a), shapeOf(b)), isSecret(a) || isSecret(b));
    return Op::create(builder, TypeRange(type), ValueRange{a, b}, attributes...);
  }

  static Value equalBySteps(Builder &builder, Value a, Value b) {
    const Value differ =
        builder.add(build<GreaterOp>(builder, a, b), build<GreaterOp>(builder, b, a));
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
      return build<EqualOp>(builder, a, b);
    if (isSecret(d))
      return tabulate(builder, d, x, [&](long double y) { return std::fmod(y, modulus) == 0; });
    const Value quotient = build<QuotientOp>(builder, d, builder.number(modulus, d));
    return build<EqualOp>(builder, d, builder.affine(quotient, modulus));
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
      const Value fits = build<GreaterOp>(builder, rest, builder.number(step - 1, x));
      rest = builder.within(builder.add(rest, builder.affine(fits, -step)), 0, step - 1);
      total = builder.add(builder.affine(fits, std::ldexp(1.0L, bit)), total);
    }
    return builder.within(total, ranges.at(op));
  }

  Value quotientOfKnown(Builder &builder, Value value, int64_t divisor) {
    if (const std::optional<Numbers> numbers = constantOf(value))
      return builder.constant(Table<Scalar>::generate(
          shapeOf(value), [&, table = numbers->table()](ArrayRef<int64_t> index) {
            return Scalar(floorOver(table[index].real(), divisor));
          }));
    if (!isSecret(value))
      return build<QuotientOp>(builder, value, builder.number(divisor, value));
    if (auto input = value.getDefiningOp<InputOp>())
      return derivedInput(input, divisor);
    Operation *move = value.getDefiningOp();
    const auto operands = llvm::map_to_vector(move->getOperands(), [&](Value operand) {
      return quotientOfKnown(builder, operand, divisor);
    });
    move = builder.clone(*move);
    move->setOperands(operands);
    return move->getResult(0);
  }

  Value derivedInput(InputOp source, int64_t divisor) {
    const Table<Range> own = *source.inferRange(ranges);
    auto [name, earlier] = source.getName().split("//");
    int64_t before = 1, total = 0;
    earlier.getAsInteger(10, before);
    // Past int64, only the sign is left.
    if (llvm::MulOverflow(before, divisor, total))
      total = INT64_MAX;
    const std::string derived = (name + "//" + Twine(total)).str();
    for (InputOp input : circuit.getOps<InputOp>())
      if (input.getName() == derived)
        return input;

    const auto end = [&](long double Range::*which) {
      const Table<Scalar> table =
          own.map([&](const Range &x) { return Scalar(floorOver(x.*which, divisor)); });
      return toAttribute(source.getContext(), table.shape, table.data, /*integers=*/true);
    };
    OpBuilder builder(source.getContext());
    builder.setInsertionPointAfter(source);
    auto input = InputOp::create(builder, source.getLoc(), source.getType(), ValueRange(),
                                 {builder.getNamedAttr("name", builder.getStringAttr(derived))});
    input.setLowAttr(end(&Range::low));
    input.setHighAttr(end(&Range::high));
    input.setDeclared(IntType::get(source.getContext()));
    return input;
  }

  /// The lowest first. The highest keeps its sign, and whatever else is left.
  SmallVector<Value> digitsOf(Builder &builder, Value value, size_t count) {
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
      outcomes.emplace_back(build<GreaterOp>(builder, own, other),
                            build<EqualOp>(builder, own, other));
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
};

struct ExpandComparisonsPass : impl::ExpandComparisonsBase<ExpandComparisonsPass> {
  void runOnOperation() override {
    if (failed(requireOutputs(getOperation())))
      return signalPassFailure();
    const rs::CircuitOp circuit = getOperation();
    Fitter fitter(sampler);
    Expander expander(circuit);
    const bool isModular = arithmeticOf(circuit).modulus != 0;
    SmallVector<OutputOp> known = rs::opsOf<OutputOp>(circuit);
    llvm::erase_if(known, [](OutputOp op) {
      return op.getRounds() || !isSecret(op.getValue()) || !isKnown(op.getValue());
    });
    if (!known.empty() && arithmeticOf(circuit).exact && !isModular) {
      FailureOr<Ranges> ranges = fitter.exactRanges(circuit);
      if (failed(ranges))
        return signalPassFailure();
      expander.ranges = std::move(*ranges);
      for (const OutputOp output : known)
        expander.splitIfWide(output);
    }
    for (bool changed = true; std::exchange(changed, false); tidy(circuit)) {
      const SmallVector<AmongOp> notes = rs::opsOf<AmongOp>(circuit);
      const SmallVector<OrderOpInterface> ops = rs::opsOf<OrderOpInterface>(circuit);
      if (notes.empty() && ops.empty())
        return;
      FailureOr<Ranges> ranges = isModular ? Ranges() : fitter.exactRanges(circuit);
      if (failed(ranges))
        return signalPassFailure();
      expander.ranges = std::move(*ranges);

      // The ranges are of the old ops, so none is replaced before all have been read.
      SmallVector<std::pair<Operation *, Value>> replacements;
      for (AmongOp note : notes)
        if (isModular)
          replace(note, note.getInput());
        else
          replacements.emplace_back(
              note, Builder(note).within(note.getInput(), expander.ranges.at(note)));
      for (const OrderOpInterface op : ops) {
        const FailureOr<Value> value = expander.expand(op);
        if (failed(value))
          return signalPassFailure();
        if (*value)
          replacements.emplace_back(op, *value);
      }
      for (const auto &[op, value] : replacements)
        replace(op, value);
      changed = !replacements.empty();
    }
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
