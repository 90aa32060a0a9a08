// Replaces each polynomial by its steps, on the whole batch.
//
// A value of the steps is a batch of k, such as k powers of x. For a polynomial of n ciphertexts it
// becomes a batch of k n, in which power i of ciphertext c has the index i n + c.

#include "passes/rlwe/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_EXPANDPOLYNOMIALS
#include "passes/rlwe/Passes.h.inc"

namespace {

class Widener {
public:
  explicit Widener(PolynomialOp op) : copies(static_cast<int32_t>(batchOf(op))), builder(op) {}

  void widen(Operation *step) {
    TypeSwitch<Operation *>(step)
        .Case([&](CombineOp op) {
          op.setRows(widened(op.getRows()));
          op.setColumns(widened(op.getColumns()));
          op.setWeightsAttr(
              rs::getWeightsAttr(builder, repeated(ArrayRef(rs::readWeights(op.getWeights())))));
        })
        .Case([&](AddPlainOp op) { op.setIndices(repeated(op.getIndices())); })
        .Case([&](DotOp op) {
          op.setRows(widened(op.getRows()));
          op.setLhsIndices(widened(op.getLhsIndices()));
          op.setRhsIndices(isProduct(op) ? widened(op.getRhsIndices())
                                         : repeated(op.getRhsIndices()));
        });
    if (auto op = dyn_cast<CiphertextOpInterface>(step)) {
      Value result = op->getResult(0);
      result.setType(typeOf(result).withBatch(batchOf(result) * copies));
      if (const DenseF64ArrayAttr bounds = op.getBoundsAttr())
        op.setBoundsAttr(builder.getDenseF64ArrayAttr(repeated(bounds.asArrayRef())));
    }
  }

private:
  /// Indices of ciphertexts, for each copy in turn.
  std::vector<int32_t> widened(ArrayRef<int32_t> indices) const {
    std::vector<int32_t> all;
    for (const int32_t index : indices)
      llvm::append_range(all, llvm::seq(index * copies, (index + 1) * copies));
    return all;
  }

  /// Weights, bounds and indices of plaintexts, which all copies share.
  template <typename T>
  std::vector<T> repeated(ArrayRef<T> entries) const {
    std::vector<T> all;
    for (const T entry : entries)
      all.insert(all.end(), copies, entry);
    return all;
  }

  int32_t copies;
  OpBuilder builder;
};

struct ExpandPolynomials : impl::ExpandPolynomialsBase<ExpandPolynomials> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (PolynomialOp op : rs::opsOf<PolynomialOp>(getOperation())) {
      Widener widener(op);
      for (Operation &step : *op.getBody())
        widener.widen(&step);
      Operation *yield = op.getBody()->getTerminator();
      rewriter.inlineBlockBefore(op.getBody(), op, op.getInput());
      rewriter.replaceOp(op, yield->getOperands());
      rewriter.eraseOp(yield);
    }
  }
};

} // namespace
} // namespace ringsmith::rlwe
