// Arithmetic on batches of polynomials in a back end's arena, for the work around a compiled plan.

#pragma once

#include "runtime/encoding/WidePolynomial.h"
#include "runtime/format/Document.h"
#include "runtime/kernels/Backend.h"

namespace ringsmith {

/// `count` polynomials, each with a row for each of `primes`, `stride` rows apart.
struct Batch {
  Batch(Row first, uint32_t count, Positions primes)
      : first(first), count(count), primes(std::move(primes)), stride(limbs()) {}

  /// The rows of one polynomial.
  uint32_t limbs() const { return primes.size(); }
  /// A batch of one stands for any number of copies.
  Row start(uint32_t index) const { return first + (count == 1 ? 0 : index * stride); }
  /// `prime` is a position in the ring, and one of `primes`.
  Row at(uint32_t index, uint32_t prime) const {
    return start(index) + (std::ranges::find(primes, prime) - primes.begin());
  }

  /// Of ciphertexts that have `parts` polynomials each.
  Batch part(uint32_t index, uint32_t parts) const {
    Batch result(first + index * stride, count / parts, primes);
    result.stride = stride * parts;
    return result;
  }

  Row first;
  uint32_t count;
  Positions primes;
  uint32_t stride;
};

/// scale * a(X^galois) * b. The factors may have more primes than the sum that this is a term of.
struct Product {
  Batch a;
  std::optional<Batch> b = std::nullopt;
  /// A residue for each prime of the ring, or none for 1.
  std::vector<uint32_t> scale = {};
  uint32_t galois = 1;
};

/// Polynomials are transformed unless said otherwise, and always reduced modulo the ring's
/// polynomial. Steps gather in a schedule, which runs before the next transfer or on `flush`.
class Algebra {
public:
  Algebra(Backend &backend, Ring ring) : backend(backend), ring(std::move(ring)) {}

  struct Lifting {
    /// Every coefficient is under 2^bits in magnitude.
    unsigned bits;
    /// The polynomials are divided by this, modulo each prime, unless it is 0.
    uint64_t divisor = 0;
    bool transformed = true;
    /// Whether each gains fresh errors, which are not divided.
    bool addsErrors = false;
  };

  /// Calls `make` for each index, on several threads. Only the few rows that determine a small
  /// polynomial are computed on the host.
  void lift(const Batch &out, const Lifting &lifting,
            const std::function<WidePolynomial(uint32_t)> &make);

  /// Fresh small polynomials.
  void sample(const Batch &out, Distribution distribution);

  /// The uniform polynomials of `seed`, from number `firstIndex` on.
  void expand(const Batch &out, const Seed &seed, uint32_t firstIndex);

  /// Loads ciphertexts of a block, from number `firstIndex` on, with all of their parts.
  /// The primes of `out` are adjacent ones of the block's.
  void load(const Batch &out, const Header &header, const Block &block, uint32_t firstIndex = 0);
  /// Stores all parts that the block keeps, which are all that `in` has. If the header
  /// `holdsCoefficients`, that overwrites `in`.
  void store(const Batch &in, const Header &header, Block &block, uint32_t firstIndex = 0);

  void upload(const Batch &out, std::span<const uint32_t> words, bool isPublic = false);
  void download(const Batch &in, std::span<uint32_t> words, bool isPublic = false);
  /// As in `Centring`, on coefficients, which it overwrites. The primes of `in` are adjacent.
  Centred centre(const Batch &in, long double unit, uint64_t modulus, uint64_t factor);
  void copy(Backend &target, Row first, const Batch &in);

  /// No term may read `out`.
  void sum(const Batch &out, const std::vector<Product> &terms);
  /// In place. `forward` takes coefficients of any degree that a row can hold.
  void forward(const Batch &batch);
  void inverse(const Batch &batch, uint64_t factor = 1);

  void flush();

  size_t words(const Batch &batch) const {
    return size_t{batch.count} * batch.limbs() * ring.length();
  }

private:
  Backend &backend;

  void transform(Kernel kernel, const Batch &batch, uint64_t factor = 1, uint64_t divisor = 1);
  /// Extends the first `known` rows of each polynomial to the others.
  void convert(const Batch &batch, uint32_t known);
  void reduce(const Batch &batch);
  /// As in `Draw`, on coefficients.
  void draw(const Batch &out, Distribution distribution, const Seed &key, uint32_t firstNumber,
            uint64_t weight = 0);
  /// Uploads the first `limbs` rows of each polynomial, after `fill(index, rows)` has made them.
  void stage(const Batch &out, uint32_t limbs,
             const std::function<void(uint32_t, std::span<uint32_t>)> &fill);

  Ring ring;
  Schedule pending;
  SecretVector<uint32_t> staging;
};

} // namespace ringsmith
