// Transforms that move into the sums after them: their results, and which of them may move.

#ifdef RINGSMITH_CUDA

#include "runtime/cuda/Fusion.h"
#include "runtime/kernels/Matrices.h"
#include "test/runtime/kernels/Oracle.h"

namespace ringsmith::oracle {
namespace {

/// Like key switches: pairs of sums over digits that the step before has transformed in place.
/// Their kinds take turns, with automorphisms, terms that need no transform, and absent factors.
class KeySwitches : public Rig {
public:
  KeySwitches(uint32_t length, uint32_t count) : Rig(length, Transform::Ntt) {
    for (const uint32_t prime : {0, 1})
      keys[prime] = {random(prime), add(Words(length, ring.primes[prime] - 1)), sparse(prime),
                     random(prime)};
    const uint32_t galois[] = {1, 5, 5, 2 * length - 1, 3125};
    for (uint32_t job = 0; job < count; ++job) {
      const uint32_t prime = job % 2;
      const std::vector<Row> &own = keys[prime];
      std::vector<Term> first, second;
      const auto addTerm = [&](Row a, uint32_t k) {
        const uint32_t scale = k % 2 == 0 ? 1 : scalar(prime), g = galois[k % 5];
        first.push_back({a, k % 7 == 3 ? none : own[k % 4], scale, g});
        if (k % 11 != 6)
          second.push_back({a, own[(k + 1) % 4], scale, g});
      };
      for (uint32_t k = 0; k < job % 3; ++k)
        addTerm(own[k], job + k);
      for (uint32_t k = 0; k <= job % 4; ++k)
        addTerm(newDigit(k == 3 ? own[1] : random(prime), prime), job / 2 + k);
      for (const std::vector<Term> &terms : {first, second})
        if (!terms.empty())
          sums.push_back(
              {blank(), prime, schedule.store(terms), static_cast<uint32_t>(terms.size())});
    }
  }

  Row newDigit(Row source, uint32_t prime) {
    const Row digit = blank();
    copies.push_back({digit, prime, schedule.store<Term>({{source}}), 1});
    transforms.push_back({digit, digit, prime, scalar(prime)});
    temporaries.insert(digit);
    return digit;
  }

  void appendSteps() {
    schedule.append(Kernel::Dot, copies);
    schedule.append(Kernel::Forward, transforms);
    schedule.append(Kernel::Dot, sums);
  }

  std::vector<TransformJob> transforms;
  std::vector<DotJob> copies, sums;
  std::vector<Row> keys[2];
};

/// The transforms that stay in their steps.
std::set<Row> unfused(const Rig &rig, uint32_t fewestJobs = 1) {
  Schedule schedule = prepareMatrices(rig.schedule, rig.ring.primes);
  cuda::shareTerms(schedule, rig.ring.primes, std::vector<uint8_t>(rig.rows.size()), 1);
  std::vector<bool> isTemporary(rig.rows.size());
  for (const Row row : rig.temporaries)
    isTemporary[row] = true;
  cuda::fuseTransforms(schedule, rig.ring.primes, std::countr_zero(rig.ring.length()), isTemporary,
                       fewestJobs);
  std::set<Row> rows;
  for (const Step &step : schedule.steps)
    if (step.kernel == Kernel::Forward)
      for (const TransformJob &job : schedule.list<TransformJob>(step.jobs, step.count))
        rows.insert(job.out);
  return rows;
}

// `Rig` compares the back ends. The CPU fuses nothing, and TransformTest.cpp holds it to schoolbook
// products.
TEST(Fusion, GivesTheBitsOfSeparateSteps) {
  for (const unsigned bits : {15, 16}) {
    KeySwitches rig(1 << bits, 100 >> (bits - 15));
    // This one must still reach memory.
    rig.temporaries.erase(rig.transforms[5].out);
    rig.appendSteps();
    EXPECT_EQ(unfused(rig, cuda::leastFusedBlocks >> (bits - cuda::fusedLineBits)),
              std::set{rig.transforms[5].out});
    rig.run();
  }
}

class Fusions : public testing::Test {
protected:
  void appendSum(Row out, const std::vector<Term> &terms) {
    rig.schedule.append<DotJob>(Kernel::Dot, {sumOf(out, terms)});
  }
  DotJob sumOf(Row out, const std::vector<Term> &terms) {
    return {out, 0, rig.schedule.store(terms), static_cast<uint32_t>(terms.size())};
  }

