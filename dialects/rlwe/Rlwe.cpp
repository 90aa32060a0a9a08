#include "dialects/rlwe/Rlwe.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::rlwe;

#include "dialects/rlwe/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/rlwe/Types.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/rlwe/Ops.cpp.inc"

void RlweDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/rlwe/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/rlwe/Ops.cpp.inc"
      >();
}

/// No op can give a ciphertext back the primes that it has lost.
static LogicalResult verifyLevels(Operation *op) {
  for (const Value operand : ciphertextOperands(op))
    if (typeOf(operand).getLevel() < typeOf(op->getResult(0)).getLevel())
      return op->emitOpError("has an operand below the level of its result");
  return success();
}

static LogicalResult verifyElementwise(Operation *op) {
  if (batchOf(op->getOperand(0)) != batchOf(op->getResult(0)))
    return op->emitOpError("must keep the size of its batch");
  return verifyLevels(op);
}

LogicalResult EncodeOp::verify() { return verifyEncoding(*this, getType().getBatch()); }

LogicalResult CombineOp::verify() {
  int64_t columns = 0;
  for (const Value input : getInputs())
    columns += batchOf(input);
  return success(succeeded(verifyMatrix(*this, getType().getBatch(), columns)) &&
                 succeeded(verifyLevels(*this)));
}

LogicalResult AddPlainOp::verify() {
  return success(
      succeeded(verifyElementwise(*this)) &&
      succeeded(verifyTable(*this, "indices", getType().getBatch(), batchOf(getPlain()))));
}

LogicalResult DotOp::verify() {
  return success(succeeded(verifyProducts(*this, getType().getBatch(), batchOf(getLhs()),
                                          batchOf(getRhs()))) &&
                 succeeded(verifyLevels(*this)));
}

LogicalResult RotateOp::verify() {
  if (llvm::any_of(getGalois(), [](int32_t element) { return element % 2 != 1; }))
    return emitOpError("needs odd, positive Galois elements");
  const size_t count = getGalois().size();
  return success(succeeded(verifyTable(*this, "rows", count, getType().getBatch())) &&
                 succeeded(verifyTable(*this, "columns", count, batchOf(getInput()))) &&
                 succeeded(verifyLevels(*this)));
}

LogicalResult RelinearizeOp::verify() {
  if (getInput().getType().getDegree() != 2 || getType().getDegree() != 1)
    return emitOpError("must go from degree 2 to degree 1");
  return verifyElementwise(*this);
}

LogicalResult RescaleOp::verify() {
  if (getType().getRaised() || getType().getLevel() >= getInput().getType().getLevel())
    return emitOpError("must end at a lower level, and not raised");
  return verifyElementwise(*this);
}
