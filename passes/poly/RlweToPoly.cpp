// Lowers ciphertexts to polynomials.

#include "dialects/rs/Conversion.h"
#include "passes/poly/KeySwitch.h"
#include "passes/poly/Passes.h"

using namespace mlir;

namespace ringsmith::poly {

#define GEN_PASS_DEF_RLWETOPOLY
#include "passes/poly/Passes.h.inc"

namespace {

using rlwe::CiphertextType;
using rlwe::TransformTerm;

/// The formulas of one op. Each `lower` takes the polynomials of the op's operands.
class Formulas {
public:
  Formulas(Operation *op, OpBuilder &rewriter, const Scheme &scheme)
      : builder(op->getLoc(), rewriter, scheme.setting.ring.cyclotomic != 0), scheme(scheme),
        result(rlwe::typeOf(op->getResult(0))), primes(scheme.primesOf(result).positions()),
        parts(scheme.parts(result.getDegree())),
        type(builder.rns(result.getBatch() * parts, primes)) {}

  Value lower(rlwe::InputOp op, ValueRange /*operands*/) {
    return InputOp::create(builder, type, op.getName());
  }

  static Value lower(rlwe::AssumeOp /*op*/, ValueRange operands) { return operands[0]; }

  Value lower(rlwe::PoolOp op, ValueRange operands) {
    return PoolOp::create(builder, type, operands[0], op.getCollects() ? op.getChunks() : 0);
  }

  Value lower(rlwe::RescaleOp /*op*/, ValueRange operands) {
    return builder.rescale(operands[0], primes);
  }

  Value lower(rlwe::CombineOp op, ValueRange operands) {
    struct Column {
      int64_t first, parts;
      Scale ratio;
    };
    std::vector<Column> columns;
    SmallVector<Value> inputs;
    int64_t polynomials = 0;
    for (auto [input, lowered] : llvm::zip(op.getInputs(), operands)) {
      const CiphertextType from = rlwe::typeOf(input);
      inputs.push_back(atLevel(lowered, from));
      const Column column{0, scheme.parts(from.getDegree()), scheme.ratio(from, result)};
      for (int64_t i = 0; i < from.getBatch(); ++i, polynomials += column.parts)
        columns.push_back({polynomials, column.parts, column.ratio});
    }
    rs::SparseMatrix matrix;
    for (auto [row, column, weight] :
         llvm::zip(op.getRows(), op.getColumns(), rs::readWeights(op.getWeights()))) {
      const long double integer = scheme.encodeScalar(weight, columns[column].ratio);
      for (int64_t part = 0; part < columns[column].parts && integer != 0; ++part)
        matrix.add(row * parts + part, columns[column].first + part, integer);
    }
    return builder.combine(type, inputs, matrix);
  }

  Value lower(rlwe::AddPlainOp op, ValueRange operands) {
    const Value plain = encode(op.getPlain(), primes, scheme.scaleOf(result), /*addend=*/true);
    rs::SparseMatrix matrix;
    for (int64_t i = 0; i < type.getBatch(); ++i)
      matrix.add(i, i);
    for (auto [i, index] : llvm::enumerate(op.getIndices()))
      matrix.add(static_cast<int64_t>(i) * parts, type.getBatch() + index);
    return builder.combine(type, {operands[0], plain}, matrix);
  }

  /// Ciphertexts are polynomials in the secret, and multiply as such. A plaintext has one part.
  Value lower(rlwe::DotOp op, ValueRange operands) {
    const int64_t left = scheme.parts(1);
    const int64_t right = rlwe::isProduct(op) ? left : 1;
    rs::Products products;
    for (auto [row, lhs, rhs] : llvm::zip(op.getRows(), op.getLhsIndices(), op.getRhsIndices()))
      for (int64_t i = 0; i < left; ++i)
        for (int64_t j = 0; j < right; ++j)
          products.add(row * parts + i + j, lhs * left + i, rhs * right + j);

    if (rlwe::isProduct(op))
      return scheme.multiply(builder, op, operands[0], operands[1], products);
    const CiphertextType from = op.getLhs().getType();
    const Value lhs = atLevel(operands[0], from);
    return builder.dot(type.getBatch(), lhs,
                       encode(op.getRhs(), primes, scheme.ratio(from, result)), products);
  }

  Value lower(rlwe::TimesIOp /*op*/, ValueRange operands) {
    auto array = RankedTensorType::get({}, builder.getType<fhe::ComplexType>());
    const Value unit = fhe::ConstantOp::create(
        builder, array,
        DenseElementsAttr::get(array.clone(ComplexType::get(builder.getF64Type())),
                               std::complex<double>(0, 1)),
        nullptr, nullptr);
    const Value monomial = EncodeOp::create(
        builder, builder.rns(1, primes), unit,
        array.cloneWithEncoding(rs::LayoutAttr::get(builder.getContext(), Layout())), 1.0, 1,
        false);
    rs::Products products;
    for (const int64_t i : llvm::seq(type.getBatch()))
      products.add(i, i, 0);
    return builder.dot(type.getBatch(), operands[0], monomial, products);
  }

