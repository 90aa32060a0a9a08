// Expands each rounded division by a product of primes D:
//
//   mod_down(x) = (x - [x]_D) / D,  with [x]_D the centred residue, converted to the primes that
//   stay
//
// A division of a division is done as one, by all their primes. So the rescale after a key switch
// costs next to nothing, and rounds once where the noise bound counts twice.

#include "dialects/poly/PolyBuilder.h"
#include "passes/poly/Passes.h"
#include "passes/schemes/Setting.h"

using namespace mlir;

namespace ringsmith::poly {

#define GEN_PASS_DEF_EXPANDMODDOWN
#include "passes/poly/Passes.h.inc"

namespace {

void expand(ModDownOp op) {
  PolyBuilder builder(op);
  const RnsType type = op.getType();
  const Primes lost = without(typeOf(op.getInput()).getPrimes(), type.getPrimes());
  const Value kept = builder.to<LimbsOp>(op.getInput(), type.getPrimes());
  const Value remainder =
      builder.to<ConvertOp>(builder.to<LimbsOp>(op.getInput(), lost), type.getPrimes());
  SparseMatrix difference;
  for (int64_t i = 0; i < type.getBatch(); ++i) {
    difference.add(i, i);
    difference.add(i, type.getBatch() + i, -1);
  }
  op.replaceAllUsesWith(DivideOp::create(builder, type,
                                         builder.combine(type, {kept, remainder}, difference),
                                         llvm::to_vector_of<int32_t>(lost))
                            .getResult());
  op.erase();
}

struct ExpandModDown : impl::ExpandModDownBase<ExpandModDown> {
  void runOnOperation() override {
    func::FuncOp circuit = circuitOf(getOperation());
    for (ModDownOp op : circuit.getOps<ModDownOp>())
      if (auto inner = op.getInput().getDefiningOp<ModDownOp>(); inner && inner->hasOneUse()) {
        op.setOperand(inner.getInput());
        inner.erase();
      }
    for (const ModDownOp op : llvm::make_early_inc_range(circuit.getOps<ModDownOp>()))
      expand(op);
  }
};

} // namespace
} // namespace ringsmith::poly
