// What a client must know of a program: parameters, inputs, outputs and keys, but no constants.

#pragma once

#include "runtime/encoding/Layout.h"
#include "runtime/encoding/PlainSpace.h"
#include "runtime/kernels/Ring.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringsmith {

/// The part of a manifest that keys and ciphertexts are bound to.
struct Parameters {
  /// "ckks", "bfv", "bgv" or "ltv".
  std::string scheme;
  /// Its primes are those of Q, bottom first, and then the `specialPrimes` of P.
  Ring ring;
  uint32_t specialPrimes = 0;
  /// Key switching cuts Q into digits; digit j ends before the prime `digitEnds[j]`. Both this and
  /// P are empty if the program switches no keys.
  std::vector<uint32_t> digitEnds;
  PlainSpace plain;
  /// 128, 192 or 256; 0 if insecure.
  uint32_t security = 0;

  /// The number of primes in Q.
  uint32_t primes() const { return ring.primes.size() - specialPrimes; }
  /// The number of polynomials in a ciphertext.
  uint32_t parts() const { return scheme == "ltv" ? 1 : 2; }
};

struct ValueType {
  enum class Kind : uint8_t { Real, Complex, Integer, Bit, Modular, Polynomial };

  Kind kind = Kind::Real;
  /// Of modular values and polynomials. It need not be the plaintext modulus: they may travel as
  /// integers, which decryption reduces.
  uint64_t modulus = 0;
  /// Of polynomials. Users' arrays hold the coefficients on one more axis than `Port::shape`.
  uint32_t length = 0;

  bool operator==(const ValueType &) const = default;
};

/// An input or an output.
struct Port {
  std::string name;
  ValueType type;
  /// If `anyRows`, the first extent is that of one chunk. The last chunk is filled by repeating a
  /// row, since zeros may be out of range.
  Shape shape;
  bool anyRows = false;
  /// The rest describes ciphertexts, which use the first `primes` primes and are transformed.
  Layout layout;
  uint32_t primes = 0;
  Scale scale;

  int64_t ciphertexts() const { return ciphertextCount(shape, layout); }
  bool operator==(const Port &) const = default;
};

struct Input : Port {
  bool isPublic = false;
  /// The range of reals and integers, as arrays of `rangeShape`, which has the input's rank and
  /// broadcasts to it. For complex values, `high` bounds the modulus. A long double holds any
  /// int64.
  Shape rangeShape;
  std::vector<long double> low, high;
};

/// The true values of a real result lie in [low, high], and decryption clamps them to it. Before
/// noise, the computed ones pass it by `overshoot` at most.
struct Limits {
  double low = 0, high = 0, overshoot = 0;
};

struct Output : Port {
  /// No value that decryption finds, before it reduces one, exceeds 2^boundBits in magnitude.
  int32_t boundBits = 0;
  /// The noise stays under 2^noiseBits: in a decoded slot if approximate, else in v (see `Scale`).
  int32_t noiseBits = 0;
  /// The deviation of the Gaussian noise that decryption adds to each slot, for `share_results`.
  double flooding = 0;
  std::optional<Limits> limits;
};

/// One rung of the modulus chain.
struct Level {
  uint32_t primes = 0;
  Scale scale;
};

/// Stands for the relinearization key among Galois elements.
inline constexpr uint32_t relinearizationKey = 0;

struct Manifest {
  Parameters parameters;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  /// How the circuit returns its outputs: "value", "tuple" or "dict".
  std::string structure;
  /// The switching keys, as Galois elements g. For digit j, a key's phase is small noise plus
  /// P * s(X^g), or P * s^2, modulo the primes of that digit, and the noise alone modulo the rest.
  std::vector<uint32_t> keys;
  /// The compiler's choices, which a later program must repeat to take the same ciphertexts.
  std::vector<Level> levels;
  std::string packing;

  /// The rows of one chunk, or 0 if no input takes any number of rows.
  int64_t chunkRows() const {
    for (const Input &input : inputs)
      if (input.anyRows)
        return input.shape.front();
    return 0;
  }
};

/// Deterministic JSON.
std::string writeManifest(const Manifest &manifest);

/// Trusts nothing: throws an `Error` of kind `Format` unless the manifest is sound and as secure as
/// it claims.
Manifest readManifest(std::string_view json);

} // namespace ringsmith
