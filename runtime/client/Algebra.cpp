#include "runtime/client/Algebra.h"

#include "runtime/kernels/Conversion.h"
#include "runtime/kernels/Sampling.h"
#include "runtime/kernels/Threads.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ringsmith {
namespace {

constexpr size_t stagingWords = size_t{1} << 22;
/// So many transfers take less time than to gather their words for one.
constexpr uint32_t fewPolynomials = 4;

/// A job for each row of a batch.
template <typename Make>
auto jobsFor(const Batch &batch, Make make) {
  std::vector<std::invoke_result_t<Make, uint32_t, uint32_t>> jobs;
  for (uint32_t index = 0; index < batch.count; ++index)
    for (const uint32_t prime : batch.primes)
      jobs.push_back(make(index, prime));
  return jobs;
}

Rows rowsOf(const Batch &batch, bool isPublic) {
  const bool areAdjacent = batch.stride == batch.limbs();
  return {batch.first, areAdjacent ? none : batch.limbs(), batch.stride, isPublic};
}

/// Copies `count` rows to rows of another length, cutting them or filling them with zeros.
void copyRows(std::span<const uint32_t> from, std::span<uint32_t> to, size_t count) {
  const size_t fromWords = from.size() / count;
  const size_t toWords = to.size() / count;
  for (size_t row = 0; row < count; ++row) {
    const std::span<uint32_t> target = to.subspan(row * toWords, toWords);
    std::fill(std::copy_n(&from[row * fromWords], std::min(fromWords, toWords), target.begin()),
              target.end(), 0);
  }
}

} // namespace

void Algebra::flush() {
  if (!pending.steps.empty())
    backend.runOnce(std::exchange(pending, {}));
}

void Algebra::upload(const Batch &out, std::span<const uint32_t> words, bool isPublic) {
  flush();
  backend.upload(rowsOf(out, isPublic), words);
}

void Algebra::download(const Batch &in, std::span<uint32_t> words, bool isPublic) {
  flush();
  backend.download(rowsOf(in, isPublic), words);
}

Centred Algebra::centre(const Batch &in, long double unit, uint64_t modulus, uint64_t factor) {
  flush();
  const auto primes = std::span(ring.primes).subspan(in.primes.front(), in.limbs());
  return backend.centre({in.first, in.count, primes, unit, modulus, factor});
}

void Algebra::copy(Backend &target, Row first, const Batch &in) {
  flush();
  target.copy(first, backend, in.first, in.count * in.limbs());
}

void Algebra::stage(const Batch &out, uint32_t limbs,
                    const std::function<void(uint32_t, std::span<uint32_t>)> &fill) {
  const size_t size = size_t{limbs} * ring.length();
  const size_t group =
      std::min<size_t>(out.count, std::max<size_t>(stagingWords / size, threadCount()));
  staging.resize(std::max(staging.size(), group * size));
  for (uint32_t start = 0; start < out.count; start += group) {
    Batch rows(out.start(start), std::min<uint32_t>(group, out.count - start),
               {out.primes.begin(), out.primes.begin() + limbs});
    rows.stride = out.stride;
    parallelFor(rows.count, [&](size_t index) {
      fill(start + index, std::span(staging).subspan(index * size, size));
    });
    upload(rows, std::span(staging).first(words(rows)));
  }
}

void Algebra::lift(const Batch &out, const Lifting &lifting,
                   const std::function<WidePolynomial(uint32_t)> &make) {
  // A bit for the sign, and one to stay clear of where the conversion may round either way.
  uint32_t known = 0;
  for (double bits = 0; known < out.limbs() && bits < lifting.bits + 2;)
    bits += std::log2(ring.primes[out.primes[known++]]);
  const size_t length = ring.length();
  stage(out, known, [&](uint32_t index, std::span<uint32_t> rows) {
    const WidePolynomial polynomial = make(index);
    for (uint32_t limb = 0; limb < known; ++limb)
      polynomial.reduce(ring.primes[out.primes[limb]], rows.subspan(limb * length, length));
  });
  if (known < out.limbs())
    convert(out, known);
  const uint64_t divisor = std::max<uint64_t>(lifting.divisor, 1);
  if (lifting.addsErrors)
    draw(out, Distribution::Errors, SecretSeed().key, 0, divisor);
  if (lifting.transformed || divisor != 1)
    transform(Kernel::Forward, out, 1, divisor);
  if (!lifting.transformed && divisor != 1)
    inverse(out);
}

void Algebra::convert(const Batch &batch, uint32_t known) {
  std::vector<uint32_t> primes;
  for (const uint32_t prime : batch.primes)
    primes.push_back(ring.primes[prime]);
  const Conversion conversion(std::span(primes).first(known), std::span(primes).subspan(known));
  const Offset positions = pending.store(batch.primes);
  const Offset factors = pending.store(conversion.factors);
  const Offset matrix = pending.store(conversion.matrix);
  std::vector<Row> own(batch.limbs());
  std::vector<ConvertJob> jobs;
  for (uint32_t index = 0; index < batch.count; ++index) {
    std::iota(own.begin(), own.end(), batch.start(index));
    const Offset rows = pending.store(own);
    jobs.push_back({known, batch.limbs() - known, rows, rows + known, positions, positions + known,
                    factors, matrix});
  }
  pending.append(Kernel::Convert, jobs);
}

