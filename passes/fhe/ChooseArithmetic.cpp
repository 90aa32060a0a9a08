// Chooses the circuit's arithmetic from its types, and rewrites it to compute in that alone.
//
// Reduction modulo t commutes with sums and products, and no residue ever turns back into an
// integer. So integers may ride in a modular circuit, and residues in an integer one. Only the
// exclusive or needs a new formula.

#include "passes/analysis/RangeAnalysis.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"
#include "runtime/math/Primes.h"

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

uint64_t modulusOf(Type type) { return arithmeticOf(type).modulus; }

bool hasSlots(uint64_t modulus) {
  if (modulus % slotOrder != 1)
    return false;
  for (uint64_t factor = slotOrder + 1; !isPrime(modulus) && factor <= modulus / factor;
       factor += slotOrder)
    while (modulus % factor == 0 && isPrime(factor))
      modulus /= factor;
  return modulus == 1 || isPrime(modulus);
}

/// a xor b = a + b - 2ab. Its intervals would grow at each step, so it notes that it is still a
/// bit. With a constant b it is a (1 - 2b) + b, whose intervals are tight.
Value exclusiveOr(Builder &builder, Value a, Value b) {
  if (constantOf(a))
    std::swap(a, b);
  if (constantOf(b) && builder.arithmetic.modulus == 0) {
    const Value sign = builder.constant(
        constantOf(b)->table().map([](Scalar x) { return Scalar(1) - Scalar(2) * x; }));
    return builder.add(builder.binary<MulOp>(a, sign), b);
  }

  Value sum = builder.add(a, b);
  sum = builder.add(sum, builder.affine(builder.binary<MulOp>(a, b), -2));
  if (builder.arithmetic.modulus != 0)
    return sum;
  return builder.within(sum, 0, 1);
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
  return SumOp::create(builder, sum.getType(), value, sum.getAxes(), nullptr);
}

/// Residues as their centred representatives, which keeps them small if they ride as integers.
ElementsAttr centred(ElementsAttr numbers, Value result) {
  if (!isa<ModType>(elementOf(result)))
    return numbers;
  const auto list = llvm::map_to_vector(Numbers(numbers).list(),
                                        [&](Scalar x) { return arithmeticOf(result).reduce(x); });
  return toAttribute(result.getContext(), Numbers(numbers).shape, list, true);
}

/// Makes all values of `circuit` compute in `element`.
void unify(rs::CircuitOp circuit, Type element) {
  SmallVector<Operation *> exclusiveOrs, realParts, realConjugates;
  circuit.walk([](InputOp op) { op.setDeclared(elementOf(op)); });
  circuit.walk([](OutputOp op) { op.setDeclared(elementOf(op.getValue())); });
  circuit.walk([](ConstantOp op) { op.setValueAttr(centred(op.getValue(), op)); });
  circuit.walk([](PolyvalOp op) { op.setCoefficientsAttr(centred(op.getCoefficients(), op)); });
  circuit.walk([&](ArrayOpInterface op) {
    const Type own = elementOf(op->getResult(0));
    const bool readsComplex =
        op->getNumOperands() > 0 && isa<ComplexType>(elementOf(op->getOperand(0)));
    if (isa<AddOp, SubOp, SumOp>(op) && isa<BitType>(own) && modulusOf(element) != 2)
      exclusiveOrs.push_back(op);
    if (isa<AddOp>(op) && isa<RealType>(own) && readsComplex)
      realParts.push_back(op);
    if (isa<ConjOp>(op) && !readsComplex)
      realConjugates.push_back(op);
  });

  setElement(circuit, element);
  for (Operation *op : realConjugates)
    replace(op, op->getOperand(0));
  for (Operation *op : realParts) {
    Builder builder(op);
    replace(op, builder.within(builder.clone(*op)->getResult(0), -INFINITY, INFINITY));
  }
  for (Operation *op : exclusiveOrs) {
    Builder builder(op);
    replace(op, isa<SumOp>(op) ? parity(builder, cast<SumOp>(op))
                               : exclusiveOr(builder, op->getOperand(0), op->getOperand(1)));
  }
  tidy(circuit);
}

