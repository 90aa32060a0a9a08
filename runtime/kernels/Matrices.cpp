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

  template <typename T>
  Offset storeAligned(const std::vector<T> &list) {
    constexpr size_t words = alignof(T) / sizeof(uint32_t);
    result.tables.resize((result.tables.size() + words - 1) / words * words);
    return result.store(list);
  }

  Key words(Offset offset, uint32_t count) const {
    const std::span<const uint32_t> list = original.list<uint32_t>(offset, count);
    return {list.begin(), list.end()};
  }

  template <typename Job>
  void prepareStep(Step &step) {
    std::vector<MatrixJob> jobs;
    for (const Job &job : original.list<Job>(step.jobs, step.count))
      jobs.push_back(prepareJob(job));
    step.jobs = storeAligned(jobs);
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
      entry->second = storeAligned(sources);
    }
    return entry->second;
  }

  MatrixJob withWeights(MatrixJob job, Offset matrix, Key outputPrimes) {
    const uint32_t columns = job.columns();
    outputPrimes.insert(outputPrimes.end(), {matrix, columns});
    const auto [entry, isNew] = matrices.try_emplace(outputPrimes);
    if (isNew) {
      std::vector<Modulus> targets(size_t{job.groups()} * groupOutputs);
      std::vector<Weights> weights;
      for (size_t first = 0; first < job.outputCount; first += groupOutputs) {
        std::vector<Weights> group(columns);
        for (size_t j = first; j < std::min<size_t>(first + groupOutputs, job.outputCount); ++j) {
          targets[j] = moduli[outputPrimes[j]];
          for (size_t i = 0; i < columns; ++i)
            group[i].of[j - first] =
                targets[j].montgomery(original.tables[matrix + j * columns + i]);
        }
        if (pack != nullptr)
          group = pack(group, &targets[first]);
        weights.insert(weights.end(), group.begin(), group.end());
      }
      entry->second = {storeAligned(targets), storeAligned(weights)};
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

Schedule prepareMatrices(const Schedule &schedule, std::span<const uint32_t> primes,
                         WeightPacker pack) {
  return MatrixPreparer(schedule, primes, pack).prepare();
}

} // namespace ringsmith
