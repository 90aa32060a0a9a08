#include "runtime/format/Document.h"

#include "runtime/format/Json.h"
#include "runtime/kernels/Memory.h"
#include "runtime/math/Error.h"

#include <sys/mman.h>

#include <atomic>
#include <cmath>
#include <cstring>

namespace ringsmith {
namespace {

/// Larger blocks bypass the heap, which would keep freed chunks of a stream for each thread.
constexpr size_t mappedWords = 1 << 18;

/// A block that was freed, with its size in its first word. The next request or chunk mostly takes
/// one of the same size, and fresh pages would cost it more than to encrypt on a GPU.
std::atomic<uint32_t *> spare;
/// No more than 32 MiB stay idle so.
constexpr size_t mostSpareWords = 1 << 23;

void unmapSpare(uint32_t *words) {
  if (words != nullptr)
    munmap(words, words[0] * sizeof(uint32_t));
}

void unmapWords(uint32_t *words, size_t count) {
  if (count > mostSpareWords) {
    munmap(words, count * sizeof(uint32_t));
    return;
  }
  words[0] = count;
  unmapSpare(spare.exchange(words));
}

uint32_t *mapWords(size_t count) {
  uint32_t *freed = spare.exchange(nullptr);
  if (freed != nullptr && freed[0] == count)
    return freed;
  unmapSpare(freed);
  const size_t bytes = count * sizeof(uint32_t);
  void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    throw std::bad_alloc();
  // Faults of small pages would take longer than filling the block.
  madvise(pages, bytes, MADV_HUGEPAGE);
  return static_cast<uint32_t *>(pages);
}

/// The system grants more memory than it has, and kills the process that then uses it.
void requireMemory(double bytes, DocumentKind kind) {
  // Asking takes as long as to fill a megabyte, so it is done once for so many.
  constexpr double worthAsking = 1 << 25;
  static std::atomic<double> unasked;
  if (unasked.fetch_add(bytes) + bytes < worthAsking)
    return;
  unasked = 0;
  if (const uint64_t available = availableHostMemory(); bytes > static_cast<double>(available))
    throw Error(Error::Kind::Resource, "not enough memory: " + nameOf(kind) + " needs " +
                                           std::to_string(std::llround(bytes / 0x1p20)) +
                                           " MiB more, and " + std::to_string(available >> 20) +
                                           " MiB are available");
}

} // namespace

std::string nameOf(DocumentKind kind) {
  constexpr std::array names{"a secret key", "a public key", "an evaluation key",
                             "a ciphertext of inputs", "a ciphertext of results"};
  return names.at(static_cast<size_t>(kind));
}

Header headerFor(DocumentKind kind, const KeySetId &keySet, const Manifest &manifest) {
  Header header;
  header.kind = kind;
  header.keySet = keySet;
  header.parameters = manifest.parameters;
  header.version1 = manifest.version1;
  return header;
}

std::string hexadecimal(std::span<const uint8_t> bytes) {
  std::string text;
  for (const uint8_t byte : bytes)
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return text;
}

std::vector<const Port *> Header::ports(bool anyRows) const {
  std::vector<const Port *> found;
  const auto collect = [&](const auto &list) {
    for (const Port &port : list)
      if (port.anyRows == anyRows)
        found.push_back(&port);
  };
  collect(inputs);
  collect(outputs);
  return found;
}

int64_t Header::chunkRows() const {
  const std::vector<const Port *> free = ports(true);
  return free.empty() ? 0 : free.front()->shape.front();
}

uint32_t Header::rowWords() const {
  const Ring &ring = parameters.ring;
  return kind == DocumentKind::SecretKey || holdsCoefficients() ? ring.degree : ring.length();
}

std::vector<BlockShape> Header::blocks(bool anyRows) const {
  const uint32_t parts = seeded ? 1 : parameters.parts();
  if (kind == DocumentKind::SecretKey)
    return {{1, 1, {0}}};
  if (kind == DocumentKind::PublicKey)
    return {{1, parts, parameters.q().positions()}};
  std::vector<BlockShape> shapes;
  shapes.reserve(keys.size());
  for (const SwitchingKey &key : keys)
    shapes.push_back({std::ssize(key.gadget.digitEnds), parts, key.positions()});
  for (const Port *port : ports(anyRows))
    shapes.push_back({port->ciphertexts(), parts, port->level.primes.positions()});
  return shapes;
}

std::string Header::describe() const {
  std::string text = nameOf(kind);
  for (const Input &input : inputs)
    text += (&input == inputs.data() ? " " : ", ") + input.name;
  if (round)
    text += " after round " + std::to_string(*round) + ",";
  text += " of key set " + hexadecimal(std::span(keySet).first(4));
  return parameters.security != 0 ? text : text + " (insecure)";
}

void Header::requireParameters(const Parameters &expected) const {
  if (parameters != expected)
    throw Error(Error::Kind::KeyMismatch,
                describe() + " was made for other parameters than this program's; use its own "
                             "manifest, or compile with manifest= to keep earlier keys");
}

void Header::requireKeySet(const Header &key) const {
  if (keySet != key.keySet)
    throw Error(Error::Kind::KeyMismatch, describe() + " does not go with " + key.describe());
  requireParameters(key.parameters);
}

Block::Block(const Header &header, const BlockShape &shape) : shape(shape) {
  const size_t size = shape.rows() * header.rowWords();
  data = {size < mappedWords ? new uint32_t[size] : mapWords(size),
          Release{size, header.kind == DocumentKind::SecretKey}};
}

void Block::Release::operator()(uint32_t *words) const {
  if (wipe)
    explicit_bzero(words, size * sizeof(uint32_t));
  if (size < mappedWords)
    delete[] words;
  else
    unmapWords(words, size);
}

Chunk::Chunk(const Header &header, int64_t rows) : rows(rows) {
  const std::vector<BlockShape> shapes = header.blocks(rows != 0);
  double words = 0;
  for (const BlockShape &shape : shapes)
    words += static_cast<double>(shape.rows()) * header.rowWords();
  requireMemory(words * sizeof(uint32_t), header.kind);
  for (const BlockShape &shape : shapes)
    blocks.emplace_back(header, shape);
}

std::optional<int64_t> Document::rows() const {
  if (header.chunkRows() == 0)
    return std::nullopt;
  int64_t count = 0;
  for (const SharedChunk &chunk : chunks)
    count += chunk->rows;
  return count;
}

Source Document::source() const {
  return {&header, [this, index = size_t{0}]() mutable {
            return index < chunks.size() ? chunks[index++] : nullptr;
          }};
}

void Document::requireContinuation(const Header &header, int64_t lastRows, const Document &piece) {
  piece.header.requireKeySet(header);
  const auto rowsOnly = [](Header copy) {
    std::erase_if(copy.inputs, [](const Port &port) { return !port.anyRows; });
    std::erase_if(copy.outputs, [](const Port &port) { return !port.anyRows; });
    return writeHeader(copy);
  };
  if (rowsOnly(header) != rowsOnly(piece.header))
    throw Error(Error::Kind::Input, "pieces of one ciphertext must hold the same arrays");
  if (piece.chunks.size() > 1 && !header.mayGoOnAfter(lastRows))
    throw Error(Error::Kind::Input, "only the last piece of a ciphertext may be partly filled");
}

void Document::append(const Document &piece) {
  requireContinuation(header, chunks.back()->rows, piece);
  chunks.insert(chunks.end(), piece.chunks.begin() + 1, piece.chunks.end());
}

} // namespace ringsmith
