#include "runtime/evaluator/Evaluator.h"

#include "runtime/evaluator/Pooling.h"
#include "runtime/evaluator/Request.h"
#include "runtime/math/Error.h"
#include "runtime/math/Interrupt.h"

#include <algorithm>
#include <chrono>

namespace ringsmith {
namespace {

/// Loads the inputs of a source's next chunk, and gives its number of rows.
int64_t loadNext(const Source &source, const Manifest &manifest, Arena &arena) {
  const SharedChunk chunk = source.next();
  if (!chunk)
    return 0;
  auto block = chunk->blocks.begin();
  for (const Port *port : source.header->ports(chunk->rows != 0)) {
    if (const size_t index = manifest.indexOf(port->name); readsSecret(manifest, index))
      arena.loadInput(index, *source.header, *block);
    ++block;
  }
  return chunk->rows;
}

[[noreturn]] void refuseUnequalRows(int64_t end) {
  throw Error(Error::Kind::Input, "inputs must have equally many rows, but one ends after " +
                                      std::to_string(end) + " and another goes on");
}

/// The same for sources that go side by side, whose earlier chunks had `first` rows.
int64_t loadNext(std::span<const Source *const> table, int64_t first, const Manifest &manifest,
                 Arena &arena) {
  const int64_t rows = loadNext(*table.front(), manifest, arena);
  for (const Source *source : table.subspan(1))
    if (const int64_t own = loadNext(*source, manifest, arena); own != rows)
      refuseUnequalRows(first + std::min(own, rows));
  return rows;
}

/// Loads the carried inputs from the round before, and returns its chunk.
SharedChunk loadState(const Source &state, const Manifest &manifest, Arena &arena) {
  SharedChunk chunk = state.next();
  auto block = chunk->blocks.begin();
  for (const Output &output : manifest.outputs) {
    if (output.rounds)
      arena.loadInput(manifest.indexOf(output.name), *state.header, *block);
    block += output.anyRows ? 0 : 1;
  }
  // Only its end mark shows that a file is whole.
  while (state.next())
    pollInterrupt();
  return chunk;
}

/// An assumption that any round has broken has spoilt the state, so its witness must stay large.
void addWitnesses(const Chunk &earlier, const Header &header, Chunk &results) {
  const std::vector<uint32_t> &primes = header.parameters.ring.primes;
  const auto witnesses = std::ranges::count_if(
      header.outputs, [](const Output &output) { return output.witness && !output.anyRows; });
  for (size_t index = results.blocks.size() - witnesses; index < results.blocks.size(); ++index) {
    const Positions &own = results.blocks[index].shape.primes;
    const std::span<uint32_t> words = results.blocks[index].words();
    for (size_t i = 0; i < words.size(); ++i)
      words[i] = (words[i] + earlier.blocks[index].words()[i]) %
                 primes[own[i / header.rowWords() % own.size()]];
  }
}

} // namespace

Evaluator::Evaluator(Plan given, std::optional<Target> target)
    : plan(std::move(given)),
      fingerprint(manifest().pools() || manifest().rounds() != 0 ? fingerprintOf(plan) : ""),
      target(target) {}

/// Waits for other threads, and borrows the arena. A signal handler that calls the program in the
/// middle of a turn finds no idle arena, and so makes its own.
class Evaluator::Turn {
public:
  explicit Turn(Evaluator &owner) : owner(owner), lock(owner.mutex, std::defer_lock) {
    while (!lock.try_lock_for(interruptPeriod))
      pollInterrupt();
    if (!owner.client)
      owner.client = std::make_unique<Client>(owner.manifest(), true, owner.target);
    borrowed = std::move(owner.idleArena);
    if (!borrowed)
      borrowed = std::make_unique<Arena>(owner.plan, owner.client->encoder,
                                         owner.client->workshop.target());
  }
  Turn(const Turn &) = delete;
  Turn &operator=(const Turn &) = delete;
  ~Turn() { owner.idleArena = std::move(borrowed); }

