#include "runtime/clear/Instruction.h"
#include "runtime/math/Error.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <random>

namespace ringsmith::clear {
namespace {

using Kind = Instruction::Kind;
using Numbers = Code::Numbers;
using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;

Array reals(Shape shape, Reals real, Reals imaginary = {}) {
  return {std::move(shape), std::move(real), std::move(imaginary), {}};
}
Array integers(Shape shape, Integers values) {
  return {std::move(shape), {}, {}, std::move(values)};
}

/// The program that applies `step` to inputs of these shapes.
Program programOf(Numbers numbers, const std::vector<Shape> &shapes, Instruction step,
                  int64_t polynomialLength = 0) {
  Code code{numbers, polynomialLength, {}, {}, {std::ssize(shapes)}};
  for (int64_t i = 0; i < std::ssize(shapes); ++i) {
    code.instructions.push_back({Kind::Input, shapes[i], {}, {{i}}, {}, {}});
    step.operands.push_back(i);
    if (!shapes[i].empty() && shapes[i][0] == anyRows)
      code.dynamicInputs.push_back(i);
  }
  code.instructions.push_back(std::move(step));
  return serialize(std::move(code));
}

Instruction make(Kind kind, Shape shape, std::vector<Integers> lists = {},
                 std::vector<Array> arrays = {}, std::string text = {}) {
  return {kind, std::move(shape), {}, std::move(lists), std::move(arrays), std::move(text)};
}

std::string failureOf(const Program &program, const std::vector<Array> &inputs, Error::Kind kind) {
  try {
    run(program, inputs, 0);
  } catch (const Error &error) {
    EXPECT_EQ(error.kind, kind);
    return error.what();
  }
  return "";
}

TEST(Clear, LinearTakesAnyNumberOfRows) {
  const Program program =
      programOf(Numbers::Real, {{anyRows, 2}},
                make(Kind::Linear, {anyRows}, {{0}, {0, 0}, {0, 1}}, {reals({}, {10, -1})}));
  for (const int64_t rows : {0, 1, 64, 131, 1'100'000}) {
    Array x = reals({rows, 2}, {});
    Reals expected;
    for (int row = 0; row < rows; ++row) {
      x.real.insert(x.real.end(), {1.0 * row, 3});
      expected.push_back(10 * row - 3);
    }
    const Array y = run(program, {&x, 1}, 0)[0];
    EXPECT_EQ(y.shape, Shape{rows});
    EXPECT_EQ(y.real, expected);
  }
}

TEST(Clear, LinearRepeatsAlongRowsThatItsOperandLacks) {
  Code code{Numbers::Exact, 0, {1}, {}, {1}};
  code.instructions = {
      make(Kind::Input, {2}, {{0}}),
      make(Kind::Linear, {anyRows, 2}, {{repeatedAxis, 0}, {0}, {0}}, {integers({}, {-2})})};
  code.instructions[1].operands = {0};
  const std::vector inputs{integers({2}, {1, 2}), integers({3, 5}, {})};
  EXPECT_EQ(run(serialize(code), inputs, 0)[0].integers, (Integers{-2, -4, -2, -4, -2, -4}));
}

TEST(Clear, ContractFollowsLabels) {
  const Program program =
      programOf(Numbers::Exact, {{2, 3}, {2, 2}}, make(Kind::Contract, {2, 3}, {{2, 1}, {0, 2}}));
  const std::vector inputs{integers({2, 3}, {1, 2, 3, 4, 5, 6}), integers({2, 2}, {1, 10, 0, -1})};
  EXPECT_EQ(run(program, inputs, 0)[0].integers, (Integers{41, 52, 63, -4, -5, -6}));
}

TEST(Clear, AddBroadcastsComplexNumbers) {
  const Program program = programOf(Numbers::Complex, {{2, 1}, {1, 2}}, make(Kind::Add, {2, 2}));
  const std::vector inputs{reals({2, 1}, {1, 2}, {0, 5}), reals({1, 2}, {10, 20})};
  const Array sum = run(program, inputs, 0)[0];
  EXPECT_EQ(sum.real, (Reals{11, 21, 12, 22}));
  EXPECT_EQ(sum.imaginary, (Reals{0, 0, 5, 5}));
}

TEST(Clear, PolynomialProductsMatchGmp) {
  constexpr int64_t n = 8;
  const Program program =
      programOf(Numbers::Exact, {{}, {}}, make(Kind::Contract, {}, {{}, {}}), n);
  std::mt19937_64 random(1);
  for (const uint64_t t : {2UL, 257UL, 1UL << 62, ~0UL - 58}) {
    std::vector inputs(2, integers({}, {}));
    for (int i = 0; i < 2 * n; ++i)
      inputs[i / n].integers.push_back(static_cast<int64_t>(random() % t));
    const auto at = [&](int side, int i) {
      return mpz_class(static_cast<uint64_t>(inputs[side].integers[i]));
    };
    std::vector<mpz_class> expected(n);
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        expected[(i + j) % n] += at(0, i) * at(1, j) * (i + j < n ? 1 : -1);
    const Integers found = run(program, inputs, t)[0].integers;
    for (int i = 0; i < n; ++i)
      EXPECT_EQ(static_cast<uint64_t>(found[i]), mpz_fdiv_ui(expected[i].get_mpz_t(), t));
  }
}

TEST(Clear, BrokenAssumptionNamesTheLineAndElement) {
  const Program program = programOf(
      Numbers::Real, {{2, 2}},
      make(Kind::Assume, {2, 2}, {}, {reals({1, 1}, {0}), reals({1, 2}, {1, 9})}, "model.py:7"));
  EXPECT_TRUE(hasAssumption(program));
  EXPECT_EQ(failureOf(program, {reals({2, 2}, {1, 9, -1e-17, 0})}, Error::Kind::Assumption), "");
  EXPECT_TRUE(failureOf(program, {reals({2, 2}, {1, 9, 1.000001, 0})}, Error::Kind::Assumption)
                  .starts_with("model.py:7: element [1, 0] is outside"));
}

TEST(Clear, BrokenAssumptionCountsRowsAcrossChunks) {
  const Program program =
      programOf(Numbers::Exact, {{anyRows}},
                make(Kind::Assume, {anyRows}, {}, {integers({1}, {0}), integers({1}, {9})}, "f:1"));
  Array x = integers({3'000'000}, Integers(3'000'000));
  x.integers.back() = 10;
  EXPECT_TRUE(
      failureOf(program, {x}, Error::Kind::Assumption).starts_with("f:1: element [2999999]"));
}

TEST(Clear, RefusesWrongInputsAndShortPrograms) {
  Program program = programOf(Numbers::Real, {{1}}, make(Kind::Function, {1}, {}, {}, "sqrt"));
  EXPECT_FALSE(hasAssumption(program));
  EXPECT_EQ(run(program, std::vector{reals({1}, {9})}, 0)[0].real, Reals{3});
  EXPECT_NE(failureOf(program, {}, Error::Kind::Input), "");
  EXPECT_NE(failureOf(program, {reals({1}, {})}, Error::Kind::Input), "");
  program.pop_back();
  EXPECT_NE(failureOf(program, {reals({1}, {9})}, Error::Kind::Format), "");
}

} // namespace
} // namespace ringsmith::clear
