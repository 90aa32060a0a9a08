#include "runtime/evaluator/Evaluator.h"

#include "runtime/math/Error.h"
#include "runtime/math/Interrupt.h"

#include <algorithm>
#include <chrono>

namespace ringsmith {
namespace {

size_t indexOf(const std::string &name, const Manifest &manifest) {
  return std::ranges::find(manifest.inputs, name, &Input::name) - manifest.inputs.begin();
}

/// Whether a program that declares `expected` is right for all that `given` may hold.
bool covers(const Input &expected, const Input &given) {
  if (expected.isPublic || !std::equal_to<Port>()(expected, given))
    return false;
  if (!expected.columns.empty() && !given.columns.empty() && expected.columns != given.columns)
    return false;
  if (expected.high.empty() || given.high.empty())
    return true;
  Shape shape;
  std::ranges::transform(expected.rangeShape, given.rangeShape, std::back_inserter(shape),
                         std::ranges::max);
  for (int64_t index = elementCount(shape); index-- > 0;) {
    const Range outer = rangeAt(expected, shape, index);
    const Range inner = rangeAt(given, shape, index);
    if (inner.low < outer.low || inner.high > outer.high)
      return false;
  }
  return true;
}

/// For each ciphertext of an input, the primes that its files hold.
std::vector<Window> sentPrimes(const Input &input) {
  std::vector<Window> windows;
  for (const auto &[count, primes] : input.sent)
    windows.insert(windows.end(), count, primes);
  windows.resize(input.ciphertexts(), input.level.primes);
  return windows;
}

/// Whether `given` holds every row that a program which declares `expected` reads.
bool holdsRowsOf(const Input &expected, const Input &given) {
  return std::ranges::equal(sentPrimes(expected), sentPrimes(given), [](Window read, Window held) {
    return read.size() == 0 || held.contains(read);
  });
}

} // namespace

Evaluator::Evaluator(Plan plan, std::optional<Target> target)
    : plan(std::move(plan)), target(target) {}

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
      borrowed = std::make_unique<Arena>(owner.plan, owner.client->encoder, owner.client->target());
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

Header Evaluator::resultsHeader(const Header &key) const {
  Header header = headerFor(DocumentKind::Results, key.keySet, manifest());
  header.outputs = manifest().outputs;
  return header;
}

Header Evaluator::check(const Header &key, std::span<const Source> ciphertexts) const {
  requireKind(key, DocumentKind::EvaluationKey);
  key.requireParameters(manifest().parameters);
  for (const SwitchingKey &needed : manifest().keys)
    if (std::ranges::count(key.keys, needed) == 0)
      throw Error(Error::Kind::KeyMismatch,
                  key.describe() + " lacks a key that this program needs; make new keys from its "
                                   "manifest");

  const std::vector<Input> &inputs = manifest().inputs;
  std::vector<bool> given(inputs.size());
  for (const Source &source : ciphertexts) {
    requireKind(*source.header, DocumentKind::Inputs);
    source.header->requireKeySet(key);
    for (const Input &input : source.header->inputs) {
      const size_t index = indexOf(input.name, manifest());
      if (index == inputs.size() || !covers(inputs[index], input))
        throw Error(Error::Kind::KeyMismatch,
                    "'" + input.name +
                        "' was encrypted for another program, with other inputs, "
                        "shapes, columns or ranges; encrypt it with this one's manifest");
      if (!holdsRowsOf(inputs[index], input))
        throw Error(Error::Kind::KeyMismatch,
                    "'" + input.name +
                        "' was encrypted for another program, and lacks residues that this one "
                        "reads; encrypt it with this one's manifest");
      if (given[index])
        throw Error(Error::Kind::Input, "two ciphertexts hold the input '" + input.name + "'");
      given[index] = true;
    }
  }
  for (size_t index = 0; index < inputs.size(); ++index)
    if (!inputs[index].isPublic && !given[index])
      throw Error(Error::Kind::Input, "no ciphertext holds the input '" + inputs[index].name + "'");
  return resultsHeader(key);
}

std::optional<int64_t> Evaluator::prepare(std::vector<Array> &arrays, bool secretToo,
                                          uint64_t modulus) const {
  std::optional<int64_t> rows;
  for (size_t index = 0; index < arrays.size(); ++index) {
    const Input &input = manifest().inputs[index];
    if (!input.isPublic && !secretToo)
      continue;
    Array &array = arrays[index];
    array = intoSpace(std::move(array), input.type, manifest().parameters.plain, modulus);
    if (input.anyRows)
      rows = array.shape.front();
  }
  return rows;
}

// With no rows at all the plan still runs once, for the outputs that have no free axis. Nothing
// reaches them from the inputs that have one, which may then hold anything.
void Evaluator::evaluateChunks(Arena &arena, const Header &results,
                               const std::vector<Array> &arrays, const Loader &load,
                               const Sink &sink) const {
  const std::vector<Input> &inputs = manifest().inputs;
  const PlainSpace &plain = manifest().parameters.plain;
  const bool publicRows = std::ranges::any_of(
      inputs, [](const Input &input) { return input.isPublic && input.anyRows; });
  const auto publicChunk = [&](int64_t first, int64_t rows) {
    std::vector<Array> chunk(inputs.size());
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Input &input = inputs[index];
      if (input.isPublic && input.anyRows && rows == 0)
        chunk[index] = intoSpace(randomValues(input), input.type, plain, plain.modulus);
      else if (input.isPublic)
        chunk[index] = window(arrays[index], input.shape, input.anyRows ? first : 0);
    }
    return chunk;
  };

