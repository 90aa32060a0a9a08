#include "test/runtime/format/Manifests.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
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

/// It has every optional field, and what version 1 cannot describe.
Manifest richManifest() {
  Manifest manifest = realManifest();
  manifest.parameters.sparseWeight = 4;
  manifest.inputs[0].columns = {"a", "b", "c", "d", "é"};
  manifest.inputs[0].layout = {{{2, Placement::none, 0}}};
  manifest.inputs[0].pairedAxis = 0;
  manifest.inputs[0].sent = {{1, {0, 4}}, {1, {1, 2}}};
  manifest.outputs[0].level.primes = {1, 3};
  manifest.outputs[0].limits = {-0.1, 1e300, 0};
  manifest.levels = {manifest.outputs[0].level, manifest.inputs[0].level};
  manifest.keys.push_back({5, {{1, 3}, {3, 4}, {2, 3}}, SecretKind::Main, SecretKind::Sparse});
  return manifest;
}

TEST(Manifest, KeepsWindowsLayoutsKeysAndColumns) {
  const Manifest manifest = richManifest();
  const Manifest read = readManifest(writeManifest(manifest));
  EXPECT_TRUE(read.parameters == manifest.parameters && read.keys == manifest.keys &&
              read.levels == manifest.levels && !read.version1);
  EXPECT_TRUE(std::equal_to<Port>()(read.inputs[0], manifest.inputs[0]));
  EXPECT_EQ(read.inputs[0].columns, manifest.inputs[0].columns);
  EXPECT_EQ(read.inputs[0].sent, manifest.inputs[0].sent);
}

TEST(Manifest, RefusesPairsAndRunsThatDoNotFitTheirInput) {
  const auto refusedAfter = [](std::string_view why, const std::function<void(Input &)> &change) {
    Manifest manifest = richManifest();
    change(manifest.inputs[0]);
    return refused(writeManifest(manifest), why);
  };
  EXPECT_TRUE(refusedAfter("secret real", [](Input &x) { x.isPublic = true; }));
  EXPECT_TRUE(
      refusedAfter("secret real", [](Input &x) { x.type.kind = ValueType::Kind::Complex; }));
  EXPECT_TRUE(refusedAfter("one of its input's", [](Input &x) { x.pairedAxis = 1; }));
  EXPECT_TRUE(refusedAfter("not the free one", [](Input &x) { x.anyRows = true; }));
  EXPECT_TRUE(refusedAfter("each ciphertext once", [](Input &x) { x.sent.pop_back(); }));
  for (const int64_t count : {int64_t{-1}, int64_t{0}, int64_t{2}, INT64_MAX})
    EXPECT_TRUE(refusedAfter("each ciphertext once", [&](Input &x) { x.sent[1].count = count; }));
  for (const Window primes : {Window{0, 5}, Window{3, 2}})
    EXPECT_TRUE(refusedAfter("among their input's", [&](Input &x) { x.sent[1].primes = primes; }));
  EXPECT_TRUE(refusedAfter("no ciphertexts to send", [](Input &x) {
    x.isPublic = true;
    x.pairedAxis.reset();
  }));

  Manifest manifest = realManifest();
  manifest.outputs[0].pairedAxis = 0;
  EXPECT_TRUE(refused(writeManifest(manifest), "a result cannot"));
  const std::string old = writeManifest(asVersion1(realManifest()));
  for (const std::string field : {"\"paired_axis\": 0, ", "\"sent\": [], "})
    EXPECT_TRUE(refused(replaced(old, "\"public\"", field + "\"public\""), "version 1 cannot"));
}

TEST(Manifest, RefusesAChangeToAnyField) {
  const auto tree = nlohmann::json::parse(writeManifest(richManifest()));
  const auto leaves = tree.flatten();
  for (const auto &[path, value] : leaves.items()) {
    nlohmann::json damaged = tree;
    nlohmann::json &field = damaged[nlohmann::json::json_pointer(path)];
    if (value.is_number_float())
      field = std::nextafter(value.get<double>(), HUGE_VAL);
    else if (value.is_number())
      field = value.get<int64_t>() + 1;
    else if (value.is_boolean())
      field = !value.get<bool>();
    else
      field = value.get<std::string>() + "x";
    EXPECT_TRUE(refused(damaged.dump())) << path;
  }
  EXPECT_TRUE(refused(replaced(tree.dump(), "\"flooding\":0.0", "\"flooding\":1.0"), "damaged"));
}

TEST(Manifest, TakesAnyFormatting) {
  const std::string text = nlohmann::json::parse(writeManifest(richManifest())).dump();
  EXPECT_NO_THROW(readManifest(replaced(text, "\"flooding\":0.0", "\r\n\"flooding\" : 0")));
  EXPECT_NO_THROW(readManifest(replaced(text, "-0.1", "-1.0000000000000001e-1")));
}

TEST(Manifest, RefusesUnknownFields) {
  for (const Manifest &manifest : {realManifest(), asVersion1(realManifest())})
    for (const std::string before : {"\"keys\"", "\"scheme\"", "\"flooding\"", "\"kind\""})
      EXPECT_TRUE(refused(replaced(writeManifest(manifest), before, "\"colour\": 1, " + before),
                          "\"colour\" is unknown"));
}