  KeySwitches rig{1 << 15, 4};
  const Row digit = rig.transforms[0].out;
  const std::set<Row> onlyDigit{digit};
};

TEST_F(Fusions, TakeAllDigitsOfAStepWithEnoughSums) {
  rig.appendSteps();
  EXPECT_TRUE(unfused(rig).empty());
  EXPECT_EQ(unfused(rig, 100), rig.temporaries);
}

TEST_F(Fusions, LeaveAResultUnlessItIsOverwritten) {
  rig.temporaries.erase(digit);
  rig.appendSteps();
  EXPECT_EQ(unfused(rig), onlyDigit);
  appendSum(digit, {});
  EXPECT_TRUE(unfused(rig).empty());
}

TEST_F(Fusions, LeaveWhatAnyKernelReadsLater) {
  rig.appendSteps();
  const Row out = rig.blank(), other = rig.keys[0][0];
  Schedule &schedule = rig.schedule;
  const auto list = [&](const Words &words) { return schedule.store(words); };
  const auto expectKept = [&] {
    EXPECT_EQ(unfused(rig), onlyDigit);
    schedule.steps.pop_back();
  };
  appendSum(out, {{other, digit}});
  expectKept();
  schedule.append<TransformJob>(Kernel::Inverse, {{digit, digit, 0}});
  expectKept();
  schedule.append<TransformJob>(Kernel::Inverse, {{out, other, 0, 1, digit, 1}});
  expectKept();
  schedule.append<ReduceJob>(Kernel::Reduce, {{out, digit, 0}});
  expectKept();
  schedule.append<CombineJob>(Kernel::Combine, {{0, 1, 1, list({digit}), list({out}), list({1})}});
  expectKept();
  schedule.append<ConvertJob>(Kernel::Convert,
                              {{1, 1, list({other}), list({out}), list({1}), list({0}), list({1}),
                                list({1, 1}), list({digit, 1})}});
  expectKept();
}

TEST_F(Fusions, LeaveWhatIsReadAfterTheirProcedure) {
  rig.appendSteps();
  rig.schedule.steps.push_back({Kernel::Return, 0, 0});
  rig.schedule.steps.push_back({Kernel::Call, 0, 1});
  appendSum(rig.blank(), {{digit}});
  EXPECT_EQ(unfused(rig), onlyDigit);
}

TEST_F(Fusions, LeaveWhatTheStepReadsTwice) {
  const Row other = rig.keys[0][0];
  rig.sums.push_back({});
  for (const Term term : {Term{digit, other, 1, 25}, Term{other, digit}}) {
    rig.sums.back() = sumOf(rig.blank(), {term});
    rig.schedule.steps.clear();
    rig.appendSteps();
    EXPECT_EQ(unfused(rig), onlyDigit);
  }
}

TEST_F(Fusions, LeaveTransformsThatReadOtherRows) {
  const Row other = rig.keys[0][0];
  for (const TransformJob job : {TransformJob{digit, other, 0}, {digit, digit, 0, 1, other, 1}}) {
    rig.transforms[0] = job;
    rig.schedule.steps.clear();
    rig.appendSteps();
    EXPECT_EQ(unfused(rig), onlyDigit);
  }
}

TEST_F(Fusions, LeaveASumWithTooManyTerms) {
  std::vector<Term> terms;
  std::set<Row> own;
  while (terms.size() <= cuda::mostFusedTerms) {
    const Row row = rig.newDigit(rig.keys[0][0], 0);
    own.insert(row);
    terms.push_back({row});
  }
  rig.sums.push_back(sumOf(rig.blank(), terms));
  rig.appendSteps();
  EXPECT_EQ(unfused(rig), own);
}

} // namespace
} // namespace ringsmith::oracle

#endif
