#include "passes/fhe/KnownValues.h"

#include "runtime/clear/Order.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// Whether each element of the result is one of the operands', or zero. That commutes with a
/// quotient.
bool onlyCopies(LinearOp op) {
  return llvm::adjacent_find(op.getRows()) == op.getRows().end() &&
         llvm::all_of(op.getPieces(), [](const Piece &piece) {
           return llvm::all_of(piece.map.terms,
                               [](const Term &term) { return term.rounded() == Rounded{1}; });
         });
}

/// The input that is `source` over `divisor`. That of "x//16" over 16 is "x//256".
Value derivedInput(InputOp source, int64_t divisor) {
  const Table<Range> own = *source.inferRange(Ranges());
  auto [name, earlier] = source.getName().split("//");
  int64_t before = 1, total = 0;
  earlier.getAsInteger(10, before);
  // Past int64, only the sign is left.
  if (llvm::MulOverflow(before, divisor, total))
    total = INT64_MAX;
  const std::string derived = (name + "//" + Twine(total)).str();
  for (InputOp input : rs::circuitOf(source).getOps<InputOp>())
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

} // namespace

long double floorOver(long double x, long double divisor) {
  return clear::ordered(clear::Instruction::Order::Quotient, x, divisor, 0);
}

bool isKnown(Value value) {
  if (auto input = value.getDefiningOp<InputOp>(); input && isSecret(value))
    return isa<IntType, BitType, ModType>(input.getDeclared().value_or(elementOf(value)));
  auto move = value.getDefiningOp<LinearOp>();
  return !isSecret(value) || (move && onlyCopies(move) && llvm::all_of(move.getInputs(), isKnown));
}

Value quotientOfKnown(Builder &builder, Value value, int64_t divisor) {
  if (const std::optional<Numbers> numbers = constantOf(value))
    return builder.constant(Table<Scalar>::generate(
        shapeOf(value), [&, table = numbers->table()](ArrayRef<int64_t> index) {
          return Scalar(floorOver(table[index].real(), divisor));
        }));
  if (!isSecret(value))
    return builder.binary<QuotientOp>(value, builder.number(divisor, value));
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

} // namespace ringsmith::fhe
