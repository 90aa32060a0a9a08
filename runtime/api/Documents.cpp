// Keys and ciphertexts: their files, and their pieces.

#include "runtime/api/Objects.h"
#include "runtime/client/Client.h"
#include "runtime/format/File.h"
#include "runtime/format/Json.h"
#include "runtime/math/Interrupt.h"

#include <algorithm>

namespace ringsmith::api {
namespace {

/// The first chunk with at most one other.
Document pieceOf(const Header &header, SharedChunk first, SharedChunk rows) {
  Document piece{header, {std::move(first)}};
  if (rows)
    piece.chunks.push_back(std::move(rows));
  return piece;
}

class PieceReader {
public:
  explicit PieceReader(const char *path) : bytes(path), reader(bytes) {
    if (reader.header().kind != DocumentKind::Inputs)
      requireKind(reader.header(), DocumentKind::Results);
  }

  std::optional<Document> next() {
    const bool started = first != nullptr;
    const Document empty = head();
    SharedChunk rows = reader.next();
    if (started && !rows)
      return std::nullopt;
    return pieceOf(empty.header, first, std::move(rows));
  }

  /// A piece with no rows.
  Document head() {
    if (!first)
      first = reader.next();
    return pieceOf(reader.header(), first, nullptr);
  }

  /// The rows of the next `count` chunks, or of all that are left.
  int64_t skip(int64_t count) {
    head();
    int64_t rows = 0;
    for (int64_t own = 0; count > 0 && (own = reader.skip()) != 0; --count)
      rows += own;
    return rows;
  }

private:
  ByteSource bytes;
  DocumentReader reader;
  SharedChunk first;
};

class PieceWriter {
public:
  explicit PieceWriter(const char *path) : path(path) {}

  void write(const Document &piece) {
    if (!file) {
      header = piece.header;
      file = std::make_unique<DocumentFile>(path, header);
      file->write(*piece.chunks.front());
    }
    Document::requireContinuation(header, lastRows, piece);
    for (const SharedChunk &chunk : std::span(piece.chunks).subspan(1)) {
      file->write(*chunk);
      lastRows = chunk->rows;
    }
  }

  void commit() {
    if (!file)
      throw Error(Error::Kind::Input, "a ciphertext needs at least one piece");
    file->commit();
  }

private:
  std::string path;
  Header header;
  std::unique_ptr<DocumentFile> file;
  int64_t lastRows = 0;
};

} // namespace

RINGSMITH_API int ringsmith_kind(const Handle<Document> *document, int64_t *kind) {
  return guard([&] { *kind = static_cast<int64_t>(document->value.header.kind); });
}

RINGSMITH_API int ringsmith_describe(const Handle<Document> *document, const char **text) {
  return guard([&] { *text = returnText(document->value.header.describe()); });
}

RINGSMITH_API int ringsmith_header(const Handle<Document> *document, const char **json) {
  return guard([&] { *json = returnText(writeHeader(document->value.header)); });
}

/// Gives -1 if there is no free axis.
RINGSMITH_API int ringsmith_rows(const Handle<Document> *document, int64_t *rows) {
  return guard([&] { *rows = document->value.rows().value_or(-1); });
}

RINGSMITH_API int ringsmith_load(const char *path, Object **document) {
  return guard([&] {
    ByteSource bytes(path);
    *document = new Handle<Document>(DocumentReader(bytes).readAll());
  });
}

RINGSMITH_API int ringsmith_deserialize(const std::byte *data, int64_t size, Object **document) {
  return guard([&] {
    ByteSource bytes(std::span(data, size));
    *document = new Handle<Document>(DocumentReader(bytes).readAll());
  });
}

RINGSMITH_API int ringsmith_save(const Handle<Document> *document, const char *path) {
  return guard([&] {
    PieceWriter writer(path);
    writer.write(document->value);
    writer.commit();
  });
}

RINGSMITH_API int ringsmith_file_size(const Handle<Document> *document, int64_t *size) {
  return guard([&] { *size = static_cast<int64_t>(fileSize(document->value)); });
}

/// Fills `data`, which has `ringsmith_file_size` bytes.
RINGSMITH_API int ringsmith_serialize(const Handle<Document> *document, std::byte *data) {
  return guard([&] {
    DocumentWriter writer(document->value.header, [&](std::span<const std::byte> bytes) {
      pollInterrupt();
      data = std::ranges::copy(bytes, data).out;
    });
    for (const SharedChunk &chunk : document->value.chunks)
      writer.write(*chunk);
    writer.finish();
  });
}

RINGSMITH_API int ringsmith_pieces(const Handle<Document> *document, int64_t *count) {
  return guard([&] { *count = std::max<int64_t>(std::ssize(document->value.chunks) - 1, 1); });
}

/// The piece of index -1 has no rows.
RINGSMITH_API int ringsmith_piece(const Handle<Document> *document, int64_t index, Object **piece) {
  return guard([&] {
    const auto &[header, chunks] = document->value;
    *piece = new Handle<Document>(pieceOf(
        header, chunks.front(), chunks.size() > 1 && index >= 0 ? chunks.at(index + 1) : nullptr));
  });
}

RINGSMITH_API int ringsmith_join(const Handle<Document> *const *pieces, int64_t count,
                                 Object **document) {
  return guard([&] {
    if (count == 0)
      throw Error(Error::Kind::Input, "a ciphertext needs at least one piece");
    Document whole = pieces[0]->value;
    for (int64_t index = 1; index < count; ++index)
      whole.append(pieces[index]->value);
    *document = new Handle<Document>(std::move(whole));
  });
}

RINGSMITH_API int ringsmith_reader(const char *path, Object **reader) {
  return guard([&] { *reader = new Handle<PieceReader>(path); });
}

/// Leaves `piece` null after the last.
RINGSMITH_API int ringsmith_read(Object *reader, Object **piece) {
  return guard([&] {
    if (std::optional<Document> next = static_cast<Handle<PieceReader> *>(reader)->value.next())
      *piece = new Handle<Document>(std::move(*next));
  });
}

RINGSMITH_API int ringsmith_read_head(Object *reader, Object **piece) {
  return guard([&] {
    *piece = new Handle<Document>(static_cast<Handle<PieceReader> *>(reader)->value.head());
  });
}

RINGSMITH_API int ringsmith_skip(Object *reader, int64_t chunks, int64_t *rows) {
  return guard([&] { *rows = static_cast<Handle<PieceReader> *>(reader)->value.skip(chunks); });
}

RINGSMITH_API int ringsmith_writer(const char *path, Object **writer) {
  return guard([&] { *writer = new Handle<PieceWriter>(path); });
}

RINGSMITH_API int ringsmith_write(Object *writer, const Handle<Document> *piece) {
  return guard([&] { static_cast<Handle<PieceWriter> *>(writer)->value.write(piece->value); });
}

RINGSMITH_API int ringsmith_commit(Object *writer) {
  return guard([&] { static_cast<Handle<PieceWriter> *>(writer)->value.commit(); });
}

} // namespace ringsmith::api
