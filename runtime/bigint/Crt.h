// Between numbers of many words and their residues modulo primes q_i under 2^30, whose product is
// Q.

#pragma once

#include "runtime/bigint/BigInt.h"
#include "runtime/math/Modular.h"

#include <memory>
#include <vector>

namespace ringsmith::bigint {

/// The constants of the two conversions, in the memory of the processor that runs them. Both
/// targets share this arithmetic.
struct CrtView {
  size_t count;
  size_t modulusWidth;
  const uint64_t *primes;
  /// [(Q/q_i)^-1]_{q_i}
  const uint64_t *inverses;
  /// floor(2^64 / q_i)
  const uint64_t *reciprocals;
  /// [2^(64 w)]_{q_i}, at w * count + i.
  const uint64_t *powers;
  /// floor(2^64 c_i / M), for c_i = [Q/q_i]_M and c_count = [-Q]_M.
  const uint64_t *fractions;
  /// For each w up to and with `modulusWidth`: word w of c_0, ..., c_count, of -M and of M.
  const uint64_t *columns;

  /// [value]_{q_i}
  RINGSMITH_INLINE uint32_t reduce(__uint128_t value, size_t i) const {
    const uint64_t high = reduceWord(static_cast<uint64_t>(value >> 64), i);
    return reduceWord(high * powers[count + i] + reduceWord(static_cast<uint64_t>(value), i), i);
  }

  /// [±sum_w words[w] * 2^(64 w)]_{q_i}, for the number at `index`.
  RINGSMITH_INLINE uint32_t residue(Integers numbers, size_t index, size_t i, bool negate) const {
    const uint64_t *words = numbers.words + index * numbers.width;
    __uint128_t sum = 0;
    for (size_t w = 0; w < numbers.width; ++w)
      sum += static_cast<__uint128_t>(words[w]) * powers[w * count + i];
    if (numbers.isSigned && words[numbers.width - 1] >> 63 != 0)
      sum += primes[i] - powers[numbers.width * count + i];
    const uint32_t value = reduce(sum, i);
    return negate && value != 0 ? primes[i] - value : value;
  }

  /// out = [x]_M, for the x with |x| < Q/4 that is residues[i * stride] modulo each q_i:
  ///
  ///   y_i = [residues_i * (Q/q_i)^-1]_{q_i}, which replaces the residue
  ///   v   = round(sum_i y_i / q_i), so that x = sum_i y_i Q/q_i - v Q
  ///   z   = sum_i y_i c_i + v c_count, which is x modulo M
  ///   out = z - floor(z / M) M, where the quotient, in fixed point, is short by at most one
  template <typename Word>
  RINGSMITH_INLINE void compose(Word *residues, size_t stride, uint64_t *out, size_t width) const {
    using Wide = __uint128_t;
    Wide wraps = Wide{1} << 63, quotient = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t y = reduceWord(reduceWord(residues[i * stride], i) * inverses[i], i);
      residues[i * stride] = y;
      wraps += static_cast<Wide>(y) * reciprocals[i];
      quotient += static_cast<Wide>(y) * fractions[i];
    }
    wraps >>= 64;
    quotient = (quotient + wraps * fractions[count]) >> 64;

    Wide sum = 0;
    bool belowModulus = false;
    for (size_t w = 0; w <= modulusWidth; ++w, sum >>= 64) {
      const uint64_t *column = columns + w * (count + 3);
      for (size_t i = 0; i < count; ++i)
        sum += static_cast<Wide>(residues[i * stride]) * column[i];
      sum += wraps * column[count] + quotient * column[count + 1];
      const auto word = static_cast<uint64_t>(sum);
      if (word != column[count + 2])
        belowModulus = word < column[count + 2];
      if (w < width)
        out[w] = word;
    }
    if (belowModulus)
      return;
    sum = 0;
    for (size_t w = 0; w < width; ++w, sum >>= 64) {
      sum += static_cast<Wide>(out[w]) + columns[w * (count + 3) + count + 1];
      out[w] = static_cast<uint64_t>(sum);
    }
  }

private:
  /// Barrett's reduction: the quotient is short by at most one.
  RINGSMITH_INLINE uint64_t reduceWord(uint64_t value, size_t i) const {
    const auto quotient =
        static_cast<uint64_t>(static_cast<__uint128_t>(value) * reciprocals[i] >> 64);
    const uint64_t rest = value - quotient * primes[i];
    return rest < primes[i] ? rest : rest - primes[i];
  }
};

/// All the primes under 2^30 that suit one length of transform average more bits than this.
inline constexpr size_t leastAverageBits = 28;

/// The largest primes that suit transforms of `length`, enough for any sum of `terms` products of
/// numbers whose widths add up to `width`.
std::vector<uint32_t> crtPrimes(size_t width, size_t terms, uint32_t length);

/// The tables behind a `CrtView`, for inputs of up to `inputWidth` words and results modulo M.
class Crt {
public:
  Crt(const std::vector<uint32_t> &primes, size_t inputWidth, Number modulus);

  static size_t bytes(size_t primeCount, size_t inputWidth, size_t modulusWidth);

  /// A view of `tables`, or of a copy of them at `base`.
  CrtView view(const uint64_t *base) const;

  std::vector<uint64_t> tables;

private:
  size_t count, inputWidth, modulusWidth;
};

/// Moves numbers into and out of a back end's rows, of which there is one a prime, `stride` apart.
class Converter {
public:
  virtual ~Converter() = default;
  virtual void decompose(Integers numbers, bool negate, uint32_t *rows) = 0;
  /// Spoils the rows.
  virtual void compose(uint32_t *rows, size_t count, Results results) = 0;
};

std::unique_ptr<Converter> makeCpuConverter(Crt crt, size_t stride);
/// Takes at most `stride` numbers of `width` words at once.
std::unique_ptr<Converter> makeCudaConverter(const Crt &crt, size_t stride, size_t width);

} // namespace ringsmith::bigint
