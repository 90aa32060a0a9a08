// Assigns transform domains.
//
// Products and automorphisms need transformed rows, base conversions need coefficients, and linear
// ops take either. A value is transformed once, one way or the other, unless its op and all its
// users agree. So the cheapest assignment is a minimum cut of the hypergraph that has a node for
// each op and an edge for each value, weighted by its rows.

#include "passes/analysis/MinCut.h"
#include "passes/poly/Passes.h"

using namespace mlir;

namespace ringsmith::poly {

#define GEN_PASS_DEF_ASSIGNDOMAINS
#include "passes/poly/Passes.h.inc"

namespace {

struct AssignDomains : impl::AssignDomainsBase<AssignDomains> {
  void runOnOperation() override {
    if (failed(getOperation().requireRing()))
      return signalPassFailure();
    rs::CircuitOp circuit = getOperation();
    std::vector<Value> values = rs::valuesOf(circuit);
    llvm::erase_if(values, std::not_fn(isRns));

    // The source's side is that of the coefficients. What enters or leaves a loop or a procedure is
    // transformed.
    MinCut cut;
    DenseMap<Operation *, MinCut::Node> nodes{{nullptr, MinCut::sink}};
    circuit.walk([&](Operation *op) {
      auto own = dyn_cast<DomainOpInterface>(op);
      const Needs needs = own ? own.getNeeds() : Needs::Transformed;
      nodes[op] = needs == Needs::Either         ? cut.addNode()
                  : needs == Needs::Coefficients ? MinCut::source
                                                 : MinCut::sink;
    });
    for (const Value value : values) {
      const MinCut::Node in = cut.addNode();
      const MinCut::Node out = cut.addNode();
      cut.addEdge(in, out, typeOf(value).getRows());
      SmallVector<Operation *> members(value.getUsers());
      members.push_back(value.getDefiningOp());
      for (Operation *member : members) {
        cut.addEdge(nodes[member], in);
        cut.addEdge(out, nodes[member]);
      }
    }
    const std::vector<bool> coefficients = cut.solve();

    const Domain transformed =
        circuit.getRingAttr().getTransform() == Transform::Dgt ? Domain::Dgt : Domain::Ntt;
    const auto domainOf = [&](Operation *op) {
      return coefficients[nodes.at(op)] ? Domain::Coeff : transformed;
    };
    for (Value value : values) {
      const Domain own = domainOf(value.getDefiningOp());
      value.setType(typeOf(value).in(own));
      SmallVector<OpOperand *> others;
      for (OpOperand &use : value.getUses())
        if (domainOf(use.getOwner()) != own)
          others.push_back(&use);
      if (others.empty())
        continue;

      ImplicitLocOpBuilder builder(value.getLoc(), &getContext());
      builder.setInsertionPointAfterValue(value);
      const Value moved =
          own == Domain::Coeff
              ? ForwardOp::create(builder, typeOf(value).in(transformed), value).getResult()
              : InverseOp::create(builder, typeOf(value).in(Domain::Coeff), value).getResult();
      for (OpOperand *use : others)
        use->set(moved);
    }
  }
};

} // namespace
} // namespace ringsmith::poly
