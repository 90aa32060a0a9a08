#include "runtime/clear/Instruction.h"
#include "runtime/math/Error.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <random>
#include <utility>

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
  return serialize(code);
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

TEST(Clear, PolynomialsMatchTheirDefinitions) {
  const Array coefficients = reals({4}, {0.5, -1, 2, 3});
  for (const Numbers numbers :
       {Numbers::Real, Numbers::LongReal, Numbers::Complex, Numbers::LongComplex}) {
    const bool complex = numbers == Numbers::Complex || numbers == Numbers::LongComplex;
    const std::complex<double> x(0.3, complex ? 0.4 : 0);
    for (const int64_t chebyshev : {0, 1}) {
      std::complex<double> expected;
      for (int k = 0; k < 4; ++k)
        expected +=
            coefficients.real[k] * (chebyshev ? std::cos(1.0 * k * std::acos(x)) : std::pow(x, k));
      const Program program =
          programOf(numbers, {{2}}, make(Kind::Polynomial, {2}, {{chebyshev}}, {coefficients}));
      const Array y = run(program, std::vector{reals({2}, {1, x.real()}, {0, x.imag()})}, 0)[0];
      EXPECT_NEAR(y.real[0], 4.5, 1e-14);
      EXPECT_NEAR(y.real[1], expected.real(), 1e-14);
      EXPECT_NEAR(complex ? y.imaginary[1] : 0, expected.imag(), 1e-14);
    }
  }
}

// 5 - T_1 + 2 T_2 + T_3 = 3 - 4x + 4x^2 + 4x^3, and modulo X^2 + 1 a polynomial is a Gaussian
// integer.
TEST(Clear, PolynomialsTakeIntegersResiduesAndRingElements) {
  for (const int64_t t : {0, 256, 257})
    for (const int64_t length : {0, 2})
      for (const int64_t chebyshev : {0, 1}) {
        const Integers coefficients = chebyshev ? Integers{5, -1, 2, 1} : Integers{3, -4, 4, 4};
        const Program program = programOf(
            Numbers::Exact, {{}},
            make(Kind::Polynomial, {}, {{chebyshev}}, {integers({4}, coefficients)}), length);
        const std::complex<double> x(7, length != 0 ? 9 : 0);
        const std::complex<double> y = 3.0 - 4.0 * x + 4.0 * x * x + 4.0 * x * x * x;
        Integers expected{std::llround(y.real()), std::llround(y.imag())};
        Integers given{7, 9};
        for (int64_t &value : expected)
          value = t != 0 ? (value % t + t) % t : value;
        expected.resize(std::max<int64_t>(length, 1));
        given.resize(expected.size());
        EXPECT_EQ(run(program, std::vector{integers({}, given)}, t)[0].integers, expected);
      }
}

TEST(Clear, LoopsNestSwapStatesAndKeepWhatTheyRead) {
  Code code{Numbers::Exact, 0, {0}, {}, {}};
  const auto append = [&](Kind kind, Integers operands, std::vector<Integers> lists = {}) {
    code.instructions.push_back({kind, {anyRows}, std::move(operands), std::move(lists), {}, {}});
    return std::ssize(code.instructions) - 1;
  };
  const int64_t x = append(Kind::Input, {}, {{0}});
  const int64_t twice = append(Kind::Add, {x, x});
  const int64_t a = append(Kind::State, {x});
  const int64_t b = append(Kind::State, {twice});
  const int64_t sum = append(Kind::Add, {a, b});
  const int64_t c = append(Kind::State, {sum});
  append(Kind::Repeat, {append(Kind::Add, {append(Kind::Add, {c, twice}), sum})}, {{3, c}});
  append(Kind::Repeat, {c, a}, {{10, a}});
  code.results = {append(Kind::Add, {a, x}), b};

  int64_t first = 1, second = 2;
  for (int round = 0; round < 10; ++round)
    second = std::exchange(first, 4 * (first + second) + 3 * 2);
  const std::vector<Array> found = run(serialize(code), std::vector{integers({2}, {1, -1})}, 0);
  EXPECT_EQ(found[0].integers, (Integers{first + 1, -first - 1}));
  EXPECT_EQ(found[1].integers, (Integers{second, -second}));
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

TEST(Clear, ProductFoldsAnyAxes) {
  const Array x = reals({2, 2, 3}, {1, 2, 3, 4, 5, 6, -1, 1, 2, 0.5, 3, 1});
  const auto product = [&](Shape from, Shape to, Integers axes) {
    const Instruction step = make(Kind::Product, std::move(to), {std::move(axes)});
    return run(programOf(Numbers::Real, {std::move(from)}, step), {&x, 1}, 0)[0].real;
  };
  EXPECT_EQ(product({2, 2, 3}, {2}, {0, 2}), (Reals{-12, 180}));
  EXPECT_EQ(product({2, 2, 3}, {}, {0, 1, 2}), Reals{-2160});
  EXPECT_EQ(product({anyRows, 2, 3}, {anyRows, 3}, {1}), (Reals{4, 10, 18, -0.5, 3, 2}));
}

TEST(Clear, ProductTakesEveryKindOfNumber) {
  const auto product = [](Numbers numbers, const Array &x, uint64_t modulus, int64_t length = 0) {
    const Instruction step = make(Kind::Product, {}, {{0}});
    return run(programOf(numbers, {x.shape}, step, length), {&x, 1}, modulus)[0];
  };
  for (const Numbers numbers : {Numbers::Complex, Numbers::LongComplex}) {
    const Array z = product(numbers, reals({3}, {1, 0, 2}, {1, 1, 0}), 0);
    EXPECT_EQ(std::pair(z.real, z.imaginary), std::pair(Reals{-2}, Reals{2}));
  }
  EXPECT_EQ(product(Numbers::LongReal, reals({1}, {7}), 0).real, Reals{7});
  EXPECT_EQ(product(Numbers::Exact, integers({3}, {-3, 5, 7}), 0).integers, Integers{-105});
  EXPECT_EQ(product(Numbers::Exact, integers({3}, {3, 5, 7}), 11).integers, Integers{6});
  EXPECT_EQ(product(Numbers::Exact, integers({3}, {1, 1, 1}), 2).integers, Integers{1});
  // (1 + X) * X * 2 = -2 + 2 X modulo X^2 + 1
  EXPECT_EQ(product(Numbers::Exact, integers({3}, {1, 1, 0, 1, 2, 0}), 11, 2).integers,
            (Integers{9, 2}));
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
