#include "dialects/Tables.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <cmath>

using namespace mlir;

namespace ringsmith {

Attribute attributeOf(Value value, StringRef name) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return cast<func::FuncOp>(argument.getOwner()->getParentOp())
        .getArgAttr(argument.getArgNumber(), name);
  return value.getDefiningOp()->getAttr(name);
}

Attribute getWeightsAttr(Builder &builder, ArrayRef<long double> weights) {
  const auto fitsInteger = [](long double w) { return w == std::rint(w) && std::abs(w) < 0x1p63L; };
  if (llvm::all_of(weights, fitsInteger))
    return builder.getDenseI64ArrayAttr(std::vector<int64_t>(weights.begin(), weights.end()));
  return builder.getDenseF64ArrayAttr(std::vector<double>(weights.begin(), weights.end()));
}

std::vector<long double> readWeights(Attribute attribute) {
  if (auto integers = dyn_cast<DenseI64ArrayAttr>(attribute))
    return {integers.asArrayRef().begin(), integers.asArrayRef().end()};
  const ArrayRef<double> reals = cast<DenseF64ArrayAttr>(attribute);
  return {reals.begin(), reals.end()};
}

DenseI32ArrayAttr getLayoutAttr(MLIRContext *context, const Layout &layout) {
  SmallVector<int32_t> words;
  for (const Placement &axis : layout)
    words.append({static_cast<int32_t>(axis.shift), static_cast<int32_t>(axis.bits)});
  return DenseI32ArrayAttr::get(context, words);
}

Layout readLayout(Attribute attribute) {
  const ArrayRef<int32_t> words = cast<DenseI32ArrayAttr>(attribute);
  Layout layout;
  for (size_t i = 0; i + 1 < words.size(); i += 2)
    layout.push_back({static_cast<uint32_t>(words[i]), static_cast<uint32_t>(words[i + 1])});
  return layout;
}

LogicalResult verifyTable(Operation *op, StringRef name, size_t count, int64_t end) {
  const ArrayRef<int32_t> table = op->getAttrOfType<DenseI32ArrayAttr>(name);
  if (table.size() != count)
    return op->emitOpError() << "needs " << count << " entries in '" << name << "'";
  if (llvm::any_of(table, [&](int32_t index) { return index < 0 || index >= end; }))
    return op->emitOpError() << "has an entry of '" << name << "' outside [0, " << end << ")";
  return success();
}

LogicalResult verifyMatrix(Operation *op, int64_t rows, int64_t columns) {
  const size_t count = op->getAttrOfType<DenseArrayAttr>("weights").size();
  return success(succeeded(verifyTable(op, "rows", count, rows)) &&
                 succeeded(verifyTable(op, "columns", count, columns)));
}

LogicalResult verifyProducts(Operation *op, int64_t rows, int64_t lhs, int64_t rhs) {
  const size_t count = op->getAttrOfType<DenseArrayAttr>("rows").size();
  return success(succeeded(verifyTable(op, "rows", count, rows)) &&
                 succeeded(verifyTable(op, "lhs_indices", count, lhs)) &&
                 succeeded(verifyTable(op, "rhs_indices", count, rhs)));
}

LogicalResult verifyEncoding(Operation *op, int64_t batch) {
  const ArrayRef<int64_t> shape = op->getAttrOfType<DenseI64ArrayAttr>("shape");
  const Layout layout = readLayout(op->getAttr("layout"));
  const size_t rank = cast<RankedTensorType>(op->getOperand(0).getType()).getRank();
  if (shape.size() != rank || layout.size() != rank)
    return op->emitOpError("needs a shape and a layout of its operand's rank");
  if (ciphertextCount(shape, layout) != batch)
    return op->emitOpError() << "gives " << ciphertextCount(shape, layout) << " plaintexts";
  return success();
}

} // namespace ringsmith
