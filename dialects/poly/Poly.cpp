#include "dialects/poly/Poly.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::poly;

#include "dialects/poly/Dialect.cpp.inc"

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
  Primes primes;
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

Primes ringsmith::poly::without(ArrayRef<uint32_t> all, ArrayRef<uint32_t> some) {
  Primes rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

Needs ringsmith::poly::domainNeededBy(Operation *op) {
  if (isa<ConvertOp, ModUpOp, ReduceOp, ForwardOp>(op))
    return Needs::Coefficients;
  // Ciphertexts enter and leave transformed.
  if (isa<DotOp, AutomorphOp, KeysOp, InverseOp>(op) || op->hasTrait<OpTrait::IsTerminator>())
    return Needs::Transformed;
  return Needs::Either;
}
