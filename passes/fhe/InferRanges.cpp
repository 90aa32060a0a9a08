// Records what the range analysis finds: a bound for every value of an approximate circuit, and the
// magnitude of each result. An integer circuit computes modulo a t that covers its results, so only
// they, and what `simulate` must compare with an assumption, need to fit int64.

#include "passes/analysis/RangeAnalysis.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_INFERRANGES
#include "passes/fhe/Passes.h.inc"

namespace {

double roundedUpMagnitude(const Range &x) {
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

LogicalResult recordIntegers(rs::CircuitOp circuit, const Ranges &ranges) {
  for (AssumeOp assume : circuit.getOps<AssumeOp>())
    if (!assume.getProved() &&
        failed(checkFits(assume.getLoc(), hull(ranges.at(assume.getInput())),
                         "this assumption cannot be checked: its value",
                         "assume a range for an earlier, smaller value instead")))
      return failure();
  for (OutputOp output : circuit.getOps<OutputOp>()) {
    const bool residue = isa_and_present<ModType>(output.getDeclared().value_or(Type()));
    const Range x = hull(ranges.at(output.getValue()));
    if (failed(checkFits(output.getValue().getLoc(), x,
                         residue ? "before reduction, this output" : "this output",
                         residue
                             ? "beside outputs of another type, residues are computed as "
                               "integers; give this one a circuit of its own"
                             : "narrow the ranges of the inputs, or use rs.modular or rs.real")))
      return failure();
    output.setMagnitudeAttr(
        OpBuilder(output).getI64IntegerAttr(static_cast<int64_t>(x.magnitude())));
  }
  return success();
}

/// Takes what rounding may cost from what was left to noise.
LogicalResult chargeRounding(OutputOp output, const Ranges &ranges) {
  if (!output.getNoiseTolerance())
    return success();
  const double allowed = *output.getNoiseTolerance();
  const Table<Range> &own = ranges.at(output.getValue());
  output.setNoiseTolerance(allowed - hull(own).error);
  return checkRounding(output.getValue(), ranges,
                       Table<double>::uniform(own.shape.size(), allowed));
}

LogicalResult recordReals(rs::CircuitOp circuit, const Ranges &ranges) {
  OpBuilder builder(circuit);
  const auto boundFor = [&](Value value) {
    return boundAttribute(circuit.getContext(), ranges.at(value).map(roundedUpMagnitude));
  };
  circuit.walk([&](ArrayOpInterface op) { op.setBoundAttr(boundFor(op->getResult(0))); });
  circuit.walk([&](rs::RepeatOp loop) {
    SmallVector<Attribute> bounds;
    for (auto [state, result] : llvm::zip(loop.getStates(), loop.getResults()))
      bounds.push_back(boundAttribute(
          circuit.getContext(),
          zipTables(ranges.at(state), ranges.at(result), [](const Range &a, const Range &b) {
            return std::max(roundedUpMagnitude(a), roundedUpMagnitude(b));
          })));
    loop.setBoundsAttr(builder.getArrayAttr(bounds));
  });
  for (OutputOp output : circuit.getOps<OutputOp>()) {
    const Table<Range> &own = ranges.at(output.getValue());
    output.setMagnitudeAttr(
        builder.getF64FloatAttr(*llvm::max_element(own.map(roundedUpMagnitude).data)));
    if (failed(chargeRounding(output, ranges)))
      return failure();
  }
  return success();
}

/// Once it is charged, a weight's rounding is of no more use, and a weight of 0 can go.
void forgetErrors(LinearOp op) {
  if (!op.getErrors())
    return;
  Builder builder(op);
  std::vector<Piece> pieces = op.getPieces();
  for (Piece &piece : pieces) {
    for (Term &term : piece.map.terms)
      term.error = 0;
    piece.map.collect(builder.arithmetic);
  }
  const Value exact = builder.linear(shapeOf(op), pieces);
  if (exact != pieces.front().value)
    exact.getDefiningOp<LinearOp>().setBoundAttr(op.getBoundAttr());
  replace(op, exact);
}

struct InferRangesPass : impl::InferRangesBase<InferRangesPass> {
  void runOnOperation() override {
    if (failed(requireOutputs(getOperation())))
      return signalPassFailure();
    const rs::CircuitOp circuit = getOperation();
    const Arithmetic arithmetic = arithmeticOf(circuit);
    if (arithmetic.modulus != 0)
      return;
    const FailureOr<Ranges> ranges = inferRanges(circuit);
    if (failed(ranges) ||
        failed(arithmetic.exact ? recordIntegers(circuit, *ranges) : recordReals(circuit, *ranges)))
      return signalPassFailure();
    llvm::for_each(rs::opsOf<LinearOp>(circuit), forgetErrors);
    for (AssumeOp assume : rs::opsOf<AssumeOp>(circuit)) {
      if (!assume.getProved())
        continue;
      if (auto producer = assume.getInput().getDefiningOp<ArrayOpInterface>())
        producer.setBoundAttr(assume.getBoundAttr());
      replace(assume, assume.getInput());
    }
  }
};

} // namespace
} // namespace ringsmith::fhe
