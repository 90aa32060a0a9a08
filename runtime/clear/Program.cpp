// The interpreter. It takes a chunk of rows at a time, runs one instruction at a time on it, and
// frees each array after its last use. Loops take a block of steps at once, so that strided reads
// stay in the cache.

#include "runtime/clear/Instruction.h"
#include "runtime/clear/Lifetimes.h"
#include "runtime/clear/Loops.h"
#include "runtime/clear/Order.h"
#include "runtime/clear/Rings.h"
#include "runtime/math/Error.h"
#include "runtime/math/Interrupt.h"

#include <gmp.h>

#include <algorithm>
#include <cmath>

namespace ringsmith::clear {
namespace {

using Kind = Instruction::Kind;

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
  pollInterrupt();
  mpn_mul_n(product.data(), left.data(), right.data(), 3 * n);
  for (int64_t i = 0; i < 2 * n; ++i) {
    const mp_limb_t *words = &product[3 * i];
    const uint64_t coefficient = ring.modulus ? mpn_mod_1(words, 3, ring.modulus) : words[0];
    sum[i % n] = ring.mulAdd(sum[i % n], coefficient, i < n ? 1 : ring.modulus - 1);
  }
}

bool isDynamic(const Shape &shape) { return std::ranges::count(shape, anyRows) > 0; }

Shape withRows(Shape shape, int64_t rows) {
  std::ranges::replace(shape, anyRows, rows);
  return shape;
}

/// A chunk of the inputs' rows.
struct Rows {
  int64_t first = 0, count = 0, total = 1;

  bool areLast() const { return first + count == total; }
};

template <typename Ring>
class Interpreter {
  using Number = typename Ring::Number;
  using Numbers = std::vector<Number>;
  static constexpr bool exact = std::is_integral_v<Number>;

public:
  /// `totals` has a place for each instruction, in which pools keep their sums between chunks.
  Interpreter(Ring ring, const Code &code, std::span<const Array> inputs, Rows rows,
              std::span<Numbers> totals, std::string *warning)
      : ring(ring), code(code), inputs(inputs), rows(rows), totals(totals), warning(warning),
        width(std::max<int64_t>(code.polynomialLength, 1)), values(code.instructions.size()) {}

  /// The values of the instructions, of which only the results are kept.
  std::vector<Numbers> run() {
    const std::vector<std::vector<size_t>> dying = dyingAfter(code);
    // For each Repeat, the rounds that its loop has run since it was entered.
    std::vector<int64_t> rounds(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      pollInterrupt();
      const Instruction &step = code.instructions[i];
      if (step.kind == Kind::Repeat) {
        const Repeat loop(step);
        advance(step, loop.firstState);
        if (++rounds[i] < loop.count) {
          i = loop.body - 1;
          continue;
        }
        rounds[i] = 0;
      } else {
        values[i] = evaluate(step);
      }
      for (const size_t dead : dying[i])
        values[dead] = Numbers();
    }
    return std::move(values);
  }

private:
  /// Counts operations on numbers, and polls after about a tenth of a millisecond of them.
  void pollAfter(size_t operations) const {
    unpolled += operations;
    if (unpolled >= 1 << 16) {
      unpolled = 0;
      pollInterrupt();
    }
  }

  Shape shapeOf(const Instruction &step) const { return withRows(step.shape, rows.count); }
  Shape shapeOf(const Instruction &step, size_t operand) const {
    return shapeOf(code.instructions[step.operands[operand]]);
  }
  const Numbers &valueOf(const Instruction &step, size_t operand) const {
    return values[step.operands[operand]];
  }

  /// All at once, because one state may be the next value of another.
  void advance(const Instruction &repeat, size_t firstState) {
    std::vector<Numbers> next;
    next.reserve(repeat.operands.size());
    for (const int64_t operand : repeat.operands)
      next.push_back(values[operand]);
    std::ranges::move(next, values.begin() + firstState);
  }