  for (int64_t first = 0;;) {
    pollInterrupt();
    const int64_t rows = load(first);
    if (rows == 0 && first != 0)
      return;
    if (first == 0 || publicRows)
      arena.loadPublicInputs(publicChunk(first, rows));
    arena.execute();
    if (first == 0)
      sink(arena.results(results, 0));
    if (rows == 0)
      return;
    if (results.chunkRows() != 0)
      sink(arena.results(results, rows));
    first += rows;
  }
}

void Evaluator::evaluate(const Document &key, std::span<const Source> ciphertexts,
                         std::vector<Array> arrays, const Sink &sink) {
  const Header results = check(key.header, ciphertexts);
  const std::optional<int64_t> publicRows =
      prepare(arrays, false, manifest().parameters.plain.modulus);
  const Turn turn(*this);
  Arena &arena = turn.arena();
  arena.loadKey(key);
  const auto loadNext = [&](const Source &source) -> int64_t {
    const SharedChunk chunk = source.next();
    if (!chunk)
      return 0;
    auto block = chunk->blocks.begin();
    for (const Port *port : source.header->ports(chunk->rows != 0))
      arena.loadInput(indexOf(port->name, manifest()), *source.header, *block++);
    return chunk->rows;
  };
  for (const Source &source : ciphertexts)
    loadNext(source);

  const auto loadRows = [&](int64_t first) {
    std::optional<int64_t> rows;
    if (publicRows)
      rows = std::min(manifest().chunkRows(), *publicRows - first);
    for (const Source &source : ciphertexts) {
      // This also reads the end mark of a ciphertext that has no rows.
      const int64_t count = loadNext(source);
      if (source.header->chunkRows() == 0)
        continue;
      if (rows.value_or(count) != count)
        throw Error(Error::Kind::Input,
                    "inputs must have equally many rows, but one ends after " +
                        std::to_string(first + std::min(count, rows.value_or(0))) +
                        " and another goes on");
      rows = count;
    }
    return rows.value_or(0);
  };
  evaluateChunks(arena, results, arrays, loadRows, sink);
}

void Evaluator::encryptAndEvaluate(Arena &arena, const KeySet &keys, std::vector<Array> arrays,
                                   const Sink &sink) const {
  const std::vector<Input> &inputs = manifest().inputs;
  const int64_t rows = prepare(arrays, true, manifest().parameters.plain.modulus).value_or(0);
  arena.loadKey(keys.evaluation);
  Encryptor encryptor(client->target(), client->encoder, keys.publicKey, inputs);
  const auto encryptRows = [&](int64_t first) {
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Input &input = inputs[index];
      if (!input.isPublic && (input.anyRows ? first < rows : first == 0))
        encryptor.encrypt(input, arrays[index], first, {},
                          [&](Algebra &source, const Batch &tile, uint32_t number) {
                            arena.copyInput(index, source, tile, number);
                          });
    }
    return std::min(manifest().chunkRows(), rows - first);
  };
  evaluateChunks(arena, resultsHeader(keys.evaluation.header), arrays, encryptRows, sink);
}

std::vector<Array> Evaluator::run(std::vector<Array> arrays, std::string *warning) {
  if (clear::hasAssumption(plan.simulation))
    simulate(arrays, warning);
  const Turn turn(*this);
  const KeySet keys = client->keygen();
  const Header results = resultsHeader(keys.evaluation.header);
  Decryptor decryptor(client->target(), client->encoder, keys.secret, manifest().outputs);
  encryptAndEvaluate(turn.arena(), keys, std::move(arrays),
                     [&](const SharedChunk &chunk) { decryptor.decrypt(results, *chunk); });
  return decryptor.finish().outputs;
}

std::vector<Array> Evaluator::simulate(std::vector<Array> arrays, std::string *warning) const {
  const int64_t rows = prepare(arrays, true, plan.simulationModulus).value_or(0);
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
  const Turn turn(*this);
  encryptAndEvaluate(turn.arena(), client->keygen(), std::move(arrays), [](const SharedChunk &) {});
  std::vector<double> seconds(repeats);
  for (double &time : seconds) {
    pollInterrupt();
    const auto start = std::chrono::steady_clock::now();
    turn.arena().execute();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return seconds;
}

} // namespace ringsmith
