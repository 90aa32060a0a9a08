// The interpreter. It runs one instruction at a time on whole arrays, and frees each array after
// its last use. Loops take a block of rows at once, so that strided reads stay in the cache.

#include "runtime/clear/Instruction.h"
#include "runtime/clear/Rings.h"
#include "runtime/math/Error.h"

#include <gmp.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ringsmith::clear {
namespace {

using Kind = Instruction::Kind;
using Offsets = std::vector<int64_t>;

int64_t sizeOf(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

/// Row-major strides, with 0 for an axis of extent 1, so that it is broadcast.
Offsets stridesOf(const Shape &shape, int64_t width) {
  Offsets strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; width *= shape[axis])
    strides[axis] = shape[axis] == 1 ? 0 : width;
  return strides;
}

/// A nest of loops that steps through several arrays at once.
struct Loops {
  void add(int64_t extent, Offsets arrayStrides) {
    extents.push_back(extent);
    strides.push_back(std::move(arrayStrides));
  }

  /// Where `array` stands after `count` steps.
  int64_t offset(size_t array, int64_t count) const {
    int64_t offset = 0;
    for (size_t loop = extents.size(); loop-- > 0; count /= extents[loop])
      offset += count % extents[loop] * strides[loop][array];
    return offset;
  }

  /// Calls `body` with each array's offsets, for one block of steps after another.
  template <typename Body>
  void forBlocks(size_t arrays, const Body &body) const {
    constexpr int64_t blockSize = 64;
    std::vector<Offsets> block(arrays);
    Offsets index(extents.size());
    Offsets current(arrays);
    for (int64_t left = sizeOf(extents); left > 0; left -= blockSize) {
      for (Offsets &offsets : block)
        offsets.resize(std::min(left, blockSize));
      for (size_t step = 0; step < block[0].size(); ++step) {
        for (size_t array = 0; array < arrays; ++array)
          block[array][step] = current[array];
        for (size_t loop = extents.size(); loop-- > 0;) {
          const bool wraps = ++index[loop] == extents[loop];
          for (size_t array = 0; array < arrays; ++array)
            current[array] += strides[loop][array] * (wraps ? 1 - extents[loop] : 1);
          if (!wraps)
            break;
          index[loop] = 0;
        }
      }
      body(block);
    }
  }

  Shape extents;
  std::vector<Offsets> strides;
};

/// sum += a * b in Z_t[X]/(X^n + 1), as one product of long integers with three words a
/// coefficient.
template <typename Ring>
void addNegacyclicProduct(const Ring &ring, uint64_t *sum, const uint64_t *a, const uint64_t *b,
                          int64_t n) {
  std::vector<mp_limb_t> left(3 * n), right(3 * n), product(6 * n);
  for (int64_t i = 0; i < n; ++i) {
    left[3 * i] = a[i];
    right[3 * i] = b[i];
  }
  mpn_mul_n(product.data(), left.data(), right.data(), 3 * n);
  for (int64_t i = 0; i < 2 * n; ++i) {
    const mp_limb_t *words = &product[3 * i];
    const uint64_t coefficient = ring.modulus ? mpn_mod_1(words, 3, ring.modulus) : words[0];
    sum[i % n] = ring.mulAdd(sum[i % n], coefficient, i < n ? 1 : ring.modulus - 1);
  }
}

template <typename Ring>
class Interpreter {
  using Number = typename Ring::Number;
  using Numbers = std::vector<Number>;
  static constexpr bool exact = std::is_integral_v<Number>;

public:
  Interpreter(Ring ring, const Code &code, std::span<const Array> inputs)
      : ring(ring), code(code), inputs(inputs), width(std::max<int64_t>(code.polynomialLength, 1)),
        values(code.instructions.size()) {}

  std::vector<Array> run() {
    std::vector<size_t> uses(values.size());
    for (const Instruction &step : code.instructions)
      for (const int64_t operand : step.operands)
        ++uses[operand];
    for (const int64_t result : code.results)
      ++uses[result];

    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = evaluate(code.instructions[i]);
      for (const int64_t operand : code.instructions[i].operands)
        if (--uses[operand] == 0)
          values[operand] = Numbers();
    }

    std::vector<Array> results;
    for (const int64_t result : code.results) {
      results.emplace_back().shape = code.instructions[result].shape;
      ring.write(values[result], results.back());
    }
    return results;
  }

private:
  const Shape &shapeOf(const Instruction &step, size_t operand) const {
    return code.instructions[step.operands[operand]].shape;
  }
  const Numbers &valueOf(const Instruction &step, size_t operand) const {
    return values[step.operands[operand]];
  }

  Numbers evaluate(const Instruction &step) const {
    switch (step.kind) {
    case Kind::Input:
      return input(step);
    case Kind::Constant:
      return spread(ring.read(step.arrays[0]), step.shape);
    case Kind::Linear:
      return linear(step);
    case Kind::Add:
      return add(step);
    case Kind::Contract:
      return contract(step);
    case Kind::Assume:
      check(step);
      return valueOf(step, 0);
    default:
      return elementwise(step);
    }
  }

