// Walks a schedule once, and tracks for each row which job last wrote it and which last read it.

#include "runtime/math/Error.h"
#include "runtime/plan/Plan.h"

namespace ringsmith {
namespace {

class Checker {
public:
  explicit Checker(const Plan &plan)
      : plan(plan), primes(plan.manifest.parameters.ring.primes), rows(plan.rows) {
    primes.insert(primes.end(), plan.auxiliaryPrimes.begin(), plan.auxiliaryPrimes.end());
  }

  void run() {
    const Manifest &manifest = plan.manifest;
    const Parameters &parameters = manifest.parameters;
    const int64_t parts = parameters.parts();
    require(plan.inputs.size() == manifest.inputs.size() &&
                plan.outputs.size() == manifest.outputs.size(),
            "each input and output needs a row");
    supply(plan.keys, parts * std::ssize(manifest.keys) * std::ssize(parameters.digitEnds),
           parameters.ring.primes.size());
    for (size_t index = 0; index < plan.inputs.size(); ++index)
      if (const Input &input = manifest.inputs[index]; !input.isPublic)
        supply(plan.inputs[index], parts * input.ciphertexts(), input.primes);
    for (const HostWork *work : {&plan.constants, &plan.publicInputs})
      for (const Encoding &encoding : work->encodings) {
        require(encoding.layout.size() == encoding.shape.size(), "a layout must place each axis");
        supply(encoding.first, ciphertextCount(encoding.shape, encoding.layout), encoding.primes);
      }

    for (const Step &step : plan.schedule.steps) {
      place = "step " + std::to_string(&step - plan.schedule.steps.data());
      check(step);
    }

    place = "an output";
    firstJob = ++job;
    for (size_t index = 0; index < plan.outputs.size(); ++index) {
      const Output &output = manifest.outputs[index];
      for (int64_t row = 0; row < parts * output.ciphertexts() * output.primes; ++row)
        read(plan.outputs[index] + row, row % output.primes);
    }
  }

private:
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

  void supply(Row first, int64_t polynomials, uint32_t primeCount) {
    for (int64_t offset = 0; offset < polynomials * primeCount; ++offset) {
      const uint32_t prime = offset % primeCount;
      RowState &row = state(first + offset, prime);
      require(!row.supplied, "keys, plaintexts or inputs overlap");
      row = {primes[prime], true};
    }
  }

  void read(Row index, uint32_t prime) {
    RowState &row = state(index, prime);
    require(row.bound != 0, "a row is read before it is written");
    require(row.writer < firstJob, "a row is read and written in one step");
    require(row.bound <= primes[prime], "a row holds residues of a larger prime");
    if (row.reader < firstJob)
      row.reader = job;
  }

  /// A job's reads come before its writes.
  void write(Row index, uint32_t prime, bool inPlace = false) {
    RowState &row = state(index, prime);
    require(!row.supplied, "a key, a plaintext or an input is overwritten");
    require(row.writer < firstJob, "a row is written twice in one step");
    require(row.reader < firstJob || (inPlace && row.reader == job),
            "a row is read and written in one step");
    row.bound = primes[prime];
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
      rows[dot.out].bound = 1;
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
    }
    require(false, "its kernel is unknown");
  }

  const Plan &plan;
  std::vector<uint32_t> primes;
  std::vector<RowState> rows;
  std::string place = "its layout";
  uint64_t firstJob = 1;
  uint64_t job = 0;
};

} // namespace

void checkPlan(const Plan &plan) { Checker(plan).run(); }

} // namespace ringsmith
