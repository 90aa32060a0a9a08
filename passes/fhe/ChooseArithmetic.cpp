// Chooses the circuit's arithmetic from its types, and rewrites it to compute in that alone.
//
// Reduction modulo t commutes with sums and products, and no residue ever turns back into an
// integer. So integers may ride in a modular circuit, and residues in an integer one. Only the
// exclusive or needs a new formula.

#include "passes/fhe/Builder.h"
#include "passes/fhe/Passes.h"
#include "runtime/math/Primes.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_CHOOSEARITHMETIC
#include "passes/fhe/Passes.h.inc"

namespace {

/// A modulus has enough slots if its prime factors are 1 modulo this.
constexpr uint64_t slotOrder = 2048;
/// Secret arrays up to this size do well enough with one element a ciphertext.
constexpr int64_t smallArray = 64;

uint64_t modulusOf(Type type) {
  return TypeSwitch<Type, uint64_t>(type)
      .Case<ModType, PolynomialType>([](auto residue) { return residue.getModulus(); })
      .Default([](Type) { return 0; });
}

bool hasSlots(uint64_t modulus) {
  if (modulus % slotOrder != 1)
    return false;
  for (uint64_t factor = slotOrder + 1; !isPrime(modulus) && factor <= modulus / factor;
       factor += slotOrder)
    while (modulus % factor == 0 && isPrime(factor))
      modulus /= factor;
  return modulus == 1 || isPrime(modulus);
}

/// The numbers of a constant, or the coefficients of a polynomial, as centred residues if they are
/// of a modular type.
std::vector<Scalar> centredNumbers(Attribute numbers, Value result) {
  const Arithmetic arithmetic{true, modulusOf(elementOf(result))};
  std::vector<Scalar> list = Numbers(numbers).list();
  for (Scalar &number : list)
    number = arithmetic.modulus != 0 ? arithmetic.reduce(number) : number;
  return list;
}

/// Whether the results of an exact circuit fit int64 with nothing reduced, by one bound a value.
bool fitsUnreduced(func::FuncOp circuit) {
  DenseMap<Value, long double> bounds;
  const auto largest = [](ArrayRef<Scalar> numbers) {
    long double bound = 1;
    for (const Scalar number : numbers)
      bound = std::max(bound, std::abs(number));
    return bound;
  };
  for (const BlockArgument argument : circuit.getArguments()) {
    long double &bound = bounds[argument] =
        std::max<uint64_t>(modulusOf(elementOf(argument)), 2) - 1;
    for (const StringRef name : {"fhe.low", "fhe.high"})
      if (const Attribute end = circuit.getArgAttr(argument.getArgNumber(), name))
        bound = std::max(bound, largest(Numbers(end).list()));
  }
  for (Operation &op : circuit.front().without_terminator()) {
    const Value result = op.getResult(0);
    const auto in = llvm::map_to_vector(op.getOperands(), [&](Value v) { return bounds.at(v); });
    long double bound = in.empty() ? 1 : *llvm::max_element(in);
    TypeSwitch<Operation *>(&op)
        .Case([&](ConstantOp c) { bound = largest(centredNumbers(c.getValue(), result)); })
        .Case([&](LookupOp lookup) { bound = largest(Numbers(lookup.getTable()).list()); })
        .Case<AddOp, SubOp>([&](auto) { bound = in[0] + in[1]; })
        .Case([&](MulOp) { bound = in[0] * in[1]; })
        .Case([&](SumOp sum) {
          for (const int64_t axis : sum.getAxes())
            bound *= shapeOf(sum.getInput())[axis];
        })
        .Case([&](ContractOp contract) { bound = in[0] * in[1] * summedSize(contract); })
        .Case([&](PolyvalOp polyval) {
          const std::vector<Scalar> coefficients =
              centredNumbers(polyval.getCoefficients(), result);
          bound = 0;
          for (const Scalar coefficient : llvm::reverse(coefficients))
            bound = bound * in[0] + std::abs(coefficient);
        });
    bounds[result] = isa<BitType>(elementOf(result)) ? 1 : bound;
  }
  return llvm::all_of(resultsOf(circuit), [&](Value v) { return bounds.at(v) < 0x1p62L; });
}

class Chooser {
public:
  Chooser(ModuleOp module, func::FuncOp circuit)
      : options(module->getAttrOfType<DictionaryAttr>("rs.options")), circuit(circuit),
        context(circuit.getContext()), values(circuit.getArguments()) {
    for (Operation &op : circuit.front().without_terminator())
      values.push_back(op.getResult(0));
  }

