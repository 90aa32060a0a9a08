// Records what the range analysis finds: a bound for every value of an approximate circuit, and the
// magnitude of each result. An integer circuit computes modulo a t that covers its results, so only
// they, and what `simulate` must compare with an assumption, need to fit int64.

#include "passes/analysis/RangeAnalysis.h"
#include "passes/fhe/Builder.h"
#include "passes/fhe/Passes.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_INFERRANGES
#include "passes/fhe/Passes.h.inc"

namespace {

double boundOf(const Range &x) {
  const auto nearest = static_cast<double>(x.magnitude());
  return nearest < x.magnitude() ? std::nextafter(nearest, INFINITY) : nearest;
}

LogicalResult checkFits(Location location, const Range &x, StringRef what, StringRef remedy) {
  if (x.magnitude() < 0x1p63L)
    return success();
  InFlightDiagnostic error = emitError(location) << what << " may lie anywhere in " << x.text()
                                                 << ", which passes int64";
  error.attachNote() << remedy;
  return error;
}

LogicalResult recordIntegers(func::FuncOp circuit, const RangeAnalysis &ranges) {
  for (AssumeOp assume : circuit.getOps<AssumeOp>())
    if (failed(checkFits(assume.getLoc(), hull(ranges[assume.getInput()]),
                         "this assumption cannot be checked: its value",
                         "assume a range for an earlier, smaller value instead")))
      return failure();
  for (auto [number, result] : llvm::enumerate(resultsOf(circuit))) {
    const auto type = circuit.getResultAttrOfType<TypeAttr>(number, "fhe.type");
    const bool residue = type && isa<ModType>(type.getValue());
    const Range x = hull(ranges[result]);
    if (failed(
            checkFits(result.getLoc(), x, residue ? "before reduction, this output" : "this output",
                      residue ? "beside outputs of another type, residues are computed as "
                                "integers; give this one a circuit of its own"
                              : "narrow the ranges of the inputs, or use rs.modular or rs.real")))
      return failure();
    circuit.setResultAttr(number, "fhe.magnitude",
                          IntegerAttr::get(IntegerType::get(circuit.getContext(), 64),
                                           static_cast<int64_t>(x.magnitude())));
  }
  return success();
}

/// Takes what rounding may cost from what was left to noise, and then forgets it.
LogicalResult chargeRounding(func::FuncOp circuit, const RangeAnalysis &ranges) {
  for (auto [number, result] : llvm::enumerate(resultsOf(circuit))) {
    const auto left = circuit.getResultAttrOfType<FloatAttr>(number, "fhe.noise_tolerance");
    if (!left)
      continue;
    const double allowed = left.getValueAsDouble();
    if (failed(checkRounding(result, ranges[result],
                             Table<double>::uniform(shapeOf(result).size(), allowed))))
      return failure();
    circuit.setResultAttr(number, "fhe.noise_tolerance",
                          FloatAttr::get(left.getType(), allowed - hull(ranges[result]).error));
  }
  return success();
}

void forgetErrors(LinearOp op) {
  if (!op.getErrors())
    return;
  Builder builder(op);
  std::vector<Piece> pieces = piecesOf(op, builder.arithmetic);
  for (Piece &piece : pieces) {
    for (Term &term : piece.map.terms)
      term.error = 0;
    piece.map.collect(builder.arithmetic);
  }
  const Value exact = builder.linear(shapeOf(op), pieces);
  if (exact != pieces.front().value)
    exact.getDefiningOp()->setAttr("fhe.bound", op->getAttr("fhe.bound"));
  replace(op, exact);
}

void recordReals(func::FuncOp circuit, const RangeAnalysis &ranges) {
  const auto attributeOf = [&](Value value) {
    return boundAttribute(circuit.getContext(), ranges[value].map(boundOf));
  };
  for (const BlockArgument argument : circuit.getArguments())
    circuit.setArgAttr(argument.getArgNumber(), "fhe.bound", attributeOf(argument));
  for (Operation &op : circuit.front().without_terminator())
    op.setAttr("fhe.bound", attributeOf(op.getResult(0)));
  for (auto [number, result] : llvm::enumerate(resultsOf(circuit))) {
    const Table<double> bounds = ranges[result].map(boundOf);
    circuit.setResultAttr(
        number, "fhe.magnitude",
        FloatAttr::get(Float64Type::get(circuit.getContext()), *llvm::max_element(bounds.data)));
  }
}

struct InferRangesPass : impl::InferRangesBase<InferRangesPass> {
  void runOnOperation() override {
    const func::FuncOp circuit = getOperation();
    const Arithmetic arithmetic = Arithmetic::of(circuit);
    if (arithmetic.modulus != 0)
      return;
    RangeAnalysis ranges;
    if (failed(ranges.run(circuit, exactImage)) ||
        failed(arithmetic.exact ? recordIntegers(circuit, ranges)
                                : chargeRounding(circuit, ranges)))
      return signalPassFailure();
    if (!arithmetic.exact)
      recordReals(circuit, ranges);
    llvm::for_each(opsOf<LinearOp>(circuit), forgetErrors);
    for (AssumeOp assume : opsOf<AssumeOp>(circuit)) {
      if (!assume.getProved())
        continue;
      Operation *producer = assume.getInput().getDefiningOp();
      if (producer && !arithmetic.exact)
        producer->setAttr("fhe.bound", assume->getAttr("fhe.bound"));
      replace(assume, assume.getInput());
    }
  }
};

} // namespace
} // namespace ringsmith::fhe
