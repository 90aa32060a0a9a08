#include "dialects/fhe/Fhe.h"
#include "passes/emit/Passes.h"
#include "passes/schemes/NoiseAnalysis.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::emit {
namespace {

ValueType valueTypeOf(Type element) {
  using enum ValueType::Kind;
  return llvm::TypeSwitch<Type, ValueType>(element)
      .Case([](fhe::ComplexType) { return ValueType{Complex}; })
      .Case([](fhe::IntType) { return ValueType{Integer}; })
      .Case([](fhe::BitType) { return ValueType{Bit}; })
      .Case([](fhe::ModType type) { return ValueType{Modular, type.getModulus()}; })
      .Case([](fhe::PolynomialType type) {
        return ValueType{Polynomial, type.getModulus(), type.getLength()};
      })
      .Default(ValueType{Real});
}

void describeArray(Port &port, StringRef name, Type type, rs::CircuitOp circuit) {
  const auto array = cast<RankedTensorType>(type);
  port.name = name;
  port.type = valueTypeOf(array.getElementType());
  port.shape = array.getShape();
  port.anyRows = ShapedType::isDynamicShape(port.shape);
  if (port.anyRows)
    port.shape.front() = circuit.getPackingAttr().getChunkRows();
  if (const rs::LayoutAttr layout = rs::layoutOf(array))
    port.layout = layout.getAxes();
}

Level levelOf(Value value, const Scheme &scheme) {
  return {scheme.primesOf(rlwe::typeOf(value)), scheme.scaleOf(rlwe::typeOf(value))};
}

std::vector<long double> valuesOf(DenseElementsAttr range) {
  if (isa<FloatType>(range.getElementType()))
    return {range.value_begin<double>(), range.value_end<double>()};
  return {range.value_begin<int64_t>(), range.value_end<int64_t>()};
}

/// All but the level of a secret input or a public one.
template <typename Op>
Input inputOf(Op op, Type array) {
  Input input;
  describeArray(input, op.getName(), array, rs::circuitOf(op));
  if (const rs::PairsAttr pairs = op.getPairsAttr()) {
    input.pairedAxis = pairs.getAxis();
    input.shape[pairs.getAxis()] = pairs.getExtent();
  }
  if (auto high = cast_or_null<DenseElementsAttr>(op.getHighAttr())) {
    input.rangeShape = high.getType().getShape();
    input.high = valuesOf(high);
  }
  if (auto low = cast_or_null<DenseElementsAttr>(op.getLowAttr()))
    input.low = valuesOf(low);
  if (op.getClip())
    input.clip = true;
  if (const ArrayAttr columns = op.getColumnsAttr())
    for (const StringRef name : columns.getAsValueRange<StringAttr>())
      input.columns.push_back(name.str());
  return input;
}

} // namespace

Manifest buildManifest(rs::CircuitOp circuit) {
  const std::unique_ptr<Scheme> scheme = makeScheme(circuit);
  Manifest manifest;
  manifest.parameters = static_cast<const Parameters &>(scheme->setting);
  manifest.structure = circuit.getStructureAttr().getValue();
  if (circuit.getOptions().getCalibrated())
    manifest.guarantee = Guarantee::Calibrated;
  manifest.keys = scheme->setting.keys;
  manifest.levels = scheme->setting.levels;

  for (Operation &op : *circuit.getBody()) {
    if (auto secret = dyn_cast<rlwe::InputOp>(op))
      manifest.inputs.emplace_back(inputOf(secret, secret.getArray())).level =
          levelOf(secret, *scheme);
    else if (auto open = dyn_cast<fhe::InputOp>(op))
      manifest.inputs.emplace_back(inputOf(open, open.getType().clone(*open.getDeclared())))
          .isPublic = true;
  }
  const NoiseAnalysis analysis(*scheme, circuit);
  for (rlwe::OutputOp op : circuit.getOps<rlwe::OutputOp>()) {
    Output &output = manifest.outputs.emplace_back();
    describeArray(output, op.getName(), op.getArray(), circuit);
    output.level = levelOf(op.getValue(), *scheme);
    const NoiseVerdict verdict = analysis.judge(op);
    output.witness = op.getWitness();
    output.rounds = op.getRounds();
    if (op.getHighWord())
      output.highWord = true;
    output.boundBits = op.getBoundBits();
    output.noiseBits = verdict.noiseBits;
    output.flooding = verdict.flooding;
    if (const DenseF64ArrayAttr limits = op.getLimitsAttr();
        limits && output.type.kind == ValueType::Kind::Real)
      output.limits = {limits[0], limits[1], limits[2]};
  }
  return manifest;
}

} // namespace ringsmith::emit