  Value lower(rlwe::RelinearizeOp op, ValueRange operands) { return switchEach(op, operands[0]); }
  Value lower(rlwe::SwitchSecretOp op, ValueRange operands) { return switchEach(op, operands[0]); }

  /// That is the ModUp of one digit.
  Value lower(rlwe::ModRaiseOp /*op*/, ValueRange operands) {
    return builder.modUp(operands[0], static_cast<int32_t>(typeOf(operands[0]).getPrimes().size()),
                         primes);
  }

  /// A later pass also takes what the one before has given.
  Value lower(rlwe::BootstrapOp /*op*/, ValueRange operands) {
    SmallVector<Value> arguments{operands[0]};
    for (const Value pass : operands.drop_front())
      arguments.push_back(rs::CallOp::create(builder, type, pass, arguments));
    return arguments.back();
  }

  Value lower(rlwe::RotateOp op, ValueRange operands) {
    std::vector<Switch> switches;
    for (auto [row, column, galois] : llvm::zip(op.getRows(), op.getColumns(), op.getGalois()))
      switches.push_back(rotation(row, column, galois));
    KeySwitcher switcher(builder, scheme, op);
    return switcher.divideByP(switcher.extendedSums(operands[0], 1, result.getBatch(), switches));
  }

  /// Baby steps, then their products with the diagonals summed by giant step, then those steps.
  /// Under double hoisting all but the last ModDown is left out, and the sums keep the special
  /// primes.
  Value lower(rlwe::LinearTransformOp op, ValueRange operands) {
    const bool twice = op.hoistsTwice(scheme);
    KeySwitcher switcher(builder, scheme, op);
    const Positions &inner = twice ? switcher.extended : switcher.own;
    const std::vector<TransformTerm> terms = op.getTerms();
    rlwe::Steps giants;
    for (const TransformTerm &term : terms)
      giants.add(term.giant);
    const int64_t sums = giants.size() * parts;

    SmallVector<Value> summands;
    rs::SparseMatrix matrix;
    int64_t columns = 0;
    for (auto [source, input, plain] : llvm::enumerate(op.getInputs(), op.getPlains())) {
      const Scale ratio = scheme.ratio(rlwe::typeOf(input), result);
      rlwe::Steps babies;
      rs::Products products;
      for (const TransformTerm &term : terms) {
        if (std::cmp_not_equal(term.source, source))
          continue;
        const int64_t row = giants.add(term.giant) * parts, column = babies.add(term.baby) * parts;
        for (int64_t part = 0; part < parts; ++part) {
          if (term.diagonal == TransformTerm::scalar)
            matrix.add(row + part, columns + sums + column + part,
                       scheme.encodeScalar(term.weight, ratio));
          else
            products.add(row + part, column + part, term.diagonal);
        }
      }
      const Value moved =
          takeSteps(switcher, atLevel(operands[source], rlwe::typeOf(input)), babies, inner);
      summands.append({builder.dot(sums, moved, encode(plain, inner, ratio), products), moved});
      for (int64_t i = 0; i < sums; ++i)
        matrix.add(i, columns + i);
      columns += sums + typeOf(moved).getBatch();
    }

    std::vector<Switch> switches;
    switches.reserve(giants.list.size());
    for (const rlwe::Step giant : giants.list)
      switches.push_back(rotation(giant.ciphertext, std::ssize(switches), giant.galois));
    return sumOf(switcher, builder.combine(builder.rns(sums, inner), summands, matrix),
                 result.getBatch(), switches, switcher.own);
  }

private:
  static Switch rotation(int64_t row, int64_t column, int32_t galois) {
    return {row, column, galois, static_cast<uint32_t>(galois)};
  }

  /// Switches each ciphertext by the one key of `op`.
  Value switchEach(rlwe::KeySwitchOpInterface op, Value input) {
    std::vector<Switch> switches;
    for (const int64_t i : llvm::seq(result.getBatch()))
      switches.push_back({i, i, 1, scheme.useOf(op).galois.front()});
    KeySwitcher switcher(builder, scheme, op);
    const unsigned degree = rlwe::typeOf(op->getOperand(0)).getDegree();
    return switcher.divideByP(switcher.extendedSums(input, degree, result.getBatch(), switches));
  }

  /// The sums of `switches`, in the form that has the primes `wanted`. If nothing moves and the
  /// form stays, they need no special primes.
  Value sumOf(KeySwitcher &switcher, Value input, int64_t batch, ArrayRef<Switch> switches,
              const Positions &wanted) {
    if (typeOf(input).getPrimes() != ArrayRef(wanted) ||
        llvm::any_of(switches, [](const Switch &term) { return term.key != 1; }))
      return builder.to<ModDownOp>(switcher.extendedSums(input, 1, batch, switches), wanted);
    rs::SparseMatrix matrix;
    for (const Switch &term : switches)
      for (int64_t part = 0; part < parts; ++part)
        matrix.add(term.row * parts + part, term.column * parts + part);
    return builder.combine(builder.rns(batch * parts, wanted), input, matrix);
  }

