#include "runtime/client/Client.h"

#include "runtime/client/Sampling.h"
#include "runtime/math/Error.h"
#include "runtime/math/Primes.h"
#include "runtime/math/Security.h"

#include <algorithm>

namespace ringsmith {
namespace {

Header headerFor(DocumentKind kind, const KeySetId &keySet, const Parameters &parameters) {
  Header header;
  header.kind = kind;
  header.keySet = keySet;
  header.parameters = parameters;
  return header;
}

/// P modulo the primes of one digit, and 0 modulo the others.
std::vector<uint32_t> gadget(const Parameters &parameters, uint32_t digit) {
  const std::vector<uint32_t> &primes = parameters.ring.primes;
  std::vector<uint32_t> residues(primes.size());
  const uint32_t start = digit == 0 ? 0 : parameters.digitEnds[digit - 1];
  for (uint32_t i = start; i < parameters.digitEnds[digit]; ++i) {
    residues[i] = 1;
    for (const uint32_t special : std::span(primes).last(parameters.specialPrimes))
      residues[i] = mulMod(residues[i], special, primes[i]);
  }
  return residues;
}

/// Each ciphertext of a public or switching key is an encryption under the secret key: of zero,
/// or of the gadget times the key's target.
Document makeKey(Header header, Workspace &workspace, SecretKey &secretKey) {
  const Parameters &parameters = header.parameters;
  header.seeded = parameters.parts() == 2;
  auto chunk = std::make_shared<Chunk>(header, 0);
  for (size_t index = 0; index < chunk->blocks.size(); ++index) {
    Block &block = chunk->blocks[index];
    block.seed = freshSeed();
    const Batch target = workspace.allocate(1, block.shape.primes);
    const Batch errors = workspace.allocate(1, block.shape.primes);
    const Batch phase = workspace.allocate(1, block.shape.primes);
    const Batch out = workspace.allocate(1, block.shape.primes);
    const bool switching = header.kind == DocumentKind::EvaluationKey;
    const Batch &secret = secretKey.polynomial();
    if (switching && header.keys[index] == relinearizationKey)
      workspace->sum(target, {{secret, secret}});
    else if (switching)
      workspace->sum(target, {{.a = secret, .galois = header.keys[index]}});

    for (uint32_t digit = 0; digit < block.shape.ciphertexts; ++digit) {
      workspace->lift(errors, {errorBits},
                      [&](uint32_t) { return withErrors({}, parameters.ring.degree); });
      if (switching)
        workspace->sum(phase, {{errors}, {.a = target, .scale = gadget(parameters, digit)}});
      secretKey.seal(out, switching ? phase : errors, block.seed, digit);
      workspace->store(out, block, digit);
    }
    workspace.release(target);
  }
  return {std::move(header), {std::move(chunk)}};
}

} // namespace

void requireKind(const Header &header, DocumentKind kind) {
  if (header.kind != kind)
    throw Error(Error::Kind::KeyMismatch,
                "expected " + nameOf(kind) + ", but got " + nameOf(header.kind));
}

Client::Client(Manifest manifest, bool insecure, std::optional<Target> target)
    : manifest(std::move(manifest)),
      encoder(this->manifest.parameters.ring, this->manifest.parameters.plain),
      wantedTarget(target) {
  if (this->manifest.parameters.security == 0 && !insecure)
    throw Error(Error::Kind::Format,
                "the manifest's parameters are insecure: the server could read the data. To use "
                "them all the same, pass insecure=True or --insecure");
}

Target Client::target() const {
  if (wantedTarget)
    return *wantedTarget;
  const bool large = manifest.parameters.ring.degree >= (1U << 10);
  return large && cudaAvailable() ? Target::Cuda : Target::Cpu;
}

Document Client::drawSecretKey(const KeySetId &keySet) const {
  const Ring &ring = manifest.parameters.ring;
  SecretVector<int64_t> coefficients = sampleTernary(ring.degree);
  while (peakSquared(ring, coefficients) > secretPeakSquared(ring.degree))
    coefficients = sampleTernary(ring.degree);
  Header header = headerFor(DocumentKind::SecretKey, keySet, manifest.parameters);
  auto chunk = std::make_shared<Chunk>(header, 0);
  std::ranges::transform(coefficients, chunk->blocks.front().words().begin(),
                         [](int64_t coefficient) { return coefficient + 1; });
  return {std::move(header), {std::move(chunk)}};
}

KeySet Client::keygen() const {
  const Parameters &parameters = manifest.parameters;
  KeySetId keySet;
  std::copy_n(freshSeed().begin(), keySet.size(), keySet.begin());
  const uint32_t primes = parameters.ring.primes.size();
  // An LTV key has no inverse modulo a prime p about once in p / N.
  for (int attempt = 0; attempt < 1000; ++attempt) {
    Workspace workspace(target(), parameters.ring, {primes, SecretKey::footprint(parameters) + 5});
    Document secret = drawSecretKey(keySet);
    SecretKey secretKey(workspace, secret, primes);
    if (!secretKey.prepareSealing())
      continue;
    Header evaluation = headerFor(DocumentKind::EvaluationKey, keySet, parameters);
    evaluation.keys = manifest.keys;
    return {secret,
            makeKey(headerFor(DocumentKind::PublicKey, keySet, parameters), workspace, secretKey),
            makeKey(evaluation, workspace, secretKey)};
  }
  throw Error(Error::Kind::Format, "the manifest's primes are too small for an invertible key");
}

Document Client::encrypt(const Document &key, std::vector<std::optional<Array>> arrays) const {
  const Parameters &parameters = manifest.parameters;
  const bool secret = key.header.kind == DocumentKind::SecretKey;
  requireKind(key.header, secret ? DocumentKind::SecretKey : DocumentKind::PublicKey);
  key.header.requireParameters(parameters);

  Document document{headerFor(DocumentKind::Inputs, key.header.keySet, parameters), {}};
  Header &header = document.header;
  header.seeded = secret && parameters.parts() == 2;
  std::vector<Array> values;
  int64_t rows = 0;
  for (size_t index = 0; index < arrays.size(); ++index) {
    std::optional<Array> &array = arrays[index];
    if (!array)
      continue;
    const Input &input = header.inputs.emplace_back(manifest.inputs[index]);
    rows = input.anyRows ? array->shape.front() : rows;
    values.push_back(
        intoSpace(std::move(*array), input.type, parameters.plain, parameters.plain.modulus));
  }

  Encryptor encryptor(target(), encoder, key, header.inputs);
  const auto addChunk = [&](int64_t firstRow, int64_t chunkRows) {
    auto chunk = std::make_shared<Chunk>(header, chunkRows);
    auto block = chunk->blocks.begin();
    for (size_t index = 0; index < values.size(); ++index) {
      if (header.inputs[index].anyRows != (chunkRows != 0))
        continue;
      block->seed = freshSeed();
      encryptor.encrypt(header.inputs[index], values[index], firstRow, block->seed,
                        [&](Algebra &algebra, const Batch &tile, uint32_t first) {
                          algebra.store(tile, *block, first);
                        });
      ++block;
    }
    document.chunks.push_back(std::move(chunk));
  };
  addChunk(0, 0);
  for (int64_t first = 0; first < rows; first += header.chunkRows())
    addChunk(first, std::min(header.chunkRows(), rows - first));
  return document;
}

Decryptor::Result Client::decrypt(const Document &key, const Document &results) const {
  requireKind(key.header, DocumentKind::SecretKey);
  key.header.requireParameters(manifest.parameters);
  results.header.requireKeySet(key.header);
  requireKind(results.header, DocumentKind::Results);
  if (!std::ranges::equal(results.header.outputs, manifest.outputs, std::equal_to<Port>()))
    throw Error(Error::Kind::KeyMismatch,
                "these are the results of another program; decrypt them with its manifest");
  // A retrained program may have other limits than the manifest that it followed.
  std::vector<Output> outputs = manifest.outputs;
  for (size_t index = 0; index < outputs.size(); ++index)
    outputs[index].limits = results.header.outputs[index].limits;
  Decryptor decryptor(target(), encoder, key, outputs);
  for (const SharedChunk &chunk : results.chunks)
    decryptor.decrypt(results.header, *chunk);
  return decryptor.finish();
}

} // namespace ringsmith
