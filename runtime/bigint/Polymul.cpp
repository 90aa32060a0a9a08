// Multiplies polynomials of large coefficients: CRT, then the back end's transforms of length N.
//
// A product that fits one transform takes one. Otherwise a is cut into blocks a_i of L = N/2
// coefficients, and b into overlapping windows w_j = b[(j-1)L, (j+1)L). Then block k of the result
// is the upper half of sum_i a_i * w_(k-i), which the wrap of X^N + 1 does not reach. Before its
// start, b is zero, or continues as b[t] = -b[t+n] in a negacyclic product of any length n.
//
// The sums run in tiles of blocks by result blocks, as large as memory allows.

#include "runtime/backend/MakeBackend.h"
#include "runtime/bigint/Crt.h"
#include "runtime/kernels/Memory.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace ringsmith::bigint {
namespace {

constexpr size_t shortestTransform = 1 << 10, longestTransform = 1 << 17;
/// Larger tiles save little, and smaller multipliers are kept for the next call.
constexpr size_t mostBytes = size_t{2} << 30, mostKeptBytes = size_t{256} << 20;

/// All that a multiplier is made from.
struct Shape {
  Target target;
  size_t inputWidth;
  size_t productWidth;
  /// The most terms in a coefficient, rounded up so that similar calls share a multiplier.
  size_t terms;
  std::vector<uint64_t> modulus;
  size_t length = 0;
  /// Coefficients in a block: `length` if one transform takes all, else half of it.
  size_t blockLength = 0;
  /// The tile.
  size_t blocks = 1;
  size_t sums = 1;

  size_t windows() const { return blocks + sums - 1; }
  size_t polynomials() const { return blocks + windows() + 2 * sums; }

  size_t bytes() const {
    // A transform's tables take up to eight rows a prime.
    const size_t primes = (64 * productWidth + 64) / leastAverageBits + 1;
    return (polynomials() + 8) * primes * length * sizeof(uint32_t) +
           length * std::max(inputWidth, modulus.size()) * sizeof(uint64_t) +
           Crt::bytes(primes, inputWidth, modulus.size());
  }

  bool operator==(const Shape &) const = default;
};

/// Fits the transform and the tile to the operands and to memory. If nothing fits, it leaves the
/// smallest, for the back end to refuse.
void fit(Shape &shape, size_t aCount, size_t resultCount, bool negacyclic) {
  const size_t budget = std::min(mostBytes, memoryAllowance(shape.target));
  shape.length = shape.blockLength = std::max(shortestTransform, std::bit_ceil(resultCount));
  if (shape.length <= longestTransform && (!negacyclic || shape.length == resultCount) &&
      shape.bytes() <= budget)
    return;

  shape.length = std::clamp(2 * std::bit_ceil(std::max(aCount, resultCount / 16)),
                            shortestTransform, longestTransform);
  while (shape.length > shortestTransform && shape.bytes() > budget)
    shape.length /= 2;
  shape.blockLength = shape.length / 2;
  const size_t blocks = ceilDiv(aCount, shape.blockLength);
  const size_t sums = ceilDiv(resultCount, shape.blockLength);
  for (size_t side = std::min<size_t>(sums, 32); side > 0; --side) {
    shape.blocks = std::min(side, blocks);
    shape.sums = side;
    if (shape.bytes() <= budget)
      return;
  }
}

/// An arena of polynomials, each a row for every prime: blocks, windows, products, then sums.
class Multiplier {
public:
  explicit Multiplier(Shape wanted) : shape(std::move(wanted)) {
    const auto length = static_cast<uint32_t>(shape.length);
    ring = {.degree = length, .primes = crtPrimes(shape.productWidth, shape.terms, length)};
    backend = makeBackend(shape.target, ring, row(shape.polynomials()));
    Crt crt(ring.primes, shape.inputWidth, shape.modulus);
#ifdef RINGSMITH_CUDA
    if (shape.target == Target::Cuda)
      converter = makeCudaConverter(crt, length, std::max(shape.inputWidth, shape.modulus.size()));
#endif
    if (!converter)
      converter = makeCpuConverter(std::move(crt), length);
    startSums = backend->prepare(schedule(false));
    if (shape.blockLength < length)
      addToSums = backend->prepare(schedule(true));
  }

