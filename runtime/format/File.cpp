#include "runtime/format/File.h"

#include "runtime/format/Json.h"
#include "runtime/math/Sodium.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

namespace ringsmith {
namespace {

static_assert(std::endian::native == std::endian::little, "files hold words as they lie in memory");

constexpr std::array<char, 8> magic{'\x89', 'R', 'S', 'M', 'I', 'T', 'H', '\n'};
constexpr uint32_t formatVersion = 1;
/// In place of a record's rows.
constexpr uint64_t endMark = UINT64_MAX;
constexpr double maxChunkBytes = 0x1p42;

using Digest = std::array<uint8_t, 32>;
using Checksum = std::array<uint8_t, 16>;

struct Preamble {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t kind;
  KeySetId keySet;
  Digest parameters;
};

struct Frame {
  uint64_t number;
  uint64_t rows;
  uint64_t length;
};

template <typename T>
std::span<std::byte> bytesOf(T &value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

Digest digestOf(const Parameters &parameters) {
  const std::string text = writeParameters(parameters);
  Digest digest;
  startSodium();
  crypto_generichash(digest.data(), digest.size(), reinterpret_cast<const uint8_t *>(text.data()),
                     text.size(), nullptr, 0);
  return digest;
}

void require(bool holds, const char *fault) {
  if (!holds)
    throw Error(Error::Kind::Format, fault);
}

std::vector<std::span<const std::byte>> payloadOf(const Chunk &chunk, bool seeded) {
  std::vector<std::span<const std::byte>> payload;
  for (const Block &block : chunk.blocks) {
    if (seeded)
      payload.emplace_back(std::as_bytes(std::span(block.seed)));
    payload.push_back(std::as_bytes(block.words()));
  }
  return payload;
}

} // namespace

class ChecksumChain {
public:
  ChecksumChain() { XXH3_128bits_reset(&state); }
  ~ChecksumChain() { sodium_memzero(&state, sizeof state); }

  void add(std::span<const std::byte> bytes) {
    XXH3_128bits_update(&state, bytes.data(), bytes.size());
  }