TEST(Manifest, WritesTheSamplesOfVersion1AsTheyWere) {
  for (const auto &folder : std::filesystem::directory_iterator(format1Samples)) {
    std::ifstream file(folder.path() / "manifest.json");
    const std::string text(std::istreambuf_iterator<char>(file), {});
    EXPECT_EQ(writeManifest(readManifest(text)), text) << folder;
  }
}

TEST(Manifest, Version1RefusesWhatItCannotDescribe) {
  const std::vector<std::function<void(Manifest &)>> changes{
      [](auto &m) { m.inputs[0].level.primes.first = 1; },
      [](auto &m) { m.outputs[0].layout = {{{1, 0}}}; },
      [](auto &m) { m.inputs[0].pairedAxis = 0; },
      [](auto &m) { m.inputs[0].sent = {{1, {0, 2}}}; },
      [](auto &m) { m.keys[0].gadget.digitEnds = {4}; },
      [](auto &m) { m.parameters.sparseWeight = 2; }};
  for (const auto &change : changes) {
    Manifest manifest = asVersion1(realManifest());
    change(manifest);
    EXPECT_TRUE(fails(Error::Kind::Format, "cannot describe", [&] { writeManifest(manifest); }));
  }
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
  EXPECT_TRUE(refused(replaced(text, "\"version\": 2", "\"version\": 3"), "upgrade"));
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

TEST(Manifest, ChecksEachKeyAgainstTheTableForItsSecret) {
  Manifest manifest = realManifest(5, 8192);
  manifest.parameters.security = 192;
  manifest.keys[0].gadget = {{0, 2}, {4, 6}, {2}};
  EXPECT_NO_THROW(readManifest(writeManifest(manifest)));
  manifest.parameters.security = 256;
  manifest.keys.clear();
  EXPECT_TRUE(
      refused(writeManifest(manifest), "allows 114 bits of modulus at this degree, but has 120"));

  manifest = realManifest(5, 1 << 14);
  manifest.parameters.security = 128;
  manifest.parameters.sparseWeight = 32;
  manifest.keys = {{1, {{0, 1}, {1, 2}, {1}}, SecretKind::Main, SecretKind::Sparse},
                   {1, wholeGadget, SecretKind::Sparse, SecretKind::Main}};
  EXPECT_NO_THROW(readManifest(writeManifest(manifest)));
  manifest.parameters.sparseWeight = 31;
  EXPECT_TRUE(refused(writeManifest(manifest), "allows 0 bits"));
  manifest.parameters.sparseWeight = 32;
  manifest.keys[0].gadget.special.end = 3;
  EXPECT_TRUE(
      refused(writeManifest(manifest), "77 bits of modulus at this degree and a weight of 32"));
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
      {"scheme", [](auto &m) { m.parameters.scheme = Ckks; }},
      {"Q must", [](auto &m) { m.parameters.specialPrimes = 6; }},
      {"digits must end", [](auto &m) { m.keys[0].gadget.digitEnds = {2, 5}; }},
      {"digits must end", [](auto &m) { m.keys[0].gadget.digitEnds = {}; }},
      {"rising order", [](auto &m) { m.keys[0].gadget.primes.first = 2; }},
      {"serve primes of Q", [](auto &m) { m.keys[0].gadget = {{0, 5}, {5, 6}, {5}}; }},
      {"special primes", [](auto &m) { m.keys[0].gadget.special = {3, 6}; }},
      {"special primes", [](auto &m) { m.keys[0].gadget.special = {4, 7}; }},
      {"no weight", [](auto &m) { m.keys[0].to = SecretKind::Sparse; }},
      {"at most N", [](auto &m) { m.parameters.sparseWeight = 17; }},
      {"columns", [](auto &m) { m.inputs[0].columns = {"a"}; }},
      {"columns", [](auto &m) { m.inputs[0].columns = {"a", "b", "c", "d", "a"}; }},
      {"primes of Q", [](auto &m) { m.inputs[0].level.primes = {2, 2}; }},
      {"disjoint bits", [](auto &m) { m.outputs[0].layout = {{{1, 1}}}; }},
      {"a high word must follow", [](auto &m) { m.outputs[0].highWord = true; }},
      {"security must", [](auto &m) { m.parameters.security = 64; }},
      {"allows 0 bits", [](auto &m) { m.parameters.security = 128; }},
      {"LTV", [](auto &m) { m.parameters.scheme = Ltv, m.parameters.security = 128; }},
      {"Galois", [](auto &m) { m.keys[0].galois = 4; }},
      {"distinct keys", [](auto &m) { m.keys.push_back(m.keys[0]); }},
      {"primes of Q", [](auto &m) { m.inputs[0].level.primes.end = 5; }},
      {"unit", [](auto &m) { m.outputs[0].level.scale.factor = 0; }},
      {"cannot hold real", [](auto &m) { m.outputs[0].type = {}; }},
      {"disjoint bits", [](auto &m) { m.outputs[0].layout = {Placement::field(1, 4)}; }},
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
