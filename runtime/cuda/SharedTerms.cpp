#include "runtime/cuda/SharedTerms.h"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace ringsmith::cuda {
namespace {

/// A job's partner is sought among so many after it. Those of one op stand together.
constexpr size_t candidates = 8;

auto firstFactorOf(const Term &term) { return std::tuple(term.a, term.galois, term.scale); }

/// A term, and its place in its job.
struct Numbered : Term {
  size_t number;
};
using Terms = std::vector<Numbered>;

/// Calls `visit(left, right)` for each first factor of two sorted lists. Either may be null.
void forEachFactor(const Terms &left, const Terms &right, auto visit) {
  for (auto l = left.begin(), r = right.begin(); l != left.end() || r != right.end();) {
    const bool hasLeft =
        r == right.end() || (l != left.end() && firstFactorOf(*l) <= firstFactorOf(*r));
    const bool hasRight =
        l == left.end() || (r != right.end() && firstFactorOf(*r) <= firstFactorOf(*l));
    visit(hasLeft ? &*l++ : nullptr, hasRight ? &*r++ : nullptr);
  }
}

/// Whether at least half of their first factors are common.
bool suit(const Terms &left, const Terms &right) {
  size_t all = 0;
  forEachFactor(left, right, [&](const Term * /*left*/, const Term * /*right*/) { ++all; });
  return 3 * all <= 2 * (left.size() + right.size());
}

class Sharer {
public:
  Sharer(Schedule &schedule, std::span<const uint32_t> primes, std::span<const uint8_t> runBits)
      : schedule(schedule), runBits(runBits) {
    for (const uint32_t prime : primes)
      moduli.push_back(Modulus::of(prime));
  }

  void rewrite(Step &step, bool pairs) {
    const std::span<const DotJob> list = schedule.list<DotJob>(step.jobs, step.count);
    const std::vector<DotJob> jobs(list.begin(), list.end());
    std::vector<Terms> terms;
    for (const DotJob &job : jobs) {
      Terms &own = terms.emplace_back();
      for (const Term &term : schedule.list<Term>(job.terms, job.count))
        own.push_back({term, own.size()});
      std::ranges::sort(own, {}, firstFactorOf);
    }

    std::vector<SharedDotJob> shared;
    std::vector<bool> isTaken(jobs.size());
    for (size_t first = 0; first < jobs.size(); ++first) {
      if (isTaken[first])
        continue;
      const size_t end = std::min(jobs.size(), first + 1 + (pairs ? candidates : 0));
      size_t second = first + 1;
      while (second < end && (isTaken[second] || jobs[second].prime != jobs[first].prime ||
                              !suit(terms[first], terms[second])))
        ++second;
      if (second < end) {
        isTaken[second] = true;
        shared.push_back(join(jobs[first], terms[first], jobs[second].out, terms[second]));
      } else {
        shared.push_back(join(jobs[first], terms[first], none, {}));
      }
    }
    step.jobs = schedule.store(shared);
    step.count = shared.size();
  }

private:
  SharedDotJob join(const DotJob &job, const Terms &own, Row otherOut, const Terms &others) {
    const auto rowOf = [](const Term *term) { return term ? term->b : skipped; };
    const auto maskOf = [&](const Term *term) {
      return ~0U << (term && term->b != none ? runBits[term->b] : 0);
    };
    // Terms keep their order, in which neighbouring jobs find their second factors in the cache.
    std::vector<std::pair<size_t, SharedTerm>> numbered;
    forEachFactor(own, others, [&](const Numbered *left, const Numbered *right) {
      const Numbered &any = left ? *left : *right;
      numbered.emplace_back(any.number, SharedTerm{any.a,
                                                   any.galois,
                                                   moduli[job.prime].factor(any.scale),
                                                   {rowOf(left), rowOf(right)},
                                                   {maskOf(left), maskOf(right)}});
    });
    std::ranges::sort(numbered, {}, [](const auto &entry) { return entry.first; });
    const auto inOrder = std::views::values(numbered);
    const std::vector<SharedTerm> terms(inOrder.begin(), inOrder.end());
    return {
        {job.out, otherOut}, job.prime, schedule.store(terms), static_cast<uint32_t>(terms.size())};
  }

  Schedule &schedule;
  std::span<const uint8_t> runBits;
  std::vector<Modulus> moduli;
};

} // namespace

void shareTerms(Schedule &schedule, std::span<const uint32_t> primes,
                std::span<const uint8_t> runBits, uint32_t fewestJobs) {
  Sharer sharer(schedule, primes, runBits);
  for (Step &step : schedule.steps)
    if (step.kernel == Kernel::Dot)
      sharer.rewrite(step, step.count >= fewestJobs);
}

Sums sumsOf(const Schedule &schedule, const Step &step) {
  uint64_t terms = 0;
  bool havePairs = false;
  for (const SharedDotJob &job : schedule.list<SharedDotJob>(step.jobs, step.count)) {
    terms += job.count;
    havePairs |= job.out[1] != none;
  }
  return {step.count, static_cast<uint32_t>(terms / std::max(step.count, 1U)), havePairs};
}

} // namespace ringsmith::cuda
