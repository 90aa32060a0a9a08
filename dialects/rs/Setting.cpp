#include "dialects/rs/Setting.h"

#include "runtime/math/Security.h"

using namespace mlir;

namespace ringsmith::rs {

Setting::Setting(CircuitOp circuit) {
  const RingAttr space = circuit.getRingAttr();
  scheme = space.getScheme();
  ring = {space.getDegree(), space.getCyclotomic(), space.getTransform(), {}};
  plain = {space.getModulus(), space.getSlotBits(), space.getPolynomialLength()};

  const ChainAttr chain = circuit.getChainAttr();
  if (!chain)
    return;
  ring.primes = chain.getPrimes();
  specialPrimes = chain.getSpecialPrimes();
  auxiliaryPrimes = chain.getAuxiliaryPrimes();
  sparseWeight = chain.getSparseWeight();
  security = chain.getSecurity();
  for (const LevelAttr level : chain.getLevels())
    levels.push_back({level.getPrimes(), {level.getScale(), level.getFactor()}});
  for (const KeyAttr key : chain.getKeys())
    keys.push_back({key.getGalois(),
                    {key.getPrimes(), key.getSpecial(), key.getDigitEnds()},
                    key.getFrom(),
                    key.getTo()});
}

void Setting::attachTo(CircuitOp circuit) const {
  MLIRContext *context = circuit.getContext();
  circuit.setRingAttr(RingAttr::get(context, scheme, ring.degree, plain.slotBits, plain.modulus,
                                    plain.polynomialLength, ring.cyclotomic, ring.transform));
  if (levels.empty())
    return;
  const auto levelAttrs = llvm::map_to_vector(levels, [&](const Level &level) {
    return LevelAttr::get(context, level.primes, level.scale.real, level.scale.factor);
  });
  const auto keyAttrs =
      llvm::map_to_vector(keys, [&](const SwitchingKey &key) { return attributeOf(context, key); });
  circuit.setChainAttr(ChainAttr::get(context, ring.primes, levelAttrs, keyAttrs, specialPrimes,
                                      auxiliaryPrimes, sparseWeight, security));
}

KeyAttr attributeOf(MLIRContext *context, const SwitchingKey &key) {
  return KeyAttr::get(context, key.galois, key.gadget.primes, key.gadget.special,
                      key.gadget.digitEnds, key.from, key.to);
}

SwitchingKey keyNamed(uint32_t name, const Gadget &gadget) {
  const auto sparseIf = [&](uint32_t own) {
    return name == own ? SecretKind::Sparse : SecretKind::Main;
  };
  return {name == toSparseKey || name == fromSparseKey ? 1 : name, gadget, sparseIf(fromSparseKey),
          sparseIf(toSparseKey)};
}

bool Setting::isSecureAt(uint32_t bitsOfSecurity) const {
  return bits(all()) <= maxModulusBits(ring.degree, bitsOfSecurity) &&
         llvm::all_of(keys, [&](const SwitchingKey &key) {
           return key.to == SecretKind::Main ||
                  bits(key.gadget.primes) + bits(key.gadget.special) <=
                      maxSparseModulusBits(ring.degree, sparseWeight, bitsOfSecurity);
         });
}

const Gadget *Setting::gadgetFor(unsigned level, ArrayRef<uint32_t> galois) const {
  const auto isFor = [](const SwitchingKey &key, uint32_t name) {
    const SwitchingKey named = keyNamed(name, {});
    return key.galois == named.galois && key.from == named.from && key.to == named.to;
  };
  const Gadget *best = nullptr;
  for (const SwitchingKey &first : keys) {
    const Gadget &gadget = first.gadget;
    if (!isFor(first, galois.front()) || !gadget.primes.contains(levels[level].primes) ||
        (best && best->primes.size() <= gadget.primes.size()))
      continue;
    if (llvm::all_of(galois, [&](uint32_t element) {
          return llvm::any_of(keys, [&](const SwitchingKey &key) {
            return isFor(key, element) && key.gadget == gadget;
          });
        }))
      best = &gadget;
  }
  return best;
}

std::vector<uint32_t> Setting::allPrimes() const {
  std::vector<uint32_t> primes = ring.primes;
  llvm::append_range(primes, auxiliaryPrimes);
  return primes;
}

long double Setting::product(Window window) const {
  long double result = 1;
  for (const uint32_t prime : ring.primesIn(window))
    result *= prime;
  return result;
}

} // namespace ringsmith::rs
