// The sine is written as a user's circuit of one real, and goes through the passes of any other.
//
// If y is a cos t, then y^2 - a^2/2 is (a^2/2) cos 2t. So the amplitude spends no level: for 8
// after two doublings, the fit has sqrt(2 * 4), and the first doubling gives it 4 = sqrt(2 * 8).

#include "passes/bootstrap/SinePolynomial.h"

#include "dialects/fhe/Builder.h"
#include "passes/fhe/Passes.h"
#include "passes/layout/Passes.h"
#include "passes/rlwe/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/Passes.h"

#include <numbers>

using namespace mlir;

namespace ringsmith::bootstrap {
namespace {

void trace(rs::CircuitOp circuit, const Sine &sine, double amplitude, double radius) {
  fhe::Builder builder(circuit.getLoc(), OpBuilder::atBlockEnd(circuit.getBody()),
                       fhe::RealType::get(circuit.getContext()));
  const auto number = [&](double x) { return builder.constant(fhe::Table<fhe::Scalar>({}, x)); };
  const auto end = [&](double x) {
    return DenseElementsAttr::get(RankedTensorType::get({}, builder.getF64Type()), x);
  };
  std::vector<double> amplitudes{amplitude};
  while (amplitudes.size() <= sine.doublings)
    amplitudes.push_back(std::sqrt(2 * amplitudes.back()));
  const auto series = llvm::map_to_vector(
      sine.coefficients, [&](double own) { return fhe::Scalar(own * amplitudes.back()); });

  const Type type = builder.type({}, /*secret=*/true);
  Value value = fhe::InputOp::create(builder, type, "u", end(-radius), end(radius), nullptr,
                                     nullptr, nullptr, nullptr, /*clip=*/false, nullptr);
  value = fhe::PolyvalOp::create(builder, type, builder.add(value, number(radius - 1)),
                                 builder.list(series), /*useful=*/nullptr, /*chebyshev=*/true,
                                 /*slope=*/nullptr, /*bound=*/nullptr);
  for (const double own : llvm::drop_begin(llvm::reverse(amplitudes)))
    value = builder.add(builder.multiply(value, value), number(-own));
  fhe::OutputOp::create(builder, TypeRange(), value,
                        {builder.getNamedAttr("name", builder.getStringAttr("sine"))})
      .setNoiseTolerance(amplitude);
}

} // namespace

// The fit's error is a polynomial's too, so Markov's inequality bounds its slope.
SinePolynomial::SinePolynomial(rs::RingAttr ring, Location location, const Sine &sine,
                               double amplitude)
    : degree((std::ssize(sine.coefficients) - 1) << sine.doublings), radius(1 - 0.25 / sine.reach),
      slope(amplitude * (2 * std::numbers::pi * sine.reach +
                         sine.error * static_cast<double>(degree * degree) / radius)) {
  OpBuilder builder(location.getContext());
  circuit = rs::CircuitOp::create(builder, location, nullptr, nullptr, nullptr, ring, nullptr,
                                  nullptr, nullptr);
  circuit->getRegion().emplaceBlock();
  trace(*circuit, sine, amplitude, radius);

  PassManager passes(circuit.get()->getName());
  passes.enableVerifier(false);
  passes.addPass(fhe::createInferRanges());
  passes.addPass(fhe::createExpandSteps());
  passes.addPass(layout::createAssignLayouts());
  passes.addPass(layout::createFheToRlwe());
  passes.addPass(rlwe::createExpandPolynomials());
  passes.addPass(createCSEPass());
  if (failed(passes.run(*circuit)))
    llvm::report_fatal_error("the bootstrap's own circuit does not compile");
}

Value SinePolynomial::build(ImplicitLocOpBuilder &builder, Value input) const {
  auto op = rlwe::PolynomialOp::create(builder, input.getType(), input, degree, radius,
                                       builder.getF64FloatAttr(slope), nullptr);
  const OpBuilder::InsertionGuard guard(builder);
  Block *steps =
      builder.createBlock(&op.getSteps(), {}, rlwe::typeOf(input).withBatch(1), builder.getLoc());
  IRMapping copies;
  for (Operation &step : *circuit.get().getBody()) {
    if (isa<rlwe::InputOp>(step))
      copies.map(step.getResult(0), steps->getArgument(0));
    else if (isa<rlwe::OutputOp>(step))
      rs::YieldOp::create(builder, copies.lookup(step.getOperand(0)));
    else
      builder.clone(step, copies);
  }
  return op;
}

} // namespace ringsmith::bootstrap
