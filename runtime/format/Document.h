// Keys and ciphertexts in memory: a header, then chunks of blocks of rows.

#pragma once

#include "runtime/format/Manifest.h"
#include "runtime/math/Secret.h"

#include <array>
#include <functional>
#include <memory>
#include <optional>

namespace ringsmith {

enum class DocumentKind : uint8_t { SecretKey, PublicKey, EvaluationKey, Inputs, Results };

using KeySetId = std::array<uint8_t, 16>;

/// The rows of a block, as [ciphertext][part][prime].
struct BlockShape {
  int64_t ciphertexts;
  /// Those that are stored: a seed stands for the second.
  uint32_t parts;
  Positions primes;

  uint64_t rows() const { return static_cast<uint64_t>(ciphertexts) * parts * primes.size(); }
};

/// How much has gone into the totals of a program that pools rows.
struct Tally {
  int64_t rows = 0, chunks = 0;
};

struct Header {
  DocumentKind kind = DocumentKind::SecretKey;
  KeySetId keySet{};
  Parameters parameters;
  /// Whether each ciphertext stores its first part alone.
  bool seeded = false;
  /// Of an evaluation key, of inputs and of results: the manifest's entries for what is here.
  std::vector<SwitchingKey> keys;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  /// Of results that go back to their program: its fingerprint. Carried state also has the number
  /// of evaluations that are behind it, and a subtotal has its tally.
  std::optional<std::string> program;
  std::optional<int64_t> round;
  std::optional<Tally> subtotal;
  /// As in the manifest that this was made from, or the file that it was read from.
  std::optional<Version1> version1;

  /// Rows are transformed, except under Phi_m: there the coefficients take half the words.
  bool holdsCoefficients() const { return parameters.ring.cyclotomic != 0 && !version1; }
  uint32_t rowWords() const;

  /// The inputs or outputs with a free first axis, or those without.
  std::vector<const Port *> ports(bool anyRows) const;
  /// The rows of a full chunk, or 0 if no port has a free axis.
  int64_t chunkRows() const;
  /// Whether another chunk may follow one of so many rows. Results may be those of several parties.
  bool mayGoOnAfter(int64_t rows) const {
    return rows == 0 || rows == chunkRows() || kind == DocumentKind::Results;
  }
  /// The blocks of the first chunk, or of each later one.
  std::vector<BlockShape> blocks(bool anyRows) const;

  /// Says what this is, and shows nothing secret.
  std::string describe() const;
  /// Throws `KeyMismatch` unless this was made for `expected`.
  void requireParameters(const Parameters &expected) const;
  /// Throws `KeyMismatch` unless this is of the same key set and parameters as `key`.
  void requireKeySet(const Header &key) const;
};

/// The header of an empty document with a manifest's parameters and version.
Header headerFor(DocumentKind kind, const KeySetId &keySet, const Manifest &manifest);

/// "a secret key", and so on.
std::string nameOf(DocumentKind kind);

std::string hexadecimal(std::span<const uint8_t> bytes);

/// A batch of ciphertexts. A secret key is one row instead: each coefficient, plus 1.
class Block {
public:
  /// The words start undefined, so that their pages are first touched by whoever fills them.
  Block(const Header &header, const BlockShape &shape);

  std::span<uint32_t> words() { return {data.get(), data.get_deleter().size}; }
  std::span<const uint32_t> words() const { return {data.get(), data.get_deleter().size}; }

  BlockShape shape;
  Seed seed{};

private:
  struct Release {
    size_t size;
    bool wipe;
    void operator()(uint32_t *words) const;
  };
  std::unique_ptr<uint32_t, Release> data;
};

/// The first chunk has a block for each key, or for each port with no free axis. Each later one
/// has a block for each port with a free axis. Of inputs, all but the last are full.
struct Chunk {
  /// Allocates the first chunk if `rows` is 0, and otherwise a later one. Throws `Resource` if the
  /// machine lacks the memory.
  Chunk(const Header &header, int64_t rows);

  int64_t rows;
  std::vector<Block> blocks;
};

using SharedChunk = std::shared_ptr<const Chunk>;

/// A document that arrives chunk by chunk. `next` gives null after the last.
struct Source {
  const Header *header;
  std::function<SharedChunk()> next;
};

struct Document {
  Header header;
  std::vector<SharedChunk> chunks;

  const Block &block(size_t index) const { return chunks.front()->blocks[index]; }
  /// The extent of the free axis, if there is one.
  std::optional<int64_t> rows() const;
  Source source() const;

  /// Throws unless `piece` can follow rows of which the last chunk had `lastRows`.
  static void requireContinuation(const Header &header, int64_t lastRows, const Document &piece);
  /// Appends the rows of `piece`.
  void append(const Document &piece);
};

} // namespace ringsmith
