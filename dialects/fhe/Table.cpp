#include "dialects/fhe/Table.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace ringsmith::fhe {

Numbers::Numbers(Attribute attribute) {
  const ShapedType type = cast<ElementsAttr>(attribute).getShapedType();
  shape = type.getShape();
  integers = type.getElementType().isInteger();
  complex = isa<mlir::ComplexType>(type.getElementType());
  if (auto dense = dyn_cast<DenseElementsAttr>(attribute)) {
    bytes = dense.getRawData();
    splat = dense.isSplat();
  } else {
    bytes = cast<DenseResourceElementsAttr>(attribute).getData();
  }
}

std::vector<Scalar> Numbers::list() const {
  std::vector<Scalar> numbers(sizeOf(shape));
  for (int64_t i = 0; i < std::ssize(numbers); ++i)
    numbers[i] = (*this)[i];
  return numbers;
}

Table<Scalar> Numbers::table() const {
  if (splat)
    return Table<Scalar>::uniform(shape.size(), (*this)[0]);
  Table<Scalar> table;
  table.shape.assign(shape.begin(), shape.end());
  table.data = list();
  table.compact();
  return table;
}

bool Numbers::areWhole() const {
  return integers || llvm::all_of(llvm::seq(splat ? 1 : sizeOf(shape)),
                                  [&](int64_t i) { return isWhole((*this)[i]); });
}

DenseElementsAttr toAttribute(MLIRContext *context, ArrayRef<int64_t> shape,
                              ArrayRef<Scalar> numbers, bool integers) {
  const auto convert = [&](Type element, auto cast) {
    const auto values = llvm::map_to_vector(numbers, cast);
    return DenseElementsAttr::get(RankedTensorType::get(shape, element), ArrayRef(values));
  };
  const Type f64 = Float64Type::get(context);
  if (integers || (llvm::all_of(numbers, isInt64) && !llvm::all_of(numbers, isDouble)))
    return convert(IntegerType::get(context, 64),
                   [](Scalar x) { return static_cast<int64_t>(x.real()); });
  if (llvm::all_of(numbers, [](Scalar x) { return x.imag() == 0; }))
    return convert(f64, [](Scalar x) { return static_cast<double>(x.real()); });
  return convert(mlir::ComplexType::get(f64), [](Scalar x) { return std::complex<double>(x); });
}

} // namespace ringsmith::fhe
