// A small arena for one operation of the client, which works through its batches tile by tile.

#pragma once

#include "runtime/client/Algebra.h"
#include "runtime/client/Workshop.h"

namespace ringsmith {

/// It holds secrets, and is wiped when it ends.
class Workspace {
public:
  /// In polynomials that have all of `primes`.
  struct Demand {
    Window primes;
    uint32_t fixed;
    uint32_t perItem = 0;
    int64_t items = 1;

    /// For working through the ciphertexts of each of `ports`.
    static Demand forPorts(const std::vector<const Port *> &ports, uint32_t fixed,
                           uint32_t perItem);
  };

  /// `workshop` must outlive it.
  Workspace(const Workshop &workshop, const Demand &demand);
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  /// Must precede any `allocate`. The key may still be there from an earlier workspace.
  Batch loadPublicKey(const Document &key, Window primes);

  Batch allocate(uint32_t count, Positions primes);
  /// Frees `batch`, and all that was allocated after it.
  void release(const Batch &batch) { used = batch.first; }

  /// Calls `body(first, count)` for each tile of `items`, and frees what it allocates.
  void forEachTile(int64_t items, const std::function<void(uint32_t, uint32_t)> &body);

  Algebra &operator*() { return algebra; }
  Algebra *operator->() { return &algebra; }

private:
  const Workshop &workshop;
  uint32_t tile;
  Row rows;
  Row used = 0;
  /// The first rows, if they hold a public key.
  Row publicRows = 0;
  std::unique_ptr<Workshop::Bench> bench;
  Algebra algebra;
};

} // namespace ringsmith
