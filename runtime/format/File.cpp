#include "runtime/format/File.h"

#include "runtime/format/Bitstream.h"
#include "runtime/format/Json.h"
#include "runtime/math/Sodium.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace ringsmith {
namespace {

static_assert(std::endian::native == std::endian::little,
              "files hold numbers as they lie in memory");

constexpr std::array<char, 8> magic{'\x89', 'R', 'S', 'M', 'I', 'T', 'H', '\n'};
/// In place of a record's rows.
constexpr uint64_t endMark = UINT64_MAX;
constexpr double maxChunkBytes = 0x1p42;
/// Packed rows go to the sink in pieces of about this size, which are still in the cache.
constexpr size_t pieceBytes = 1 << 18;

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

/// How one row lies in a file.
struct RowFormat {
  RowFormat(const Header &header, uint32_t prime)
      : modulus(header.kind == DocumentKind::SecretKey ? 3 : header.parameters.ring.primes[prime]),
        bits(header.version1 ? 32 : std::bit_width(modulus)),
        bytes(size_t{header.rowWords()} * bits / 8) {}

  uint32_t modulus;
  unsigned bits;
  size_t bytes;
};

/// For each block of the first chunk, or of a later one: its `Input::sent`, or nothing.
std::vector<std::span<const SentRun>> runsByBlock(const Header &header, bool anyRows) {
  std::vector<std::span<const SentRun>> runs;
  for (const Input &input : header.inputs)
    if (input.anyRows == anyRows)
      runs.emplace_back(input.sent);
  runs.resize(header.blocks(anyRows).size());
  return runs;
}

/// Calls `visit(count, isSent)` for each run of a block's ciphertexts, in order. `isSent(prime)`
/// says whether the file holds their rows of that prime.
void forEachRun(const BlockShape &shape, std::span<const SentRun> runs, auto visit) {
  if (runs.empty())
    visit(shape.ciphertexts, [](uint32_t /*prime*/) { return true; });
  for (const SentRun &run : runs)
    visit(run.count, [&](uint32_t prime) { return run.primes.contains({prime, prime + 1}); });
}

/// Calls `sent(row, format)` for each row of a block that the file holds, and `omitted(row)` for
/// the others.
void forEachRow(const Header &header, auto &block, std::span<const SentRun> runs, auto sent,
                auto omitted) {
  const size_t length = header.rowWords();
  auto rest = block.words();
  forEachRun(block.shape, runs, [&](int64_t count, auto isSent) {
    for (int64_t polynomial = 0; polynomial < count * block.shape.parts; ++polynomial) {
      for (const uint32_t prime : block.shape.primes) {
        if (isSent(prime))
          sent(rest.first(length), RowFormat(header, prime));
        else
          omitted(rest.first(length));
        rest = rest.subspan(length);
      }
    }
  });
}

/// Of the first chunk, or of each later one. A double cannot overflow, and is exact for any size
/// that can be stored.
double payloadBytes(const Header &header, bool anyRows) {
  double bytes = 0;
  const auto runs = runsByBlock(header, anyRows);
  auto own = runs.begin();
  for (const BlockShape &shape : header.blocks(anyRows)) {
    bytes += header.seeded ? sizeof(Seed) : 0;
    forEachRun(shape, *own++, [&](int64_t count, auto isSent) {
      for (const uint32_t prime : shape.primes)
        if (isSent(prime))
          bytes += static_cast<double>(count * shape.parts) *
                   static_cast<double>(RowFormat(header, prime).bytes);
    });
  }
  return bytes;
}

size_t roomForRow(const Header &header) {
  return header.rowWords() * sizeof(uint32_t) + streamSlack;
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
  requireFormat(bytes.read(target) == target.size(), "it is cut short");
  checksums->add(target);
}

void DocumentReader::readChecksum() {
  const Checksum expected = checksums->take();
  Checksum stored;
  read(bytesOf(stored));
  requireFormat(stored == expected, "it is damaged: a checksum is wrong");
}

DocumentReader::Extent DocumentReader::readFrame() {
  Frame frame{};
  read(bytesOf(frame));
  requireFormat(frame.number == records++, "it is damaged: its chunks are out of order");
  const uint64_t size = bytes.size().value_or(UINT64_MAX);
  requireFormat(frame.length <= size - std::min(size, bytes.position()), "it is cut short");
  return {frame.rows, frame.length};
}

void DocumentReader::readHeaderRecord() {
  Preamble preamble{};
  const size_t count = bytes.read(bytesOf(preamble));
  requireFormat(preamble.magic == magic, "it is not a Ringsmith key or ciphertext");
  requireFormat(count == sizeof preamble, "it is cut short");
  checksums->add(bytesOf(preamble));
  requireFormat(preamble.version == 1 || preamble.version == formatVersion,
                "it is damaged, or of a newer format than this release of Ringsmith reads");

  const Extent extent = readFrame();
  requireFormat(extent.rows == 0 && extent.length <= maxJsonBytes, "its header is damaged");
  std::string text(extent.length, '\0');
  read(std::as_writable_bytes(std::span(text)));
  readChecksum();
  requireFormat(preamble.kind <= static_cast<uint32_t>(DocumentKind::Results),
                "its kind is unknown");
  content =
      readHeader(preamble.version, static_cast<DocumentKind>(preamble.kind), preamble.keySet, text);
  requireFormat(preamble.parameters == digestOfParameters(content),
                "its parameters' hash is wrong");
}

void DocumentReader::readBlock(Block &block, std::span<const SentRun> runs) {
  if (content.seeded)
    read(bytesOf(block.seed));
  packed.resize(roomForRow(content));
  const auto unpack = [&](std::span<uint32_t> row, const RowFormat &format) {
    read(std::span(packed).first(format.bytes));
    requireFormat(unpackWords(packed.data(), format.bits, row) < format.modulus,
                  "it is damaged: a residue is not under its prime");
  };
  forEachRow(content, block, runs, unpack,
             [](std::span<uint32_t> row) { std::ranges::fill(row, 0); });
}

std::optional<DocumentReader::Extent> DocumentReader::readChunkFrame() {
  if (ended)
    return std::nullopt;
  const bool first = records == 1;
  const Extent extent = readFrame();
  if (!first && extent.rows == endMark) {
    requireFormat(extent.length == 0, "its end mark is damaged");
    readChecksum();
    std::byte extra{};
    requireFormat(bytes.read(bytesOf(extra)) == 0, "it goes on past its end mark");
    ended = true;
    return std::nullopt;
  }

  const int64_t full = content.chunkRows();
  const auto rows = static_cast<int64_t>(extent.rows);
  requireFormat(first ? rows == 0 : rows >= 1 && rows <= full && content.mayGoOnAfter(lastRows),
                "it is damaged: a chunk has a wrong number of rows");
  lastRows = rows;
  const double expected = payloadBytes(content, !first);
  requireFormat(expected <= maxChunkBytes, "a chunk may have at most 4 TiB");
  requireFormat(static_cast<double>(extent.length) == expected,
                "it is damaged: a chunk has a wrong length");
  return extent;
}

SharedChunk DocumentReader::readChunk() {
  if (!readChunkFrame())
    return nullptr;
  auto chunk = std::make_shared<Chunk>(content, lastRows);
  const auto runs = runsByBlock(content, lastRows != 0);
  for (size_t index = 0; index < runs.size(); ++index)
    readBlock(chunk->blocks[index], runs[index]);
  readChecksum();
  return chunk;
}

SharedChunk DocumentReader::next() {
  try {
    return readChunk();
  } catch (const Error &error) {
    throw named(error);
  }
}

int64_t DocumentReader::skip() {
  try {
    const std::optional<Extent> extent = readChunkFrame();
    if (!extent)
      return 0;
    bytes.skip(extent->length);
    // The next record's checksum starts from this one's, as the file has it.
    checksums->take();
    Checksum stored;
    read(bytesOf(stored));
    return lastRows;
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
    : header(header), sink(std::move(sink)), checksums(std::make_unique<ChecksumChain>()),
      packed(pieceBytes + roomForRow(header)) {
  Preamble preamble{magic, header.version1 ? 1 : formatVersion, static_cast<uint32_t>(header.kind),
                    header.keySet, digestOfParameters(header)};
  put(bytesOf(preamble));
  const std::string text = writeHeader(header);
  writeFrame(0, text.size());
  put(std::as_bytes(std::span(text)));
  writeChecksum();
}

DocumentWriter::~DocumentWriter() = default;

void DocumentWriter::put(std::span<const std::byte> data) {
  checksums->add(data);
  sink(data);
}

void DocumentWriter::writeFrame(uint64_t rows, uint64_t length) {
  Frame frame{records++, rows, length};
  put(bytesOf(frame));
}

void DocumentWriter::writeChecksum() {
  Checksum checksum = checksums->take();
  put(bytesOf(checksum));
}

void DocumentWriter::writeBlock(const Block &block, std::span<const SentRun> runs) {
  if (header.seeded)
    put(std::as_bytes(std::span(block.seed)));
  size_t filled = 0;
  const auto pack = [&](std::span<const uint32_t> row, const RowFormat &format) {
    if (filled >= pieceBytes)
      put(std::span(packed).first(std::exchange(filled, 0)));
    packWords(row, format.bits, &packed[filled]);
    filled += format.bytes;
  };
  forEachRow(header, block, runs, pack, [](std::span<const uint32_t> /*row*/) {});
  put(std::span(packed).first(filled));
}

void DocumentWriter::write(const Chunk &chunk) {
  writeFrame(chunk.rows, static_cast<uint64_t>(payloadBytes(header, chunk.rows != 0)));
  const auto runs = runsByBlock(header, chunk.rows != 0);
  for (size_t index = 0; index < chunk.blocks.size(); ++index)
    writeBlock(chunk.blocks[index], runs[index]);
  writeChecksum();
}

void DocumentWriter::finish() {
  writeFrame(endMark, 0);
  writeChecksum();
}

DocumentFile::DocumentFile(const std::filesystem::path &path, const Header &header)
    : file(path, header.kind == DocumentKind::SecretKey),
      writer(header, [this](std::span<const std::byte> data) { file.write(data); }) {}

void DocumentFile::commit() {
  writer.finish();
  file.commit();
}

uint64_t fileSize(const Header &header, int64_t chunks) {
  constexpr double framing = sizeof(Frame) + sizeof(Checksum);
  const double size = static_cast<double>(sizeof(Preamble) + writeHeader(header).size()) +
                      3 * framing + payloadBytes(header, false) +
                      static_cast<double>(chunks) * (framing + payloadBytes(header, true));
  // The compiler asks about any number of rows, and adds sizes as signed integers.
  return static_cast<uint64_t>(std::min(size, 0x1p62));
}

uint64_t fileSize(const Document &document) {
  return fileSize(document.header, std::ssize(document.chunks) - 1);
}

} // namespace ringsmith
