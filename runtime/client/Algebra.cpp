#include "runtime/client/Algebra.h"

#include "runtime/client/Sampling.h"
#include "runtime/cpu/Threads.h"
#include "runtime/kernels/Conversion.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ringsmith {
namespace {

constexpr size_t stagingWords = size_t{1} << 22;

/// A job for each row of a batch.
template <typename Make>
auto jobsFor(const Batch &batch, Make make) {
  std::vector<std::invoke_result_t<Make, uint32_t, uint32_t>> jobs;
  for (uint32_t index = 0; index < batch.count; ++index)
    for (uint32_t prime = 0; prime < batch.primes; ++prime)
      jobs.push_back(make(index, prime));
  return jobs;
}

/// Calls `transfer(row, words)` for each run of adjacent rows.
void forEachRun(const Batch &batch, auto words, auto transfer) {
  const uint32_t runs = batch.stride == batch.primes ? 1 : batch.count;
  const size_t size = words.size() / runs;
  for (uint32_t run = 0; run < runs; ++run)
    transfer(batch.at(run, 0), words.subspan(run * size, size));
}

} // namespace

void Algebra::flush() {
  if (!pending.steps.empty())
    backend.prepare(std::exchange(pending, {}))();
}

void Algebra::upload(const Batch &out, std::span<const uint32_t> words) {
  flush();
  forEachRun(out, words, [&](Row row, auto run) { backend.upload(row, run); });
}

void Algebra::download(const Batch &in, std::span<uint32_t> words) {
  flush();
  forEachRun(in, words, [&](Row row, auto run) { backend.download(row, run); });
}

void Algebra::copy(Backend &target, Row first, const Batch &in) {
  flush();
  target.copy(first, backend, in.first, in.count * in.primes);
}

void Algebra::stage(const Batch &out, uint32_t primes,
                    const std::function<void(uint32_t, std::span<uint32_t>)> &fill) {
  const size_t size = size_t{primes} * ring.length();
  const size_t group =
      std::min<size_t>(out.count, std::max<size_t>(stagingWords / size, cpu::threadCount()));
  staging.resize(std::max(staging.size(), group * size));
  for (uint32_t start = 0; start < out.count; start += group) {
    Batch rows(out.at(start, 0), std::min<uint32_t>(group, out.count - start), primes);
    rows.stride = out.stride;
    cpu::parallelFor(rows.count, [&](size_t index) {
      fill(start + index, std::span(staging).subspan(index * size, size));
    });
    upload(rows, std::span(staging).first(words(rows)));
  }
}

void Algebra::lift(const Batch &out, const Lifting &lifting,
                   const std::function<WidePolynomial(uint32_t)> &make) {
  // A bit for the sign, and one to stay clear of where the conversion may round either way.
  uint32_t known = 0;
  for (double bits = 0; known < out.primes && bits < lifting.bits + 2;)
    bits += std::log2(ring.primes[known++]);
  const size_t length = ring.length();
  stage(out, known, [&](uint32_t index, std::span<uint32_t> rows) {
    const WidePolynomial polynomial = make(index);
    for (uint32_t prime = 0; prime < known; ++prime)
      polynomial.reduce(ring.primes[prime], rows.subspan(prime * length, length));
  });
  if (known < out.primes)
    convert(out, known);
  if (lifting.transformed || lifting.divisor != 0)
    transform(Kernel::Forward, out, lifting.divisor);
  if (!lifting.transformed && lifting.divisor != 0)
    inverse(out);
}

void Algebra::convert(const Batch &batch, uint32_t knownPrimes) {
  const uint32_t others = batch.primes - knownPrimes;
  const std::span<const uint32_t> primes = ring.primes;
  const Conversion conversion(primes.first(knownPrimes), primes.subspan(knownPrimes, others));
  const auto storeRange = [&](uint32_t first) {
    std::vector<uint32_t> range(batch.primes);
    std::iota(range.begin(), range.end(), first);
    return pending.store(range);
  };
  const Offset positions = storeRange(0);
  const Offset factors = pending.store(conversion.factors);
  const Offset matrix = pending.store(conversion.matrix);
  std::vector<ConvertJob> jobs;
  for (uint32_t index = 0; index < batch.count; ++index) {
    const Offset rows = storeRange(batch.at(index, 0));
    jobs.push_back({knownPrimes, others, rows, rows + knownPrimes, positions,
                    positions + knownPrimes, factors, matrix});
  }
  pending.append(Kernel::Convert, jobs);
}

// Uniform words are uniform in either domain, but under Phi_m only coefficients can be reduced.
void Algebra::expand(const Batch &out, const Seed &seed, uint32_t firstIndex) {
  const size_t length = ring.length();
  stage(out, out.primes, [&](uint32_t index, std::span<uint32_t> rows) {
    cpu::parallelFor(out.primes, [&](size_t prime) {
      const std::span<uint32_t> row = rows.subspan(prime * length, length);
      expandSeed(seed, firstIndex + index, prime, ring.primes[prime], row.first(ring.degree));
      std::ranges::fill(row.subspan(ring.degree), 0);
    });
  });
  if (ring.cyclotomic != 0)
    transform(Kernel::Forward, out);
}

void Algebra::load(const Batch &out, const Header &header, const Block &block,
                   uint32_t firstIndex) {
  const Batch stored = header.seeded ? out.part(0, 2) : out;
  const size_t size = size_t{block.shape.primes} * ring.length();
  const auto source = block.words().subspan(size * firstIndex * block.shape.parts);
  if (stored.primes == block.shape.primes)
    upload(stored, source.first(words(stored)));
  else
    for (uint32_t index = 0; index < stored.count; ++index) {
      const Batch one(stored.at(index, 0), 1, stored.primes);
      upload(one, source.subspan(index * size, words(one)));
    }
  if (header.seeded)
    expand(out.part(1, 2), block.seed, firstIndex);
}

void Algebra::store(const Batch &in, Block &block, uint32_t firstIndex) {
  const size_t size = size_t{block.shape.parts} * in.primes * ring.length();
  download(in, block.words().subspan(size * firstIndex, words(in)));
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

void Algebra::transform(Kernel kernel, const Batch &batch, uint64_t divisor) {
  std::vector<uint32_t> scales;
  for (const uint32_t prime : std::span(ring.primes).first(batch.primes))
    scales.push_back(divisor != 0 ? inverseMod(divisor % prime, prime) : 1);
  pending.append(kernel, jobsFor(batch, [&](uint32_t index, uint32_t prime) {
                   const Row row = batch.at(index, prime);
                   return TransformJob{row, row, prime, scales[prime]};
                 }));
}

void Algebra::forward(const Batch &batch) {
  if (ring.cyclotomic != 0)
    pending.append(Kernel::Reduce, jobsFor(batch, [&](uint32_t index, uint32_t prime) {
                     return ReduceJob{batch.at(index, prime), batch.at(index, prime), prime};
                   }));
  transform(Kernel::Forward, batch);
}

void Algebra::inverse(const Batch &batch) { transform(Kernel::Inverse, batch); }

} // namespace ringsmith
