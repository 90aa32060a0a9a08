#include "dialects/rlwe/Rlwe.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::rlwe;

#include "dialects/rlwe/Dialect.cpp.inc"
#include "dialects/rlwe/Interfaces.cpp.inc"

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

std::vector<Value> rlwe::ciphertextsOf(rs::CircuitOp circuit) {
  std::vector<Value> values = rs::valuesOf(circuit);
  llvm::erase_if(values, std::not_fn(isCiphertext));
  return values;
}

unsigned rlwe::topLevelOf(rs::CircuitOp circuit) {
  unsigned top = 0;
  for (const Value value : ciphertextsOf(circuit))
    top = std::max(top, typeOf(value).getLevel());
  return top;
}

double rlwe::timesOf(Operation *op) {
  auto polynomial = op->getParentOfType<PolynomialOp>();
  return rs::roundsAround(op) * static_cast<double>(polynomial ? batchOf(polynomial) : 1);
}