  Arena &arena() const { return *borrowed; }

private:
  Evaluator &owner;
  std::unique_lock<std::recursive_timed_mutex> lock;
  std::unique_ptr<Arena> borrowed;
};

void Evaluator::load() { const Turn turn(*this); }

Header Evaluator::resultsHeader(const Header &key, int64_t round) const {
  Header header = headerFor(DocumentKind::Results, key.keySet, manifest());
  header.outputs = manifest().outputs;
  if (manifest().rounds() != 0) {
    header.program = fingerprint;
    header.round = round;
  }
  return header;
}

Header Evaluator::check(const Header &key, std::span<const Source> ciphertexts) const {
  return resultsHeader(key, Request(manifest(), fingerprint, key, ciphertexts).round);
}

std::optional<int64_t> Evaluator::prepare(std::vector<Array> &arrays, bool secretToo,
                                          uint64_t modulus) const {
  std::optional<int64_t> rows;
  for (size_t index = 0; index < arrays.size(); ++index) {
    const Input &input = manifest().inputs[index];
    if (input.isPublic ? isSupplied(input) : !secretToo || input.unused)
      continue;
    Array &array = arrays[index];
    array = intoSpace(std::move(array), input.type, manifest().parameters.plain, modulus);
    if (input.anyRows)
      rows = array.shape.front();
  }
  return rows;
}

void Evaluator::loadPublic(Arena &arena, const std::vector<Array> &arrays, int64_t first,
                           int64_t rows, std::optional<int64_t> count) const {
  const PlainSpace &plain = manifest().parameters.plain;
  std::vector<Array> chunk(arrays.size());
  for (size_t index = 0; index < arrays.size(); ++index) {
    const Input &input = manifest().inputs[index];
    if (!input.isPublic || isSupplied(input))
      continue;
    if (!input.anyRows)
      chunk[index] = arrays[index];
    else if (rows == 0)
      chunk[index] = intoSpace(randomValues(input), input.type, plain, plain.modulus);
    else
      chunk[index] = window(window(arrays[index], shapeWithRows(input, rows), first), input.shape);
  }
  supplyRows(manifest(), count, rows, manifest().chunkRows(), plain.modulus, chunk);
  arena.loadPublicInputs(std::move(chunk));
}

// With no rows at all the plan still runs once, for the values that have no free axis. Nothing
// reaches them from the inputs that have one, which may then hold anything.
Tally Evaluator::evaluateChunks(Arena &arena, const Header &results, Tally tally,
                                const std::vector<Array> &arrays, const Loader &load,
                                const OwningSink &sink) const {
  const bool pools = manifest().pools();
  const bool publicRows = std::ranges::any_of(manifest().inputs, [](const Input &input) {
    return input.isPublic && input.anyRows && !isSupplied(input);
  });
  for (int64_t first = 0, before = 0;;) {
    pollInterrupt();
    const int64_t rows = load(first);
    if (rows == 0 && (first != 0 || results.subtotal))
      break;
    tally = {tally.rows + rows, tally.chunks + (rows != 0 ? 1 : 0)};
    checkTally(plan, tally, /*isFinal=*/false);
    if (first == 0 || publicRows || (pools && rows != before))
      loadPublic(arena, arrays, first, rows, std::nullopt);
    arena.execute();
    if (first == 0 && !pools)
      sink(arena.results(results, 0));
    if (rows == 0)
      break;
    arena.addShares(tally.chunks - 1);
    if (results.chunkRows() != 0)
      sink(arena.results(results, rows));
    first += before = rows;
  }
  if (results.subtotal) {
    sink(arena.totals(results));
  } else if (pools) {
    checkTally(plan, tally, /*isFinal=*/true);
    loadPublic(arena, arrays, 0, 0, tally.rows);
    arena.fillPlaces(tally.chunks);
    arena.finish();
    sink(arena.results(results, 0));
  }
  return tally;
}

Tally Evaluator::addSubtotals(std::span<const Source *const> subtotals, Arena &arena,
                              const Sink &sink) const {
  Tally tally;
  for (const Source *source : subtotals) {
    const Header &header = *source->header;
    if (!std::ranges::equal(header.outputs, outputsOfSubtotal(plan), std::equal_to<Port>()))
      throw Error(Error::Kind::Format, "a subtotal does not hold its program's pools");
    const Tally own = header.subtotal.value_or(Tally{});
    tally = {tally.rows + own.rows, tally.chunks + own.chunks};
    checkTally(plan, tally, /*isFinal=*/false);
    arena.addSubtotal(header, *source->next(), tally.chunks - own.chunks);
    while (const SharedChunk rows = source->next())
      sink(rows);
  }
  return tally;
}

Header Evaluator::evaluate(const Document &key, std::span<const Source> ciphertexts,
                           std::vector<Array> arrays, const Sink &sink, Goal goal) {
  const Request request(manifest(), fingerprint, key.header, ciphertexts);
  Header results = resultsHeader(key.header, request.round);
  if (goal == Goal::Subtotal) {
    results.outputs = outputsOfSubtotal(plan);
    results.program = fingerprint;
    results.round.reset();
    results.subtotal.emplace();
  }
  const std::optional<int64_t> publicRows =
      prepare(arrays, false, manifest().parameters.plain.modulus);
  const Turn turn(*this);
  Arena &arena = turn.arena();
  arena.loadKey(key);
  arena.clearTotals();
  for (const Source *source : request.inputs) {
    loadNext(*source, manifest(), arena);
    // This reads the end mark of a ciphertext that has no rows.
    if (source->header->chunkRows() == 0)
      source->next();
  }
  const SharedChunk state = request.state ? loadState(*request.state, manifest(), arena) : nullptr;

  auto table = request.tables.begin();
  const auto loadRows = [&](int64_t first) {
    if (request.tables.empty())
      return std::min(manifest().chunkRows(), publicRows.value_or(0) - first);
    int64_t rows = 0;
    while (table != request.tables.end() &&
           (rows = loadNext(*table, first, manifest(), arena)) == 0)
      ++table;
    if (publicRows && (rows == 0 ? first < *publicRows : first + rows > *publicRows))
      refuseUnequalRows(std::min(first + rows, *publicRows));
    return rows;
  };
  const Tally tally = evaluateChunks(arena, results, addSubtotals(request.subtotals, arena, sink),
                                     arrays, loadRows, [&](std::shared_ptr<Chunk> chunk) {
                                       if (state && chunk->rows == 0 && !results.subtotal)
                                         addWitnesses(*state, results, *chunk);
                                       sink(std::move(chunk));
                                     });
  if (results.subtotal)
    results.subtotal = tally;
  return results;
}

void Evaluator::encryptAndEvaluate(Arena &arena, const KeySet &keys, std::vector<Array> arrays,
                                   const Sink &sink) const {
  const std::vector<Input> &inputs = manifest().inputs;
  const int64_t rows = prepare(arrays, true, manifest().parameters.plain.modulus).value_or(0);
  checkTally(plan, {rows}, /*isFinal=*/true);
  arena.loadKey(keys.evaluation);
  arena.clearTotals();
  Encryptor encryptor(client->workshop, client->encoder, keys.publicKey, inputs);
  const auto encryptRows = [&](int64_t first) {
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Input &input = inputs[index];
      if (readsSecret(manifest(), index) && (input.anyRows ? first < rows : first == 0))
        encryptor.encrypt(input, arrays[index], first, {},
                          [&](Algebra &source, const Batch &tile, uint32_t number) {
                            arena.copyInput(index, source, tile, number);
                          });
    }
    return std::min(manifest().chunkRows(), rows - first);
  };
  evaluateChunks(arena, resultsHeader(keys.evaluation.header), {}, arrays, encryptRows, sink);
}

