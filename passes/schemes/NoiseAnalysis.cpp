#include "passes/schemes/NoiseAnalysis.h"

using namespace mlir;

namespace ringsmith {

using rlwe::typeOf;

std::vector<Value> ciphertextsOf(func::FuncOp circuit) {
  std::vector<Value> values;
  llvm::copy_if(circuit.getArguments(), std::back_inserter(values), rlwe::isCiphertext);
  for (Operation &op : circuit.front())
    if (rlwe::givesCiphertext(&op))
      values.push_back(op.getResult(0));
  return values;
}

unsigned depthOf(func::FuncOp circuit) {
  unsigned depth = 0;
  for (const Value value : ciphertextsOf(circuit))
    depth = std::max(depth, typeOf(value).getLevel());
  return depth;
}

/// The value's `rlwe.bound`, or `absent` for each of its batch.
static std::vector<long double> boundsOf(Value value, long double absent) {
  const Attribute bounds = attributeOf(value, rlwe::boundAttrName);
  return bounds ? readWeights(bounds) : std::vector(rlwe::batchOf(value), absent);
}

NoiseAnalysis::NoiseAnalysis(const Scheme &scheme, func::FuncOp circuit) : scheme(scheme) {
  for (const Value value : ciphertextsOf(circuit))
    visit(value);
}

void NoiseAnalysis::visit(Value value) {
  std::vector<Noise> result;
  if (Operation *op = value.getDefiningOp()) {
    result = propagate(op);
    for (auto [each, bound] : llvm::zip(result, boundsOf(value, INFINITY)))
      each.magnitude = std::min(each.magnitude, bound);
  } else {
    for (const long double bound : boundsOf(value, 1))
      result.push_back(scheme.fresh(typeOf(value), bound));
  }
  noise[value] = std::move(result);
}

Noise NoiseAnalysis::worst(Value value) const {
  Noise largest;
  for (const Noise &each : noise.at(value)) {
    // An overflow may have left inf * 0 behind.
    largest.error = std::isnan(each.error) ? INFINITY : std::max(largest.error, each.error);
    largest.magnitude = std::max(largest.magnitude, each.magnitude);
  }
  return largest;
}

std::vector<Noise> NoiseAnalysis::combine(rlwe::CombineOp op) const {
  std::vector<std::pair<Noise, Scheme::Type>> columns;
  for (const Value input : op.getInputs())
    for (const Noise &each : noise.at(input))
      columns.emplace_back(each, typeOf(input));
  std::vector<Noise> result(op.getType().getBatch());
  for (auto [row, column, weight] :
       llvm::zip(op.getRows(), op.getColumns(), readWeights(op.getWeights())))
    result[row] +=
        scheme.weigh(columns[column].first, weight, columns[column].second, op.getType());
  return result;
}

std::vector<Noise> NoiseAnalysis::dot(rlwe::DotOp op) const {
  std::vector<Noise> rhs;
  if (auto plain = op.getRhs().getDefiningOp<rlwe::EncodeOp>()) {
    const uint32_t period = std::bit_ceil(slotMask(readLayout(plain.getLayoutAttr())) + 1);
    for (const long double bound : boundsOf(plain, 1))
      rhs.push_back(scheme.multiplier(typeOf(op.getLhs()), op.getType(), bound, period));
  } else {
    rhs = noise.at(op.getRhs());
  }
  std::vector<Noise> lhs = noise.at(op.getLhs());
  if (auto overlap = op->getAttrOfType<FloatAttr>(rlwe::overlapAttrName)) {
    // It says nothing of which ciphertexts meet, so it holds for the worst, and may not pay.
    // The plaintexts' own errors are in every slot, and still meet the operand's in full.
    const long double shared = worst(op.getLhs()).error * overlap.getValueAsDouble();
    long double total = 0;
    for (const int32_t index : op.getLhsIndices())
      total += lhs[index].error;
    if (shared * op.getLhsIndices().size() < total)
      for (Noise &each : lhs)
        each = {shared, each.magnitude + each.error};
  }
  std::vector<Noise> result(op.getType().getBatch());
  for (auto [row, left, right] : llvm::zip(op.getRows(), op.getLhsIndices(), op.getRhsIndices()))
    result[row] += scheme.product(op, lhs[left], rhs[right]);
  return result;
}

std::vector<Noise> NoiseAnalysis::propagate(Operation *op) const {
  if (auto sum = dyn_cast<rlwe::CombineOp>(op))
    return combine(sum);
  if (auto products = dyn_cast<rlwe::DotOp>(op))
    return dot(products);

  const Scheme::Type type = typeOf(op->getResult(0));
  const std::vector<Noise> &input = noise.at(op->getOperand(0));
  if (auto rotate = dyn_cast<rlwe::RotateOp>(op)) {
    const long double added = scheme.keySwitchError(type);
    std::vector<Noise> result(type.getBatch());
    for (auto [row, column, galois] :
         llvm::zip(rotate.getRows(), rotate.getColumns(), rotate.getGalois()))
      result[row] += {input[column].error + (galois == 1 ? 0 : added), input[column].magnitude};
    return result;
  }

  std::vector<Noise> result = input;
  if (auto add = dyn_cast<rlwe::AddPlainOp>(op)) {
    const std::vector<long double> bounds = boundsOf(add.getPlain(), 1);
    for (auto [each, index] : llvm::zip(result, add.getIndices()))
      each += scheme.addend(type, bounds[index]);
  } else if (isa<rlwe::RelinearizeOp>(op)) {
    const long double added = scheme.keySwitchError(type);
    for (Noise &each : result)
      each.error += added;
  } else {
    for (Noise &each : result)
      each = scheme.rescale(each, typeOf(op->getOperand(0)), type);
  }
  return result;
}

} // namespace ringsmith
