#include "dialects/fhe/Fhe.h"
#include "passes/emit/Passes.h"
#include "passes/rlwe/Cost.h"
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

void describe(Port &port, DictionaryAttr attributes, Type type, const Scheme &scheme,
              int64_t chunkRows) {
  port.name = attributes.getAs<StringAttr>("fhe.name").str();
  port.type = valueTypeOf(attributes.getAs<TypeAttr>("fhe.type").getValue());
  auto ciphertexts = dyn_cast<rlwe::CiphertextType>(type);
  port.shape = ciphertexts ? attributes.getAs<DenseI64ArrayAttr>(rlwe::shapeAttrName).asArrayRef()
                           : cast<RankedTensorType>(type).getShape();
  port.anyRows = ShapedType::isDynamicShape(port.shape);
  if (port.anyRows)
    port.shape.front() = chunkRows;
  if (!ciphertexts)
    return;
  port.layout = readLayout(attributes.get(rlwe::layoutAttrName));
  port.primes = scheme.setting.levels[ciphertexts.getLevel()].primes;
  port.scale = scheme.scaleOf(ciphertexts);
}

std::vector<long double> valuesOf(DenseElementsAttr range) {
  if (isa<FloatType>(range.getElementType()))
    return {range.value_begin<double>(), range.value_end<double>()};
  return {range.value_begin<int64_t>(), range.value_end<int64_t>()};
}

void describeRange(Input &input, DictionaryAttr attributes) {
  auto high = attributes.getAs<DenseElementsAttr>("fhe.high");
  if (!high)
    return;
  input.rangeShape = high.getType().getShape();
  input.high = valuesOf(high);
  if (auto low = attributes.getAs<DenseElementsAttr>("fhe.low"))
    input.low = valuesOf(low);
}

} // namespace

Manifest buildManifest(ModuleOp module) {
  func::FuncOp circuit = circuitOf(module);
  const std::unique_ptr<Scheme> scheme = makeScheme(module);
  const int64_t chunkRows = rlwe::chunkRowsOf(module);
  Manifest manifest;
  manifest.parameters = static_cast<const Parameters &>(scheme->setting);
  manifest.structure = circuit->getAttrOfType<StringAttr>("fhe.structure").str();
  manifest.keys = rlwe::keysOf(circuit);
  manifest.levels = scheme->setting.levels;
  manifest.packing = module->getAttrOfType<StringAttr>(rlwe::packingAttrName).str();

  for (auto [number, type] : llvm::enumerate(circuit.getArgumentTypes())) {
    Input &input = manifest.inputs.emplace_back();
    describe(input, circuit.getArgAttrDict(number), type, *scheme, chunkRows);
    describeRange(input, circuit.getArgAttrDict(number));
    input.isPublic = !isa<rlwe::CiphertextType>(type);
  }
  const NoiseAnalysis analysis(*scheme, circuit);
  for (auto [number, value] : llvm::enumerate(circuit.front().getTerminator()->getOperands())) {
    Output &output = manifest.outputs.emplace_back();
    describe(output, circuit.getResultAttrDict(number), value.getType(), *scheme, chunkRows);
    const NoiseVerdict verdict = scheme->judge(number, analysis.worst(value));
    output.boundBits = boundBitsOf(circuit, number);
    output.noiseBits = verdict.noiseBits;
    output.flooding = verdict.flooding;
    if (auto limits = circuit.getResultAttrOfType<DenseF64ArrayAttr>(number, "fhe.limits");
        limits && output.type.kind == ValueType::Kind::Real)
      output.limits = {limits[0], limits[1], limits[2]};
  }
  return manifest;
}

} // namespace ringsmith::emit