std::vector<Array> Evaluator::run(std::vector<Array> arrays, std::string *warning) {
  if (clear::hasAssumption(plan.simulation))
    simulate(arrays, warning);
  const Turn turn(*this);
  const KeySet keys = client->keygen();
  const Header results = resultsHeader(keys.evaluation.header);
  Decryptor decryptor(client->workshop, client->encoder, keys.secret, manifest().outputs);
  encryptAndEvaluate(turn.arena(), keys, std::move(arrays),
                     [&](const SharedChunk &chunk) { decryptor.decrypt(results, *chunk); });
  return decryptor.finish().outputs;
}

std::vector<Array> Evaluator::simulate(std::vector<Array> arrays, std::string *warning) const {
  const int64_t rows = prepare(arrays, true, plan.simulationModulus).value_or(0);
  checkTally(plan, {rows}, /*isFinal=*/true);
  supplyRows(manifest(), rows, rows, rows, plan.simulationModulus, arrays);
  std::vector<Array> outputs = clear::run(plan.simulation, arrays, plan.simulationModulus, warning);
  for (size_t index = 0; index < outputs.size(); ++index) {
    const Output &output = manifest().outputs[index];
    outputs[index] = outOfSpace(window(outputs[index], shapeWithRows(output, rows)), output.type,
                                manifest().parameters.plain, plan.simulationModulus);
    clampToLimits(outputs[index], output);
  }
  return outputs;
}

std::vector<double> Evaluator::benchmark(size_t repeats) {
  std::vector<Array> arrays;
  std::ranges::transform(manifest().inputs, std::back_inserter(arrays), randomValues);
  // A chunk may hold more rows than a program that pools takes, or fewer than it needs.
  if (manifest().pools()) {
    const Input &count = manifest().inputs[manifest().indexOf(rowCountName)];
    const auto rows = static_cast<int64_t>(std::max(count.low.front(), 1.0L));
    for (size_t index = 0; index < arrays.size(); ++index)
      arrays[index] = window(arrays[index], shapeWithRows(manifest().inputs[index], rows));
  }
  const Turn turn(*this);
  encryptAndEvaluate(turn.arena(), client->keygen(), std::move(arrays), [](const SharedChunk &) {});
  std::vector<double> seconds(repeats);
  for (double &time : seconds) {
    pollInterrupt();
    const auto start = std::chrono::steady_clock::now();
    turn.arena().execute();
    turn.arena().finish();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return seconds;
}

} // namespace ringsmith
