#include "runtime/evaluator/Arena.h"

#include "runtime/backend/MakeBackend.h"
#include "runtime/encoding/Packing.h"
#include "runtime/kernels/Procedures.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ringsmith {
namespace {

Ring evaluationRing(const Plan &plan) {
  Ring ring = plan.manifest.parameters.ring;
  ring.primes.insert(ring.primes.end(), plan.auxiliaryPrimes.begin(), plan.auxiliaryPrimes.end());
  return ring;
}

/// Results that are stored as coefficients are first copied to rows after the plan's own. A
/// total takes them too, since no sum may read the rows that it writes.
Row spareRows(const Plan &plan) {
  const Manifest &manifest = plan.manifest;
  int64_t rows = 0;
  const bool copies = headerFor(DocumentKind::Results, {}, manifest).holdsCoefficients();
  if (copies)
    for (const Output &output : manifest.outputs)
      rows = std::max(rows, output.ciphertexts() * output.level.primes.size());
  for (const Pool &pool : plan.pools)
    rows = std::max(rows,
                    (copies ? pool.ciphertextsInTotal() : pool.ciphertexts) * pool.primes.size());
  return rows * manifest.parameters.parts();
}

/// The steps for one chunk, or else those that finish the pools; either with all procedures.
Schedule partOf(const Plan &plan, bool finishes) {
  Schedule part = plan.schedule;
  std::vector<Step> &steps = part.steps;
  const auto cut = steps.end() - static_cast<ptrdiff_t>(plan.finishingSteps);
  if (finishes)
    steps.erase(steps.begin() + static_cast<ptrdiff_t>(entryOf(steps)), cut);
  else
    steps.erase(cut, steps.end());
  return part;
}

/// All but the results. This does not hold of a plan in two parts, whose second may read any row.
void declareTemporary(const Plan &plan, Backend &backend) {
  std::vector<bool> isResult(plan.rows);
  const auto keep = [&](Row first, int64_t ciphertexts, Window primes) {
    std::fill_n(isResult.begin() + first,
                ciphertexts * plan.manifest.parameters.parts() * primes.size(), true);
  };
  for (size_t index = 0; index < plan.outputs.size(); ++index) {
    const Output &output = plan.manifest.outputs[index];
    keep(plan.outputs[index], output.ciphertexts(), output.level.primes);
  }
  for (const Pool &pool : plan.pools)
    keep(pool.share, pool.ciphertexts, pool.primes);
  for (Row row = 0; row < plan.rows; ++row)
    if (!isResult[row])
      backend.declareTemporary(row, 1);
}

double largestIn(const Array &array) {
  double largest = 0;
  for (size_t i = 0; i < array.real.size(); ++i) {
    const double imaginary = array.imaginary.empty() ? 0 : array.imaginary[i];
    const double magnitude = std::abs(array.real[i]) + std::abs(imaginary);
    largest = std::isnan(magnitude) ? HUGE_VAL : std::max(largest, magnitude);
  }
  return largest;
}

} // namespace

Arena::Arena(const Plan &plan, const Encoder &encoder, Target target)
    : plan(plan), encoder(encoder),
      backend(
          makeBackend(target, evaluationRing(plan), std::max<Row>(plan.rows + spareRows(plan), 1))),
      algebra(*backend, evaluationRing(plan)) {
  encode(plan.constants, std::vector<Array>(plan.manifest.inputs.size()));
  // All else is loaded again after an interruption, but the constants must be whole from here on.
  algebra.flush();
  if (plan.finishingSteps == 0) {
    declareTemporary(plan, *backend);
    schedule = backend->prepare(plan.schedule);
  } else {
    schedule = backend->prepare(partOf(plan, /*finishes=*/false));
    finishing = backend->prepare(partOf(plan, /*finishes=*/true));
  }
}

void Arena::encode(const HostWork &work, std::vector<Array> inputs) {
  if (work.encodings.empty())
    return;
  for (size_t index = 0; index < inputs.size(); ++index)
    inputs[index].shape = plan.manifest.inputs[index].shape;
  const uint64_t modulus = plan.manifest.parameters.plain.modulus;
  const std::vector<Array> arrays = clear::run(work.program, inputs, modulus);
  for (size_t index = 0; index < arrays.size(); ++index) {
    const Encoding &encoding = work.encodings[index];
    const Packing packing{encoding.shape, encoding.layout, arrays[index].shape};
    const double largest = largestIn(arrays[index]);
    const Batch out(encoding.first, ciphertextCount(encoding.shape, encoding.layout),
                    encoding.primes);
    const Algebra::Lifting lifting{encoder.coefficientBits(encoding.scale, largest),
                                   encoding.addend ? modulus : 0, encoding.transformed};
    algebra.lift(out, lifting, [&](uint32_t plaintext) {
      WidePolynomial polynomial = encoder.encode(arrays[index], packing.positions(plaintext),
                                                 encoding.scale, largest, Encoder::Secrecy::Public);
      // The transform of a polynomial in X^s has each value s times in a row.
      if (&work == &plan.constants && encoding.transformed &&
          plan.manifest.parameters.ring.cyclotomic == 0)
        backend->declareRuns(out.start(plaintext), out.limbs(),
                             std::countr_zero(polynomial.limbs.front().stride));
      return polynomial;
    });
  }
}