  Numbers evaluate(const Instruction &step) const {
    if (rows.count == 0 && isDynamic(step.shape))
      return {};
    switch (step.kind) {
    case Kind::Input:
      return input(step);
    case Kind::Constant:
      return spread(ring.read(step.arrays[0]), shapeOf(step));
    case Kind::Linear:
      return linear(step);
    case Kind::Add:
      return add(step);
    case Kind::Contract:
      return contract(step);
    case Kind::Product:
      return product(step);
    case Kind::Pool:
      return pool(step, totals[&step - code.instructions.data()]);
    case Kind::Collect:
      return collect(step, totals[&step - code.instructions.data()]);
    case Kind::Assume:
      // Until the last chunk, a pool lacks rows.
      if (isDynamic(step.shape) || rows.areLast())
        check(step);
      return valueOf(step, 0);
    case Kind::Polynomial:
      return polynomial(step);
    case Kind::Order:
      return order(step);
    case Kind::Table:
      return table(step);
    case Kind::Settle:
      return settle(step);
    case Kind::State:
    case Kind::Copy:
      return valueOf(step, 0);
    default:
      return elementwise(step);
    }
  }

  Numbers input(const Instruction &step) const {
    const auto number = static_cast<size_t>(step.lists[0][0]);
    if (number >= inputs.size() || inputs[number].shape != withRows(step.shape, rows.total))
      throw Error(Error::Kind::Input,
                  "input " + std::to_string(number) + " is missing or has the wrong shape");
    const auto chunk = [&](const auto &all) {
      const int64_t row = rows.total > 0 ? std::ssize(all) / rows.total : 0;
      const auto first = all.begin() + rows.first * row;
      return isDynamic(step.shape) ? std::vector(first, first + rows.count * row) : all;
    };
    const Array &whole = inputs[number];
    const Array array{{}, chunk(whole.real), chunk(whole.imaginary), chunk(whole.integers)};
    // Unlike constants, inputs come reduced, and a residue may pass int64.
    if constexpr (exact)
      return spread(Words::read(array), shapeOf(step));
    return spread(ring.read(array), shapeOf(step));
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
    Numbers out(sizeOf(shapeOf(step)) * width);
    const size_t count = step.operands.size();
    const size_t rank = shapeOf(step).size();
    if (count == 0)
      return out;
    const Offsets &carried = step.lists[0];

    // Arrays are numbered as the operands are, and the result comes last.
    std::vector<Offsets> strides;
    std::vector<Loops> active(count + 1);
    Offsets firstColumn{0};
    for (size_t j = 0; j < count; ++j) {
      const Shape shape = shapeOf(step, j);
      strides.push_back(stridesOf(shape, width));
      const auto passing = std::span(carried).subspan(j * rank, rank);
      for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
        if (std::ranges::count(passing, axis) == 0)
          active[j].add(shape[axis], {strides[j][axis]});
      firstColumn.push_back(firstColumn.back() + sizeOf(active[j].extents));
    }
    Loops loops;
    const Offsets outStrides = stridesOf(shapeOf(step), width);
    for (size_t axis = 0; axis < rank; ++axis) {
      if (carried[axis] == -1) {
        active[count].add(shapeOf(step)[axis], {outStrides[axis]});
        continue;
      }
      Offsets steps(count + 1, outStrides[axis]);
      for (size_t j = 0; j < count; ++j)
        steps[j] = carried[axis] == repeatedAxis ? 0 : strides[j][carried[j * rank + axis]];
      loops.add(shapeOf(step)[axis], std::move(steps));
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
      pollAfter(1);
      const int64_t column = step.lists[2][terms.size()];
      const size_t j = std::ranges::upper_bound(firstColumn, column) - firstColumn.begin() - 1;
      terms.push_back({out.data() + active[count].offset(0, step.lists[1][terms.size()]),
                       valueOf(step, j).data() + active[j].offset(0, column - firstColumn[j]), j,
                       weight});
    }
    loops.forBlocks(count + 1, [&](const std::vector<Offsets> &block) {
      const std::span<const int64_t> to = block[count];
      for (const Term term : terms) {
        pollAfter(to.size());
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
    out.reserve(sizeOf(shapeOf(step)) * width);
    const Numbers &a = valueOf(step, 0);
    const Numbers &b = valueOf(step, 1);
    broadcast(shapeOf(step), shapeOf(step, 0), shapeOf(step, 1))
        .forBlocks(2, [&](const auto &block) {
          pollAfter(block[0].size());
          for (size_t i = 0; i < block[0].size(); ++i)
            out.push_back(ring.mulAdd(a[block[0][i]], b[block[1][i]], 1));
        });
    return out;
  }

  // out[kept labels] = sum over the other labels of a[its labels] * b[its labels]
  Numbers contract(const Instruction &step) const {
    Loops kept, summed;
    for (const int64_t extent : shapeOf(step))
      kept.add(extent, {0, 0});
    for (size_t side = 0; side < 2; ++side) {
      const Offsets strides = stridesOf(shapeOf(step, side), width);
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        const int64_t label = step.lists[side][axis];
        if (label < std::ssize(shapeOf(step))) {
          kept.strides[label][side] = strides[axis];
        } else if (side == 1) {
          const auto other = std::ranges::find(step.lists[0], label) - step.lists[0].begin();
          summed.add(shapeOf(step, 1)[axis],
                     {stridesOf(shapeOf(step, 0), width)[other], strides[axis]});
        }
      }
    }
    std::vector<std::pair<const Number *, const Number *>> terms;
    terms.reserve(sizeOf(summed.extents));
    for (int64_t k = 0; k < sizeOf(summed.extents); ++k)
      terms.emplace_back(valueOf(step, 0).data() + summed.offset(0, k),
                         valueOf(step, 1).data() + summed.offset(1, k));

    Numbers out(sizeOf(shapeOf(step)) * width);
    Number *target = out.data();
    kept.forBlocks(2, [&](const std::vector<Offsets> &block) {
      const std::span<const int64_t> left = block[0];
      const std::span<const int64_t> right = block[1];
      for (const auto &[a, b] : terms) {
        pollAfter(left.size());
        for (size_t i = 0; i < left.size(); ++i)
          addProduct(target + i * width, a + left[i], b + right[i]);
      }
      target += left.size() * width;
    });
    return out;
  }

  // out[kept axes] = product over the other axes of in[all axes]
  Numbers product(const Instruction &step) const {
    const Shape shape = shapeOf(step, 0);
    const Offsets strides = stridesOf(shape, width);
    Loops kept, folded;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      (std::ranges::count(step.lists[0], axis) ? folded : kept).add(shape[axis], {strides[axis]});

    Offsets offsets(sizeOf(folded.extents));
    for (int64_t k = 0; k < std::ssize(offsets); ++k)
      offsets[k] = folded.offset(0, k);

    Numbers out, factors(offsets.size() * width), pair(width);
    for (int64_t i = 0; i < sizeOf(kept.extents); ++i) {
      const Number *first = valueOf(step, 0).data() + kept.offset(0, i);
      for (size_t k = 0; k < offsets.size(); ++k)
        std::copy_n(first + offsets[k], width, &factors[k * width]);
      // By halves, as the direct call does: a running product could overflow where this does not.
      for (size_t count = offsets.size(); count > 1; count -= count / 2) {
        const size_t half = count / 2;
        for (size_t k = 0; k < half; ++k) {
          pollAfter(width);
          std::ranges::fill(pair, Number{});
          addProduct(pair.data(), &factors[k * width], &factors[(half + k) * width]);
          std::ranges::copy(pair, &factors[k * width]);
        }
        if (count % 2 == 1)
          std::copy_n(&factors[(count - 1) * width], width, &factors[half * width]);
      }
      out.insert(out.end(), factors.begin(), factors.begin() + width);
    }
    return out;
  }

  // total[before, after] += in[before, row, after]
  Numbers pool(const Instruction &step, Numbers &total) const {
    const Shape &shape = code.instructions[step.operands[0]].shape;
    const int64_t after = sizeOf(Shape(std::ranges::find(shape, anyRows) + 1, shape.end())) * width;
    total.resize(sizeOf(step.shape) * width);
    const Numbers &terms = valueOf(step, 0);
    for (int64_t i = 0; i < std::ssize(terms); ++i) {
      Number &sum = total[i / (rows.count * after) * after + i % after];
      sum = ring.mulAdd(sum, terms[i], 1);
    }
    Numbers out = total;
    if (step.operands.size() > 2)
      for (Number &number : out)
        number = ring.mulAdd(0, number, valueOf(step, 2)[0]);
    return out;
  }

  Numbers collect(const Instruction &step, Numbers &earlier) const {
    earlier.insert(earlier.end(), valueOf(step, 0).begin(), valueOf(step, 0).end());
    const size_t row = sizeOf(Shape(step.shape.begin() + 2, step.shape.end())) * width;
    Numbers out = earlier;
    out.resize(sizeOf(step.shape) * width);
    for (size_t i = std::max(earlier.size(), row); i < out.size(); ++i)
      out[i] = out[i - row];
    return out;
  }

  /// sum += a * b, for one element.
  void addProduct(Number *sum, const Number *a, const Number *b) const {
    if (width == 1)
      *sum = ring.mulAdd(*sum, *a, *b);
    else if constexpr (exact)
      addNegacyclicProduct(ring, sum, a, b, width);
  }

  // Horner:    b_k = c_k + x b_(k+1)
  // Clenshaw:  b_k = c_k + 2 x b_(k+1) - b_(k+2), with x in place of 2 x when k is 0
  // The value is b_0.
  Numbers polynomial(const Instruction &step) const {
    const bool chebyshev = step.lists[0][0] == 1;
    const Numbers coefficients = ring.read(step.arrays[0]);
    const Number minusOne = ring.read({{}, {}, {}, {-1}}).front();
    Numbers out = valueOf(step, 0);
    Numbers twice(width), b(width), b1(width), b2(width);
    for (Number *x = out.data(); x != out.data() + out.size(); x += width) {
      for (int64_t i = 0; i < width; ++i) {
        twice[i] = ring.mulAdd(x[i], x[i], 1);
        b1[i] = b2[i] = 0;
      }
      for (size_t k = coefficients.size(); k-- > 0;) {
        pollAfter(width);
        for (int64_t i = 0; i < width; ++i)
          b[i] = chebyshev ? ring.mulAdd(0, b2[i], minusOne) : Number{};
        b[0] = ring.mulAdd(b[0], coefficients[k], 1);
        addProduct(b.data(), chebyshev && k != 0 ? twice.data() : x, b1.data());
        b2.swap(b1);
        b1.swap(b);
      }
      std::ranges::copy(b1, x);
    }
    return out;
  }

  Numbers elementwise(const Instruction &step) const {
    Numbers out = valueOf(step, 0);
    if constexpr (!exact) {
      const Function *function = builtinFunction(step.text);
      for (Number &number : out) {
        pollAfter(1);
        if (step.kind == Kind::Function)
          number = function->value(std::real(number));
        else if constexpr (!std::is_floating_point_v<Number>)
          number = std::conj(number);
      }
    }
    return out;
  }

  Numbers order(const Instruction &step) const {
    const auto kind = static_cast<Instruction::Order>(step.lists[0][0]);
    const Numbers &a = valueOf(step, 0);
    const Numbers &b = valueOf(step, 1);
    Numbers out;
    broadcast(shapeOf(step), shapeOf(step, 0), shapeOf(step, 1))
        .forBlocks(2, [&](const auto &block) {
          pollAfter(block[0].size());
          for (size_t i = 0; i < block[0].size(); ++i)
            out.push_back(
                numberOf(ring, ordered(kind, realOf(ring, a[block[0][i]]),
                                       realOf(ring, b[block[1][i]]), step.arrays[0].real[0])));
        });
    return out;
  }

  Numbers table(const Instruction &step) const {
    const std::vector<int64_t> &entries = step.lists[1];
    const Number offset = numberOf(ring, -static_cast<long double>(step.lists[0][0]));
    Numbers out = valueOf(step, 0);
    for (Number &number : out) {
      pollAfter(1);
      // Only a broken assumption leaves the table.
      const long double place = realOf(ring, ring.mulAdd(number, offset, 1));
      number = numberOf(
          ring,
          entries[static_cast<size_t>(std::clamp<long double>(place, 0, entries.size() - 1))]);
    }
    return out;
  }

  Numbers settle(const Instruction &step) const {
    Numbers out = valueOf(step, 0);
    for (int64_t element = 0; element < std::ssize(out); ++element) {
      pollAfter(1);
      long double twice = 2 * realOf(ring, out[element]);
      if (!step.arrays.empty()) {
        const std::vector<double> &undecided = step.arrays[0].real;
        if (warning && warning->empty() && undecided[0] < twice && twice < undecided[1])
          *warning = step.text + ": this compares reals that differ by less than resolution=, so " +
                     "the result may be unlike NumPy's, or fail to decrypt";
        if (std::abs(twice) < -undecided[2])
          twice = -undecided[2];
      }
      out[element] = numberOf(ring, twice);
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
      const auto real = static_cast<double>(std::real(number));
      return !beyond(low.real[i], low.real[i] - real) && !beyond(high.real[j], real - high.real[j]);
    }
  }

  void check(const Instruction &step) const {
    const Array &low = step.arrays[0];
    const Array &high = step.arrays[1];
    int64_t element = 0;
    broadcast(shapeOf(step), low.shape, high.shape).forBlocks(2, [&](const auto &block) {
      for (size_t i = 0; i < block[0].size(); ++i, ++element)
        if (!within(valueOf(step, 0)[element], low, block[0][i], high, block[1][i]))
          throw Error(Error::Kind::Assumption, step.text + ": " + nameElement(step, element) +
                                                   " is outside the range that rs.assume promises "
                                                   "or the samples have shown; widen that range");
    });
  }

  std::string nameElement(const Instruction &step, int64_t element) const {
    const Shape shape = shapeOf(step);
    std::string index;
    for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
      index.insert(0, (axis > 0 ? ", " : "") +
                          std::to_string(element % shape[axis] +
                                         (step.shape[axis] == anyRows ? rows.first : 0)));
    return shape.empty() ? "the value" : "element [" + index + "]";
  }

  Ring ring;
  const Code &code;
  std::span<const Array> inputs;
  Rows rows;
  std::span<Numbers> totals;
  std::string *warning;
  /// The numbers in an element.
  int64_t width;
  std::vector<Numbers> values;
  mutable size_t unpolled = 0;
};

/// How many of `rows` to take at once, so that no value holds many numbers.
int64_t chunkRows(const Code &code, int64_t rows) {
  constexpr int64_t maxNumbers = int64_t{1} << 21;
  for (const int64_t result : code.results)
    if (const Shape &shape = code.instructions[result].shape;
        isDynamic(shape) && shape[0] != anyRows)
      return rows;
  int64_t widest = 1;
  for (const Instruction &step : code.instructions)
    if (isDynamic(step.shape))
      widest = std::max(widest, sizeOf(withRows(step.shape, 1)));
  return std::max<int64_t>(maxNumbers / widest / std::max<int64_t>(code.polynomialLength, 1), 1);
}

template <typename Ring>
std::vector<Array> runInChunks(Ring ring, const Code &code, std::span<const Array> inputs,
                               std::string *warning) {
  Rows rows;
  for (const int64_t input : code.dynamicInputs)
    if (input < std::ssize(inputs) && !inputs[input].shape.empty())
      rows.total = inputs[input].shape[0];
  std::vector<std::vector<typename Ring::Number>> numbers(code.results.size()),
      totals(code.instructions.size());
  const int64_t chunk = chunkRows(code, rows.total);
  do {
    rows.count = std::min(chunk, rows.total - rows.first);
    const auto values = Interpreter(ring, code, inputs, rows, totals, warning).run();
    for (size_t i = 0; i < numbers.size(); ++i) {
      const auto &part = values[code.results[i]];
      if (rows.areLast() || isDynamic(code.instructions[code.results[i]].shape))
        numbers[i].insert(numbers[i].end(), part.begin(), part.end());
    }
    rows.first += rows.count;
  } while (rows.first < rows.total);

  std::vector<Array> results(numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    results[i].shape = withRows(code.instructions[code.results[i]].shape, rows.total);
    ring.write(numbers[i], results[i]);
  }
  return results;
}

} // namespace

std::vector<Array> run(const Program &program, std::span<const Array> inputs, uint64_t modulus,
                       std::string *warning) {
  const Code code = deserialize(program);
  if (code.numbers == Code::Numbers::Real)
    return runInChunks(Reals<double>{}, code, inputs, warning);
  if (code.numbers == Code::Numbers::Complex)
    return runInChunks(Complexes<double>{}, code, inputs, warning);
  if (code.numbers == Code::Numbers::LongReal)
    return runInChunks(Reals<long double>{}, code, inputs, warning);
  if (code.numbers == Code::Numbers::LongComplex)
    return runInChunks(Complexes<long double>{}, code, inputs, warning);
  if ((modulus & (modulus - 1)) == 0)
    return runInChunks(Words{modulus}, code, inputs, warning);
  return runInChunks(Residues{modulus}, code, inputs, warning);
}

} // namespace ringsmith::clear