  /// The element type that every value will have.
  FailureOr<Type> choose() {
    const auto scheme = options ? options.getAs<StringAttr>("scheme") : nullptr;
    const Value real = find<RealType, ComplexType>();
    if (real && scheme && scheme != "auto" && scheme != "ckks")
      return emitError(real.getLoc())
             << "this value is real or complex, but scheme=" << scheme
             << " computes only exact values; use scheme=\"ckks\" or \"auto\"";
    if (!real && !(scheme && scheme == "ckks"))
      return find<PolynomialType>() ? choosePolynomials() : chooseExact();
    if (const Value residue = find<ModType, PolynomialType>())
      return emitError(residue.getLoc())
             << "this value is modular, which needs an exact scheme, but "
             << (real ? "the circuit also has reals; split it in two"
                      : "scheme=\"ckks\" is approximate; use scheme=\"auto\"");
    return find<ComplexType>() ? Type(ComplexType::get(context)) : RealType::get(context);
  }

private:
  template <typename... Types>
  Value find() const {
    const auto *found = llvm::find_if(values, [](Value v) { return isa<Types...>(elementOf(v)); });
    return found == values.end() ? nullptr : *found;
  }

  FailureOr<Type> choosePolynomials() {
    const Type ring = elementOf(find<PolynomialType>());
    for (const Value value : values)
      if (isa<PolynomialType>(elementOf(value)) && elementOf(value) != ring)
        return emitError(value.getLoc(), "a circuit's polynomials must all have one modulus and "
                                         "length; split this one in two");
    for (const Value result : resultsOf(circuit))
      if (!isa<BitType>(elementOf(result)) && modulusOf(elementOf(result)) != modulusOf(ring))
        return emitError(result.getLoc(), "a circuit with polynomials can give only values of "
                                          "their modulus; compute this output in another circuit");
    return ring;
  }

  FailureOr<Type> chooseExact() {
    const Type integer = IntType::get(context);
    uint64_t modulus = 1;
    bool mixed = false;
    for (const Value result : resultsOf(circuit)) {
      if (isa<IntType>(elementOf(result)))
        return integer;
      const uint64_t own = modulusOf(elementOf(result));
      if (own == 0)
        continue;
      mixed |= modulus != 1 && modulus != own;
      if (modulus / std::gcd(modulus, own) > (uint64_t{1} << 62) / own)
        return integer;
      modulus = std::lcm(modulus, own);
    }
    if (modulus == 1)
      return Type(ModType::get(context, 2));

    const bool large = llvm::any_of(values, [](Value value) {
      return isSecret(value) &&
             (ShapedType::isDynamicShape(shapeOf(value)) || sizeOf(shapeOf(value)) > smallArray);
    });
    const bool pinned = options && (options.contains("ring_degree") || options.contains("log_q"));
    const auto earlier = circuit->getParentOp()->getAttrOfType<IntegerAttr>("fhe.earlier_modulus");
    const bool unreduced = earlier ? earlier.getValue().getZExtValue() != modulus
                                   : large && !pinned && !hasSlots(modulus);
    if ((mixed || unreduced) && fitsUnreduced(circuit))
      return integer;
    return Type(ModType::get(context, modulus));
  }

