// A plan, loaded on a back end. It serves one thread at a time.

#pragma once

#include "runtime/client/Algebra.h"
#include "runtime/client/Values.h"
#include "runtime/encoding/Encoder.h"
#include "runtime/plan/Plan.h"

namespace ringsmith {

class Arena {
public:
  /// Encodes the constants. `plan` and `encoder` must outlive it.
  Arena(const Plan &plan, const Encoder &encoder, Target target);

  /// Does nothing if this very key is there already. It must hold all of the manifest's keys.
  void loadKey(const Document &key);
  void loadInput(size_t input, const Header &header, const Block &block);
  /// Copies a tile of ciphertexts, from number `first` on, without passing through the host.
  void copyInput(size_t input, Algebra &source, const Batch &tile, uint32_t first);
  /// Takes one chunk of each public input, in the plaintext space, at its place among the inputs.
  void loadPublicInputs(std::vector<Array> inputs) { encode(plan.publicInputs, std::move(inputs)); }

  /// The steps for one chunk, and those that need the totals of all.
  void execute();
  void finish();

  void clearTotals();
  /// Adds to the totals what the latest chunk has left, or the first chunk of a subtotal. They hold
  /// that many chunks `before`.
  void addShares(int64_t before);
  void addSubtotal(const Header &header, const Chunk &chunk, int64_t before);
  /// Gives the places after the first `chunks` copies of the last.
  void fillPlaces(int64_t chunks);
  /// The first chunk of a subtotal.
  std::shared_ptr<Chunk> totals(const Header &header);

  /// The first chunk of the results if `rows` is 0, and otherwise a later one.
  std::shared_ptr<Chunk> results(const Header &header, int64_t rows);

private:
  void encode(const HostWork &work, std::vector<Array> inputs);
  Batch ciphertexts(const Port &port, Row first) const;
  /// Of `count` chunks' places, from number `place` on.
  Batch ciphertexts(const Pool &pool, Row first, int64_t place = 0, int64_t count = 1) const;
  void addShare(const Pool &pool);
  void store(Batch batch, const Header &header, Block &block);

  const Plan &plan;
  const Encoder &encoder;
  std::unique_ptr<Backend> backend;
  Algebra algebra;
  std::function<void()> schedule, finishing;
  std::weak_ptr<const Chunk> loadedKey;
};

} // namespace ringsmith
