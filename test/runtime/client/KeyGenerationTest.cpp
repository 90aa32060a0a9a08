// Opens switching keys with schoolbook arithmetic, prime by prime.

#include "runtime/client/KeyGeneration.h"

#include "runtime/client/Workspace.h"
#include "runtime/kernels/Sampling.h"
#include "test/runtime/format/Manifests.h"
#include "test/runtime/kernels/Oracle.h"

namespace ringsmith::test {
namespace {

using oracle::Words;
using Small = std::vector<int64_t>;
using enum SecretKind;

constexpr uint32_t degree = 64;

Words modulo(const Small &polynomial, uint32_t p) {
  Words words;
  for (const int64_t coefficient : polynomial)
    words.push_back(residue(coefficient, p));
  return words;
}

class SwitchingKeys : public testing::Test {
protected:
  SwitchingKeys() {
    manifest.parameters.sparseWeight = 8;
    // The last two keys borrow their special primes from Q.
    manifest.keys = {{1, wholeGadget, Sparse, Main},
                     {5, wholeGadget},
                     {relinearizationKey, {{1, 4}, {5, 6}, {2, 3, 4}}},
                     {5, {{1, 2}, {2, 4}, {2}}},
                     {1, {{0, 1}, {1, 2}, {1}}, Main, Sparse}};
    keys = generateKeys(readManifest(writeManifest(manifest)),
                        {manifest.parameters.ring, Target::Cpu});
    for (const uint32_t word : keys.secret.block(0).words())
      main.push_back(int64_t{word} - 1);
  }

  /// c0 + c1 * secret, modulo one prime.
  Words phase(size_t key, uint32_t digit, uint32_t prime, const Small &secret) const {
    const Workshop workshop(ring, Target::Cpu);
    Workspace workspace(workshop, {{0, 6}, 2});
    const Batch parts = workspace.allocate(2, {prime});
    workspace->load(parts, keys.evaluation.header, keys.evaluation.block(key), digit);
    workspace->inverse(parts);
    Words c0(degree), c1(degree);
    workspace->download(parts.part(0, 2), c0);
    workspace->download(parts.part(1, 2), c1);
    const uint32_t p = ring.primes[prime];
    oracle::addScaled(c0, oracle::product(c1, modulo(secret, p), p), 1, p);
    return c0;
  }

  uint32_t specialProduct(const Gadget &gadget, uint32_t p) const {
    mpz_class product = 1;
    for (const uint32_t special : ring.primesIn(gadget.special))
      product *= special;
    return oracle::modulo(product, p);
  }

  /// The first key holds it under the main secret. Its last prime shows the error alone.
  Small recoverSparseSecret() const {
    const Words noisy = phase(0, 0, 0, main);
    const Words error = phase(0, 0, 5, main);
    const uint32_t p = ring.primes[0];
    const uint64_t divide = inverseMod(specialProduct(wholeGadget, p), p);
    Small secret;
    for (size_t k = 0; k < degree; ++k)
      secret.push_back(
          centred(mulMod(residue(noisy[k] - centred(error[k], ring.primes[5]), p), divide, p), p));
    return secret;
  }

  Manifest manifest = realManifest(5, degree);
  const Ring &ring = manifest.parameters.ring;
  KeySet keys;
  Small main;
};

TEST_F(SwitchingKeys, EachFollowsItsOwnGadgetAndSecrets) {
  const Small sparse = recoverSparseSecret();
  EXPECT_EQ(std::ranges::count(sparse, 1) + std::ranges::count(sparse, -1), 8);
  EXPECT_EQ(std::ranges::count(sparse, 0), degree - 8);

  for (size_t index = 0; index < manifest.keys.size(); ++index) {
    const SwitchingKey &key = manifest.keys[index];
    EXPECT_EQ(keys.evaluation.block(index).words().size(),
              key.gadget.digitEnds.size() * key.positions().size() * degree);
    for (uint32_t digit = 0; digit < key.gadget.digitEnds.size(); ++digit) {
      std::optional<Small> errors;
      for (const uint32_t prime : key.positions()) {
        const uint32_t p = ring.primes[prime];
        const Words from = modulo(key.from == Main ? main : sparse, p);
        const Words target = key.galois == relinearizationKey
                                 ? oracle::product(from, from, p)
                                 : oracle::substitute(from, key.galois, p);
        Words rest = phase(index, digit, prime, key.to == Main ? main : sparse);
        if (key.gadget.digit(digit).contains({prime, prime + 1}))
          oracle::addScaled(rest, target, p - specialProduct(key.gadget, p), p);
        Small own;
        for (const uint32_t word : rest)
          own.push_back(centred(word, p));
        EXPECT_EQ(own, errors.value_or(own)) << "key " << index;
        errors = own;
      }
      const auto [least, most] = std::ranges::minmax(*errors);
      EXPECT_TRUE(-21 <= least && least < most && most <= 21) << "key " << index;
    }
  }
}

TEST(SparseSecrets, TakeEachPlaceAndSignEquallyOften) {
  constexpr int trials = 8000;
  std::array<std::array<int, 3>, 16> counts{};
  for (int trial = 0; trial < trials; ++trial) {
    const SecretVector<int64_t> secret = sampleSparse(16, 4);
    ASSERT_EQ(std::ranges::count(secret, 0), 12);
    for (size_t place = 0; place < 16; ++place)
      ++counts[place][secret[place] + 1];
  }
  // Seven deviations.
  for (const auto &[minus, zero, plus] : counts) {
    EXPECT_NEAR(minus, trials / 8.0, 210);
    EXPECT_NEAR(plus, trials / 8.0, 210);
  }
}

} // namespace
} // namespace ringsmith::test
