#include "runtime/kernels/Matrices.h"

#include <map>

namespace ringsmith {
namespace {

/// Appends prepared constants to a copy of the schedule, once for all the jobs that share them.
class MatrixPreparer {
public:
  MatrixPreparer(const Schedule &schedule, std::span<const uint32_t> primes, WeightPacker pack)
      : original(schedule), result(schedule), pack(pack) {
    for (const uint32_t p : primes)
      moduli.push_back(Modulus::of(p));
  }

  Schedule prepare() && {
    for (Step &step : result.steps) {
      if (step.kernel == Kernel::Combine)
        prepareStep<CombineJob>(step);
      else if (step.kernel == Kernel::Convert)
        prepareStep<ConvertJob>(step);
    }
    return std::move(result);
  }

private:
  using Key = std::vector<uint32_t>;

  Key words(Offset offset, uint32_t count) const {
    const std::span<const uint32_t> list = original.list<uint32_t>(offset, count);
    return {list.begin(), list.end()};
  }

  template <typename Job>
  void prepareStep(Step &step) {
    std::vector<MatrixJob> jobs;
    for (const Job &job : original.list<Job>(step.jobs, step.count))
      jobs.push_back(prepareJob(job));
    step.jobs = result.store(jobs);
  }

  MatrixJob prepareJob(const CombineJob &job) {
    return withWeights(
        {job.inputCount, job.outputCount, job.inputs, job.outputs, none, none, none, none},
        job.matrix, Key(job.outputCount, job.prime));
  }

  MatrixJob prepareJob(const ConvertJob &job) {
    return withWeights({job.inputCount, job.outputCount, job.inputs, job.outputs, sourcesOf(job),
                        job.addends, none, none},
                       job.matrix, words(job.outputPrimes, job.outputCount));
  }

  Offset sourcesOf(const ConvertJob &job) {
    Key key = words(job.inputPrimes, job.inputCount);
    key.push_back(job.factors);
    const auto [entry, isNew] = sourceLists.try_emplace(key);
    if (isNew) {
      std::vector<Source> sources(job.inputCount);
      for (uint32_t i = 0; i < job.inputCount; ++i) {
        const Modulus &modulus = moduli[key[i]];
        const uint64_t reciprocal = UINT64_MAX / modulus.p;
        sources[i] = {modulus.p, modulus.factor(original.tables[job.factors + i]),
                      static_cast<uint32_t>(reciprocal), static_cast<uint32_t>(reciprocal >> 32)};
      }
      entry->second = result.store(sources);
    }
    return entry->second;
  }

  MatrixJob withWeights(MatrixJob job, Offset matrix, Key outputPrimes) {
    const uint32_t columns = job.columns();
    outputPrimes.insert(outputPrimes.end(), {matrix, columns});
    const auto [entry, isNew] = matrices.try_emplace(outputPrimes);
    if (isNew) {
      std::vector<Modulus> targets(size_t{job.groups()} * groupOutputs);
      for (uint32_t j = 0; j < job.outputCount; ++j)
        targets[j] = moduli[outputPrimes[j]];
      const std::vector<Weights> weights =
          pack(original.list<uint32_t>(matrix, size_t{job.outputCount} * columns), columns,
               std::span(targets).first(job.outputCount));
      entry->second = {result.store(targets), result.store(weights)};
    }
    std::tie(job.moduli, job.weights) = entry->second;
    return job;
  }

  const Schedule &original;
  Schedule result;
  WeightPacker pack;
  std::vector<Modulus> moduli;
  std::map<Key, Offset> sourceLists;
  std::map<Key, std::pair<Offset, Offset>> matrices;
};

} // namespace

std::vector<Weights> packGroups(std::span<const uint32_t> matrix, uint32_t columns,
                                std::span<const Modulus> moduli) {
  std::vector<Weights> weights((moduli.size() + groupOutputs - 1) / groupOutputs * columns);
  for (size_t j = 0; j < moduli.size(); ++j)
    for (size_t i = 0; i < columns; ++i)
      weights[j / groupOutputs * columns + i].of[j % groupOutputs] =
          moduli[j].montgomery(matrix[j * columns + i]);
  return weights;
}

Schedule prepareMatrices(const Schedule &schedule, std::span<const uint32_t> primes,
                         WeightPacker pack) {
  return MatrixPreparer(schedule, primes, pack).prepare();
}

} // namespace ringsmith