void Arena::loadKey(const Document &key) {
  if (loadedKey.lock() == key.chunks.front())
    return;
  loadedKey.reset();
  const uint32_t parts = plan.manifest.parameters.parts();
  const std::vector<SwitchingKey> &held = key.header.keys;
  for (size_t index = 0; index < plan.keys.size(); ++index) {
    if (plan.keys[index] == none)
      continue;
    const Block &block =
        key.block(std::ranges::find(held, plan.manifest.keys[index]) - held.begin());
    const Batch out(plan.keys[index], block.shape.ciphertexts * parts, block.shape.primes);
    algebra.load(out, key.header, block);
  }
  algebra.flush();
  loadedKey = key.chunks.front();
}

Batch Arena::ciphertexts(const Port &port, Row first) const {
  return {first, static_cast<uint32_t>(port.ciphertexts() * plan.manifest.parameters.parts()),
          port.level.primes.positions()};
}

void Arena::loadInput(size_t input, const Header &header, const Block &block) {
  algebra.load(ciphertexts(plan.manifest.inputs[input], plan.inputs[input]), header, block);
}

void Arena::copyInput(size_t input, Algebra &source, const Batch &tile, uint32_t first) {
  algebra.flush();
  const Row offset = first * plan.manifest.parameters.parts() * tile.limbs();
  source.copy(*backend, plan.inputs[input] + offset, tile);
}

void Arena::execute() {
  algebra.flush();
  schedule();
}

void Arena::finish() {
  algebra.flush();
  if (finishing)
    finishing();
}

Batch Arena::ciphertexts(const Pool &pool, Row first, int64_t place, int64_t count) const {
  const int64_t polynomials = pool.ciphertexts * plan.manifest.parameters.parts();
  return {static_cast<Row>(first + place * polynomials * pool.primes.size()),
          static_cast<uint32_t>(count * polynomials), pool.primes.positions()};
}

void Arena::clearTotals() {
  for (const Pool &pool : plan.pools)
    algebra.sum(ciphertexts(pool, pool.total, 0, std::max<int64_t>(pool.places, 1)), {});
}

void Arena::addShare(const Pool &pool) {
  const Batch total = ciphertexts(pool, pool.total), spare = ciphertexts(pool, plan.rows);
  algebra.sum(spare, {{total}, {ciphertexts(pool, pool.share)}});
  algebra.sum(total, {{spare}});
}

void Arena::addShares(int64_t before) {
  for (const Pool &pool : plan.pools)
    if (pool.places == 0)
      addShare(pool);
    else
      algebra.sum(ciphertexts(pool, pool.total, before), {{ciphertexts(pool, pool.share)}});
}

void Arena::addSubtotal(const Header &header, const Chunk &chunk, int64_t before) {
  const int64_t chunks = header.subtotal.value_or(Tally{}).chunks;
  for (size_t index = 0; index < plan.pools.size() && chunks != 0; ++index) {
    const Pool &pool = plan.pools[index];
    algebra.load(pool.places == 0 ? ciphertexts(pool, pool.share)
                                  : ciphertexts(pool, pool.total, before, chunks),
                 header, chunk.blocks[index]);
    if (pool.places == 0)
      addShare(pool);
  }
}

void Arena::fillPlaces(int64_t chunks) {
  for (const Pool &pool : plan.pools)
    for (int64_t place = std::max<int64_t>(chunks, 1); place < pool.places; ++place)
      algebra.sum(ciphertexts(pool, pool.total, place),
                  {{ciphertexts(pool, pool.total, place - 1)}});
}

void Arena::store(Batch batch, const Header &header, Block &block) {
  if (header.holdsCoefficients()) {
    const Batch spare(plan.rows, batch.count, batch.primes);
    algebra.sum(spare, {{batch}});
    batch = spare;
  }
  algebra.store(batch, header, block);
}

std::shared_ptr<Chunk> Arena::totals(const Header &header) {
  auto chunk = std::make_shared<Chunk>(header, 0);
  auto block = chunk->blocks.begin();
  for (const Pool &pool : plan.pools)
    store(ciphertexts(pool, pool.total, 0, std::max<int64_t>(pool.places, 1)), header, *block++);
  return chunk;
}

std::shared_ptr<Chunk> Arena::results(const Header &header, int64_t rows) {
  auto chunk = std::make_shared<Chunk>(header, rows);
  auto block = chunk->blocks.begin();
  for (size_t index = 0; index < plan.outputs.size(); ++index)
    if (const Output &output = plan.manifest.outputs[index]; output.anyRows == (rows != 0))
      store(ciphertexts(output, plan.outputs[index]), header, *block++);
  return chunk;
}

} // namespace ringsmith
