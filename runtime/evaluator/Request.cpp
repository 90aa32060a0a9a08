#include "runtime/evaluator/Request.h"

#include "runtime/client/Client.h"
#include "runtime/math/Error.h"

#include <algorithm>

namespace ringsmith {
namespace {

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

void checkKey(const Manifest &manifest, const Header &key) {
  requireKind(key, DocumentKind::EvaluationKey);
  key.requireParameters(manifest.parameters);
  for (const SwitchingKey &needed : manifest.keys)
    if (std::ranges::count(key.keys, needed) == 0)
      throw Error(Error::Kind::KeyMismatch,
                  key.describe() + " lacks a key that this program needs; make new keys from its "
                                   "manifest");
}

/// The positions of the inputs that a ciphertext holds, and that the program reads.
std::vector<size_t> inputsIn(const Header &header, const Manifest &manifest) {
  std::vector<size_t> held;
  for (const Input &input : header.inputs) {
    const size_t index = manifest.indexOf(input.name);
    if (index == manifest.inputs.size() || !covers(manifest.inputs[index], input))
      throw Error(Error::Kind::KeyMismatch,
                  "'" + input.name +
                      "' was encrypted for another program, with other inputs, "
                      "shapes, columns or ranges; encrypt it with this one's manifest");
    if (!holdsRowsOf(manifest.inputs[index], input))
      throw Error(Error::Kind::KeyMismatch,
                  "'" + input.name +
                      "' was encrypted for another program, and lacks residues that this one "
                      "reads; encrypt it with this one's manifest");
    if (readsSecret(manifest, index))
      held.push_back(index);
  }
  return held;
}

/// Only the program that has made a result has bounded its range and its noise for another round.
void checkOrigin(const Header &header, const std::string &fingerprint) {
  if (!header.program)
    throw Error(Error::Kind::KeyMismatch,
                "expected a ciphertext of inputs, but got one of results; those come back as "
                "inputs only if their program was compiled with carry=");
  if (header.program != fingerprint)
    throw Error(Error::Kind::KeyMismatch,
                "these are the results of another program, and carry= brings them back only to "
                "the one that has made them; decrypt them, and encrypt them anew");
}

/// The positions of the inputs that the results of an earlier round stand for.
std::vector<size_t> stateIn(const Header &header, const Manifest &manifest) {
  if (!header.round || !std::ranges::equal(header.outputs, manifest.outputs, std::equal_to<Port>()))
    throw Error(Error::Kind::Format, "the carried state does not hold its program's results");
  if (header.round >= manifest.rounds())
    throw Error(Error::Kind::Input,
                "this state has been through all its rounds=" + std::to_string(manifest.rounds()) +
                    "; decrypt it, and encrypt it anew as a first state");
  std::vector<size_t> held;
  for (const Output &output : manifest.outputs)
    if (output.rounds)
      held.push_back(manifest.indexOf(output.name));
  return held;
}

} // namespace

Request::Request(const Manifest &manifest, const std::string &fingerprint, const Header &key,
                 std::span<const Source> ciphertexts) {
  checkKey(manifest, key);
  const auto isFree = [&](size_t index) { return manifest.inputs[index].anyRows; };
  int64_t columns = 0;
  for (size_t index = 0; index < manifest.inputs.size(); ++index)
    columns += readsSecret(manifest, index) && isFree(index) ? 1 : 0;

  std::vector<int> holders(manifest.inputs.size());
  bool areWhole = true;
  for (const Source &source : ciphertexts) {
    const Header &header = *source.header;
    if (header.kind == DocumentKind::Results)
      checkOrigin(header, fingerprint);
    else
      requireKind(header, DocumentKind::Inputs);
    header.requireKeySet(key);
    std::vector<size_t> held;
    if (header.kind == DocumentKind::Inputs) {
      held = inputsIn(header, manifest);
      inputs.push_back(&source);
    } else if (header.subtotal) {
      subtotals.push_back(&source);
    } else {
      held = stateIn(header, manifest);
      state = &source;
      round = header.round.value_or(0) + 1;
    }
    for (const size_t index : held)
      ++holders[index];
    if (const int64_t own = std::ranges::count_if(held, isFree); own != 0) {
      areWhole &= own == columns;
      if (tables.empty() || own == columns)
        tables.emplace_back();
      tables.back().push_back(&source);
    }
  }

  for (size_t index = 0; index < holders.size(); ++index) {
    const std::string &name = manifest.inputs[index].name;
    if (holders[index] > 1 && !(isFree(index) && areWhole))
      throw Error(
          Error::Kind::Input,
          "two ciphertexts hold the input '" + name + "'" +
              (isFree(index) ? "; to be pooled, each must hold all inputs that have rows" : ""));
    if (holders[index] == 0 && readsSecret(manifest, index) &&
        (!isFree(index) || subtotals.empty()))
      throw Error(Error::Kind::Input, "no ciphertext holds the input '" + name + "'");
  }
}

} // namespace ringsmith
