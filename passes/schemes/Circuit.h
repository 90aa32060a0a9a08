// The one function of a module, and changes to its signature.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace ringsmith {

inline mlir::func::FuncOp circuitOf(mlir::ModuleOp module) {
  return *module.getOps<mlir::func::FuncOp>().begin();
}

/// Makes a function's type that of its arguments and returned values.
inline void updateSignature(mlir::func::FuncOp circuit) {
  mlir::Block &body = circuit.front();
  circuit.setType(mlir::FunctionType::get(circuit.getContext(), body.getArgumentTypes(),
                                          body.getTerminator()->getOperandTypes()));
}

/// While a lowering still has its old ops, it gives each input an extra argument of the new type.
/// This puts those in the places of the inputs that they are `lowered` from.
inline void adoptLoweredArguments(mlir::func::FuncOp circuit,
                                  const llvm::DenseMap<mlir::Value, mlir::Value> &lowered) {
  mlir::Block &body = circuit.front();
  const unsigned count = circuit.getNumArguments();
  for (mlir::BlockArgument argument : body.getArguments().take_front(count))
    if (mlir::Value extra = lowered.lookup(argument)) {
      argument.setType(extra.getType());
      extra.replaceAllUsesWith(argument);
    }
  body.eraseArguments(count, body.getNumArguments() - count);
  updateSignature(circuit);
}

} // namespace ringsmith
