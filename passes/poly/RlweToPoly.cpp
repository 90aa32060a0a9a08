// Lowers ciphertexts to polynomials.
//
// Relinearization and rotation are both hybrid key switches, of a ciphertext's last part c:
//
//   result = mod_down(P * (the other parts) + sum over digits j of mod_up(c)_j * key_j)
//
// An automorphism comes after mod_up, so that rotations of one ciphertext share it. A sum of
// rotations is taken before mod_down, so that they share that.

#include "passes/poly/Passes.h"
#include "passes/rlwe/Cost.h"
#include "passes/schemes/NoiseAnalysis.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::poly {

#define GEN_PASS_DEF_RLWETOPOLY
#include "passes/poly/Passes.h.inc"

namespace {

using rlwe::CiphertextType;

/// result[row] += ciphertext[column], with the automorphism `galois` and then the key `key`.
struct Switch {
  int64_t row, column;
  int32_t galois;
  uint32_t key;
};

class Lowering {
public:
  explicit Lowering(ModuleOp module)
      : circuit(circuitOf(module)), scheme(makeScheme(module)), setting(scheme->setting),
        galoisKeys(rlwe::keysOf(circuit)) {}

  void run() {
    const std::vector<Value> values = ciphertextsOf(circuit);
    PolyBuilder builder(&circuit.front().front());
    if (!galoisKeys.empty())
      keys = KeysOp::create(
          builder,
          builder.rns(std::ssize(galoisKeys) * std::ssize(setting.digitEnds) * scheme->parts(1),
                      llvm::to_vector(llvm::seq<uint32_t>(setting.ring.primes.size()))),
          llvm::to_vector_of<int32_t>(galoisKeys));

    Block &body = circuit.front();
    for (const Value value : values) {
      Operation *op = value.getDefiningOp();
      lowered[value] =
          op ? lower(op) : body.addArgument(rnsOf(builder, rlwe::typeOf(value)), value.getLoc());
    }
    for (OpOperand &result : body.getTerminator()->getOpOperands())
      result.set(lowered[result.get()]);
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
      if (isa<rlwe::RlweDialect>(op.getDialect()))
        op.erase();
    adoptLoweredArguments(circuit, lowered);
  }

private:
  int64_t partsOf(Value value) const { return scheme->parts(rlwe::typeOf(value).getDegree()); }

  RnsType rnsOf(PolyBuilder &builder, CiphertextType type) const {
    return builder.rns(type.getBatch() * scheme->parts(type.getDegree()),
                       setting.primesAt(type.getLevel()));
  }

  /// The polynomials of `value`, with only the primes of `type`.
  Value operand(PolyBuilder &builder, Value value, CiphertextType type) {
    return builder.to<LimbsOp>(lowered[value], setting.primesAt(type.getLevel()));
  }

  Value lower(Operation *op) {
    PolyBuilder builder(op, setting.ring.cyclotomic != 0);
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case<rlwe::CombineOp, rlwe::AddPlainOp, rlwe::DotOp, rlwe::RotateOp, rlwe::RelinearizeOp>(
            [&](auto typed) { return lower(builder, typed); })
        .Case([&](rlwe::RescaleOp rescale) {
          return builder.to<ModDownOp>(lowered[rescale.getInput()],
                                       setting.primesAt(rescale.getType().getLevel()));
        });
  }

  Value lower(PolyBuilder &builder, rlwe::CombineOp op) {
    struct Column {
      int64_t first, parts;
      Scale ratio;
    };
    std::vector<Column> columns;
    SmallVector<Value> inputs;
    int64_t polynomials = 0;
    for (const Value input : op.getInputs()) {
      inputs.push_back(operand(builder, input, op.getType()));
      const Scale ratio = scheme->ratio(rlwe::typeOf(input), op.getType());
      for (int64_t i = 0; i < rlwe::batchOf(input); ++i, polynomials += partsOf(input))
        columns.push_back({polynomials, partsOf(input), ratio});
    }
    SparseMatrix matrix;
    for (auto [row, column, weight] :
         llvm::zip(op.getRows(), op.getColumns(), readWeights(op.getWeights()))) {
      const long double integer = scheme->encodeScalar(weight, columns[column].ratio);
      for (int64_t part = 0; part < columns[column].parts && integer != 0; ++part)
        matrix.add(row * partsOf(op) + part, columns[column].first + part, integer);
    }
    return builder.combine(rnsOf(builder, op.getType()), inputs, matrix);
  }

  Value encode(PolyBuilder &builder, Value plain, CiphertextType user, Scale scale, bool addend) {
    auto op = plain.getDefiningOp<rlwe::EncodeOp>();
    return EncodeOp::create(
        builder, builder.rns(rlwe::batchOf(plain), setting.primesAt(user.getLevel())),
        op.getInput(), op.getShape(), op.getLayout(), APFloat(scale.real), scale.factor, addend);
  }

  Value lower(PolyBuilder &builder, rlwe::AddPlainOp op) {
    const RnsType type = rnsOf(builder, op.getType());
    const Value plain = encode(builder, op.getPlain(), op.getType(), scheme->scaleOf(op.getType()),
                               /*addend=*/true);
    SparseMatrix matrix;
    for (int64_t i = 0; i < type.getBatch(); ++i)
      matrix.add(i, i);
    for (auto [i, index] : llvm::enumerate(op.getIndices()))
      matrix.add(static_cast<int64_t>(i) * partsOf(op), type.getBatch() + index);
    return builder.combine(type, {lowered[op.getInput()], plain}, matrix);
  }