void Algebra::draw(const Batch &out, Distribution distribution, const Seed &key,
                   uint32_t firstNumber, uint64_t weight) {
  flush();
  backend.sample(
      {distribution, key, out.first, out.count, out.stride, out.primes, firstNumber, weight});
}

void Algebra::sample(const Batch &out, Distribution distribution) {
  draw(out, distribution, SecretSeed().key, 0);
  transform(Kernel::Forward, out);
}

// Uniform words are uniform in either domain, but under Phi_m only coefficients can be reduced.
void Algebra::expand(const Batch &out, const Seed &seed, uint32_t firstIndex) {
  draw(out, Distribution::Uniform, seed, firstIndex);
  if (ring.cyclotomic != 0)
    transform(Kernel::Forward, out);
}

void Algebra::load(const Batch &out, const Header &header, const Block &block,
                   uint32_t firstIndex) {
  const Batch stored = header.seeded ? out.part(0, 2) : out;
  const Positions &held = block.shape.primes;
  const size_t skipped = std::ranges::find(held, out.primes.front()) - held.begin();
  const size_t rowWords = header.rowWords();
  const auto wordsOf = [&](size_t polynomial, size_t count) {
    const size_t first = (size_t{firstIndex} * block.shape.parts + polynomial) * held.size();
    return block.words().subspan((first + skipped) * rowWords, count * rowWords);
  };

  if (out.primes == held && !header.holdsCoefficients())
    upload(stored, wordsOf(0, size_t{stored.count} * held.size()), /*isPublic=*/true);
  else if (stored.count <= fewPolynomials && !header.holdsCoefficients())
    for (uint32_t index = 0; index < stored.count; ++index)
      upload({stored.start(index), 1, out.primes}, wordsOf(index, out.limbs()), /*isPublic=*/true);
  else
    stage(stored, out.limbs(), [&](uint32_t index, std::span<uint32_t> rows) {
      copyRows(wordsOf(index, out.limbs()), rows, out.limbs());
    });
  if (header.holdsCoefficients())
    transform(Kernel::Forward, stored);
  if (header.seeded)
    expand(out.part(1, 2), block.seed, firstIndex);
}

void Algebra::store(const Batch &in, const Header &header, Block &block, uint32_t firstIndex) {
  const size_t size = size_t{in.limbs()} * header.rowWords();
  const std::span<uint32_t> target =
      block.words().subspan(size * firstIndex * block.shape.parts, size * in.count);
  if (!header.holdsCoefficients())
    return download(in, target, /*isPublic=*/true);
  inverse(in);
  reduce(in);
  std::vector<uint32_t> rows(words(in));
  download(in, rows);
  copyRows(rows, target, size_t{in.count} * in.limbs());
}

void Algebra::sum(const Batch &out, const std::vector<Product> &terms) {
  pending.append(Kernel::Dot, jobsFor(out, [&](uint32_t index, uint32_t prime) {
                   std::vector<Term> list;
                   list.reserve(terms.size());
                   for (const Product &term : terms)
                     list.push_back({term.a.at(index, prime),
                                     term.b ? term.b->at(index, prime) : none,
                                     term.scale.empty() ? 1 : term.scale[prime], term.galois});
                   return DotJob{out.at(index, prime), prime, pending.store(list),
                                 static_cast<uint32_t>(list.size())};
                 }));
  if (ring.cyclotomic != 0 &&
      std::ranges::any_of(terms, [](const Product &term) { return term.b.has_value(); })) {
    inverse(out);
    forward(out);
  }
}

void Algebra::transform(Kernel kernel, const Batch &batch, uint64_t factor, uint64_t divisor) {
  std::vector<uint32_t> scales(ring.primes.size(), 1);
  for (const uint32_t prime : batch.primes) {
    const uint32_t p = ring.primes[prime];
    scales[prime] = mulMod(factor % p, inverseMod(divisor % p, p), p);
  }
  pending.append(kernel, jobsFor(batch, [&](uint32_t index, uint32_t prime) {
                   const Row row = batch.at(index, prime);
                   return TransformJob{row, row, prime, scales[prime]};
                 }));
}

void Algebra::reduce(const Batch &batch) {
  pending.append(Kernel::Reduce, jobsFor(batch, [&](uint32_t index, uint32_t prime) {
                   return ReduceJob{batch.at(index, prime), batch.at(index, prime), prime};
                 }));
}

void Algebra::forward(const Batch &batch) {
  if (ring.cyclotomic != 0)
    reduce(batch);
  transform(Kernel::Forward, batch);
}

void Algebra::inverse(const Batch &batch, uint64_t factor) {
  transform(Kernel::Inverse, batch, factor);
}

} // namespace ringsmith
