// Roots of unity modulo a plaintext modulus, which need not be prime.

#pragma once

#include <cstdint>

namespace ringsmith {

/// The largest b such that every prime factor of `modulus` is 1 modulo 2^(b+1), or 0.
unsigned maxSlotBits(uint64_t modulus);

/// A root of X^n + 1, n = 2^slotBits, for slotBits from 1 to `maxSlotBits(modulus)`. It fixes the
/// order of slots, so files depend on the choice.
uint64_t slotRoot(uint64_t modulus, unsigned slotBits);

/// The degree of Phi_m, or 0 unless m divides 65535.
uint32_t cyclotomicDegree(uint32_t m);

/// The number of factors of Phi_m modulo 2, for m that divides 65535.
uint32_t cyclotomicSlots(uint32_t m);

} // namespace ringsmith