  /// Ciphertexts are polynomials in the secret, and multiply as such. A plaintext has one part.
  Value lower(PolyBuilder &builder, rlwe::DotOp op) {
    const int64_t left = partsOf(op.getLhs());
    const int64_t right = rlwe::isProduct(op) ? left : 1;
    Products products;
    for (auto [row, lhs, rhs] : llvm::zip(op.getRows(), op.getLhsIndices(), op.getRhsIndices()))
      for (int64_t i = 0; i < left; ++i)
        for (int64_t j = 0; j < right; ++j)
          products.add(row * partsOf(op) + i + j, lhs * left + i, rhs * right + j);

    const Value lhs = operand(builder, op.getLhs(), op.getType());
    if (rlwe::isProduct(op))
      return scheme->multiply(builder, op, lhs, lowered[op.getRhs()], products);
    const Scale scale = scheme->ratio(op.getLhs().getType(), op.getType());
    return builder.dot(op.getType().getBatch() * left, lhs,
                       encode(builder, op.getRhs(), op.getType(), scale, /*addend=*/false),
                       products);
  }

  Value lower(PolyBuilder &builder, rlwe::RelinearizeOp op) {
    std::vector<Switch> switches;
    for (int64_t i = 0; i < op.getType().getBatch(); ++i)
      switches.push_back({i, i, 1, relinearizationKey});
    return switchKeys(builder, op, switches);
  }

  Value lower(PolyBuilder &builder, rlwe::RotateOp op) {
    std::vector<Switch> switches;
    for (auto [row, column, galois] : llvm::zip(op.getRows(), op.getColumns(), op.getGalois()))
      switches.push_back({row, column, galois, static_cast<uint32_t>(galois)});
    return switchKeys(builder, op, switches);
  }

  /// Polynomials picked from a batch, each with an automorphism.
  struct Picks {
    std::vector<int32_t> indices, galois;

    int64_t add(int64_t index, int32_t element) {
      indices.push_back(static_cast<int32_t>(index));
      galois.push_back(element);
      return std::ssize(indices) - 1;
    }
    Value from(PolyBuilder &builder, Value input) const {
      const RnsType type = builder.rns(std::ssize(indices), typeOf(input).getPrimes());
      if (llvm::any_of(galois, [](int32_t element) { return element != 1; }))
        return AutomorphOp::create(builder, type, input, indices, galois);
      SparseMatrix matrix;
      for (auto [row, index] : llvm::enumerate(indices))
        matrix.add(static_cast<int64_t>(row), index);
      return builder.combine(type, input, matrix);
    }
  };

  /// A term whose key is 1 needs no switch, and is added whole.
  Value switchKeys(PolyBuilder &builder, Operation *op, ArrayRef<Switch> switches) {
    const CiphertextType type = rlwe::typeOf(op->getResult(0));
    const Value input = lowered[op->getOperand(0)];
    const int64_t inputParts = partsOf(op->getOperand(0));
    const int64_t parts = scheme->parts(1);
    const int64_t batch = type.getBatch() * parts;
    const std::vector<int32_t> digitEnds = setting.digitsAt(type.getLevel());
    const int64_t digits = std::ssize(digitEnds);

    Picks lastParts, otherParts, movedDigits;
    DenseMap<int64_t, int64_t> hoisted;
    Products products;
    SparseMatrix sum;
    for (const Switch &term : switches) {
      for (int64_t part = 0; part < inputParts - (term.key == 1 ? 0 : 1); ++part)
        sum.add(term.row * parts + part,
                batch + otherParts.add(term.column * inputParts + part, term.galois));
      if (term.key == 1)
        continue;
      const auto [source, isNew] = hoisted.try_emplace(term.column, hoisted.size());
      if (isNew)
        lastParts.add((term.column + 1) * inputParts - 1, 1);
      const int64_t key = llvm::lower_bound(galoisKeys, term.key) - galoisKeys.begin();
      for (int64_t digit = 0; digit < digits; ++digit) {
        const int64_t moved = movedDigits.add(source->second * digits + digit, term.galois);
        for (int64_t part = 0; part < parts; ++part)
          products.add(term.row * parts + part, moved,
                       (key * std::ssize(setting.digitEnds) + digit) * parts + part);
      }
    }
    for (int64_t i = 0; i < batch; ++i)
      sum.add(i, i);

    const Primes own = setting.primesAt(type.getLevel());
    Primes extended = own;
    llvm::append_range(extended, setting.specialPositions());
    const Value raised = builder.modUp(lastParts.from(builder, input), digitEnds, extended);
    const Value moved = movedDigits.from(builder, raised);
    SmallVector<Value> terms{
        builder.dot(batch, moved, builder.to<LimbsOp>(keys, extended), products)};
    if (!otherParts.indices.empty())
      terms.push_back(builder.to<RaiseOp>(otherParts.from(builder, input), extended));
    return builder.to<ModDownOp>(builder.combine(builder.rns(batch, extended), terms, sum), own);
  }

  func::FuncOp circuit;
  std::unique_ptr<Scheme> scheme;
  const Setting &setting;
  std::vector<uint32_t> galoisKeys;
  Value keys;
  DenseMap<Value, Value> lowered;
};

struct RlweToPoly : impl::RlweToPolyBase<RlweToPoly> {
  void runOnOperation() override { Lowering(getOperation()).run(); }
};

} // namespace
} // namespace ringsmith::poly
