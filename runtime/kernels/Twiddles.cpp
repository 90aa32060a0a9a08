#include "runtime/kernels/Twiddles.h"

#include "runtime/kernels/Slots.h"
#include "runtime/math/Primes.h"

#include <pthread.h>

#include <cstring>
#include <map>
#include <mutex>
#include <tuple>

namespace ringsmith {
namespace {

/// Storage with the alignment of `PrimeConstants`.
struct alignas(64) Line {
  uint32_t words[16];
};

class TableWriter {
public:
  TableWriter(uint32_t prime, unsigned bits, Transform transform)
      : p(prime), modulus(Modulus::of(prime)), transform(transform), layout{nullptr, bits},
        lines(layout.size(transform) / 16) {}

  std::vector<Line> write() && {
    const uint32_t n = layout.length();
    const uint32_t psi = rootOfUnity(p, n);
    const uint32_t root = power(psi, n / 2);
    const uint32_t lengthInverse = invert(transform == Transform::Ntt ? n : n / 2);
    put(0, PrimeConstants{modulus, modulus.factor(root), modulus.factor(invert(2)),
                          modulus.factor(invert(2 * root)), modulus.factor(lengthInverse)});

    writeTree(Direction::Forward, psi, 1);
    writeTree(Direction::Inverse, invert(psi), lengthInverse);
    if (transform == Transform::Dgt)
      writeTwists(psi, root);
    return std::move(lines);
  }

private:
  uint32_t times(uint32_t a, uint32_t b) const { return uint64_t{a} * b % p; }
  uint32_t power(uint32_t base, uint32_t exponent) const { return powMod(base, exponent, p); }
  uint32_t invert(uint32_t value) const { return power(value, p - 2); }

  template <typename T>
  void put(uint32_t offset, const T &value) {
    std::memcpy(reinterpret_cast<uint32_t *>(lines.data()) + offset, &value, sizeof value);
  }

  /// psi^rev(b * step) for b < count, each from one with a bit less.
  std::vector<uint32_t> reversedPowers(uint32_t psi, uint32_t step, uint32_t count) const {
    std::vector<uint32_t> powers(count, 1);
    for (uint32_t bit = 1; bit < count; bit *= 2) {
      const uint32_t factor = power(psi, reverseBits(bit * step, layout.bits));
      for (uint32_t b = 0; b < bit; ++b)
        powers[bit + b] = times(powers[b], factor);
    }
    return powers;
  }

  void writeTree(Direction direction, uint32_t psi, uint32_t scale) {
    const std::vector<uint32_t> w = reversedPowers(psi, 1, layout.nodeCount());
    for (uint32_t b = 0; b < w.size(); ++b)
      put(layout.nodesAt(direction) + 2 * b, modulus.factor(w[b]));

    const uint32_t blocks = layout.blockCount();
    if (blocks == 0)
      return;
    for (uint32_t width = 1; width < leafWords; width *= 2)
      for (uint32_t j = 0; j < width; ++j)
        for (uint32_t m = 0; m < leafWords; ++m) {
          const Factor<> twiddle = modulus.factor(w[m * width + j]);
          const uint32_t offset = layout.leavesAt(direction) + (width + j) * 2 * leafWords + m;
          put(offset, twiddle.value);
          put(offset + leafWords, twiddle.quotient);
        }

    const std::vector<uint32_t> roots = reversedPowers(psi, blockWords / 2, 2 * blocks);
    for (uint32_t block = 0; block < blocks; ++block) {
      const uint32_t node = transform == Transform::Ntt ? blocks + block : block;
      const uint32_t offset = layout.blocksAt(direction) + block * 2 * leafWords;
      for (uint32_t j = 0, value = scale; j < leafWords; ++j, value = times(value, roots[node])) {
        put(offset + j, value);
        put(offset + leafWords + j, times(value, w[node]));
      }
    }
  }

  void writeTwists(uint32_t psi, uint32_t root) {
    const uint32_t count = layout.fineCount();
    uint32_t offset = layout.fineAt();
    for (const auto &[tangent, sine] : rotations(modulus, psi, root, count)) {
      put(offset, tangent.value);
      put(offset + count, tangent.quotient);
      put(offset + 2 * count, sine.value);
      put(offset + 3 * count, sine.quotient);
      ++offset;
    }
    offset = layout.coarseAt();
    for (const Rotation<> &rotation :
         rotations(modulus, power(psi, count), root, layout.coarseCount())) {
      put(offset, rotation);
      offset += 4;
    }
  }

  uint32_t p;
  Modulus modulus;
  Transform transform;
  Twiddles layout;
  std::vector<Line> lines;
};

std::mutex cacheMutex;

} // namespace

uint32_t rootOfUnity(uint32_t prime, uint32_t length) {
  uint32_t nonResidue = 2;
  while (powMod(nonResidue, (prime - 1) / 2, prime) == 1)
    ++nonResidue;
  return powMod(nonResidue, (prime - 1) / (2 * length), prime);
}

// With u = base^j, the sine is (u - 1/u) / 2r and the tangent r (u - 1) / (u + 1).
std::vector<Rotation<>> rotations(const Modulus &modulus, uint32_t base, uint32_t root,
                                  uint32_t count) {
  const uint32_t p = modulus.p;
  const auto times = [&](uint32_t a, uint32_t b) -> uint32_t { return uint64_t{a} * b % p; };
  // One inversion serves all the u + 1: that of their product, from which they are peeled in turn.
  std::vector<uint32_t> powers(count + 1, 1);
  std::vector<uint32_t> products(count + 1, 1);
  for (uint32_t j = 0; j < count; ++j) {
    powers[j + 1] = times(powers[j], base);
    products[j + 1] = times(products[j], powers[j] + 1);
  }

  const uint32_t halfOverRoot = inverseMod(2 * root, p);
  uint32_t productInverse = inverseMod(products[count], p);
  uint32_t uInverse = inverseMod(powers[count], p);
  std::vector<Rotation<>> result(count);
  for (uint32_t j = count; j-- > 0;) {
    const uint32_t u = powers[j];
    uInverse = times(uInverse, base);
    result[j] = {modulus.factor(times(times(root, u - 1), times(productInverse, products[j]))),
                 modulus.factor(times(u + p - uInverse, halfOverRoot))};
    productInverse = times(productInverse, u + 1);
  }
  return result;
}

Twiddles twiddlesFor(uint32_t prime, unsigned bits, Transform transform) {
  // The cache is never freed, since other threads may still compute while the process exits.
  static auto *const cache = [] {
    const auto unlock = [] { cacheMutex.unlock(); };
    pthread_atfork([] { cacheMutex.lock(); }, unlock, unlock);
    return new std::map<std::tuple<uint32_t, unsigned, Transform>, std::vector<Line>>;
  }();
  const std::scoped_lock lock(cacheMutex);
  std::vector<Line> &lines = (*cache)[{prime, bits, transform}];
  if (lines.empty())
    lines = TableWriter(prime, bits, transform).write();
  return {reinterpret_cast<const uint32_t *>(lines.data()), bits};
}

} // namespace ringsmith
