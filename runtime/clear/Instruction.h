// The parts of a clear program, which the compiler writes and the interpreter reads.

#pragma once

#include "runtime/clear/Program.h"

#include <string>
#include <string_view>

namespace ringsmith::clear {

/// Stands in a shape for the number of rows of the inputs.
inline constexpr int64_t anyRows = INT64_MIN;
/// Stands among carried axes for one that the operands lack, along which the result repeats.
inline constexpr int64_t repeatedAxis = -2;

/// One op of the fhe dialect's normal form.
///
/// A loop is its `State`s, one after another, then its body, then a `Repeat`. A `State` starts as
/// its operand. The `Repeat` gives each its own operand in turn, all at once, and goes back to the
/// body until that has run `count` times, which is 1 or more. Later instructions read the loop's
/// results from the `State`s.
struct Instruction {
  enum class Kind : uint8_t {
    Input,
    Constant,
    Linear,
    Add,
    Contract,
    Conjugate,
    Assume,
    Function,
    Polynomial,
    State,
    Repeat,
    Product,
    Pool,
    Collect,
    Order,
    Table,
    Settle,
    Copy
  };

  enum class Order : uint8_t { Greater, Equal, Maximum, Quotient };

  Kind kind = Kind::Input;
  Shape shape;
  /// The earlier instructions whose results it reads.
  std::vector<int64_t> operands;
  /// Input: its number. Linear: carried axes, rows, columns. Contract: each operand's labels.
  /// Polynomial: {1} in the Chebyshev basis, else {0}. Repeat: {count, its first State}.
  /// Product: the axes along which it multiplies, ascending. Order: which one. Table: its first
  /// argument, and its values.
  /// Pool has none: it sums its first operand over the rows, and multiplies by its third, if any.
  /// Nor has Collect, which lays those rows out along two axes, and repeats the last to fill them.
  std::vector<std::vector<int64_t>> lists;
  /// Constant: the value. Linear: the weights. Assume: the low and high ends. Polynomial: the
  /// coefficients, lowest first. Order: its slack. Settle: what is undecided, if anything.
  std::vector<Array> arrays;
  /// Assume, Settle: the user's file and line. Function: its name.
  std::string text;
};

struct Code {
  /// A long double holds every int64, so the long kinds keep public integers exact beside reals.
  enum class Numbers : uint8_t { Real, Complex, Exact, LongReal, LongComplex };

  Numbers numbers = Numbers::Real;
  /// The number of coefficients if the elements are polynomials, or else 0.
  int64_t polynomialLength = 0;
  /// The inputs whose first axis has any number of rows.
  std::vector<int64_t> dynamicInputs;
  std::vector<Instruction> instructions;
  std::vector<int64_t> results;
};

Program serialize(const Code &code);
Code deserialize(const Program &program);

struct Function {
  std::string_view name;
  long double (*value)(long double);
  /// The magnitude of its derivative.
  long double (*steepness)(long double);
};

/// The function that `fhe.approximate` knows by `name`, or null if that is a user's own.
const Function *builtinFunction(std::string_view name);

} // namespace ringsmith::clear
