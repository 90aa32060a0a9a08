// Checks a circuit against its parameters: that each op gets the degrees, primes and scales that
// its formula and its noise rule assume, that each result's noise is within bounds, and that the
// modulus is as secure as is claimed. So it catches a fault in placing levels or in selecting
// parameters. It does trust the bounds on values and overlaps, and shares the noise rules with the
// selection.

#include "passes/rlwe/Passes.h"
#include "passes/schemes/NoiseAnalysis.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_CHECKNOISE
#include "passes/rlwe/Passes.h.inc"

namespace {

bool takesAndGives(BootstrapOp op) {
  const std::array<Type, 2> types{op.getInput().getType(), op.getType()};
  return !op.getPasses().empty() && llvm::all_of(op.getPasses(), [&](Value pass) {
    auto procedure = pass.getDefiningOp<rs::ProcedureOp>();
    return rs::yieldedBy(procedure)[0].getType() == op.getType() &&
           llvm::equal(procedure.getBody()->getArgumentTypes(),
                       ArrayRef(types).take_front(procedure.getBody()->getNumArguments()));
  });
}

bool hasModulusOf(ModRaiseOp op, const Scheme &scheme) {
  const CiphertextType from = op.getInput().getType();
  const long double modulus =
      scheme.setting.product(scheme.primesOf(from)) / scheme.scaleOf(from).real;
  return from.getDegree() == 1 && scheme.scaleOf(from) == scheme.scaleOf(op.getType()) &&
         op.getWeight() == scheme.setting.sparseWeight &&
         std::abs(modulus / op.getModulus() - 1) <= modulusPrecision;
}

/// What is wrong with an operand of `op`, or nothing.
StringRef faultOf(CiphertextType operand, Operation *op, const Scheme &scheme) {
  if (isa<OutputOp, rs::RepeatOp, rs::YieldOp, PolynomialOp>(op) && operand.getDegree() != 1)
    return "of degree 2";
  if (isa<OutputOp, rs::RepeatOp>(op) ||
      (isa<rs::YieldOp>(op) && !isa<PolynomialOp>(op->getParentOp())))
    return "";
  if (auto bootstrap = dyn_cast<BootstrapOp>(op))
    return takesAndGives(bootstrap) ? "" : "or a result of another type than its passes have";
  if (auto raise = dyn_cast<ModRaiseOp>(op))
    return hasModulusOf(raise, scheme) ? "" : "with another modulus or scale than it says";
  // A polynomial's operand goes on as the argument of its steps, and what they yield as its result.
  const CiphertextType result = typeOf(isa<PolynomialOp>(op)  ? op->getRegion(0).getArgument(0)
                                       : isa<rs::YieldOp>(op) ? op->getParentOp()->getResult(0)
                                                              : Value(op->getResult(0)));

  const bool keepsDegree = isa<CombineOp, AddPlainOp>(op);
  if (keepsDegree ? operand.getDegree() > result.getDegree() ||
                        (operand.getDegree() < result.getDegree() && !scheme.mixesDegrees())
                  : operand.getDegree() != 1 && !isa<RelinearizeOp>(op))
    return "of the wrong degree";
  if (isa<RescaleOp>(op))
    return scheme.isScaleInvariant() ||
                   (operand.getRaised() && operand.getLevel() == result.getLevel() + 1)
               ? ""
               : "that is not raised at the level above";

  if (weighs(op) && (!scheme.isScaleInvariant() || scheme.dropsPrimesFreely()))
    return "";
  if (scheme.primesOf(operand) != scheme.primesOf(result))
    return "with other primes than its result";
  const auto factor = result.at(result.getLevel(), false);
  if (isProduct(op) && (!result.getRaised() || result.getDegree() != 2))
    return "whose product is raised and of degree 2";
  return scheme.scaleOf(operand) == scheme.scaleOf(isProduct(op) ? factor : result)
             ? ""
             : "at the wrong scale";
}

LogicalResult checkOp(Operation *op, const Scheme &scheme) {
  for (const Value operand : ciphertextOperands(op))
    if (const StringRef fault = faultOf(typeOf(operand), op, scheme); !fault.empty())
      return op->emitOpError("has an operand ") << fault;
  return success();
}

LogicalResult check(rs::CircuitOp circuit) {
  if (failed(circuit.requireChain()))
    return failure();
  const std::unique_ptr<Scheme> scheme = makeScheme(circuit);
  const rs::Setting &setting = scheme->setting;
  if (setting.security != 0 && !setting.isSecureAt(setting.security))
    return circuit.emitError() << "the modulus is too large for " << setting.security
                               << "-bit security";
  if (circuit.walk([&](Operation *op) { return WalkResult(checkOp(op, *scheme)); })
          .wasInterrupted())
    return failure();

  const NoiseAnalysis analysis(*scheme, circuit);
  for (OutputOp output : circuit.getOps<OutputOp>())
    if (const long double share = analysis.judge(output).share; !(share <= 1))
      return emitError(output.getValue().getLoc())
             << (std::isfinite(share)
                     ? llvm::formatv("this result may have {0:f1} bits more noise than its "
                                     "parameters allow",
                                     static_cast<double>(std::log2(share)))
                           .str()
                     : "this result may overflow its modulus");
  for (const AssumeOp cut : cutsOf(circuit))
    if (!(analysis.shareOf(cut) <= 1))
      return emitError(cut->getLoc(), "this value may have more noise than calibration allows it");
  return success();
}

struct CheckNoise : impl::CheckNoiseBase<CheckNoise> {
  void runOnOperation() override {
    if (failed(check(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::rlwe
