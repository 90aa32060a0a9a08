// A plan written by hand: y = x * w + b, with x secret, w public and b constant. All but b come in
// any number of rows, four to a chunk.

#include "runtime/evaluator/Evaluator.h"

#include "runtime/clear/Instruction.h"
#include "runtime/math/Interrupt.h"
#include "test/runtime/format/Manifests.h"

namespace ringsmith::test {
namespace {

using clear::Instruction;

// Ciphertexts lack the ring's first prime.
constexpr Window own{1, 4};
constexpr uint32_t primes = 3;
constexpr Row x = 24, w = x + 2 * primes, b = w + primes, y = b + primes;

clear::Program hostProgram(Instruction instruction) {
  return clear::serialize({clear::Code::Numbers::Exact, 0, {0, 1}, {std::move(instruction)}, {0}});
}

Plan affinePlan() {
  Plan plan;
  Manifest &manifest = plan.manifest = integerManifest(4);
  manifest.inputs[0].anyRows = manifest.outputs[0].anyRows = true;
  manifest.inputs[0].layout = manifest.outputs[0].layout = {{{3, 1}}};
  manifest.inputs[0].level.primes = manifest.outputs[0].level.primes = own;
  manifest.outputs[0].noiseBits = 60;
  manifest.inputs.push_back(manifest.inputs[0]);
  manifest.inputs[1].name = "w";
  manifest.inputs[1].isPublic = true;

  plan.rows = y + 2 * primes;
  plan.keys = {0};
  plan.inputs = {x, none};
  plan.outputs = {y};
  const Layout &layout = manifest.inputs[0].layout;
  plan.constants = {
      hostProgram({Instruction::Kind::Constant, {1}, {}, {}, {{{1}, {}, {}, {-7}}}, ""}),
      {{{4}, layout, {}, true, own.positions(), true, b}}};
  plan.publicInputs = {hostProgram({Instruction::Kind::Input, {clear::anyRows}, {}, {{1}}, {}, ""}),
                       {{{4}, layout, {}, false, own.positions(), true, w}}};
  std::vector<DotJob> jobs;
  for (uint32_t row = 0; row < 2 * primes; ++row) {
    const uint32_t limb = row % primes;
    const std::vector<Term> terms{{x + row, w + limb}, {b + limb}};
    jobs.push_back({y + row, own.first + limb, plan.schedule.store(terms), row < primes ? 2U : 1U});
  }
  plan.schedule.append(Kernel::Dot, jobs);
  return plan;
}

Array vectorOf(const std::vector<int64_t> &values) {
  return {{std::ssize(values)}, {}, {}, values};
}

class EvaluatorTest : public testing::Test {
protected:
  static Document evaluate(Evaluator &evaluator, const Document &key,
                           const std::vector<Document> &inputs, const Array &weights) {
    std::vector<Source> sources;
    sources.reserve(inputs.size());
    for (const Document &input : inputs)
      sources.push_back(input.source());
    Document results{evaluator.check(key.header, sources), {}};
    evaluator.evaluate(key, sources, {{}, weights},
                       [&](const SharedChunk &chunk) { results.chunks.push_back(chunk); });
    return results;
  }

