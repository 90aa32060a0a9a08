// Goes backward with one number a value: each op passes its own weight to its operands, times the
// most by which their errors can grow in it.

#include "passes/analysis/Sensitivity.h"

#include "passes/analysis/Pieces.h"

using namespace mlir;

namespace ringsmith::fhe {

static double largestRowSum(const LinearMap &map) {
  double largest = 0;
  DenseMap<int64_t, double> rows;
  for (const Term &term : map.terms)
    largest = std::max(largest, rows[term.row] += static_cast<double>(std::abs(term.weight)));
  return largest;
}

Table<Range> withUnitError(const Table<Range> &inputs) {
  Range x = hull(inputs);
  x.error = 1;
  return Table<Range>::uniform(inputs.shape.size(), x);
}

DenseMap<Operation *, double> allowedErrors(func::FuncOp circuit, const RangeAnalysis &ranges,
                                            const DenseMap<Operation *, double> &slopes,
                                            DenseMap<Value, double> weights) {
  DenseMap<Operation *, double> errors;
  for (Operation &op : llvm::reverse(circuit.front().without_terminator())) {
    const double own = std::min(weights.lookup(op.getResult(0)), 1e100);
    errors[&op] = 1 / std::max(own, 1e-100);
    if (own == 0)
      continue;
    if (isLinear(&op)) {
      for (const auto &[value, map] : piecesOf(&op, Arithmetic()))
        weights[value] += own * largestRowSum(map);
    } else if (auto contract = dyn_cast<ContractOp>(op)) {
      for (const unsigned side : {0, 1})
        weights[op.getOperand(side)] += static_cast<double>(
            hull(ranges[op.getOperand(1 - side)]).magnitude() * summedSize(contract) * own);
    } else if (auto polyval = dyn_cast<PolyvalOp>(op)) {
      const Polynomial polynomial{Numbers(polyval.getCoefficients()).list()};
      weights[polyval.getInput()] +=
          own * hull(polynomial.image(withUnitError(ranges[polyval.getInput()]))).error;
    } else if (op.getNumOperands() == 1) {
      weights[op.getOperand(0)] += own * slopes.lookup_or(&op, 1.0);
    }
  }
  return errors;
}

} // namespace ringsmith::fhe
