// The rs dialect: what all stages share.

#pragma once

#include "dialects/rs/Fields.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ringsmith {

/// The orders in which axes take slot bits. docs/architecture.md describes them.
enum class AxisOrder : uint8_t { Rows, Packed, Transposed, Direct, Tight, Balanced };

constexpr auto namesOf(AxisOrder /*tag*/) {
  return std::array{"rows", "packed", "transposed", "direct", "tight", "balanced"};
}

} // namespace ringsmith

#include "dialects/rs/Dialect.h.inc"
#include "dialects/rs/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/rs/Attributes.h.inc"

#define GET_OP_CLASSES
#include "dialects/rs/Ops.h.inc"

namespace ringsmith::rs {

/// The circuit that holds `op`.
inline CircuitOp circuitOf(mlir::Operation *op) { return op->getParentOfType<CircuitOp>(); }

/// The ops of one kind under `root`, in order, in a list that outlasts changes to it.
template <typename Op>
llvm::SmallVector<Op> opsOf(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

/// Those of them that pass `test`.
template <typename Op, typename Test>
llvm::SmallVector<Op> opsOf(mlir::Operation *root, const Test &test) {
  return llvm::filter_to_vector(opsOf<Op>(root), test);
}

/// All values under `root`, each after those from which its first round is computed.
std::vector<mlir::Value> valuesOf(mlir::Operation *root);

/// The values that `op` reads: its operands, and those from outside that its region uses.
llvm::SmallVector<mlir::Value> readsOf(mlir::Operation *op);

/// What the region of `op` yields.
inline mlir::OperandRange yieldedBy(mlir::Operation *op) {
  return op->getRegion(0).front().back().getOperands();
}

/// The op that gives `value`, or whose region has it as an argument.
inline mlir::Operation *ownerOf(mlir::Value value) {
  mlir::Operation *op = value.getDefiningOp();
  return op ? op : value.getParentBlock()->getParentOp();
}

/// The loop whose state or result `value` is, and its number there; or a null loop.
std::pair<RepeatOp, unsigned> stateOf(mlir::Value value);

/// How often `op` runs in one evaluation, by the loops and the procedure around it.
double roundsAround(mlir::Operation *op);
double callsOf(ProcedureOp procedure);

/// Writes out `count` rounds of `loop` from `state`, and returns the state after them.
llvm::SmallVector<mlir::Value> cloneRounds(mlir::OpBuilder &builder, RepeatOp loop,
                                           mlir::ValueRange state, uint64_t count);
/// Replaces `loop` by all its rounds.
void unroll(RepeatOp loop);

} // namespace ringsmith::rs