/// Whether an exact circuit could compute over the integers, and leave reduction to the client.
bool fitsUnreduced(rs::CircuitOp original) {
  const OwningOpRef<rs::CircuitOp> circuit = original.clone();
  unify(*circuit, IntType::get(original.getContext()));
  simplify(*circuit);
  const ScopedDiagnosticHandler quiet(original.getContext(), [](Diagnostic &) {});
  const FailureOr<Ranges> ranges = inferRanges(*circuit);
  return succeeded(ranges) && llvm::all_of(resultsOf(*circuit), [&](Value result) {
           return hull(ranges->at(result)).magnitude() < 0x1p62L;
         });
}

class Chooser {
public:
  Chooser(rs::CircuitOp circuit, ChooseArithmeticOptions form)
      : form(form), options(circuit.getOptions()), circuit(circuit), context(circuit.getContext()),
        values(rs::valuesOf(circuit)), orders(rs::opsOf<OrderOpInterface>(circuit)) {}

  /// The element type that every value will have.
  FailureOr<Type> choose() {
    const std::optional<SchemeKind> scheme = options.getScheme();
    const Value real = find<RealType, ComplexType>();
    if (real && scheme && scheme != SchemeKind::Ckks)
      return emitError(real.getLoc())
             << "this value is real or complex, but scheme=\"" << StringRef(nameOf(*scheme))
             << "\" computes only exact values; use scheme=\"ckks\" or \"auto\"";
    if (!real && scheme != SchemeKind::Ckks && !form.integersAsReals)
      return find<PolynomialType>() ? choosePolynomials() : FailureOr<Type>(chooseExact());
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
    const auto found = llvm::find_if(values, [](Value v) { return isa<Types...>(elementOf(v)); });
    return found == values.end() ? nullptr : *found;
  }

  FailureOr<Type> choosePolynomials() {
    const Type ring = elementOf(find<PolynomialType>());
    if (!orders.empty())
      return emitError(orders.front()->getLoc(), "a circuit with polynomials cannot compare or "
                                                 "divide integers; split this one in two");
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

  /// The least common multiple of the results' moduli, if that serves, or else the integers.
  Type chooseExact() {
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
    const rs::EarlierAttr earlier = circuit.getEarlierAttr();
    if (!orders.empty())
      return chooseToCompare(modulus);
    if (modulus == 1) {
      // Bits modulo 2 do not rotate, so each pooled row would take a ciphertext.
      const bool asIntegers = earlier ? earlier.getModulus() > 2
                                      : form.bitsAsIntegers || !rs::opsOf<PoolOp>(circuit).empty();
      return asIntegers ? integer : Type(ModType::get(context, 2));
    }

    const bool large = llvm::any_of(values, [](Value value) {
      return isSecret(value) &&
             (ShapedType::isDynamicShape(shapeOf(value)) || sizeOf(shapeOf(value)) > smallArray);
    });
    const bool pinned = options.getRingDegree() || options.getLogQ();
    const bool unreduced = earlier ? earlier.getModulus() != modulus
                                   : mixed || (large && !pinned && !hasSlots(modulus));
    if (unreduced && fitsUnreduced(circuit))
      return integer;
    return ModType::get(context, modulus);
  }

  /// Residues have no order, but Fermat's theorem tells whether two modulo a prime are equal.
  Type chooseToCompare(uint64_t modulusOfResults) {
    const auto modulusOfOperands = [](Operation *op) {
      return isa<EqualOp>(op) ? cast<EqualOp>(op).getModulus().value_or(0) : 0;
    };
    const uint64_t prime = modulusOfOperands(orders.front());
    const rs::EarlierAttr earlier = circuit.getEarlierAttr();
    if (isPrime(prime) && (earlier ? earlier.getModulus() == prime : !form.bitsAsIntegers) &&
        prime % modulusOfResults == 0 &&
        llvm::all_equal(llvm::map_range(orders, modulusOfOperands)))
      return ModType::get(context, prime);
    return IntType::get(context);
  }

  ChooseArithmeticOptions form;
  rs::OptionsAttr options;
  rs::CircuitOp circuit;
  MLIRContext *context;
  std::vector<Value> values;
  SmallVector<OrderOpInterface> orders;
};

struct ChooseArithmeticPass : impl::ChooseArithmeticBase<ChooseArithmeticPass> {
  using Base::Base;

  void runOnOperation() override {
    tidy(getOperation());
    const FailureOr<Type> element =
        Chooser(getOperation(), {bitsAsIntegers, integersAsReals}).choose();
    if (failed(element))
      return signalPassFailure();
    unify(getOperation(), *element);
  }
};

} // namespace
} // namespace ringsmith::fhe
