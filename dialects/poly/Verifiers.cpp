#include "dialects/poly/Poly.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::poly;

namespace {
/// How the primes of an op's result relate to those of each operand.
enum class Basis : uint8_t { Same, Fewer, More, Other };
} // namespace

static LogicalResult verifyOperands(Operation *op, Basis basis) {
  const RnsType result = typeOf(op->getResult(0));
  for (const Value operand : op->getOperands()) {
    const RnsType input = typeOf(operand);
    const size_t lost = without(input.getPrimes(), result.getPrimes()).size();
    const size_t gained = without(result.getPrimes(), input.getPrimes()).size();
    if (gained > 0 && (basis == Basis::Same || basis == Basis::Fewer))
      return op->emitOpError("cannot gain primes");
    if (lost > 0 && (basis == Basis::Same || basis == Basis::More))
      return op->emitOpError("cannot lose primes");
    if (lost < input.getPrimes().size() && basis == Basis::Other)
      return op->emitOpError("cannot keep primes");

    const bool coefficients = input.getDomain() == Domain::Coeff;
    if (isa<ForwardOp, InverseOp>(op) ? coefficients == (result.getDomain() == Domain::Coeff)
                                      : input.getDomain() != result.getDomain())
      return op->emitOpError("gives its result in the wrong domain");
    if (input.getDomain() != Domain::Any &&
        cast<DomainOpInterface>(op).getNeeds() ==
            (coefficients ? Needs::Transformed : Needs::Coefficients))
      return op->emitOpError("has an operand in the wrong domain");
  }
  return success();
}

static LogicalResult verifyUnary(Operation *op, Basis basis, size_t resultsEach = 1) {
  const int64_t batch = typeOf(op->getOperand(0)).getBatch() * static_cast<int64_t>(resultsEach);
  if (typeOf(op->getResult(0)).getBatch() != batch)
    return op->emitOpError() << "must give a batch of " << batch;
  return verifyOperands(op, basis);
}

LogicalResult LimbsOp::verify() { return verifyUnary(*this, Basis::Fewer); }
LogicalResult RaiseOp::verify() { return verifyUnary(*this, Basis::More); }
LogicalResult ConvertOp::verify() { return verifyUnary(*this, Basis::Other); }
LogicalResult ModDownOp::verify() { return verifyUnary(*this, Basis::Fewer); }
LogicalResult ReduceOp::verify() { return verifyUnary(*this, Basis::Same); }
LogicalResult ForwardOp::verify() { return verifyUnary(*this, Basis::Same); }
LogicalResult InverseOp::verify() { return verifyUnary(*this, Basis::Same); }
LogicalResult PoolOp::verify() {
  return verifyUnary(*this, Basis::Same, std::max<size_t>(getPlaces(), 1));
}
LogicalResult EncodeOp::verify() {
  return rs::verifyPacking(*this, getArray(), getType().getBatch());
}

LogicalResult KeysOp::verify() {
  rs::CircuitOp circuit = rs::circuitOf(*this);
  if (getKeys().empty() || !circuit || !circuit.getChain() ||
      !llvm::all_of(getKeys(), [&](Attribute key) {
        return is_contained(circuit.getChainAttr().getKeys(), key);
      }))
    return emitOpError("needs keys of its circuit's chain");
  return success();
}

LogicalResult DivideOp::verify() {
  if (llvm::any_of(getPrimes(), [&](uint32_t p) { return is_contained(getType().getPrimes(), p); }))
    return emitOpError("cannot divide by one of its own primes");
  return verifyUnary(*this, Basis::Same);
}

LogicalResult ModUpOp::verify() {
  const ArrayRef<int32_t> ends = getDigitEnds();
  if (ends.empty() || ends.front() < 1 ||
      std::ranges::adjacent_find(ends, std::greater_equal<>()) != ends.end() ||
      std::cmp_not_equal(ends.back(), getInput().getType().getPrimes().size()))
    return emitOpError("needs digits that cover its operand's primes");
  return verifyUnary(*this, Basis::More, ends.size());
}

LogicalResult CombineOp::verify() {
  int64_t columns = 0;
  for (const Value input : getInputs())
    columns += typeOf(input).getBatch();
  return success(succeeded(rs::verifyMatrix(*this, getType().getBatch(), columns)) &&
                 succeeded(verifyOperands(*this, Basis::Same)));
}

LogicalResult DotOp::verify() {
  return success(
      succeeded(rs::verifyProducts(*this, getType().getBatch(), typeOf(getLhs()).getBatch(),
                                   typeOf(getRhs()).getBatch())) &&
      succeeded(verifyOperands(*this, Basis::Same)));
}

LogicalResult AutomorphOp::verify() {
  const int64_t batch = getType().getBatch();
  return success(succeeded(rs::verifyTable(*this, "indices", getIndices(), batch,
                                           typeOf(getInput()).getBatch())) &&
                 succeeded(rs::verifyTable(*this, "galois", getGalois(), batch, INT32_MAX)) &&
                 succeeded(verifyOperands(*this, Basis::Same)));
}
