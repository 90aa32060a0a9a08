// A compiled program, as the evaluator runs it. It knows no scheme.

#pragma once

#include "runtime/clear/Program.h"
#include "runtime/format/Manifest.h"
#include "runtime/kernels/Schedule.h"

#include <span>
#include <vector>

namespace ringsmith {

/// Turns one public array into a batch of plaintexts, stored as [plaintext][prime] from row
/// `first`.
struct Encoding {
  /// The array is broadcast to `shape`, which has its rank, and then packed.
  Shape shape;
  Layout layout;
  /// An addend is encoded as a phase. A multiplier is the same if approximate, and if exact is the
  /// centred polynomial factor * m modulo t.
  Scale scale;
  bool addend = false;
  Positions primes;
  bool transformed = true;
  Row first = 0;
};

/// Work on the host: result i of `program`, run modulo the plaintext modulus, feeds `encodings[i]`.
struct HostWork {
  clear::Program program;
  std::vector<Encoding> encodings;
};

/// Ciphertexts that are added up over all chunks, each stored as [part][prime].
struct Pool {
  int64_t ciphertexts = 0;
  /// Unless this is 0, they are not added up: the total has that many places, one for each chunk.
  /// Those that are left over get copies of the last.
  int64_t places = 0;
  Window primes;
  /// The steps for a chunk leave its `share`, and the evaluator adds that to the `total`.
  Row share = 0, total = 0;

  int64_t ciphertextsInTotal() const { return ciphertexts * std::max<int64_t>(places, 1); }
};

/// The schedule writes no row of a key, a plaintext, an input or a total, so it can run again.
struct Plan {
  Manifest manifest;
  /// The manifest's primes are followed by these, which only the evaluator uses.
  std::vector<uint32_t> auxiliaryPrimes;
  /// The size of the arena.
  Row rows = 0;
  /// Where each key of the manifest starts, transformed, as [digit][part][its positions]; `none`
  /// for one that only other programs need.
  std::vector<Row> keys;
  /// Where each input and output starts, as [ciphertext][part][prime]; `none` for an input that is
  /// public or unused.
  std::vector<Row> inputs, outputs;
  /// Done once, when the plan is loaded.
  HostWork constants;
  /// Done for each evaluation, and for each of its chunks.
  HostWork publicInputs;
  /// The whole circuit in the clear. Its results are the outputs, still to be rounded or reduced
  /// as their types ask. It runs modulo `simulationModulus`.
  clear::Program simulation;
  uint64_t simulationModulus = 0;
  Schedule schedule;
  std::vector<Pool> pools;
  /// The last so many steps read the totals, and run once after all chunks.
  uint64_t finishingSteps = 0;
};

/// Everything but `plan.schedule.steps`, which the generated source spells out.
std::vector<uint8_t> writePlan(const Plan &plan);
/// It takes plans of format version 1 too.
Plan readPlan(std::span<const Step> steps, std::span<const uint8_t> data);

/// A hash of the manifest and the steps, with their constants. It is the same for either target.
std::string fingerprintOf(const Plan &plan);

/// Back ends trust their schedules, so `readPlan` checks the rules of Schedule.h and of `Plan`
/// first. It throws an `Error` of kind `Format` that names the step at fault.
void checkPlan(const Plan &plan);

} // namespace ringsmith
