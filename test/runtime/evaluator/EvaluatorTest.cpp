// A plan written by hand: y = x * w + b, with x secret, w public and b constant. All but b come in
// any number of rows, four to a chunk.

#include "runtime/evaluator/Evaluator.h"

#include "runtime/clear/Instruction.h"
#include "runtime/math/Interrupt.h"
#include "test/runtime/format/Manifests.h"

namespace ringsmith::test {
namespace {

using clear::Instruction;

constexpr uint32_t primes = 4;
constexpr Row x = 24, w = x + 2 * primes, b = w + primes, y = b + primes;

clear::Program hostProgram(Instruction instruction) {
  return clear::serialize({clear::Code::Numbers::Exact, 0, {0, 1}, {std::move(instruction)}, {0}});
}

Plan affinePlan() {
  Plan plan;
  Manifest &manifest = plan.manifest = integerManifest(4);
  manifest.inputs[0].anyRows = manifest.outputs[0].anyRows = true;
  manifest.inputs[0].layout = manifest.outputs[0].layout = {{1, 2}};
  manifest.outputs[0].noiseBits = 60;
  manifest.inputs.push_back(manifest.inputs[0]);
  manifest.inputs[1].name = "w";
  manifest.inputs[1].isPublic = true;

  plan.rows = y + 2 * primes;
  plan.inputs = {x, none};
  plan.outputs = {y};
  const Layout &layout = manifest.inputs[0].layout;
  plan.constants = {
      hostProgram({Instruction::Kind::Constant, {1}, {}, {}, {{{1}, {}, {}, {-7}}}, ""}),
      {{{4}, layout, {}, true, primes, true, b}}};
  plan.publicInputs = {hostProgram({Instruction::Kind::Input, {clear::anyRows}, {}, {{1}}, {}, ""}),
                       {{{4}, layout, {}, false, primes, true, w}}};
  std::vector<DotJob> jobs;
  for (uint32_t row = 0; row < 2 * primes; ++row) {
    const uint32_t prime = row % primes;
    const std::vector<Term> terms{{x + row, w + prime}, {b + prime}};
    jobs.push_back({y + row, prime, plan.schedule.store(terms), row < primes ? 2U : 1U});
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
  EXPECT_TRUE(refused(Input, "two ciphertexts", keys.evaluation, {input, input}));
  EXPECT_TRUE(refused(Input, "equally many rows", keys.evaluation,
                      {client.encrypt(keys.publicKey, {vectorOf({1, 2}), {}})}));

  Document other = input;
  other.header.inputs[0].high = {101};
  EXPECT_TRUE(refused(KeyMismatch, "another program", keys.evaluation, {other}));
  other = keys.evaluation;
  other.header.keys.clear();
  EXPECT_TRUE(refused(KeyMismatch, "lacks a key", other, {input}));
  other.header.parameters.scheme = "bgv";
  EXPECT_TRUE(refused(KeyMismatch, "other parameters", other, {input}));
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
  EXPECT_TRUE(refused("overwritten", {{w, x, 0}}));
  EXPECT_TRUE(refused("written twice", {{spare, x, 0}, {spare, x, 0}}));
  EXPECT_TRUE(refused("read and written", {{spare, y, 0}, {y, y, 0}}));
  EXPECT_TRUE(refused("larger prime", {{spare, x, 1}}));
  EXPECT_TRUE(refused("not a residue", {{spare, x, 0, 1U << 30}}));
}

} // namespace
} // namespace ringsmith::test