  void multiply(Integers a, Integers b, bool negacyclic, size_t resultCount, Results results) {
    const auto size = static_cast<int64_t>(shape.blockLength);
    const int64_t overlap = static_cast<int64_t>(shape.length) - size;
    for (size_t first = 0; first < resultCount; first += shape.sums * size) {
      for (size_t start = 0; start < a.count; start += shape.blocks * size) {
        if (overlap != 0 || a.count < shape.length)
          backend->wipe(0, row(firstProduct()));
        for (size_t i = 0; i < shape.blocks; ++i)
          place(i, size, a, start + i * size, false);
        for (size_t j = 0; j < shape.windows(); ++j) {
          const int64_t from = first - start + (j + 1 - shape.blocks) * size - overlap;
          place(shape.blocks + j, shape.length, b, from, false);
          if (negacyclic && overlap != 0)
            place(shape.blocks + j, shape.length, b, from + b.count, true);
        }
        start == 0 ? startSums() : addToSums();
      }
      for (size_t k = 0, at = first; k < shape.sums && at < resultCount; ++k, at += size)
        converter->compose(address(firstSum() + k) + overlap,
                           std::min<size_t>(size, resultCount - at),
                           {results.at(at), results.width});
    }
  }

  const Shape shape;

private:
  size_t firstProduct() const { return shape.blocks + shape.windows(); }
  size_t firstSum() const { return firstProduct() + shape.sums; }
  Row row(size_t polynomial, size_t prime = 0) const {
    return polynomial * ring.primes.size() + prime;
  }
  uint32_t *address(size_t polynomial) { return backend->data() + row(polynomial) * shape.length; }

  /// Coefficient t of the polynomial becomes ±numbers[from + t], for each t < count that has one.
  void place(size_t polynomial, int64_t count, Integers numbers, int64_t from, bool negate) {
    const int64_t begin = std::max<int64_t>(from, 0);
    const int64_t end = std::min<int64_t>(from + count, numbers.count);
    if (begin < end)
      converter->decompose(numbers.slice(begin, end - begin), negate,
                           address(polynomial) + (begin - from));
  }

  /// sum_k = inverse(sum_i forward(block_i) * forward(window_(k - i + blocks - 1))), plus sum_k if
  /// it accumulates.
  Schedule schedule(bool accumulate) const {
    Schedule steps;
    std::vector<TransformJob> forward, inverse;
    std::vector<DotJob> products, copies;
    for (uint32_t prime = 0; prime < ring.primes.size(); ++prime) {
      for (size_t input = 0; input < firstProduct(); ++input)
        forward.push_back({row(input, prime), row(input, prime), prime});
      for (size_t k = 0; k < shape.sums; ++k) {
        std::vector<Term> terms(shape.blocks);
        for (size_t i = 0; i < shape.blocks; ++i)
          terms[i] = {row(i, prime), row(2 * shape.blocks - 1 + k - i, prime)};
        const Row product = row(firstProduct() + k, prime), sum = row(firstSum() + k, prime);
        products.push_back(
            {product, prime, steps.store(terms), static_cast<uint32_t>(terms.size())});
        if (accumulate) {
          inverse.push_back({product, product, prime, 1, sum, 1});
          copies.push_back({sum, prime, steps.store(std::vector<Term>{{product}}), 1});
        } else {
          inverse.push_back({sum, product, prime});
        }
      }
    }
    steps.append(Kernel::Forward, forward);
    steps.append(Kernel::Dot, products);
    steps.append(Kernel::Inverse, inverse);
    steps.append(Kernel::Dot, copies);
    return steps;
  }

  Ring ring;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Converter> converter;
  std::function<void()> startSums, addToSums;
};

/// Setting up costs more than a product, so the last multiplier waits here for a like call. It is
/// never freed at exit, when CUDA may have shut down.
std::atomic<Multiplier *> kept;

} // namespace

void polymul(Target target, Integers a, Integers b, Number modulus, bool negacyclic,
             Results results) {
  if (a.count > b.count)
    std::swap(a, b);
  const size_t resultCount = negacyclic ? a.count : a.count + b.count - 1;
  Shape shape{target,
              std::max(a.width, b.width),
              a.width + b.width,
              std::bit_ceil(a.count),
              {modulus.begin(), modulus.end()}};

  // Under a limit, no memory is held between calls.
  std::unique_ptr<Multiplier> multiplier(kept.exchange(nullptr));
  const bool limited = memoryAllowance(target) <= INT64_MAX;
  if (limited)
    multiplier.reset();
  fit(shape, a.count, resultCount, negacyclic);
  if (!multiplier || multiplier->shape != shape) {
    multiplier.reset();
    multiplier = std::make_unique<Multiplier>(shape);
  }
  multiplier->multiply(a, b, negacyclic, resultCount, results);
  if (!limited && shape.bytes() <= mostKeptBytes)
    multiplier.reset(kept.exchange(multiplier.release()));
}

} // namespace ringsmith::bigint
