// Runs a compiled program, chunk by chunk.

#pragma once

#include "runtime/client/Client.h"
#include "runtime/evaluator/Arena.h"

#include <mutex>

namespace ringsmith {

/// Arrays are declared ones, already checked, one for each input of the manifest. Threads take
/// turns. The arena is made at the first evaluation, and then kept. An interrupted call leaves
/// nothing that a later one would read.
class Evaluator {
public:
  /// Without a target, it chooses as a client does.
  Evaluator(Plan plan, std::optional<Target> target);

  const Manifest &manifest() const { return plan.manifest; }

  /// The header of the results, once it has checked that key and ciphertexts suit the program.
  Header check(const Header &key, std::span<const Source> ciphertexts) const;

  /// Makes the arena now, and not in the first evaluation.
  void load();

  using Sink = std::function<void(SharedChunk)>;

  /// A subtotal leaves the pools unfinished. Later evaluations take it in place of its rows.
  enum class Goal : uint8_t { Results, Subtotal };

  /// Only the arrays of public inputs are read. If the program pools, the first chunk of the
  /// results comes last. Returns their header.
  Header evaluate(const Document &key, std::span<const Source> ciphertexts,
                  std::vector<Array> arrays, const Sink &sink, Goal goal = Goal::Results);

  /// Makes keys, encrypts, evaluates and decrypts. Any assumptions are checked first.
  std::vector<Array> run(std::vector<Array> arrays, std::string *warning = nullptr);

  std::vector<Array> simulate(std::vector<Array> arrays, std::string *warning = nullptr) const;

  /// The seconds of warm evaluations of one chunk of random inputs that lie in the arena.
  std::vector<double> benchmark(size_t repeats);

private:
  /// Loads the secret inputs of the chunk that starts at a row, and gives its number of rows.
  using Loader = std::function<int64_t(int64_t)>;

  class Turn;

  using OwningSink = std::function<void(std::shared_ptr<Chunk>)>;

  /// `tally` is what the totals hold already. Returns what they hold in the end.
  Tally evaluateChunks(Arena &arena, const Header &results, Tally tally,
                       const std::vector<Array> &arrays, const Loader &load,
                       const OwningSink &sink) const;
  /// For the chunk of `rows` from `first` on. `count` is the number of all, once that is known.
  void loadPublic(Arena &arena, const std::vector<Array> &arrays, int64_t first, int64_t rows,
                  std::optional<int64_t> count) const;
  Tally addSubtotals(std::span<const Source *const> subtotals, Arena &arena,
                     const Sink &sink) const;
  void encryptAndEvaluate(Arena &arena, const KeySet &keys, std::vector<Array> arrays,
                          const Sink &sink) const;

  Header resultsHeader(const Header &key, int64_t round = 1) const;
  /// Brings declared arrays into the plaintext space, and gives their free extent, if any.
  std::optional<int64_t> prepare(std::vector<Array> &arrays, bool secretToo,
                                 uint64_t modulus) const;

  const Plan plan;
  /// Empty unless some of its results come back to it.
  const std::string fingerprint;
  const std::optional<Target> target;
  std::recursive_timed_mutex mutex;
  std::unique_ptr<Client> client;
  std::unique_ptr<Arena> idleArena;
};

} // namespace ringsmith