  Plan plan = affinePlan();
  Evaluator evaluator{readPlan(plan.schedule.steps, writePlan(plan)), Target::Cpu};
  Client client{plan.manifest, true, Target::Cpu};
  KeySet keys = client.keygen();
};

TEST_F(EvaluatorTest, TakesAnyNumberOfRows) {
  for (const int64_t rows : {0, 1, 4, 11}) {
    std::vector<int64_t> values, weights, expected;
    for (int64_t i = 0; i < rows; ++i) {
      values.push_back(100 - 19 * i);
      weights.push_back(i * i - 50);
      expected.push_back(values[i] * weights[i] - 7);
    }
    const Document results =
        evaluate(evaluator, keys.evaluation, {client.encrypt(keys.secret, {vectorOf(values), {}})},
                 vectorOf(weights));
    EXPECT_EQ(client.decrypt(keys.secret, results).outputs[0].integers, expected);
    EXPECT_EQ(evaluator.run({vectorOf(values), vectorOf(weights)})[0].integers, expected);
  }
}

TEST_F(EvaluatorTest, IsRightAfterAnInterruptionAtAnyPoll) {
  const Document input = client.encrypt(keys.secret, {vectorOf({1, 2, 3, 4, 5}), {}});
  const Array weights = vectorOf({9, 8, 7, 6, 5});
  // Each thread counts for itself, and only this one's count reaches zero.
  static thread_local int pollsLeft = 0;
  setInterruptCheck([] { return --pollsLeft == 0; }, std::chrono::milliseconds(0));
  int interruptions = 0;
  do {
    Evaluator fresh(plan, Target::Cpu);
    pollsLeft = interruptions + 1;
    try {
      evaluate(fresh, keys.evaluation, {input}, weights);
      break;
    } catch (const Interrupted &) {
      ++interruptions;
    }
    const Document results = evaluate(fresh, keys.evaluation, {input}, weights);
    EXPECT_EQ(client.decrypt(keys.secret, results).outputs[0].integers,
              (std::vector<int64_t>{2, 9, 14, 17, 18}))
        << "after poll " << interruptions;
  } while (!HasFailure());
  setInterruptCheck(nullptr);
  EXPECT_GT(interruptions, 20);
}

TEST_F(EvaluatorTest, RefusesWhatDoesNotBelongTogether) {
  const Array one = vectorOf({1});
  const Document input = client.encrypt(keys.publicKey, {one, {}});
  const auto refused = [&](Error::Kind kind, const char *why, const Document &key,
                           const std::vector<Document> &inputs) {
    return fails(kind, why, [&] { evaluate(evaluator, key, inputs, one); });
  };
  using enum Error::Kind;
  EXPECT_TRUE(refused(KeyMismatch, "but got a secret key", keys.secret, {input}));
  EXPECT_TRUE(refused(KeyMismatch, "does not go with", client.keygen().evaluation, {input}));
  EXPECT_TRUE(refused(Input, "no ciphertext holds", keys.evaluation, {}));
  EXPECT_TRUE(refused(Input, "equally many rows", keys.evaluation, {input, input}));
  EXPECT_TRUE(refused(Input, "equally many rows", keys.evaluation,
                      {client.encrypt(keys.publicKey, {vectorOf({1, 2}), {}})}));

  Document other = input;
  other.header.inputs[0].high = {101};
  EXPECT_TRUE(refused(KeyMismatch, "another program", keys.evaluation, {other}));
  other = keys.evaluation;
  other.header.keys[0].gadget.digitEnds = {1, 4};
  EXPECT_TRUE(refused(KeyMismatch, "lacks a key", other, {input}));
  other.header.parameters.scheme = Bgv;
  EXPECT_TRUE(refused(KeyMismatch, "other parameters", other, {input}));
}

TEST_F(EvaluatorTest, RefusesACiphertextThatLacksRowsItReads) {
  Document input = client.encrypt(keys.publicKey, {vectorOf({1}), {}});
  const auto refused = [&](std::vector<SentRun> read, std::vector<SentRun> held) {
    plan.manifest.inputs[0].sent = std::move(read);
    input.header.inputs[0].sent = std::move(held);
    return fails(Error::Kind::KeyMismatch, "lacks residues", [&] {
      Evaluator(plan, Target::Cpu).check(keys.evaluation.header, std::array{input.source()});
    });
  };
  EXPECT_TRUE(refused({}, {{1, {1, 3}}}));
  EXPECT_TRUE(refused({{1, {1, 3}}}, {{1, {2, 4}}}));
  EXPECT_TRUE(refused({{1, {1, 2}}}, {{1, {1, 1}}}));
  EXPECT_FALSE(refused({}, {{1, own}}));
  EXPECT_FALSE(refused({{1, {1, 3}}}, {}));
  EXPECT_FALSE(refused({{1, {2, 3}}}, {{1, {1, 3}}}));
  EXPECT_FALSE(refused({{1, {0, 0}}}, {{1, {2, 3}}}));
}

TEST_F(EvaluatorTest, FindsItsKeysAmongOthers) {
  Manifest wider = plan.manifest;
  wider.keys.insert(wider.keys.begin(), {relinearizationKey, {{1, 2}, {2, 3}, {2}}});
  const KeySet more = generateKeys(wider, {wider.parameters.ring, Target::Cpu});

  // A plan that returns the first digit of its key.
  Plan leak = plan;
  leak.outputs = {plan.keys[0]};
  leak.manifest.outputs[0].level.primes = {0, 3};
  Evaluator leaking(leak, Target::Cpu);
  const Document results = evaluate(
      leaking, more.evaluation, {client.encrypt(more.secret, {vectorOf({1}), {}})}, vectorOf({1}));
  EXPECT_TRUE(std::ranges::equal(results.chunks[1]->blocks[0].words().first(3 * 16),
                                 more.evaluation.block(1).words().first(3 * 16)));
}

TEST_F(EvaluatorTest, RepeatsAProcedure) {
  // y += x, by way of spare rows.
  const Row spare = plan.rows;
  plan.rows += 2 * primes;
  const Step affine = std::exchange(plan.schedule.steps, {}).front();
  std::vector<DotJob> sums, copies;
  for (uint32_t row = 0; row < 2 * primes; ++row) {
    const uint32_t prime = own.first + row % primes;
    sums.push_back({spare + row, prime, plan.schedule.store<Term>({{y + row}, {x + row}}), 2});
    copies.push_back({y + row, prime, plan.schedule.store<Term>({{spare + row}}), 1});
  }
  plan.schedule.append(Kernel::Dot, sums);
  plan.schedule.append(Kernel::Dot, copies);
  plan.schedule.steps.insert(plan.schedule.steps.end(),
                             {{Kernel::Return, 0, 0}, affine, {Kernel::Call, 0, 100}});
  Evaluator looping(readPlan(plan.schedule.steps, writePlan(plan)), Target::Cpu);
  EXPECT_EQ(looping.run({vectorOf({3, -5}), vectorOf({2, 1})})[0].integers,
            (std::vector<int64_t>{299, -512}));
}

TEST_F(EvaluatorTest, RefusesCallsThatBreakTheRules) {
  const Row spare = plan.rows++;
  const auto forward = [&](Row out, Row in, uint32_t prime) {
    return Step{Kernel::Forward, plan.schedule.store<TransformJob>({{out, in, prime}}), 1};
  };
  const Step affine = plan.schedule.steps.front();
  const Step back{Kernel::Return, 0, 0};
  const auto call = [](uint32_t first, uint32_t count) { return Step{Kernel::Call, first, count}; };
  const auto refused = [&](const char *why, std::vector<Step> steps) {
    plan.schedule.steps = std::move(steps);
    return fails(Error::Kind::Format, why, [&] { checkPlan(plan); });
  };
  EXPECT_FALSE(refused("", {affine, back, call(0, 1), back, call(2, 9)}));
  EXPECT_TRUE(refused("an output: a row is read before", {affine, back}));
  EXPECT_TRUE(refused("an output: a row is read before", {affine, back, call(0, 0)}));
  EXPECT_TRUE(refused("earlier procedure", {call(0, 1), back, affine}));
  EXPECT_TRUE(refused("earlier procedure", {affine, back, call(1, 1)}));
  EXPECT_TRUE(refused("step 4: a row is read before",
                      {forward(spare, y, 1), back, call(0, 1), back, call(2, 1), affine}));
  // The first round leaves residues of the largest prime where the second reads a smaller one's.
  const Step raise = forward(y, y, 0);
  const Step use = forward(spare, y, 1);
  EXPECT_FALSE(refused("", {use, raise, back, affine, call(0, 1), affine}));
  EXPECT_TRUE(
      refused("step 4: a row holds residues", {use, raise, back, affine, call(0, 2), affine}));
}

TEST_F(EvaluatorTest, RefusesAPlanThatIsCutLongerOrNewer) {
  std::vector<uint8_t> data = writePlan(plan);
  const auto refused = [&](const char *why, size_t size) {
    return fails(Error::Kind::Format, why,
                 [&] { readPlan(plan.schedule.steps, std::span(data).first(size)); });
  };
  data.push_back(0);
  EXPECT_TRUE(refused("cut short", data.size() - 2));
  EXPECT_TRUE(refused("too long", data.size()));
  data[8] = 3;
  EXPECT_TRUE(refused("upgrade", data.size() - 1));
}

TEST_F(EvaluatorTest, RefusesAScheduleThatBreaksTheRules) {
  const auto refused = [&](const char *why, const std::vector<TransformJob> &jobs) {
    Plan broken = plan;
    broken.rows += 1;
    broken.schedule.append(Kernel::Forward, jobs);
    return fails(Error::Kind::Format, why, [&] { checkPlan(broken); });
  };
  const Row spare = plan.rows;
  EXPECT_TRUE(refused("step 1: a row lies outside", {{spare + 1, x, 0}}));
  EXPECT_TRUE(refused("a prime lies outside", {{spare, x, 6}}));
  EXPECT_TRUE(refused("before it is written", {{y, spare, 0}}));
  EXPECT_TRUE(refused("overwritten", {{w, x, 1}}));
  EXPECT_TRUE(refused("written twice", {{spare, x, 0}, {spare, x, 0}}));
  EXPECT_TRUE(refused("read and written", {{spare, y, 0}, {y, y, 0}}));
  EXPECT_TRUE(refused("larger prime", {{spare, x, 2}}));
  EXPECT_TRUE(refused("not a residue", {{spare, x, 0, 1U << 30}}));
}

} // namespace
} // namespace ringsmith::test
