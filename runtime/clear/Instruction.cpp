// A serialized program is one byte that says whether it holds an assumption, then the fields of its
// `Code` in order, each list after its length.

#include "runtime/clear/Instruction.h"

#include "runtime/math/Archive.h"

#include <algorithm>
#include <cmath>

namespace ringsmith::archive {

static void fields(Is<Array> auto &array, auto &archive) {
  archive(array.shape, array.real, array.imaginary, array.integers);
}

static void fields(Is<clear::Instruction> auto &step, auto &archive) {
  archive(step.kind, step.shape, step.operands, step.lists, step.arrays, step.text);
}

static void fields(Is<clear::Code> auto &code, auto &archive) {
  archive(code.numbers, code.polynomialLength, code.dynamicInputs, code.instructions, code.results);
}

} // namespace ringsmith::archive

namespace ringsmith::clear {

Program serialize(const Code &code) {
  const bool checks = std::ranges::any_of(code.instructions, [](const Instruction &step) {
    return step.kind == Instruction::Kind::Assume ||
           (step.kind == Instruction::Kind::Settle && !step.arrays.empty());
  });
  archive::Writer writer;
  writer(checks, code);
  return std::move(writer.data);
}

Code deserialize(const Program &program) {
  Code code;
  if (!program.empty())
    archive::Reader(std::span(program).subspan(1))(code);
  return code;
}

bool hasAssumption(const Program &program) { return !program.empty() && program.front() != 0; }

const Function *builtinFunction(std::string_view name) {
  using Real = long double;
  static constexpr auto exp = [](Real x) { return std::exp(x); };
  static constexpr auto sqrt = [](Real x) { return std::sqrt(std::max<Real>(x, 0)); };
  static constexpr Function functions[] = {
      {"sigmoid", [](Real x) { return 1 / (1 + std::exp(-x)); },
       [](Real x) { return 1 / (2 + 2 * std::cosh(x)); }},
      {"tanh", [](Real x) { return std::tanh(x); },
       [](Real x) { return 2 / (1 + std::cosh(2 * x)); }},
      {"exp", exp, exp},
      {"expm1", [](Real x) { return std::expm1(x); }, exp},
      {"log", [](Real x) { return std::log(x); }, [](Real x) { return 1 / x; }},
      {"log1p", [](Real x) { return std::log1p(x); }, [](Real x) { return 1 / (1 + x); }},
      {"sqrt", sqrt, [](Real x) { return 1 / (2 * std::abs(sqrt(x))); }},
      {"rsqrt", [](Real x) { return 1 / sqrt(x); }, [](Real x) { return 1 / (2 * x * sqrt(x)); }},
      {"reciprocal", [](Real x) { return 1 / x; }, [](Real x) { return 1 / (x * x); }}};
  const Function *found = std::ranges::find(functions, name, &Function::name);
  return found == std::end(functions) ? nullptr : found;
}

} // namespace ringsmith::clear
