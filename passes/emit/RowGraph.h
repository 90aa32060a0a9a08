// A program as jobs over single rows, before they are ordered and given memory.

#pragma once

#include "runtime/kernels/Conversion.h"
#include "runtime/kernels/Schedule.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"

namespace ringsmith::emit {

inline const char *nameOf(Kernel kernel) {
  constexpr std::array names{"Forward", "Inverse", "Dot",  "Combine",
                             "Convert", "Reduce",  "Call", "Return"};
  return names.at(static_cast<size_t>(kernel));
}

/// Rows below `fixedRows` are those of the arena: see `FixedRows`. The others
/// are virtual, and each is written once. A job comes after those whose rows it reads.
struct RowGraph {
  /// row = scale * (what the kernel computes) + addend.
  struct Output {
    Row row;
    uint32_t scale = 1;
    Term addend{none};
  };

  struct Job {
    Kernel kernel;
    /// Of all its rows, unless it is a conversion.
    uint32_t prime = 0;
    /// The terms of a dot. For the other kernels they are plain, scaled rows.
    llvm::SmallVector<Term, 1> inputs;
    /// A dead output has no row, and a dead job has no outputs.
    llvm::SmallVector<Output, 1> outputs;
    /// Its place in `bases` for a conversion, or in `matrices` for a combination.
    uint32_t table = 0;

    template <typename Visit>
    void forEachRead(Visit visit) const {
      for (const Term &term : inputs) {
        visit(term.a);
        if (term.b != none)
          visit(term.b);
      }
      for (const Output &output : outputs)
        if (output.row != none && output.addend.a != none)
          visit(output.addend.a);
    }
  };

  using Checkpoint = std::vector<Row>;

  struct Bases {
    std::vector<uint32_t> from, to;
    Conversion conversion;
  };

  uint32_t multiply(uint32_t a, uint32_t b, uint32_t prime) const {
    return static_cast<uint32_t>(uint64_t{a} * b % primes[prime]);
  }
  /// `weight` is an integer.
  uint32_t residueOf(long double weight, uint32_t prime) const;
  /// How often each row is read, once the jobs and outputs that no result needs are gone.
  std::vector<uint32_t> removeDeadRows();
  /// A line a job, such as `r7 = Dot mod p0 (r1*r3, 5*r2)`.
  void print(llvm::raw_ostream &out) const;

  std::vector<uint32_t> primes;
  Row fixedRows = 0;
  /// A std::vector would copy each job's terms as it grows, since their moves are not noexcept.
  llvm::SmallVector<Job, 0> jobs;
  /// The job that writes each row, or `none`.
  std::vector<uint32_t> producers;
  std::vector<Bases> bases;
  /// Dense integer matrices, in row-major order.
  std::vector<std::vector<long double>> matrices;
  /// The ciphertexts that are worth keeping, op by op in program order. A tile ends after one.
  std::vector<std::vector<Checkpoint>> checkpoints;
};

/// Merges sums into their users, and into the transforms and conversions that feed them.
void fuseJobs(RowGraph &graph);

/// Jobs of one kernel that do not depend on each other.
using Batch = std::vector<uint32_t>;

/// Orders the jobs, in tiles that write about `tileRows` rows.
std::vector<Batch> tileJobs(const RowGraph &graph, size_t tileRows);

/// Gives virtual rows places in the arena, and writes the steps. Returns the size of the arena.
Row planMemory(RowGraph &graph, const std::vector<Batch> &batches, Schedule &schedule);

} // namespace ringsmith::emit
