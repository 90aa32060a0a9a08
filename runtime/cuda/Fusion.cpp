#include "runtime/cuda/Fusion.h"

#include "runtime/cuda/Liveness.h"
#include "runtime/kernels/Slots.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <unordered_map>

namespace ringsmith::cuda {
namespace {

/// The fused kernel takes longer over a plain term than `Dot.cu` does. So a sum is fused only if it
/// has no more than this many for each transform.
constexpr size_t plainTermsPerTransform = 3;

/// By their rows.
using Transforms = std::unordered_map<Row, TransformJob>;

/// The transforms in place whose results are the first factor of one term of `sums`, and serve
/// nothing else.
Transforms readOnce(const Schedule &schedule, const Step &forward, const Step &sums,
                    const std::vector<bool> &isNeeded) {
  Transforms unread, once;
  for (const TransformJob &job : schedule.list<TransformJob>(forward.jobs, forward.count))
    if (job.in == job.out && job.addend == none && !isNeeded[job.out])
      unread.emplace(job.out, job);
  for (const SharedDotJob &job : schedule.list<SharedDotJob>(sums.jobs, sums.count))
    for (const SharedTerm &term : schedule.list<SharedTerm>(job.terms, job.count)) {
      once.erase(term.a);
      if (auto first = unread.extract(term.a); first && first.mapped().prime == job.prime)
        once.insert(std::move(first));
      for (const Row row : term.b) {
        unread.erase(row);
        once.erase(row);
      }
    }
  return once;
}

uint64_t destinationsUnder(uint32_t galois, unsigned bits) {
  uint64_t digits = 0;
  for (uint64_t line = 0; line < 1U << (bits - fusedLineBits); ++line)
    digits |= line << 4 * (nttSource(line << fusedLineBits, galois, bits) >> fusedLineBits);
  return digits;
}

class Fuser {
public:
  Fuser(Schedule &schedule, std::span<const uint32_t> primes, unsigned bits)
      : schedule(schedule), primes(primes), bits(bits) {}

  bool suits(const SharedDotJob &job, const Transforms &transforms) const {
    const size_t pending =
        std::ranges::count_if(schedule.list<SharedTerm>(job.terms, job.count),
                              [&](const SharedTerm &term) { return transforms.contains(term.a); });
    return pending != 0 && job.count <= mostFusedTerms &&
           job.count - pending <= plainTermsPerTransform * pending;
  }

  /// Leaves the other jobs in the two steps.
  Step fuse(Step &forward, Step &sums, const Transforms &transforms) {
    const auto list = schedule.list<SharedDotJob>(sums.jobs, sums.count);
    const std::vector<SharedDotJob> jobs(list.begin(), list.end());
    std::vector<FusedJob> fused;
    std::vector<SharedDotJob> otherSums;
    Transforms taken;
    for (const SharedDotJob &job : jobs) {
      if (suits(job, transforms))
        fused.push_back(fuse(job, transforms, taken));
      else
        otherSums.push_back(job);
    }
    // The longest start first, so that the card drains evenly.
    std::ranges::stable_sort(fused, std::greater(), &FusedJob::pending);

    std::vector<TransformJob> otherTransforms;
    for (const TransformJob &job : schedule.list<TransformJob>(forward.jobs, forward.count))
      if (!taken.contains(job.out))
        otherTransforms.push_back(job);
    forward = stepOf(Kernel::Forward, otherTransforms);
    sums = stepOf(Kernel::Dot, otherSums);
    return stepOf(Kernel::Dot, fused);
  }

private:
  template <typename Job>
  Step stepOf(Kernel kernel, const std::vector<Job> &jobs) {
    return {kernel, schedule.store(jobs), static_cast<uint32_t>(jobs.size())};
  }

  FusedJob fuse(SharedDotJob job, const Transforms &transforms, Transforms &taken) {
    const Modulus modulus = Modulus::of(primes[job.prime]);
    std::vector<FusedTerm> pending, plain;
    for (const SharedTerm &term : schedule.list<SharedTerm>(job.terms, job.count)) {
      const auto transform = transforms.find(term.a);
      const bool isPending = transform != transforms.end();
      uint32_t scale = modulus.montgomery(term.scale.value);
      if (isPending) {
        scale = mulMod(scale, transform->second.scale, modulus.p);
        taken.insert(*transform);
      }
      (isPending ? pending : plain)
          .push_back({term.a,
                      term.galois,
                      modulus.factor(scale),
                      {term.b[0], term.b[1]},
                      destinationsUnder(term.galois, bits)});
    }
    const uint32_t count = pending.size();
    pending.insert(pending.end(), plain.begin(), plain.end());
    job.terms = schedule.store(pending);
    return {job, count};
  }

  Schedule &schedule;
  std::span<const uint32_t> primes;
  unsigned bits;
};

} // namespace

FusedSums fuseTransforms(Schedule &schedule, std::span<const uint32_t> primes, unsigned bits,
                         const std::vector<bool> &isTemporary, uint32_t fewestJobs) {
  std::vector<Step> &steps = schedule.steps;
  Fuser fuser(schedule, primes, bits);
  std::map<size_t, Transforms> chosen;
  forEachStepBackward(schedule, isTemporary, [&](size_t number, const std::vector<bool> &isNeeded) {
    const Step &sums = steps[number];
    if (sums.kernel != Kernel::Dot || number == 0 || steps[number - 1].kernel != Kernel::Forward)
      return;
    Transforms transforms = readOnce(schedule, steps[number - 1], sums, isNeeded);
    if (std::ranges::count_if(
            schedule.list<SharedDotJob>(sums.jobs, sums.count),
            [&](const SharedDotJob &job) { return fuser.suits(job, transforms); }) >= fewestJobs)
      chosen.emplace(number, std::move(transforms));
  });

  FusedSums fused;
  for (const auto &[number, transforms] : chosen)
    fused.emplace(number, fuser.fuse(steps[number - 1], steps[number], transforms));
  return fused;
}

} // namespace ringsmith::cuda
