// Finds the axes of a circuit that should lie alike.

#pragma once

#include "dialects/fhe/Fhe.h"
#include "passes/layout/AxisClasses.h"

namespace ringsmith::layout {

class Ties {
public:
  using Axis = AxisClasses::Axis;
  using Space = AxisClasses::Space;

  /// It adds the moves that the ties need. An input's class keeps to its pin only if `pins`.
  Ties(rs::CircuitOp circuit, bool pins);

  AxisClasses classes;
  /// The space of each secret value. That of a contraction goes on to its summed labels.
  llvm::MapVector<mlir::Value, Space> spaces;
  /// Some dynamic axis. They are all one class, unless they are pinned apart.
  std::optional<Axis> rows;

private:
  /// For each axis of an operand, the axis that it must lie like, if any.
  using Wishes = llvm::SmallVector<std::optional<Axis>>;

  void addBlock(mlir::Block &block);
  Space addValue(mlir::Value value, llvm::ArrayRef<int64_t> shape, rs::LayoutAttr pinned = {});
  void addInput(fhe::InputOp input);
  void addOp(mlir::Operation *op);
  void addLoop(rs::RepeatOp loop);
  void addCollection(fhe::PoolOp op);
  void addReduction(mlir::Operation *op, llvm::ArrayRef<int64_t> axes);
  void addContraction(fhe::ContractOp op);
  void addLinear(mlir::Operation *op);
  Space ownAxes(mlir::Value value);
  void tieOperand(mlir::OpOperand &operand, const Wishes &wishes);
  void tieActiveAxes(mlir::Operation *op);

  bool pins;
};

/// A linear op that gives `input` again. Its axes may lie elsewhere, but for those that are
/// `carried`.
fhe::LinearOp buildIdentity(mlir::OpBuilder &builder, mlir::Location location, mlir::Value input,
                            llvm::ArrayRef<int64_t> carried);

} // namespace ringsmith::layout
