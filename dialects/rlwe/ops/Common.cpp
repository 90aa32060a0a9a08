#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult verifyCiphertexts(Operation *op) {
  const CiphertextType type = typeOf(op->getResult(0));
  rs::CircuitOp circuit = rs::circuitOf(op);
  if (!circuit || !circuit.getRing())
    return op->emitOpError("needs a circuit with a ring");
  if (circuit.getChain() && type.getLevel() >= circuit.getChainAttr().getLevels().size())
    return op->emitOpError("is at a level that the chain lacks");
  // No other op can give a ciphertext back the primes that it has lost.
  for (const Value operand : ciphertextOperands(op))
    if (typeOf(operand).getLevel() < type.getLevel() && !isa<BootstrapOp, ModRaiseOp>(op))
      return op->emitOpError("has an operand below the level of its result");
  if (auto keyed = dyn_cast<KeySwitchOpInterface>(op); keyed && circuit.getChain()) {
    const std::vector<uint32_t> galois = keyed.getKeyUse().galois;
    if (!galois.empty() && !rs::Setting(circuit).gadgetFor(type.getLevel(), galois))
      return op->emitOpError("needs keys that the chain lacks");
  }
  const DenseF64ArrayAttr bounds = cast<CiphertextOpInterface>(op).getBoundsAttr();
  if (bounds && bounds.size() != type.getBatch())
    return op->emitOpError("needs a bound for each ciphertext");
  return success();
}

LogicalResult verifyElementwise(Operation *op) {
  if (batchOf(op->getOperand(0)) != batchOf(op->getResult(0)))
    return op->emitOpError("must keep the size of its batch");
  return success();
}

LogicalResult verifyGalois(Operation *op, ArrayRef<int32_t> elements) {
  if (llvm::any_of(elements, [](int32_t element) { return element % 2 != 1; }))
    return op->emitOpError("needs odd, positive Galois elements");
  return success();
}

LogicalResult verifyHasBounds(Operation *op, DenseF64ArrayAttr bounds) {
  rs::CircuitOp circuit = rs::circuitOf(op);
  if (circuit && circuit.getRing() && !circuit.getRingAttr().isExact() &&
      (!bounds || bounds.size() != batchOf(op->getResult(0))))
    return op->emitOpError("needs bounds under CKKS, one for each of its batch");
  return success();
}

std::vector<uint32_t> keysAmong(ArrayRef<int32_t> elements) {
  llvm::SmallDenseSet<uint32_t> distinct(elements.begin(), elements.end());
  distinct.erase(1);
  std::vector<uint32_t> keys(distinct.begin(), distinct.end());
  llvm::sort(keys);
  return keys;
}

void addPlaintexts(rs::Work &work, Value plain, double primes) {
  const double rows = static_cast<double>(batchOf(plain)) * primes;
  plain.getDefiningOp<PlaintextOpInterface>().isConstant() ? work.keep(rows) : work.send(rows);
}

void addDescents(rs::Work &work, Operation *op, const Rules &rules) {
  const CiphertextType to = typeOf(op->getResult(0));
  for (const Value operand : ciphertextOperands(op))
    if (const CiphertextType from = typeOf(operand);
        rules.descends(from, to) && rules.paysForDescent(op, operand))
      work.divide(static_cast<double>(from.getBatch() * rules.parts(1)), rules.primesOf(from),
                  rules.primesOf(to));
}

rs::SwitchShape switchShapeOf(KeySwitchOpInterface op, const Rules &rules) {
  return rs::SwitchShape::of(*rules.gadgetOf(op), rules.primesOf(typeOf(op->getResult(0))));
}

} // namespace ringsmith::rlwe
