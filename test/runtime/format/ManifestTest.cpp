#include "test/runtime/format/Manifests.h"

#include <functional>

namespace ringsmith::test {
namespace {

testing::AssertionResult refused(std::string_view json, std::string_view why = "") {
  return fails(Error::Kind::Format, why, [&] { readManifest(json); });
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Manifest, SurvivesARoundTrip) {
  Manifest manifest = integerManifest();
  manifest.inputs[0].name = "größe \"1\"";
  manifest.inputs[0].low = {-0x1p63L};
  manifest.inputs[0].high = {0x1p63L - 1};
  const Manifest read = readManifest(writeManifest(manifest));
  EXPECT_EQ(read.inputs[0].name, manifest.inputs[0].name);
  EXPECT_EQ(read.inputs[0].low, manifest.inputs[0].low);
  EXPECT_EQ(read.inputs[0].high, manifest.inputs[0].high);
  EXPECT_EQ(writeManifest(read), writeManifest(manifest));
}

TEST(Manifest, RefusesEveryTruncation) {
  const std::string text = writeManifest(realManifest());
  for (size_t size = 0; size < text.size(); ++size)
    ASSERT_TRUE(refused(text.substr(0, size)));
}

TEST(Manifest, RefusesForeignJson) {
  const std::string text = writeManifest(realManifest());
  EXPECT_TRUE(refused("[1]", "not a Ringsmith manifest"));
  EXPECT_TRUE(refused(std::string(1 << 20, '[') + std::string(1 << 20, ']')));
  EXPECT_TRUE(refused(std::string((1 << 26) + 1, ' '), "64 MiB"));
  EXPECT_TRUE(refused(replaced(text, "\"version\": 1", "\"version\": 2"), "upgrade"));
  EXPECT_TRUE(refused(replaced(text, "\"keys\"", "\"locks\""), "'keys' is missing"));
  EXPECT_TRUE(refused(replaced(text, "\"ntt\"", "\"fft\""), "'transform'"));
  for (const std::string degree : {"-16", "16.5", "4294967312", "\"16\"", "true"})
    EXPECT_TRUE(refused(replaced(text, "\"ring_degree\": 16", "\"ring_degree\": " + degree),
                        "'ring_degree'"));
}

TEST(Manifest, WorksOutItsSecurityAgain) {
  Manifest manifest = realManifest(5, 8192);
  manifest.parameters.security = 128;
  EXPECT_EQ(readManifest(writeManifest(manifest)).parameters.security, 128U);
  manifest.parameters.security = 192;
  EXPECT_TRUE(
      refused(writeManifest(manifest), "allows 147 bits of modulus at this degree, but has 180"));
}

TEST(Manifest, RefusesEachBrokenRule) {
  const std::vector<std::pair<const char *, std::function<void(Manifest &)>>> faults{
      {"power of two", [](auto &m) { m.parameters.ring.degree = 24; }},
      {"divide 65535", [](auto &m) { m.parameters.ring.cyclotomic = 31; }},
      {"holds bits", [](auto &m) { m.parameters.ring = {16, 17, {}, transformPrimes(32, 6)}; }},
      {"distinct", [](auto &m) { m.parameters.ring.primes[1] = m.parameters.ring.primes[0]; }},
      {"a prime under", [](auto &m) { m.parameters.ring.primes[1] = 97 * 193; }},
      {"1 modulo", [](auto &m) { m.parameters.ring.primes[1] = 101; }},
      {"coprime", [](auto &m) { m.parameters.ring.primes[1] = 65537; }},
      {"that many slots", [](auto &m) { m.parameters.plain.modulus = 17; }},
      {"scheme", [](auto &m) { m.parameters.scheme = "ckks"; }},
      {"Q must", [](auto &m) { m.parameters.specialPrimes = 6; }},
      {"digits", [](auto &m) { m.parameters.digitEnds = {2, 5}; }},
      {"security must", [](auto &m) { m.parameters.security = 64; }},
      {"allows 0 bits", [](auto &m) { m.parameters.security = 128; }},
      {"LTV", [](auto &m) { m.parameters.scheme = "ltv", m.parameters.security = 128; }},
      {"Galois", [](auto &m) { m.keys = {4}; }},
      {"distinct keys", [](auto &m) { m.keys = {0, 0}; }},
      {"primes of Q", [](auto &m) { m.inputs[0].primes = 5; }},
      {"unit", [](auto &m) { m.outputs[0].scale.factor = 0; }},
      {"cannot hold real", [](auto &m) { m.outputs[0].type = {}; }},
      {"disjoint bits", [](auto &m) { m.outputs[0].layout = {{1, 4}}; }},
      {"each axis", [](auto &m) { m.outputs[0].layout = {}; }},
      {"2^40 elements", [](auto &m) { m.outputs[0].shape = {INT64_MAX}; }},
      {"2^24 ciphertexts", [](auto &m) { m.outputs[0].shape = {1L << 32}; }},
      {"broadcast", [](auto &m) { m.inputs[0].rangeShape = {2}; }},
      {"not be empty", [](auto &m) { m.inputs[0].low = {101}; }},
      {"whole", [](auto &m) { m.inputs[0].low = {0.5}; }},
      {"names", [](auto &m) { m.inputs.push_back(m.inputs[0]); }},
      {"only if an input does", [](auto &m) { m.outputs[0].anyRows = true; }},
      {"one value", [](auto &m) { m.outputs.clear(); }},
  };
  for (const auto &[why, breakRule] : faults) {
    Manifest manifest = integerManifest();
    breakRule(manifest);
    EXPECT_TRUE(refused(writeManifest(manifest), why));
  }
}

} // namespace
} // namespace ringsmith::test
