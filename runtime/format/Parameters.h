// The ring and the primes of a program, and the keys that it uses.

#pragma once

#include "runtime/encoding/PlainSpace.h"
#include "runtime/kernels/Ring.h"

#include <array>
#include <string_view>

namespace ringsmith {

enum class SchemeKind : uint8_t { Ckks, Bfv, Bgv, Ltv };

/// `namesOf(Enum{})` has the names of an enumeration's values in files and in the IR.
constexpr auto namesOf(SchemeKind /*tag*/) { return std::array{"ckks", "bfv", "bgv", "ltv"}; }
constexpr auto namesOf(Transform /*tag*/) { return std::array{"ntt", "dgt"}; }

template <typename Enum>
  requires std::is_enum_v<Enum>
std::string_view nameOf(Enum value) {
  return namesOf(value)[static_cast<size_t>(value)];
}

/// The part of a manifest that keys and ciphertexts are bound to.
struct Parameters {
  SchemeKind scheme = SchemeKind::Ckks;
  /// Its primes are those of Q, and then the `specialPrimes`, which only keys have.
  Ring ring;
  uint32_t specialPrimes = 0;
  PlainSpace plain;
  /// The number of coefficients of the sparse secret that are not 0; or 0 if there is none.
  uint32_t sparseWeight = 0;
  /// 128, 192 or 256; 0 if insecure.
  uint32_t security = 0;

  /// The primes of Q. Each ciphertext has a window of them.
  Window q() const { return {0, static_cast<uint32_t>(ring.primes.size()) - specialPrimes}; }
  /// The number of polynomials in a ciphertext.
  uint32_t parts() const { return scheme == SchemeKind::Ltv ? 1 : 2; }

  bool operator==(const Parameters &) const = default;
};

/// One rung of the modulus chain.
struct Level {
  Window primes;
  Scale scale;

  bool operator==(const Level &) const = default;
};

/// How a key switch cuts a polynomial into digits, and by what it divides their sum.
struct Gadget {
  /// It serves ciphertexts whose primes lie within these.
  Window primes;
  /// Their product is P. A key for a low level may borrow them from the upper levels of Q.
  Window special;
  /// Digit j has the primes from where the one before it ends, up to position `digitEnds[j]`.
  std::vector<uint32_t> digitEnds;

  Window digit(size_t j) const { return {j == 0 ? primes.first : digitEnds[j - 1], digitEnds[j]}; }
  /// The primes of a ciphertext, and the special ones.
  Positions extended(Window own) const {
    Positions list = own.positions();
    std::ranges::copy(special.positions(), std::back_inserter(list));
    return list;
  }

  bool operator==(const Gadget &) const = default;
};

/// Ciphertexts are under the main secret. The sparse one exists only inside switching keys.
enum class SecretKind : uint8_t { Main, Sparse };

constexpr auto namesOf(SecretKind /*tag*/) { return std::array{"main", "sparse"}; }

/// Stands for the relinearization key among Galois elements.
inline constexpr uint32_t relinearizationKey = 0;

/// A ciphertext for each digit, under the secret `to`. With s the secret `from`, the phase of digit
/// j is small noise plus P * s(X^galois), or P * s^2, modulo the primes of that digit, and the
/// noise alone modulo the rest.
struct SwitchingKey {
  uint32_t galois = relinearizationKey;
  Gadget gadget;
  SecretKind from = SecretKind::Main, to = SecretKind::Main;

  Positions positions() const { return gadget.extended(gadget.primes); }

  bool operator==(const SwitchingKey &) const = default;
};

} // namespace ringsmith
