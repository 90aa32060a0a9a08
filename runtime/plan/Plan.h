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

/// The schedule writes no row of a key, a plaintext or an input, so it can run again.
struct Plan {
  Manifest manifest;
  /// The manifest's primes are followed by these, which only the evaluator uses.
  std::vector<uint32_t> auxiliaryPrimes;
  /// The size of the arena.
  Row rows = 0;
  /// Where each key of the manifest starts, transformed, as [digit][part][its positions].
  std::vector<Row> keys;
  /// Where each input and output starts, as [ciphertext][part][prime]; `none` for a public input.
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
};

/// Everything but `plan.schedule.steps`, which the generated source spells out.
std::vector<uint8_t> writePlan(const Plan &plan);
/// It takes plans of format version 1 too.
Plan readPlan(std::span<const Step> steps, std::span<const uint8_t> data);

/// Back ends trust their schedules, so `readPlan` checks the rules of Schedule.h and of `Plan`
/// first. It throws an `Error` of kind `Format` that names the step at fault.
void checkPlan(const Plan &plan);

} // namespace ringsmith
