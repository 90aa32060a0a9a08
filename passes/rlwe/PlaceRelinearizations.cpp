// Places relinearizations.
//
// A product has degree two and may stay so through sums, but a rotation, a rescale, another product
// or an output needs degree one. The cheapest placement is a minimum vertex cut between products
// and those users, weighted by each value's batch and level. Of equal cuts it takes the last, where
// the key switch and a rescale can share one division.
//
// So a * b + c * d takes one, after the sum. A product that is weighed into ten ciphertexts takes
// one too, before the weights.

#include "passes/analysis/MinCut.h"
#include "passes/rlwe/Passes.h"
#include "passes/schemes/Scheme.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_PLACERELINEARIZATIONS
#include "passes/rlwe/Passes.h.inc"

namespace {

struct PlaceRelinearizations : impl::PlaceRelinearizationsBase<PlaceRelinearizations> {
  void runOnOperation() override {
    if (failed(getOperation().requireRing()))
      return signalPassFailure();
    const bool mixesDegrees = makeScheme(getOperation())->mixesDegrees();
    // For a value from outside a loop, that would be a key switch a round.
    const auto takesDegreeTwo = [&](Operation *op, Value operand) {
      return mixesDegrees && isa<CombineOp, AddPlainOp>(op) &&
             op->getBlock() == operand.getParentBlock();
    };

    // A value is an edge from the node `made` to the node `used`.
    struct Ends {
      MinCut::Node made, used;
    };
    MinCut cut;
    DenseMap<Value, Ends> ends;
    const std::vector<Value> values = ciphertextsOf(getOperation());
    for (const Value value : values) {
      const Ends own = ends[value] = {cut.addNode(), cut.addNode()};
      cut.addEdge(own.made, own.used, batchOf(value) * (typeOf(value).getLevel() + 1));
      if (!llvm::all_of(value.getUsers(),
                        [&](Operation *user) { return takesDegreeTwo(user, value); }))
        cut.addEdge(own.used, MinCut::sink);
      Operation *op = value.getDefiningOp();
      if (op && isProduct(op))
        cut.addEdge(MinCut::source, own.made);
      else if (op)
        for (const Value operand : ciphertextOperands(op))
          if (takesDegreeTwo(op, operand))
            cut.addEdge(ends[operand].used, own.made);
    }
    const std::vector<bool> beforeCut = cut.solve();

    for (Value value : values) {
      Operation *op = value.getDefiningOp();
      const auto hasDegreeTwo = [](Value operand) { return typeOf(operand).getDegree() == 2; };
      const bool two = op && (isProduct(op) || llvm::any_of(ciphertextOperands(op), hasDegreeTwo));
      value.setType(typeOf(value).withDegree(two ? 2 : 1));
      if (!two || beforeCut[ends[value].used])
        continue;
      OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
      auto relinearized =
          RelinearizeOp::create(builder, op->getLoc(), typeOf(value).withDegree(1), value, nullptr);
      value.replaceAllUsesExcept(relinearized, relinearized);
    }
  }
};

} // namespace
} // namespace ringsmith::rlwe