  DictionaryAttr options;
  func::FuncOp circuit;
  MLIRContext *context;
  SmallVector<Value> values;
};

/// `value`, with a note for the range analysis that it is real and lies in [low, high].
Value noteRange(Builder &builder, Value value, double low, double high) {
  const auto end = [&](Scalar x) {
    return toAttribute(builder.getContext(), Axes(shapeOf(value).size(), 1), x, false);
  };
  return AssumeOp::create(builder, value.getType(), value, end(low), end(high), /*proved=*/true);
}

/// a xor b = a + b - 2ab. Its intervals would grow at each step, so it notes that it is still a
/// bit.
Value exclusiveOr(Builder &builder, Value a, Value b) {
  Value sum = builder.add(a, b);
  sum = builder.add(sum, builder.affine(MulOp::create(builder, sum.getType(), a, b), -2));
  if (builder.arithmetic.modulus != 0 || constantOf(a) || constantOf(b))
    return sum;
  return noteRange(builder, sum, 0, 1);
}

/// Folds each summed axis in half until it has one element.
Value parity(Builder &builder, SumOp sum) {
  Value value = sum.getInput();
  for (const int64_t axis : sum.getAxes())
    while (shapeOf(value)[axis] > 1) {
      const int64_t extent = shapeOf(value)[axis];
      Axes shape(shapeOf(value));
      shape[axis] = (extent + 1) / 2;
      Axes axes = labelsFrom(0, shape.size());
      axes[axis] = LinearMap::active;
      std::vector halves(2, Piece{value, LinearMap(shapeOf(value), shape, axes)});
      for (int64_t i = 0; i < extent; ++i)
        halves[i / shape[axis]].map.terms.push_back({i % shape[axis], i, 1});
      const Value first = builder.linear(shape, halves[0]);
      value = exclusiveOr(builder, first, builder.linear(shape, halves[1]));
    }
  return SumOp::create(builder, sum.getType(), value, sum.getAxes());
}

void unify(func::FuncOp circuit, Type element) {
  const Arithmetic arithmetic = Arithmetic::of(circuit);
  for (const BlockArgument argument : circuit.getArguments())
    circuit.setArgAttr(argument.getArgNumber(), "fhe.type", TypeAttr::get(elementOf(argument)));
  for (auto [number, result] : llvm::enumerate(resultsOf(circuit)))
    circuit.setResultAttr(number, "fhe.type", TypeAttr::get(elementOf(result)));

  SmallVector<Operation *> exclusiveOrs, realParts, needless;
  for (Operation &op : circuit.front().without_terminator()) {
    const Value result = op.getResult(0);
    if (isa<AddOp, SubOp, SumOp>(op) && isa<BitType>(elementOf(result)) && arithmetic.modulus != 2)
      exclusiveOrs.push_back(&op);
    if (isa<AddOp>(op) && isa<RealType>(elementOf(result)) &&
        isa<ComplexType>(elementOf(op.getOperand(0))))
      realParts.push_back(&op);
    // No modular result depends on a range.
    if ((isa<ConjOp>(op) && !isa<ComplexType>(elementOf(op.getOperand(0)))) ||
        (isa<AssumeOp>(op) && arithmetic.modulus != 0))
      needless.push_back(&op);
    if (isa<ConstantOp, PolyvalOp>(op) && isa<ModType>(elementOf(result))) {
      const StringRef name = isa<ConstantOp>(op) ? "value" : "coefficients";
      const Attribute numbers = op.getAttr(name);
      op.setAttr(name, toAttribute(op.getContext(), Numbers(numbers).shape,
                                   centredNumbers(numbers, result), true));
    }
  }

  const Type secret = SecretType::get(circuit.getContext(), element);
  const auto retype = [&](Value value) {
    value.setType(RankedTensorType::get(shapeOf(value), isSecret(value) ? secret : element));
  };
  llvm::for_each(circuit.getArguments(), retype);
  for (Operation &op : circuit.front().without_terminator())
    retype(op.getResult(0));
  for (Operation *op : needless)
    replace(op, op->getOperand(0));
  for (Operation *op : realParts) {
    Builder builder(op);
    replace(op, noteRange(builder, builder.clone(*op)->getResult(0), -INFINITY, INFINITY));
  }
  for (Operation *op : exclusiveOrs) {
    Builder builder(op);
    replace(op, isa<SumOp>(op) ? parity(builder, cast<SumOp>(op))
                               : exclusiveOr(builder, op->getOperand(0), op->getOperand(1)));
  }
  tidy(circuit);
}

struct ChooseArithmeticPass : impl::ChooseArithmeticBase<ChooseArithmeticPass> {
  void runOnOperation() override {
    const ModuleOp module = getOperation();
    mlir::Builder builder(&getContext());
    if (!llvm::hasSingleElement(getOperation().getOps<func::FuncOp>())) {
      emitError(module->getLoc(), "a module must hold one circuit");
      return signalPassFailure();
    }
    const func::FuncOp circuit = *getOperation().getOps<func::FuncOp>().begin();
    tidy(circuit);
    const FailureOr<Type> chosen = Chooser(module, circuit).choose();
    if (failed(chosen))
      return signalPassFailure();
    const Type element = *chosen;
    const bool approximate = isa<RealType, ComplexType>(element);

    const uint64_t modulus = modulusOf(element);
    const StringRef exactName = modulus != 0 ? "modular" : "integer";
    module->setAttr("fhe.arithmetic",
                    builder.getStringAttr(approximate ? "approximate" : exactName));
    if (modulus != 0)
      module->setAttr("fhe.modulus", builder.getI64IntegerAttr(static_cast<int64_t>(modulus)));
    if (auto polynomial = dyn_cast<PolynomialType>(element))
      module->setAttr("fhe.polynomial_length", builder.getI64IntegerAttr(polynomial.getLength()));
    unify(circuit, element);
  }
};

} // namespace
} // namespace ringsmith::fhe
