#include "dialects/poly/Poly.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::poly;

#include "dialects/poly/Dialect.cpp.inc"
#include "dialects/poly/Interfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/poly/Types.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/poly/Ops.cpp.inc"

void PolyDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/poly/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/poly/Ops.cpp.inc"
      >();
}

static constexpr std::array<StringLiteral, 4> domainNames{"any", "coeff", "ntt", "dgt"};

Type RnsType::parse(AsmParser &parser) {
  int64_t batch = 0;
  Positions primes;
  const auto parseRange = [&]() -> ParseResult {
    uint32_t first = 0;
    if (parser.parseInteger(first))
      return failure();
    uint32_t last = first;
    if (succeeded(parser.parseOptionalMinus()) && parser.parseInteger(last))
      return failure();
    if (last < first || (!primes.empty() && first <= primes.back()))
      return parser.emitError(parser.getCurrentLocation(), "primes must ascend");
    llvm::append_range(primes, llvm::seq_inclusive(first, last));
    return success();
  };
  StringRef domain;
  if (parser.parseLess() || parser.parseInteger(batch) || parser.parseComma() ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseRange) ||
      parser.parseComma() || parser.parseKeyword(&domain) || parser.parseGreater())
    return {};
  const auto *name = llvm::find(domainNames, domain);
  if (name == domainNames.end()) {
    parser.emitError(parser.getNameLoc(), "unknown domain");
    return {};
  }
  return get(parser.getContext(), batch, primes, static_cast<Domain>(name - domainNames.begin()));
}

void RnsType::print(AsmPrinter &printer) const {
  printer << '<' << getBatch() << ", [";
  const ArrayRef<uint32_t> primes = getPrimes();
  for (size_t first = 0, last = 0; first < primes.size(); first = ++last) {
    while (last + 1 < primes.size() && primes[last + 1] == primes[last] + 1)
      ++last;
    printer << (first > 0 ? ", " : "") << primes[first];
    if (last > first)
      printer << '-' << primes[last];
  }
  printer << "], " << domainNames[static_cast<size_t>(getDomain())] << '>';
}

Positions poly::without(ArrayRef<uint32_t> all, ArrayRef<uint32_t> some) {
  Positions rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

Positions poly::unionOf(ArrayRef<uint32_t> a, ArrayRef<uint32_t> b) {
  Positions both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

// A division of a division is done as one, by all their primes. So the rescale after a key switch
// costs next to nothing, and rounds once where the noise bound counts twice. A rescale may gain
// primes first, and then the inner division's operand gains them instead.
LogicalResult ModDownOp::canonicalize(ModDownOp op, PatternRewriter &rewriter) {
  auto raise = op.getInput().getDefiningOp<RaiseOp>();
  auto inner = (raise ? raise.getInput() : op.getInput()).getDefiningOp<ModDownOp>();
  if (!inner || !inner->hasOneUse() || !op.getInput().hasOneUse())
    return failure();
  Value input = inner.getInput();
  if (raise) {
    const Positions primes = unionOf(typeOf(input).getPrimes(), raise.getType().getPrimes());
    const RnsType type =
        RnsType::get(op.getContext(), op.getType().getBatch(), primes, op.getType().getDomain());
    input = RaiseOp::create(rewriter, op.getLoc(), type, input);
  }
  rewriter.modifyOpInPlace(op, [&] { op.setOperand(input); });
  if (raise)
    rewriter.eraseOp(raise);
  rewriter.eraseOp(inner);
  return success();
}
