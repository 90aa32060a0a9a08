#include "runtime/kernels/Sampling.h"

#include "runtime/math/Sodium.h"

#include <algorithm>
#include <numbers>

namespace ringsmith {
namespace {

SecretVector<uint64_t> streamOf(const Seed &key, uint32_t polynomial, size_t count) {
  startSodium();
  SecretVector<uint64_t> words(count);
  const std::array<uint32_t, 2> nonce{polynomial, 0};
  if (count != 0)
    crypto_stream_chacha20(reinterpret_cast<uint8_t *>(words.data()), count * sizeof(uint64_t),
                           reinterpret_cast<const uint8_t *>(nonce.data()), key.data());
  return words;
}

SecretVector<int64_t> mapWords(size_t count, auto function) {
  const SecretVector<uint64_t> words = sampleWords(count);
  SecretVector<int64_t> samples(count);
  std::ranges::transform(words, samples.begin(), function);
  return samples;
}

} // namespace

Seed freshSeed() {
  startSodium();
  Seed seed;
  randombytes_buf(seed.data(), seed.size());
  return seed;
}

SecretVector<uint64_t> sampleWords(size_t count) { return streamOf(SecretSeed().key, 0, count); }

SecretVector<int64_t> sampleTernary(size_t count) {
  return mapWords(count, [](uint64_t word) { return smallSample(Distribution::Ternary, word); });
}

// Each place is taken with the odds of the entries left to the places left. Unlike drawing places,
// that touches memory in the same order whatever the secret is.
SecretVector<int64_t> sampleSparse(size_t count, size_t weight) {
  const SecretVector<uint64_t> draws = sampleWords(count);
  SecretVector<int64_t> samples =
      mapWords(count, [](uint64_t word) { return static_cast<int64_t>(word & 2) - 1; });
  for (size_t i = 0; i < count; ++i) {
    const auto taken = static_cast<int64_t>((__uint128_t{draws[i]} * (count - i) >> 64) < weight);
    samples[i] *= taken;
    weight -= taken;
  }
  return samples;
}

SecretVector<int32_t> expandSmall(Distribution distribution, const Seed &key, uint32_t polynomial,
                                  size_t count) {
  SecretVector<int32_t> samples(count);
  std::ranges::transform(streamOf(key, polynomial, count), samples.begin(),
                         [&](uint64_t word) { return smallSample(distribution, word); });
  return samples;
}

// Box and Muller's transform.
SecretVector<double> sampleGaussian(size_t count) {
  const SecretVector<uint64_t> words = sampleWords(2 * count);
  const auto unit = [&](size_t i) { return static_cast<double>((words[i] >> 11) + 1) * 0x1p-53; };
  SecretVector<double> samples(count);
  for (size_t i = 0; i < count; ++i)
    samples[i] =
        std::sqrt(-2 * std::log(unit(i))) * std::cos(2 * std::numbers::pi * unit(count + i));
  return samples;
}

void expandSeed(const Seed &seed, uint32_t polynomial, uint32_t position, uint32_t prime,
                std::span<uint32_t> residues) {
  startSodium();
  constexpr size_t blocks = 64;
  const std::array<uint32_t, 2> nonce{polynomial, position};
  const uint32_t mask = std::bit_ceil(prime) - 1;
  for (size_t count = 0, block = 0; count < residues.size(); block += blocks) {
    std::array<uint32_t, blocks * 16> words{};
    auto *stream = reinterpret_cast<uint8_t *>(words.data());
    crypto_stream_chacha20_xor_ic(stream, stream, sizeof words,
                                  reinterpret_cast<const uint8_t *>(nonce.data()), block,
                                  seed.data());
    for (size_t i = 0; i < words.size() && count < residues.size(); ++i) {
      const uint32_t candidate = words[i] & mask;
      residues[count] = candidate;
      count += static_cast<size_t>(candidate < prime);
    }
  }
}

} // namespace ringsmith
