#include "runtime/format/File.h"

#include "test/runtime/format/Manifests.h"

#include <fstream>
#include <numeric>

namespace ringsmith::test {
namespace {

using Bytes = std::vector<std::byte>;

/// Seeded inputs, in chunks of the given rows.
Document inputsOf(const std::vector<int64_t> &rows, uint32_t firstWord = 0) {
  Manifest manifest = integerManifest(4);
  manifest.inputs.push_back(manifest.inputs[0]);
  manifest.inputs[1].name = "y";
  manifest.inputs[1].anyRows = true;
  Document document{{DocumentKind::Inputs,
                     {7},
                     manifest.parameters,
                     true,
                     {},
                     manifest.inputs,
                     {},
                     {},
                     {},
                     {},
                     {}},
                    {}};
  for (const int64_t count : rows) {
    auto chunk = std::make_shared<Chunk>(document.header, count);
    Block &block = chunk->blocks.front();
    block.seed.fill(document.chunks.size());
    std::iota(block.words().begin(), block.words().end(), firstWord);
    document.chunks.push_back(chunk);
  }
  return document;
}

Bytes serialize(const Document &document) {
  Bytes data;
  DocumentWriter writer(document.header, [&](std::span<const std::byte> bytes) {
    data.insert(data.end(), bytes.begin(), bytes.end());
  });
  for (const SharedChunk &chunk : document.chunks)
    writer.write(*chunk);
  writer.finish();
  return data;
}

Document deserialize(std::span<const std::byte> data) {
  ByteSource bytes(data);
  return DocumentReader(bytes).readAll();
}

testing::AssertionResult refused(std::span<const std::byte> data, std::string_view why = "") {
  return fails(Error::Kind::Format, why, [&] { deserialize(data); });
}

TEST(File, SurvivesARoundTrip) {
  const Document document = inputsOf({0, 4, 3});
  const Bytes data = serialize(document);
  EXPECT_EQ(data.size(), fileSize(document));
  EXPECT_EQ(fileSize(document.header, INT64_MAX), uint64_t{1} << 62);
  EXPECT_EQ(deserialize(data).rows(), 7);
  EXPECT_EQ(serialize(deserialize(data)), data);
}

TEST(File, PacksEachRowToTheBitsOfItsPrime) {
  Document document = inputsOf({0});
  const size_t before = fileSize(document);
  document.header.parameters.ring.primes[1] = 97;
  const size_t shorterText = 8;
  EXPECT_EQ(before - serialize(document).size(), 16 * (30 - 7) / 8 + shorterText);
  EXPECT_TRUE(std::ranges::equal(deserialize(serialize(document)).block(0).words(),
                                 document.block(0).words()));
}

TEST(File, OmitsTheRowsThatAreNotSent) {
  for (const bool seeded : {false, true}) {
    Document document{inputsOf({}).header, {}};
    document.header.seeded = seeded;
    Input &input = document.header.inputs[1];
    input.layout = {{}};
    input.level.primes = {1, 4};
    input.sent = {{2, {1, 4}}, {1, {2, 3}}, {1, {0, 0}}};
    for (const int64_t rows : {0, 4}) {
      auto chunk = std::make_shared<Chunk>(document.header, rows);
      std::ranges::fill(chunk->blocks.front().words(), 7);
      document.chunks.push_back(chunk);
    }
    const Bytes data = serialize(document);
    const size_t parts = seeded ? 1 : 2;
    EXPECT_EQ(data.size(), fileSize(document));
    EXPECT_EQ(fileSize(document.header, 2) - data.size(),
              7 * parts * (16 * 30 / 8) + 40 + (seeded ? sizeof(Seed) : 0));

    std::vector<uint32_t> expected;
    for (const auto &rows : {std::array{7, 7, 7}, {7, 7, 7}, {0, 7, 0}, {0, 0, 0}})
      for (size_t row = 0; row < 3 * parts; ++row)
        expected.insert(expected.end(), 16, rows[row % 3]);
    const Document read = deserialize(data);
    EXPECT_TRUE(std::ranges::equal(read.block(0).words(), document.block(0).words()));
    EXPECT_TRUE(std::ranges::equal(read.chunks[1]->blocks[0].words(), expected));
  }
}

TEST(File, WritesTheSamplesOfVersion1AsTheyWere) {
  for (const auto &entry : std::filesystem::recursive_directory_iterator(format1Samples)) {
    if (entry.path().extension() != ".key" && entry.path().extension() != ".ct")
      continue;
    std::ifstream file(entry.path(), std::ios::binary);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const std::span<const std::byte> data = std::as_bytes(std::span(text));
    EXPECT_TRUE(std::ranges::equal(serialize(deserialize(data)), data)) << entry;
  }
}

TEST(File, RefusesEveryTruncationAndEveryFlippedBit) {
  Bytes data = serialize(inputsOf({0, 4, 3}));
  for (size_t at = 0; at < data.size(); ++at) {
    ASSERT_TRUE(refused(std::span(data).first(at))) << at;
    for (int bit = 0; bit < 8; ++bit) {
      data[at] ^= std::byte{1} << bit;
      ASSERT_TRUE(refused(data)) << at;
      data[at] ^= std::byte{1} << bit;
    }
  }
  data.emplace_back();
  EXPECT_TRUE(refused(data, "past its end"));
}

TEST(File, DistrustsWhatHasRightChecksums) {
  EXPECT_TRUE(refused(serialize(inputsOf({0}, (1U << 30) - 64)), "residue"));
  for (const std::vector<int64_t> &rows : {std::vector<int64_t>{}, {4}, {0, 0}, {0, 5}, {0, 3, 4}})
    EXPECT_TRUE(refused(serialize(inputsOf(rows)), "number of rows"));

  Document document = inputsOf({0});
  document.header.inputs[0].shape = {1 << 28};
  EXPECT_TRUE(refused(serialize(document), "cut short"));
  document.header.inputs[0].shape = {5};
  document.header.inputs[0].level.primes.end = 3;
  EXPECT_TRUE(refused(serialize(document), "damaged"));
  document.header.kind = DocumentKind::PublicKey;
  EXPECT_TRUE(refused(serialize(document), "does not fit its kind"));
}

TEST(File, AChunkLargerThanTheMachineIsRefused) {
  Header header = inputsOf({0}).header;
  header.parameters.ring.degree = 1 << 17;
  header.inputs[0].shape = {1 << 28};
  EXPECT_TRUE(fails(Error::Kind::Resource, "needs 33554432 MiB", [&] { return Chunk(header, 0); }));
}

} // namespace
} // namespace ringsmith::test