  /// Ends a record. The caller then adds the checksum itself, as it does any bytes of the file.
  Checksum take() {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest(&state));
    XXH3_128bits_reset(&state);
    return std::to_array(canonical.digest);
  }

private:
  XXH3_state_t state{};
};

DocumentReader::DocumentReader(ByteSource &bytes)
    : bytes(bytes), checksums(std::make_unique<ChecksumChain>()) {
  try {
    readHeaderRecord();
  } catch (const Error &error) {
    throw named(error);
  }
}

DocumentReader::~DocumentReader() = default;

Error DocumentReader::named(const Error &error) const {
  if (error.kind != Error::Kind::Format)
    return error;
  return {error.kind, "cannot load " + bytes.name() + ": " + error.what()};
}

void DocumentReader::read(std::span<std::byte> target) {
  require(bytes.read(target) == target.size(), "it is cut short");
  checksums->add(target);
}

void DocumentReader::readChecksum() {
  const Checksum expected = checksums->take();
  Checksum stored;
  read(bytesOf(stored));
  require(stored == expected, "it is damaged: a checksum is wrong");
}

DocumentReader::Extent DocumentReader::readFrame() {
  Frame frame{};
  read(bytesOf(frame));
  require(frame.number == records++, "it is damaged: its chunks are out of order");
  const uint64_t size = bytes.size().value_or(UINT64_MAX);
  require(frame.length <= size - std::min(size, bytes.position()), "it is cut short");
  return {frame.rows, frame.length};
}

void DocumentReader::readHeaderRecord() {
  Preamble preamble{};
  const size_t count = bytes.read(bytesOf(preamble));
  require(preamble.magic == magic, "it is not a Ringsmith key or ciphertext");
  require(count == sizeof preamble, "it is cut short");
  checksums->add(bytesOf(preamble));
  require(preamble.version == formatVersion,
          "it is damaged, or of a newer format than this release of Ringsmith reads");

  const Extent extent = readFrame();
  require(extent.rows == 0 && extent.length <= maxJsonBytes, "its header is damaged");
  std::string text(extent.length, '\0');
  read(std::as_writable_bytes(std::span(text)));
  readChecksum();
  require(preamble.kind <= static_cast<uint32_t>(DocumentKind::Results), "its kind is unknown");
  content = readHeader(static_cast<DocumentKind>(preamble.kind), preamble.keySet, text);
  require(preamble.parameters == digestOf(content.parameters), "its parameters' hash is wrong");
}

void DocumentReader::readBlock(Block &block) {
  if (content.seeded)
    read(bytesOf(block.seed));
  const std::span<uint32_t> words = block.words();
  const size_t length = words.size() / block.shape.rows();
  for (uint64_t index = 0; index < block.shape.rows(); ++index) {
    const std::span<uint32_t> row = words.subspan(index * length, length);
    read(std::as_writable_bytes(row));
    const uint32_t modulus = content.kind == DocumentKind::SecretKey
                                 ? 3
                                 : content.parameters.ring.primes[index % block.shape.primes];
    uint32_t outside = 0;
    for (const uint32_t word : row)
      outside |= static_cast<uint32_t>(word >= modulus);
    require(outside == 0, "it is damaged: a residue is not under its prime");
  }
}

SharedChunk DocumentReader::readChunk() {
  const bool first = records == 1;
  const Extent extent = readFrame();
  if (!first && extent.rows == endMark) {
    require(extent.length == 0, "its end mark is damaged");
    readChecksum();
    std::byte extra{};
    require(bytes.read(bytesOf(extra)) == 0, "it goes on past its end mark");
    ended = true;
    return nullptr;
  }

  const int64_t full = content.chunkRows();
  const auto rows = static_cast<int64_t>(extent.rows);
  require(first ? rows == 0 : rows >= 1 && rows <= full && (lastRows == 0 || lastRows == full),
          "it is damaged: a chunk has a wrong number of rows");
  lastRows = rows;
  const double expected = content.chunkBytes(!first);
  require(expected <= maxChunkBytes, "a chunk may have at most 4 TiB");
  require(static_cast<double>(extent.length) == expected,
          "it is damaged: a chunk has a wrong length");
  auto chunk = std::make_shared<Chunk>(content, rows);
  for (Block &block : chunk->blocks)
    readBlock(block);
  readChecksum();
  return chunk;
}

SharedChunk DocumentReader::next() {
  try {
    return ended ? nullptr : readChunk();
  } catch (const Error &error) {
    throw named(error);
  }
}

Source DocumentReader::source() {
  return {&content, [this] { return next(); }};
}

Document DocumentReader::readAll() {
  Document document{content, {}};
  while (SharedChunk chunk = next())
    document.chunks.push_back(std::move(chunk));
  return document;
}

DocumentWriter::DocumentWriter(const Header &header, ByteSink sink)
    : sink(std::move(sink)), checksums(std::make_unique<ChecksumChain>()), seeded(header.seeded) {
  Preamble preamble{magic, formatVersion, static_cast<uint32_t>(header.kind), header.keySet,
                    digestOf(header.parameters)};
  put(bytesOf(preamble));
  const std::string text = writeHeader(header);
  writeRecord(0, {std::as_bytes(std::span(text))});
}

DocumentWriter::~DocumentWriter() = default;

// In pieces that are still in the cache when the sink reads them.
void DocumentWriter::put(std::span<const std::byte> data) {
  while (!data.empty()) {
    const std::span<const std::byte> piece = data.first(std::min(data.size(), size_t{1} << 20));
    checksums->add(piece);
    sink(piece);
    data = data.subspan(piece.size());
  }
}

void DocumentWriter::writeRecord(uint64_t rows,
                                 const std::vector<std::span<const std::byte>> &payload) {
  Frame frame{records++, rows, 0};
  for (const std::span<const std::byte> part : payload)
    frame.length += part.size();
  put(bytesOf(frame));
  for (const std::span<const std::byte> part : payload)
    put(part);
  Checksum checksum = checksums->take();
  put(bytesOf(checksum));
}

void DocumentWriter::write(const Chunk &chunk) {
  writeRecord(chunk.rows, payloadOf(chunk, seeded));
}

void DocumentWriter::finish() { writeRecord(endMark, {}); }

DocumentFile::DocumentFile(const std::filesystem::path &path, const Header &header)
    : file(path, header.kind == DocumentKind::SecretKey),
      writer(header, [this](std::span<const std::byte> data) { file.write(data); }) {}

void DocumentFile::commit() {
  writer.finish();
  file.commit();
}

uint64_t fileSize(const Document &document) {
  uint64_t size = sizeof(Preamble) + writeHeader(document.header).size() +
                  (document.chunks.size() + 2) * (sizeof(Frame) + sizeof(Checksum));
  for (const SharedChunk &chunk : document.chunks)
    size += static_cast<uint64_t>(document.header.chunkBytes(chunk->rows != 0));
  return size;
}

} // namespace ringsmith
