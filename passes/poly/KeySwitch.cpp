// Relinearization and rotation are both key switches, of a ciphertext's last part c:
//
//   result = mod_down(P * (the other parts) + sum over digits j of mod_up(c)_j * key_j)
//
// An automorphism comes after mod_up, so that rotations of one ciphertext share it. A sum of
// rotations is taken before mod_down, so that they share that.

#include "passes/poly/KeySwitch.h"

using namespace mlir;

namespace ringsmith::poly {
namespace {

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
    rs::SparseMatrix matrix;
    for (auto [row, index] : llvm::enumerate(indices))
      matrix.add(static_cast<int64_t>(row), index);
    return builder.combine(type, input, matrix);
  }
};

} // namespace

KeySwitcher::KeySwitcher(PolyBuilder &builder, const Scheme &scheme, rlwe::KeySwitchOpInterface op)
    : gadget(*scheme.gadgetOf(op)),
      own(scheme.primesOf(rlwe::typeOf(op->getResult(0))).positions()),
      extended(gadget.extended({own.front(), own.back() + 1})), builder(builder),
      parts(scheme.parts(1)), scheme(scheme) {
  for (size_t j = 0; j < gadget.digitEnds.size(); ++j)
    if (const Window digit = gadget.digit(j); own.front() < digit.end && digit.first <= own.back())
      digitEnds.push_back(static_cast<int32_t>(std::min(digit.end, own.back() + 1) - own.front()));
}

Value KeySwitcher::keys(ArrayRef<uint32_t> galois) {
  const auto attributes = llvm::map_to_vector(galois, [&](uint32_t element) -> Attribute {
    return rs::attributeOf(builder.getContext(), rs::keyNamed(element, gadget));
  });
  return KeysOp::create(builder,
                        builder.rns(std::ssize(galois) * std::ssize(digitEnds) * parts, extended),
                        builder.getArrayAttr(attributes));
}

Value KeySwitcher::extendedSums(Value input, unsigned degree, int64_t batch,
                                ArrayRef<Switch> switches) {
  const int64_t inputParts = scheme.parts(degree), digits = std::ssize(digitEnds);
  const RnsType type = builder.rns(batch * parts, extended);

  Picks lastParts, otherParts, movedDigits;
  DenseMap<int64_t, int64_t> hoisted;
  llvm::MapVector<uint32_t, int64_t> keyNumbers;
  rs::Products products;
  rs::SparseMatrix sum;
  for (const Switch &term : switches) {
    for (int64_t part = 0; part < inputParts - (term.key == 1 ? 0 : 1); ++part)
      sum.add(term.row * parts + part,
              otherParts.add(term.column * inputParts + part, term.galois));
    if (term.key == 1)
      continue;
    const auto [source, isNew] = hoisted.try_emplace(term.column, hoisted.size());
    if (isNew)
      lastParts.add((term.column + 1) * inputParts - 1, 1);
    const int64_t key = keyNumbers.insert({term.key, keyNumbers.size()}).first->second;
    for (int64_t digit = 0; digit < digits; ++digit) {
      const int64_t moved = movedDigits.add(source->second * digits + digit, term.galois);
      for (int64_t part = 0; part < parts; ++part)
        products.add(term.row * parts + part, moved, (key * digits + digit) * parts + part);
    }
  }

  SmallVector<Value> terms;
  if (!otherParts.indices.empty())
    terms.push_back(builder.to<RaiseOp>(otherParts.from(builder, input), extended));
  if (!keyNumbers.empty()) {
    const Value raised =
        builder.modUp(divideByP(lastParts.from(builder, input)), digitEnds, extended);
    const Value moved = movedDigits.from(builder, raised);
    terms.push_back(
        builder.dot(type.getBatch(), moved, keys(llvm::to_vector(keyNumbers.keys())), products));
    for (int64_t i = 0; i < type.getBatch(); ++i)
      sum.add(i, std::ssize(otherParts.indices) + i);
  }
  return builder.combine(type, terms, sum);
}

} // namespace ringsmith::poly
