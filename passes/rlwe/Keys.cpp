// A key must cover the primes of its ciphertext, and needs special primes as large as one digit. So
// a key for a low level can be far smaller than one for the top, and faster too. But a rotation
// that both levels make then needs two keys.
//
// The levels are therefore cut into *bands*, each with one gadget and a key for each of its Galois
// elements. Dynamic programming finds the cheapest cuts. With 24 primes at the top, in 2 digits
// under 12 special primes, a key has 72 rows a part. A band whose levels have 2 primes takes 4.

#include "passes/rlwe/Keys.h"

#include "passes/rlwe/Price.h"

using namespace mlir;

namespace ringsmith::rlwe {

std::vector<Demand> demandsOf(rs::CircuitOp circuit, const Rules &rules) {
  std::map<unsigned, Demand> byLevel;
  circuit.walk([&](KeySwitchOpInterface op) {
    if (auto change = dyn_cast<SwitchSecretOp>(*op); change && change.getToSparse())
      return;
    const unsigned level = typeOf(op->getResult(0)).getLevel();
    Demand &demand = byLevel.try_emplace(level, Demand{level}).first->second;
    const KeyUse &use = rules.useOf(op);
    demand.switches.add(use.first, timesOf(op));
    demand.switches.add(use.later, timesOf(op));
    demand.galois.insert(use.galois.begin(), use.galois.end());
  });
  const auto demands = llvm::make_second_range(byLevel);
  return {demands.begin(), demands.end()};
}

Window primesUpTo(const rs::Setting &setting, unsigned level) {
  Window primes = setting.levels[0].primes;
  for (const Level &own : ArrayRef(setting.levels).take_front(level + 1))
    primes = primes.hull(own.primes);
  return primes;
}

Gadget cutIntoDigits(Window primes, uint32_t digits) {
  Gadget gadget{primes, {}, {}};
  for (uint32_t end = primes.first; digits > 0; --digits)
    gadget.digitEnds.push_back(end += llvm::divideCeil(primes.end - end, digits));
  return gadget;
}

double largestDigitBits(const Gadget &gadget, const rs::Setting &setting) {
  double bits = 0;
  for (size_t j = 0; j < gadget.digitEnds.size(); ++j)
    bits = std::max(bits, setting.bits(gadget.digit(j)));
  return bits;
}

int64_t rowsOf(const SwitchingKey &key, const Rules &rules) {
  const Gadget &gadget = key.gadget;
  return std::ssize(gadget.digitEnds) * rules.parts(1) *
         (gadget.primes.size() + gadget.special.size());
}

/// The gadget for the levels up to `level`: digits no longer than the top's, and as many of its
/// special primes as cover one.
static Gadget gadgetUnder(const Gadget &top, unsigned level, const rs::Setting &setting) {
  const Window primes = primesUpTo(setting, level);
  Gadget gadget = cutIntoDigits(primes, llvm::divideCeil(primes.size(), top.digit(0).size()));
  const double digitBits = largestDigitBits(gadget, setting);
  gadget.special = {top.special.first, top.special.first + 1};
  // Primes of one size differ by a fraction of a bit, which is not worth another.
  while (gadget.special.end < top.special.end && setting.bits(gadget.special) < digitBits - 0.5)
    ++gadget.special.end;
  return gadget;
}

std::vector<SwitchingKey> chooseKeys(ArrayRef<Demand> demands, const Gadget &top, Bands bands,
                                     const Rules &rules, rs::OptionsAttr options) {
  const rs::Setting &setting = rules.setting;
  // The cheapest keys for the first n demands end with a band that starts at `first`.
  struct Choice {
    double cost = INFINITY;
    size_t first = 0;
    Gadget gadget = {};
  };
  std::vector<Choice> best(demands.size() + 1);
  best[0].cost = 0;
  for (size_t end = bands == Bands::One ? demands.size() : 1; end <= demands.size(); ++end) {
    const Gadget gadget =
        end == demands.size() ? top : gadgetUnder(top, demands[end - 1].level, setting);
    rs::Work work = rules.noWork();
    std::set<uint32_t> galois;
    for (size_t first = end; first-- > 0;) {
      const Demand &demand = demands[first];
      work.switchKeys(demand.switches,
                      rs::SwitchShape::of(gadget, setting.levels[demand.level].primes));
      for (const uint32_t element : demand.galois)
        if (galois.insert(element).second)
          work.keep(static_cast<double>(rowsOf({element, gadget}, rules)));
      const double bytes = static_cast<double>(galois.size()) * bytesOf({0, gadget}, setting);
      const double cost =
          best[first].cost + (bands == Bands::Smallest
                                  ? bytes
                                  : work.kernelSeconds() + sharedSeconds(work, bytes, options));
      if (cost <= best[end].cost)
        best[end] = {cost, first, gadget};
    }
  }

  std::vector<SwitchingKey> keys;
  for (size_t end = demands.size(); end > 0; end = best[end].first) {
    std::set<uint32_t> galois;
    for (const Demand &demand : demands.slice(best[end].first, end - best[end].first))
      galois.insert(demand.galois.begin(), demand.galois.end());
    for (const uint32_t element : galois)
      if (const SwitchingKey key = rs::keyNamed(element, best[end].gadget);
          !llvm::is_contained(keys, key))
        keys.push_back(key);
  }
  // The sparse secret is safe only under few primes, so this key is in no band.
  if (setting.sparseWeight != 0)
    keys.push_back(rs::keyNamed(rs::toSparseKey, gadgetUnder(top, 0, setting)));
  return keys;
}

std::optional<std::vector<SwitchingKey>> keysInUse(rs::CircuitOp circuit, const Rules &rules) {
  std::vector<SwitchingKey> used;
  for (KeySwitchOpInterface op : rs::opsOf<KeySwitchOpInterface>(circuit)) {
    const Gadget *gadget = rules.gadgetOf(op);
    if (!gadget)
      return std::nullopt;
    for (const uint32_t galois : rules.useOf(op).galois)
      if (const SwitchingKey key = rs::keyNamed(galois, *gadget); !llvm::is_contained(used, key))
        used.push_back(key);
  }
  std::vector<SwitchingKey> keys = rules.setting.keys;
  llvm::erase_if(keys, [&](const SwitchingKey &key) { return !llvm::is_contained(used, key); });
  return keys;
}

} // namespace ringsmith::rlwe
