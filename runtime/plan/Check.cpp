// Walks a schedule once, and tracks for each row which job last wrote it and which last read it.
//
// A procedure is walked once too, however often it is called. That yields the rows that it needs
// and the rows that it leaves, and each call is then checked as one job that has those.

#include "runtime/kernels/Procedures.h"
#include "runtime/math/Error.h"
#include "runtime/plan/Plan.h"

#include <map>

namespace ringsmith {
namespace {

/// Calls are followed by recursion.
constexpr unsigned maxCallDepth = 256;

class Checker {
public:
  explicit Checker(const Plan &plan)
      : plan(plan), primes(plan.manifest.parameters.ring.primes), rows(plan.rows) {
    primes.insert(primes.end(), plan.auxiliaryPrimes.begin(), plan.auxiliaryPrimes.end());
  }

  void run() {
    supplyAll();

    const std::vector<Step> &steps = plan.schedule.steps;
    const size_t entry = entryOf(steps);
    require(plan.finishingSteps <= steps.size() - entry, "no procedure can finish the pools");
    for (size_t number = 0; number < steps.size(); ++number) {
      place = "step " + std::to_string(number);
      if (number < entry && !open)
        open = Procedure{.firstStep = number};
      check(steps[number]);
    }

    place = "an output";
    firstJob = ++job;
    for (size_t index = 0; index < plan.outputs.size(); ++index) {
      const Output &output = plan.manifest.outputs[index];
      readCiphertexts(plan.outputs[index], output.ciphertexts(), output.level.primes);
    }
    for (const Pool &pool : plan.pools)
      readCiphertexts(pool.share, pool.ciphertexts, pool.primes);
  }

private:
  struct Procedure {
    size_t firstStep;
    unsigned depth = 1;
    /// The rows that it reads before it writes them, each with the least prime that it is read
    /// under.
    std::map<Row, uint32_t> needs = {};
    /// The rows that it writes, each with its last bound.
    std::map<Row, uint32_t> leaves = {};
  };

  /// Jobs are numbered from 1 across all steps.
  struct RowState {
    /// Its words are under this, which is 0 until it is written.
    uint32_t bound = 0;
    bool supplied = false;
    uint64_t writer = 0;
    /// The first within the latest step that read it.
    uint64_t reader = 0;
  };

  void require(bool holds, const char *rule) const {
    if (!holds)
      throw Error(Error::Kind::Format,
                  "the compiled program is invalid, in " + place + ": " + rule);
  }

  RowState &state(Row row, uint32_t prime) {
    require(row < rows.size(), "a row lies outside the arena");
    require(prime < primes.size(), "a prime lies outside the ring");
    return rows[row];
  }

  void supply(Row first, int64_t polynomials, const Positions &positions) {
    for (int64_t offset = 0; offset < polynomials * std::ssize(positions); ++offset) {
      const uint32_t prime = positions[offset % positions.size()];
      RowState &row = state(first + offset, prime);
      require(!row.supplied, "keys, plaintexts or inputs overlap");
      row = {primes[prime], true};
    }
  }

  void supplyAll() {
    const Manifest &manifest = plan.manifest;
    const int64_t parts = manifest.parameters.parts();
    require(plan.keys.size() == manifest.keys.size() &&
                plan.inputs.size() == manifest.inputs.size() &&
                plan.outputs.size() == manifest.outputs.size(),
            "each key, input and output needs a row");
    for (size_t index = 0; index < plan.keys.size(); ++index)
      if (const SwitchingKey &key = manifest.keys[index]; plan.keys[index] != none)
        supply(plan.keys[index], parts * std::ssize(key.gadget.digitEnds), key.positions());
    for (const Pool &pool : plan.pools) {
      require(pool.ciphertexts >= 1 && pool.ciphertexts <= plan.rows && pool.places >= 0 &&
                  pool.places <= plan.rows / pool.ciphertexts &&
                  pool.primes.first < pool.primes.end &&
                  manifest.parameters.q().contains(pool.primes),
              "a pool needs ciphertexts, and primes of Q");
      supply(pool.total, parts * pool.ciphertextsInTotal(), pool.primes.positions());
    }
    for (size_t index = 0; index < plan.inputs.size(); ++index)
      if (const Input &input = manifest.inputs[index]; !input.isPublic && !input.unused)
        supply(plan.inputs[index], parts * input.ciphertexts(), input.level.primes.positions());
    for (const HostWork *work : {&plan.constants, &plan.publicInputs})
      for (const Encoding &encoding : work->encodings) {
        require(encoding.layout.size() == encoding.shape.size() &&
                    isSound(encoding.layout, manifest.parameters.plain.slotBits),
                "a layout must place each axis, on slot bits of its own");
        require(!encoding.primes.empty() &&
                    std::ranges::adjacent_find(encoding.primes, std::greater_equal()) ==
                        encoding.primes.end(),
                "a plaintext needs primes, in ascending order");
        supply(encoding.first, ciphertextCount(encoding.shape, encoding.layout), encoding.primes);
      }
  }

  void read(Row index, uint32_t prime) {
    RowState &row = state(index, prime);
    if (row.bound == 0 && open) {
      uint32_t &least = open->needs.try_emplace(index, prime).first->second;
      least = primes[prime] < primes[least] ? prime : least;
    } else {
      require(row.bound != 0, "a row is read before it is written");
    }
    require(row.writer < firstJob, "a row is read and written in one step");
    require(row.bound <= primes[prime], "a row holds residues of a larger prime");
    if (row.reader < firstJob)
      row.reader = job;
  }

  void readCiphertexts(Row first, int64_t count, Window own) {
    for (int64_t row = 0; row < plan.manifest.parameters.parts() * count * own.size(); ++row)
      read(first + row, own.first + row % own.size());
  }

