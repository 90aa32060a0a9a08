// A serialized program is one byte that says whether it holds an assumption, then the fields of its
// `Code` in order, each list after its length.

#include "runtime/clear/Instruction.h"

#include "runtime/math/Error.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ringsmith::clear {
namespace {

struct Writer {
  void bytes(const void *data, size_t size) {
    const auto *first = static_cast<const uint8_t *>(data);
    program.insert(program.end(), first, first + size);
  }
  void expect(uint64_t /*size*/) const {}

  Program program;
};

struct Reader {
  void bytes(void *data, size_t size) {
    expect(size);
    std::copy_n(rest.begin(), size, static_cast<uint8_t *>(data));
    rest = rest.subspan(size);
  }
  void expect(uint64_t size) const {
    if (size > rest.size())
      throw Error(Error::Kind::Format, "the program's plan is cut short; compile it again");
  }

  std::span<const uint8_t> rest;
};

/// Writes or reads `value`, as `archive` does.
template <typename Archive, typename T>
void transfer(Archive &archive, T &value) {
  const auto fields = [&](auto &...field) { (transfer(archive, field), ...); };
  if constexpr (std::is_scalar_v<T>) {
    archive.bytes(&value, sizeof value);
  } else if constexpr (std::is_same_v<T, Array>) {
    fields(value.shape, value.real, value.imaginary, value.integers);
  } else if constexpr (std::is_same_v<T, Instruction>) {
    fields(value.kind, value.shape, value.operands, value.lists, value.arrays, value.text);
  } else if constexpr (std::is_same_v<T, Code>) {
    fields(value.numbers, value.polynomialLength, value.dynamicInputs, value.instructions,
           value.results);
  } else {
    uint64_t size = value.size();
    fields(size);
    archive.expect(size);
    value.resize(size);
    if constexpr (std::is_scalar_v<typename T::value_type>)
      archive.bytes(value.data(), size * sizeof(typename T::value_type));
    else
      std::ranges::for_each(value, fields);
  }
}

} // namespace

Program serialize(Code code) {
  Writer writer;
  writer.program.push_back(std::ranges::any_of(code.instructions, [](const Instruction &step) {
    return step.kind == Instruction::Kind::Assume ||
           (step.kind == Instruction::Kind::Settle && !step.arrays.empty());
  }));
  transfer(writer, code);
  return std::move(writer.program);
}

Code deserialize(const Program &program) {
  Code code;
  if (!program.empty()) {
    Reader reader{std::span(program).subspan(1)};
    transfer(reader, code);
  }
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