  Numbers input(const Instruction &step) const {
    const auto number = static_cast<size_t>(step.lists[0][0]);
    if (number >= inputs.size() || inputs[number].shape != step.shape)
      throw Error(Error::Kind::Input,
                  "input " + std::to_string(number) + " is missing or has the wrong shape");
    const Array &array = inputs[number];
    // Unlike constants, inputs come reduced, and a residue may pass int64.
    if constexpr (exact)
      return spread(Words::read(array), step.shape);
    return spread(ring.read(array), step.shape);
  }

  /// Among polynomials, an integer becomes a constant one.
  Numbers spread(Numbers numbers, const Shape &shape) const {
    const int64_t size = sizeOf(shape);
    if (std::ssize(numbers) == size * width)
      return numbers;
    if (std::ssize(numbers) != size)
      throw Error(Error::Kind::Input, "an array does not hold the numbers that its shape asks for");
    Numbers polynomials(size * width);
    for (int64_t i = 0; i < size; ++i)
      polynomials[i * width] = numbers[i];
    return polynomials;
  }

  // out[carried, rows[k]] += weights[k] * in[carried, columns[k]]
  Numbers linear(const Instruction &step) const {
    Numbers out(sizeOf(step.shape) * width);
    const size_t count = step.operands.size();
    const size_t rank = step.shape.size();
    if (count == 0)
      return out;
    const Offsets &carried = step.lists[0];

    // Arrays are numbered as the operands are, and the result comes last.
    std::vector<Offsets> strides;
    std::vector<Loops> active(count + 1);
    Offsets firstColumn{0};
    for (size_t j = 0; j < count; ++j) {
      const Shape &shape = shapeOf(step, j);
      strides.push_back(stridesOf(shape, width));
      const auto passing = std::span(carried).subspan(j * rank, rank);
      for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
        if (std::ranges::count(passing, axis) == 0)
          active[j].add(shape[axis], {strides[j][axis]});
      firstColumn.push_back(firstColumn.back() + sizeOf(active[j].extents));
    }
    Loops loops;
    const Offsets outStrides = stridesOf(step.shape, width);
    for (size_t axis = 0; axis < rank; ++axis) {
      if (carried[axis] == -1) {
        active[count].add(step.shape[axis], {outStrides[axis]});
        continue;
      }
      Offsets steps(count + 1, outStrides[axis]);
      for (size_t j = 0; j < count; ++j)
        steps[j] = carried[axis] == repeatedAxis ? 0 : strides[j][carried[j * rank + axis]];
      loops.add(step.shape[axis], std::move(steps));
    }
    loops.add(width, Offsets(count + 1, 1));

    struct Term {
      Number *target;
      const Number *source;
      size_t operand;
      Number weight;
    };
    std::vector<Term> terms;
    for (const Number weight : ring.read(step.arrays[0])) {
      const int64_t column = step.lists[2][terms.size()];
      const size_t j = std::ranges::upper_bound(firstColumn, column) - firstColumn.begin() - 1;
      terms.push_back({out.data() + active[count].offset(0, step.lists[1][terms.size()]),
                       valueOf(step, j).data() + active[j].offset(0, column - firstColumn[j]), j,
                       weight});
    }
    loops.forBlocks(count + 1, [&](const std::vector<Offsets> &block) {
      const std::span<const int64_t> to = block[count];
      for (const Term term : terms) {
        const int64_t *from = block[term.operand].data();
        for (size_t i = 0; i < to.size(); ++i)
          term.target[to[i]] = ring.mulAdd(term.target[to[i]], term.weight, term.source[from[i]]);
      }
    });
    return out;
  }

  /// Loops over `shape`, and over two arrays that broadcast to it.
  Loops broadcast(const Shape &shape, const Shape &first, const Shape &second) const {
    const Offsets firstStrides = stridesOf(first, width);
    const Offsets secondStrides = stridesOf(second, width);
    Loops loops;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      loops.add(shape[axis], {firstStrides[axis], secondStrides[axis]});
    loops.add(width, {1, 1});
    return loops;
  }

  Numbers add(const Instruction &step) const {
    Numbers out;
    out.reserve(sizeOf(step.shape) * width);
    const Numbers &a = valueOf(step, 0);
    const Numbers &b = valueOf(step, 1);
    broadcast(step.shape, shapeOf(step, 0), shapeOf(step, 1)).forBlocks(2, [&](const auto &block) {
      for (size_t i = 0; i < block[0].size(); ++i)
        out.push_back(ring.mulAdd(a[block[0][i]], b[block[1][i]], 1));
    });
    return out;
  }