  void setBound(Row index, uint32_t bound) {
    rows[index].bound = bound;
    if (open)
      open->leaves[index] = bound;
  }

  /// A job's reads come before its writes.
  void write(Row index, uint32_t prime, bool inPlace = false) {
    RowState &row = state(index, prime);
    require(!row.supplied, "a key, a plaintext or an input is overwritten");
    require(row.writer < firstJob, "a row is written twice in one step");
    require(row.reader < firstJob || (inPlace && row.reader == job),
            "a row is read and written in one step");
    setBound(index, primes[prime]);
    row.writer = job;
  }

  void scalar(uint32_t value, uint32_t prime) const {
    require(value < primes[prime], "a scalar is not a residue");
  }

  template <typename T = uint32_t>
  std::span<const T> list(Offset offset, size_t count) const {
    require(count == 0 ||
                offset + count * sizeof(T) / sizeof(uint32_t) <= plan.schedule.tables.size(),
            "a list lies outside the tables");
    return plan.schedule.list<T>(count == 0 ? 0 : offset, count);
  }

  void check(const TransformJob &transform) {
    read(transform.in, transform.prime);
    scalar(transform.scale, transform.prime);
    if (transform.addend != none) {
      require(transform.addend != transform.out, "a transform overwrites its addend");
      read(transform.addend, transform.prime);
      scalar(transform.addendScale, transform.prime);
    }
    write(transform.out, transform.prime, true);
  }

  void check(const DotJob &dot) {
    for (const Term &term : list<Term>(dot.terms, dot.count)) {
      read(term.a, dot.prime);
      if (term.b != none)
        read(term.b, dot.prime);
      scalar(term.scale, dot.prime);
      require(term.galois % 2 == 1, "a Galois element is even");
    }
    write(dot.out, dot.prime);
    if (dot.count == 0)
      setBound(dot.out, 1);
  }

  void check(const CombineJob &combine) {
    for (const Row row : list(combine.inputs, combine.inputCount))
      read(row, combine.prime);
    for (const Row row : list(combine.outputs, combine.outputCount))
      write(row, combine.prime);
    for (const uint32_t entry :
         list(combine.matrix, size_t{combine.inputCount} * combine.outputCount))
      scalar(entry, combine.prime);
  }

  void check(const ConvertJob &convert) {
    const size_t inputs = convert.inputCount;
    const size_t outputs = convert.outputCount;
    const auto from = list(convert.inputPrimes, inputs);
    const auto to = list(convert.outputPrimes, outputs);
    for (size_t i = 0; i < inputs; ++i) {
      read(list(convert.inputs, inputs)[i], from[i]);
      scalar(list(convert.factors, inputs)[i], from[i]);
    }
    for (size_t j = 0; j < outputs && convert.addends != none; ++j)
      if (const auto addend = list(convert.addends, 2 * outputs).subspan(2 * j);
          addend[0] != none) {
        read(addend[0], to[j]);
        scalar(addend[1], to[j]);
      }
    for (size_t j = 0; j < outputs; ++j)
      write(list(convert.outputs, outputs)[j], to[j]);
    // Many jobs share one matrix, so only its place is checked.
    list(convert.matrix, outputs * (inputs + 1));
  }

  void check(const ReduceJob &reduce) {
    require(plan.manifest.parameters.ring.cyclotomic != 0, "X^N + 1 needs no reduction");
    read(reduce.in, reduce.prime);
    write(reduce.out, reduce.prime, true);
  }

  template <typename Job>
  void checkJobs(const Step &step) {
    firstJob = job + 1;
    for (const Job &next : list<Job>(step.jobs, step.count)) {
      ++job;
      check(next);
    }
  }

  // Every round leaves the same bounds, so the second stands for all that follow.
  void checkCall(const Step &call) {
    const auto found = procedures.find(call.jobs);
    require(found != procedures.end(), "a call must name the start of an earlier procedure");
    const Procedure &callee = found->second;
    require(callee.depth < maxCallDepth, "calls nest too deeply");
    if (open)
      open->depth = std::max(open->depth, callee.depth + 1);
    firstJob = ++job;
    for (uint32_t round = 0; round < std::min(call.count, 2U); ++round) {
      for (const auto &[row, prime] : callee.needs)
        read(row, prime);
      for (const auto &[row, bound] : callee.leaves)
        setBound(row, bound);
    }
  }

  // Until it is called, a procedure has written nothing.
  void closeProcedure() {
    for (const auto &[row, bound] : open->leaves)
      rows[row].bound = 0;
    procedures.emplace(open->firstStep, std::move(*open));
    open.reset();
  }

  void check(const Step &step) {
    switch (step.kernel) {
    case Kernel::Forward:
    case Kernel::Inverse:
      return checkJobs<TransformJob>(step);
    case Kernel::Dot:
      return checkJobs<DotJob>(step);
    case Kernel::Combine:
      return checkJobs<CombineJob>(step);
    case Kernel::Convert:
      return checkJobs<ConvertJob>(step);
    case Kernel::Reduce:
      return checkJobs<ReduceJob>(step);
    case Kernel::Call:
      return checkCall(step);
    case Kernel::Return:
      return closeProcedure();
    }
    require(false, "its kernel is unknown");
  }

  const Plan &plan;
  std::vector<uint32_t> primes;
  std::vector<RowState> rows;
  /// Those that have ended, by their first step; and the one that is being walked.
  std::map<size_t, Procedure> procedures;
  std::optional<Procedure> open;
  std::string place = "its layout";
  uint64_t firstJob = 1;
  uint64_t job = 0;
};

} // namespace

void checkPlan(const Plan &plan) { Checker(plan).run(); }

} // namespace ringsmith
