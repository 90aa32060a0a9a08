// Eight words fill `bits` whole bytes. They are taken as four pairs, because a pair fits 64 bits
// even with the odd bits before it in its first byte: 60 and 4, 58 and 6, or fewer.

#include "runtime/format/Bitstream.h"

#include <algorithm>
#include <array>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ringsmith {
namespace {

constexpr size_t groupWords = 8;

void packPairs(std::span<const uint32_t> words, unsigned bits, std::byte *stream) {
  uint64_t oddBits = 0;
  for (size_t i = 0; i < words.size(); i += 2) {
    const size_t start = i * bits;
    const uint64_t pair = words[i] | uint64_t{words[i + 1]} << bits;
    const uint64_t bytes = oddBits | pair << start % 8;
    std::memcpy(stream + start / 8, &bytes, sizeof bytes);
    const unsigned filled = start % 8 + 2 * bits;
    oddBits = filled == 64 ? 0 : bytes >> filled / 8 * 8;
  }
}

uint32_t unpackPairs(const std::byte *stream, unsigned bits, std::span<uint32_t> words) {
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  uint32_t largest = 0;
  for (size_t i = 0; i < words.size(); i += 2) {
    const size_t start = i * bits;
    uint64_t bytes = 0;
    std::memcpy(&bytes, stream + start / 8, sizeof bytes);
    words[i] = bytes >> start % 8 & mask;
    words[i + 1] = bytes >> (start % 8 + bits) & mask;
    largest = std::max({largest, words[i], words[i + 1]});
  }
  return largest;
}

#ifdef __x86_64__

constexpr size_t prefetchWords = 512;

/// A vector holds a group, with two pairs in each half. In the stream the second half starts at the
/// byte `middle`. A *control* tells a shuffle which byte of its half each byte takes.
struct Group {
  using Control = std::array<int8_t, 32>;
  static constexpr int8_t zero = -1;

  explicit Group(unsigned bits) : middle(bits / 2) {
    for (Control &control : scatter)
      control.fill(zero);
    for (unsigned pair = 0; pair < 4; ++pair) {
      const unsigned start = 2 * bits * pair;
      const unsigned half = pair / 2;
      const unsigned offset = start / 8 - half * middle;
      shifts[pair] = start % 8;
      for (unsigned k = 0; k < 8; ++k) {
        gather[8 * pair + k] = static_cast<int8_t>(offset + k);
        scatter[pair % 2][16 * half + offset + k] = static_cast<int8_t>(pair % 2 * 8 + k);
      }
    }
    shared.fill(zero);
    shared[0] = bits % 2 == 1 ? static_cast<int8_t>(middle) : zero;
  }

  unsigned middle;
  std::array<uint64_t, 4> shifts{};
  /// From the stream to the pairs; and back, for the first and the second pair of each half.
  Control gather{};
  std::array<Control, 2> scatter{};
  /// Picks the byte of the first half that the second starts in, if they share one.
  Control shared{};
};

[[gnu::target("avx2")]] __m256i load(const void *source) {
  return _mm256_loadu_si256(static_cast<const __m256i *>(source));
}

[[gnu::target("avx2")]] void packGroups(std::span<const uint32_t> words, unsigned bits,
                                        std::byte *stream) {
  const Group group(bits);
  const __m256i width = _mm256_set1_epi64x(bits);
  const __m256i lowWords = _mm256_set1_epi64x(UINT32_MAX);
  const __m256i shifts = load(&group.shifts);
  const __m256i first = load(&group.scatter.front());
  const __m256i second = load(&group.scatter.back());
  const __m128i shared = _mm256_castsi256_si128(load(&group.shared));
  for (size_t i = 0; i < words.size(); i += groupWords, stream += bits) {
    // Rows come from memory, and the processor alone does not fetch far enough ahead.
    __builtin_prefetch(&words[i] + prefetchWords);
    const __m256i wide = load(&words[i]);
    const __m256i pairs = _mm256_sllv_epi64(
        (wide & lowWords) | _mm256_sllv_epi64(_mm256_srli_epi64(wide, 32), width), shifts);
    const __m256i halves = _mm256_shuffle_epi8(pairs, first) | _mm256_shuffle_epi8(pairs, second);
    const __m128i low = _mm256_castsi256_si128(halves);
    const __m128i high = _mm256_extracti128_si256(halves, 1) | _mm_shuffle_epi8(low, shared);
    std::memcpy(stream, &low, sizeof low);
    std::memcpy(stream + bits / 2, &high, sizeof high);
  }
}

[[gnu::target("avx2")]] uint32_t unpackGroups(const std::byte *stream, unsigned bits,
                                              std::span<uint32_t> words) {
  const Group group(bits);
  const __m256i width = _mm256_set1_epi64x(bits);
  const __m256i mask = _mm256_set1_epi64x((int64_t{1} << bits) - 1);
  const __m256i shifts = load(&group.shifts);
  const __m256i gather = load(&group.gather);
  __m256i largest = _mm256_setzero_si256();
  for (size_t i = 0; i < words.size(); i += groupWords, stream += bits) {
    const __m256i halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i *>(stream + bits / 2),
                                               reinterpret_cast<const __m128i *>(stream));
    const __m256i pairs = _mm256_srlv_epi64(_mm256_shuffle_epi8(halves, gather), shifts);
    const __m256i wide =
        (pairs & mask) | _mm256_slli_epi64(_mm256_srlv_epi64(pairs, width) & mask, 32);
    std::memcpy(&words[i], &wide, sizeof wide);
    largest = _mm256_max_epu32(largest, wide);
  }
  std::array<uint32_t, groupWords> lanes{};
  std::memcpy(&lanes, &largest, sizeof lanes);
  return std::ranges::max(lanes);
}

/// A short row would not repay the making of a `Group`.
bool suitsVectors(size_t words) { return words >= 256 && __builtin_cpu_supports("avx2"); }

#endif

} // namespace

void packWords(std::span<const uint32_t> words, unsigned bits, std::byte *stream) {
#ifdef __x86_64__
  if (suitsVectors(words.size()))
    return packGroups(words, bits, stream);
#endif
  packPairs(words, bits, stream);
}

uint32_t unpackWords(const std::byte *stream, unsigned bits, std::span<uint32_t> words) {
#ifdef __x86_64__
  if (suitsVectors(words.size()))
    return unpackGroups(stream, bits, words);
#endif
  return unpackPairs(stream, bits, words);
}

} // namespace ringsmith
