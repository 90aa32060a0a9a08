// The files of keys and ciphertexts, which docs/file-formats.md describes.

#pragma once

#include "runtime/format/Bytes.h"
#include "runtime/format/Document.h"
#include "runtime/math/Error.h"
#include "runtime/math/Secret.h"

namespace ringsmith {

/// Hashes each record together with the checksum before it.
class ChecksumChain;

/// Gives out nothing that it has not checked, and throws an `Error` of kind `Format` otherwise.
class DocumentReader {
public:
  /// Reads no further than the header.
  explicit DocumentReader(ByteSource &bytes);
  ~DocumentReader();

  const Header &header() const { return content; }
  /// Gives null once it has read the end mark.
  SharedChunk next();
  /// Passes over the next chunk of rows, whose content it does not check. Gives their number, or 0
  /// at the end mark. The first chunk must have been read.
  int64_t skip();

  Source source();
  Document readAll();

private:
  struct Extent {
    uint64_t rows;
    uint64_t length;
  };

  void readHeaderRecord();
  SharedChunk readChunk();
  /// That of a chunk; or nothing, after the end mark.
  std::optional<Extent> readChunkFrame();
  Extent readFrame();
  void readBlock(Block &block, std::span<const SentRun> runs);
  void readChecksum();
  void read(std::span<std::byte> target);
  Error named(const Error &error) const;

  ByteSource &bytes;
  std::unique_ptr<ChecksumChain> checksums;
  Header content;
  SecretVector<std::byte> packed;
  uint64_t records = 0;
  int64_t lastRows = 0;
  bool ended = false;
};

using ByteSink = std::function<void(std::span<const std::byte>)>;

class DocumentWriter {
public:
  DocumentWriter(const Header &header, ByteSink sink);
  ~DocumentWriter();

  void write(const Chunk &chunk);
  void finish();

private:
  void writeFrame(uint64_t rows, uint64_t length);
  void writeBlock(const Block &block, std::span<const SentRun> runs);
  void writeChecksum();
  void put(std::span<const std::byte> data);

  Header header;
  ByteSink sink;
  std::unique_ptr<ChecksumChain> checksums;
  SecretVector<std::byte> packed;
  uint64_t records = 0;
};

/// Writes a document to a file, which appears only on `commit`.
class DocumentFile {
public:
  DocumentFile(const std::filesystem::path &path, const Header &header);

  void write(const Chunk &chunk) { writer.write(chunk); }
  void commit();

private:
  AtomicFile file;
  DocumentWriter writer;
};

uint64_t fileSize(const Document &document);
/// Of a document that has this many chunks of rows after its first.
uint64_t fileSize(const Header &header, int64_t chunks);

} // namespace ringsmith
