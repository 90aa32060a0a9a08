// How an op on ciphertexts tells the error analysis what it does to noise.

#pragma once

#include "dialects/rlwe/Rules.h"

namespace ringsmith::rlwe {

/// Collects the error terms of one value, and its magnitudes. Its cells are its ciphertexts.
class NoiseTerms {
public:
  /// A ciphertext of an operand, with the noise that it has `gained` on its way into the op.
  struct Read {
    mlir::Value value;
    int64_t index;
    Sources gained = {};
  };

  /// One product of the plaintext at `index` with the ciphertext at `column`, which is read as
  /// `like` is. A matrix may have millions, so they share their reads.
  struct PlainProduct {
    int32_t row, column, index;
    const Read *like;

    Read read() const { return {like->value, column, like->gained}; }
  };

  NoiseTerms(mlir::Value result, const Rules &rules, const rs::Errors &errors,
             const rs::Errors &known)
      : rules(rules), terms(batchOf(result)), magnitudes(batchOf(result)), type(typeOf(result)),
        errors(errors), known(known) {}

  /// Ciphertext `index` of an operand that is weighed into the result's level.
  Read weighed(mlir::Value operand, int64_t index) const;
  Noise noiseOf(const Read &read) const;

  /// These add to one ciphertext of the result: new error; an operand's error; and all of an
  /// operand.
  void add(int64_t row, const Sources &sources, long double factor = 1);
  void carry(int64_t row, const Read &read, long double gain);
  void multiply(int64_t row, const Read &read, const Multiplier &multiplier = {1});

  /// Adds the products of one operand with `plain`, whose overlap is as in `rlwe.dot`.
  void multiply(llvm::ArrayRef<PlainProduct> products, mlir::Value plain, double overlap);

  const Rules &rules;
  rs::ErrorTerms terms;
  rs::Amounts magnitudes;

private:
  CiphertextType type;
  const rs::Errors &errors;
  /// The magnitudes of earlier values.
  const rs::Errors &known;
};

/// One of the `bounds` of an input or of plaintexts. The exact schemes have none, and need none.
inline long double boundAt(mlir::DenseF64ArrayAttr bounds, int64_t index) {
  return bounds ? bounds[index] : 0;
}

} // namespace ringsmith::rlwe
