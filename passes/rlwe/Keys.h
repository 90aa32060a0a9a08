// Chooses the switching keys of a circuit.

#pragma once

#include "dialects/rlwe/Rules.h"

#include <set>

namespace ringsmith::rlwe {

/// The key switches of one level.
struct Demand {
  unsigned level;
  rs::Switches switches = {};
  std::set<uint32_t> galois = {};
};

/// Of each level that switches keys, from the bottom up. The switch to a sparse secret is left out.
std::vector<Demand> demandsOf(rs::CircuitOp circuit, const Rules &rules);

/// The primes of all levels up to this one.
Window primesUpTo(const rs::Setting &setting, unsigned level);

/// A gadget that cuts `primes` into `digits` of about one size, and has no special primes yet.
Gadget cutIntoDigits(Window primes, uint32_t digits);
double largestDigitBits(const Gadget &gadget, const rs::Setting &setting);

/// How levels share keys: all take those of the top, or lower ones take smaller keys where that
/// saves time, or where it saves bytes.
enum class Bands : uint8_t { One, Fastest, Smallest };

/// Keys for all `demands`. The highest get the gadget `top`.
std::vector<SwitchingKey> chooseKeys(llvm::ArrayRef<Demand> demands, const Gadget &top, Bands bands,
                                     const Rules &rules, rs::OptionsAttr options);

/// Those of the setting's keys that the circuit's ops take; or nothing, if an op finds none.
std::optional<std::vector<SwitchingKey>> keysInUse(rs::CircuitOp circuit, const Rules &rules);

/// The rows of a key.
int64_t rowsOf(const SwitchingKey &key, const Rules &rules);

} // namespace ringsmith::rlwe