  Value takeSteps(KeySwitcher &switcher, Value input, const rlwe::Steps &steps,
                  const Positions &wanted) {
    std::vector<Switch> switches;
    switches.reserve(steps.list.size());
    for (const rlwe::Step step : steps.list)
      switches.push_back(rotation(std::ssize(switches), step.ciphertext, step.galois));
    return sumOf(switcher, input, steps.size(), switches, wanted);
  }

  /// The polynomials of an operand that is weighed, with the result's primes.
  Value atLevel(Value operand, CiphertextType from) {
    if (!scheme.descends(from, result))
      return builder.to<LimbsOp>(operand, primes);
    rs::SparseMatrix matrix;
    for (const int64_t i : llvm::seq(typeOf(operand).getBatch()))
      matrix.add(i, i, scheme.descentFactor(from, result));
    return builder.rescale(builder.combine(typeOf(operand), operand, matrix), primes);
  }

  Value encode(Value plain, const Positions &own, Scale scale, bool addend = false) {
    auto op = plain.getDefiningOp<rlwe::EncodeOp>();
    return EncodeOp::create(builder, builder.rns(rlwe::batchOf(plain), own), op.getInput(),
                            op.getArray(), scale.real, scale.factor, addend);
  }

  PolyBuilder builder;
  const Scheme &scheme;
  CiphertextType result;
  Positions primes;
  int64_t parts;
  RnsType type;
};

template <typename Op>
class Lower : public OpConversionPattern<Op> {
public:
  Lower(const TypeConverter &types, MLIRContext *context, const Scheme &scheme)
      : OpConversionPattern<Op>(types, context), scheme(scheme) {}

  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, Formulas(op, rewriter, scheme).lower(op, adaptor.getOperands()));
    return success();
  }

private:
  const Scheme &scheme;
};

struct LowerOutput : OpConversionPattern<rlwe::OutputOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(rlwe::OutputOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<OutputOp>(op, op.getName(), adaptor.getValue(),
                                          !cast<ShapedType>(op.getArray()).hasStaticShape());
    return success();
  }
};

/// No plaintext depends on a state or an argument. At the top, the host finds them, and equal ones
/// of different loops and procedures can merge.
void hoistPlaintexts(rs::CircuitOp circuit) {
  circuit.walk([&](Operation *op) {
    if (isa<EncodeOp>(op) || isa<fhe::FheDialect>(op->getDialect()))
      if (Operation *holder = circuit.getBody()->findAncestorOpInBlock(*op); holder != op)
        op->moveBefore(holder);
  });
}

LogicalResult convert(rs::CircuitOp circuit) {
  if (failed(circuit.requireChain()))
    return failure();
  MLIRContext *context = circuit.getContext();
  const std::unique_ptr<Scheme> scheme = makeScheme(circuit);
  TypeConverter types;
  types.addConversion([](Type type) { return type; });
  types.addConversion([&](CiphertextType type) {
    return RnsType::get(context, type.getBatch() * scheme->parts(type.getDegree()),
                        scheme->primesOf(type).positions(), Domain::Any);
  });
  ConversionTarget target(*context);
  target.addLegalDialect<PolyDialect, fhe::FheDialect>();
  // Each user encodes a plaintext at its own scale, and leaves this op dead.
  target.addLegalOp<rlwe::EncodeOp>();

  RewritePatternSet patterns(context);
  patterns.add<Lower<rlwe::InputOp>, Lower<rlwe::CombineOp>, Lower<rlwe::AddPlainOp>,
               Lower<rlwe::DotOp>, Lower<rlwe::RotateOp>, Lower<rlwe::RelinearizeOp>,
               Lower<rlwe::RescaleOp>, Lower<rlwe::LinearTransformOp>, Lower<rlwe::TimesIOp>,
               Lower<rlwe::SwitchSecretOp>, Lower<rlwe::ModRaiseOp>, Lower<rlwe::BootstrapOp>,
               Lower<rlwe::AssumeOp>, Lower<rlwe::PoolOp>>(types, context, *scheme);
  patterns.add<LowerOutput>(types, context);
  rs::addLoopConversion(types, patterns, target);
  if (failed(applyFullConversion(circuit, target, std::move(patterns),
                                 {.foldingMode = DialectConversionFoldingMode::Never})))
    return failure();
  circuit.walk([](rlwe::EncodeOp op) { op.erase(); });
  hoistPlaintexts(circuit);
  return success();
}

struct RlweToPoly : impl::RlweToPolyBase<RlweToPoly> {
  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::poly
