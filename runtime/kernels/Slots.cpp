#include "runtime/kernels/Slots.h"

#include <cstring>
#include <vector>

namespace ringsmith {
namespace {

uint32_t times(uint32_t a, uint32_t b, const Modulus &modulus) {
  return trim(multiply(a, modulus.factor(b), modulus.p), modulus.p);
}

void erase(std::vector<uint32_t> &words) {
  explicit_bzero(words.data(), words.size() * sizeof(uint32_t));
}

// Inverts the product of all the words by Fermat's theorem, then peels them off it one by one.
bool invertWords(std::span<uint32_t> words, const Modulus &modulus) {
  std::vector<uint32_t> prefixes(words.size());
  uint32_t product = 1;
  for (size_t k = 0; k < words.size(); ++k) {
    prefixes[k] = product;
    product = times(product, words[k], modulus);
  }

  uint32_t inverse = 1;
  for (uint32_t exponent = modulus.p - 2; exponent != 0; exponent >>= 1) {
    if (exponent & 1)
      inverse = times(inverse, product, modulus);
    product = times(product, product, modulus);
  }

  for (size_t k = words.size(); k-- > 0;) {
    const uint32_t word = words[k];
    words[k] = times(inverse, prefixes[k], modulus);
    inverse = times(inverse, word, modulus);
  }
  erase(prefixes);
  return inverse == 1;
}

} // namespace

bool invertRow(Transform transform, uint32_t prime, std::span<uint32_t> row) {
  const Modulus modulus = Modulus::of(prime);
  if (transform == Transform::Ntt)
    return invertWords(row, modulus);

  // 1 / (a + ib) = (a - ib) / (a^2 + b^2)
  const size_t slots = row.size() / 2;
  const std::span<uint32_t> a = row.first(slots);
  const std::span<uint32_t> b = row.last(slots);
  std::vector<uint32_t> norms(slots);
  for (size_t k = 0; k < slots; ++k)
    norms[k] = trim(times(a[k], a[k], modulus) + times(b[k], b[k], modulus), prime);
  const bool invertible = invertWords(norms, modulus);
  for (size_t k = 0; k < slots; ++k) {
    a[k] = times(a[k], norms[k], modulus);
    b[k] = times(prime - b[k], norms[k], modulus);
  }
  erase(norms);
  return invertible;
}

} // namespace ringsmith
