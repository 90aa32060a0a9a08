// Decryption, with the checks that catch a result which the compiler did not predict.

#pragma once

#include "runtime/client/SecretKey.h"
#include "runtime/client/Values.h"
#include "runtime/encoding/Encoder.h"

namespace ringsmith {

class Decryptor {
public:
  /// Its arguments must outlive it.
  Decryptor(const Workshop &workshop, const Encoder &encoder, const Document &key,
            const std::vector<Output> &sent);

  /// Appends the rows of the next chunk to the outputs that it holds.
  void decrypt(const Header &header, const Chunk &chunk);

  struct Result {
    /// Declared arrays, of all but the witnesses.
    std::vector<Array> outputs;
    /// log2 of the largest noise seen: of v if exact, else of the imaginary parts of real values.
    std::vector<double> noiseBits;
  };

  Result finish();

private:
  void decryptBlock(const Header &header, const Block &block, size_t index, int64_t rows);
  /// These check one polynomial, and decode it into `array` past its first `offset` elements. The
  /// first returns log2 of its noise.
  double decodeApproximate(const Output &output, std::span<const double> phase,
                           std::span<const int64_t> positions, Array &array, int64_t offset) const;
  void decodeExact(const Output &output, std::span<uint64_t> message,
                   std::span<const int64_t> positions, Array &array, int64_t offset) const;
  void checkWitness(const Output &output, std::span<const double> phase) const;

  const Encoder &encoder;
  const Parameters &parameters;
  std::vector<Output> outputs;
  Workspace workspace;
  SecretKey secretKey;
  Result result;
};

} // namespace ringsmith
