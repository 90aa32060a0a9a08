#include "dialects/fhe/Fhe.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialects/fhe/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/fhe/Types.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/fhe/Ops.cpp.inc"

void ringsmith::fhe::FheDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/fhe/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/fhe/Ops.cpp.inc"
      >();
}
