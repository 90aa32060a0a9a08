// Encryption under a public or a secret key.

#pragma once

#include "runtime/client/SecretKey.h"
#include "runtime/client/Values.h"
#include "runtime/encoding/Encoder.h"

namespace ringsmith {

class Encryptor {
public:
  /// `inputs` are those that it will encrypt. Its arguments must outlive it.
  Encryptor(const Workshop &workshop, const Encoder &encoder, const Document &key,
            std::span<const Input> inputs);

  /// Takes the stored parts of a tile of ciphertexts, and the number of the first.
  using Sink = std::function<void(Algebra &, const Batch &, uint32_t)>;

  /// Encrypts one chunk of `array`, which is in the plaintext space. Under a secret key, `seed`
  /// stands for the second parts.
  void encrypt(const Input &input, const Array &array, int64_t firstRow, const Seed &seed,
               const Sink &sink);

private:
  Batch hideWithPublicKey(const Batch &phases);

  const Encoder &encoder;
  const Parameters &parameters;
  Workspace workspace;
  std::optional<SecretKey> secretKey;
  Batch publicKey{0, 0, {}};
};

} // namespace ringsmith
