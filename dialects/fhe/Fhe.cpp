#include "dialects/fhe/Fhe.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::fhe;

#include "dialects/fhe/Dialect.cpp.inc"
#include "dialects/fhe/Interfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/fhe/Types.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/fhe/Ops.cpp.inc"

void FheDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/fhe/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/fhe/Ops.cpp.inc"
      >();
}

LogicalResult ModType::verify(function_ref<InFlightDiagnostic()> emitError, uint64_t modulus) {
  if (modulus < 2)
    return emitError() << "a modulus must be 2 or more";
  return success();
}

LogicalResult PolynomialType::verify(function_ref<InFlightDiagnostic()> emitError, uint64_t modulus,
                                     uint32_t length) {
  if (!llvm::isPowerOf2_32(length))
    return emitError() << "a polynomial's length must be a power of two";
  return ModType::verify(emitError, modulus);
}

Arithmetic fhe::arithmeticOf(Type element) {
  return TypeSwitch<Type, Arithmetic>(element)
      .Case<ModType, PolynomialType>([](auto type) { return Arithmetic{true, type.getModulus()}; })
      .Case<IntType, BitType>([](auto) { return Arithmetic{true}; })
      .Default(Arithmetic{});
}

LogicalResult fhe::requireOutputs(rs::CircuitOp circuit) {
  return circuit.getOps<OutputOp>().empty() ? circuit.emitOpError("needs an output") : success();
}

DenseElementsAttr fhe::boundOf(Value value) {
  if (auto [loop, number] = rs::stateOf(value); loop)
    return loop.getBounds() ? cast<DenseElementsAttr>(loop.getBoundsAttr()[number]) : nullptr;
  auto op = value.getDefiningOp<ArrayOpInterface>();
  return op ? op.getBoundAttr() : nullptr;
}

DenseElementsAttr fhe::boundAttribute(MLIRContext *context, Table<double> bounds) {
  bounds.compact();
  return DenseElementsAttr::get(RankedTensorType::get(bounds.shape, Float64Type::get(context)),
                                ArrayRef(bounds.data));
}