  // out[kept labels] = sum over the other labels of a[its labels] * b[its labels]
  Numbers contract(const Instruction &step) const {
    Loops kept, summed;
    for (const int64_t extent : step.shape)
      kept.add(extent, {0, 0});
    for (size_t side = 0; side < 2; ++side) {
      const Offsets strides = stridesOf(shapeOf(step, side), width);
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        const int64_t label = step.lists[side][axis];
        if (label < std::ssize(step.shape)) {
          kept.strides[label][side] = strides[axis];
        } else if (side == 1) {
          const auto other = std::ranges::find(step.lists[0], label) - step.lists[0].begin();
          summed.add(shapeOf(step, 1)[axis],
                     {stridesOf(shapeOf(step, 0), width)[other], strides[axis]});
        }
      }
    }
    std::vector<std::pair<const Number *, const Number *>> terms;
    for (int64_t k = 0; k < sizeOf(summed.extents); ++k)
      terms.emplace_back(valueOf(step, 0).data() + summed.offset(0, k),
                         valueOf(step, 1).data() + summed.offset(1, k));

    Numbers out(sizeOf(step.shape) * width);
    Number *target = out.data();
    kept.forBlocks(2, [&](const std::vector<Offsets> &block) {
      const std::span<const int64_t> left = block[0];
      const std::span<const int64_t> right = block[1];
      for (const auto &[a, b] : terms)
        for (size_t i = 0; i < left.size(); ++i) {
          if (width == 1)
            target[i] = ring.mulAdd(target[i], a[left[i]], b[right[i]]);
          else if constexpr (exact)
            addNegacyclicProduct(ring, target + i * width, a + left[i], b + right[i], width);
        }
      target += left.size() * width;
    });
    return out;
  }

  Numbers elementwise(const Instruction &step) const {
    Numbers out = valueOf(step, 0);
    if constexpr (!exact) {
      const RealFunction function = builtinFunction(step.text);
      for (Number &number : out) {
        if (step.kind == Kind::Function)
          number = function(std::real(number));
        else if constexpr (std::is_same_v<Ring, Complexes>)
          number = std::conj(number);
      }
    }
    return out;
  }

  /// Whether `number` lies between element `i` of `low` and element `j` of `high`.
  bool within(Number number, const Array &low, int64_t i, const Array &high, int64_t j) const {
    if constexpr (exact) {
      // A residue says nothing of its integer's size.
      const auto integer = static_cast<int64_t>(number);
      return ring.modulus != 0 || (low.integers[i] <= integer && integer <= high.integers[j]);
    } else {
      // The compiler reorders sums, so a value at an end of its range may round to just outside.
      const auto beyond = [&](double end, double excess) {
        const double scale = std::min(high.real[j] - low.real[i], std::max(std::abs(end), 1.0));
        return excess > 1e-10 * scale + 1e-15 * std::abs(end);
      };
      return !beyond(low.real[i], low.real[i] - std::real(number)) &&
             !beyond(high.real[j], std::real(number) - high.real[j]);
    }
  }

  void check(const Instruction &step) const {
    const Array &low = step.arrays[0];
    const Array &high = step.arrays[1];
    int64_t element = 0;
    broadcast(step.shape, low.shape, high.shape).forBlocks(2, [&](const auto &block) {
      for (size_t i = 0; i < block[0].size(); ++i, ++element)
        if (!within(valueOf(step, 0)[element], low, block[0][i], high, block[1][i]))
          throw Error(Error::Kind::Assumption,
                      step.text + ": " + nameElement(step.shape, element) +
                          " is outside the range that rs.assume promises; widen that range");
    });
  }

  static std::string nameElement(const Shape &shape, int64_t element) {
    std::string index;
    for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
      index.insert(0, (axis > 0 ? ", " : "") + std::to_string(element % shape[axis]));
    return shape.empty() ? "the value" : "element [" + index + "]";
  }

  Ring ring;
  const Code &code;
  std::span<const Array> inputs;
  /// The numbers in an element.
  int64_t width;
  std::vector<Numbers> values;
};

} // namespace

std::vector<Array> run(const Program &program, std::span<const Array> inputs, uint64_t modulus) {
  Code code = deserialize(program);
  int64_t rows = 1;
  for (const int64_t input : code.dynamicInputs)
    if (input < std::ssize(inputs) && !inputs[input].shape.empty())
      rows = inputs[input].shape[0];
  for (Instruction &step : code.instructions)
    std::ranges::replace(step.shape, anyRows, rows);

  if (code.numbers == Code::Numbers::Real)
    return Interpreter(Reals{}, code, inputs).run();
  if (code.numbers == Code::Numbers::Complex)
    return Interpreter(Complexes{}, code, inputs).run();
  if ((modulus & (modulus - 1)) == 0)
    return Interpreter(Words{modulus}, code, inputs).run();
  return Interpreter(Residues{modulus}, code, inputs).run();
}

} // namespace ringsmith::clear
