#include "runtime/client/KeyGeneration.h"

#include "runtime/client/SecretKey.h"
#include "runtime/kernels/Sampling.h"
#include "runtime/math/Error.h"
#include "runtime/math/Primes.h"
#include "runtime/math/Security.h"

namespace ringsmith {
namespace {

/// Beside the secrets: a key's target, an error, a phase, and two parts.
constexpr uint32_t scratchPolynomials = 5;

Window allPrimes(const Parameters &parameters) {
  return {0, static_cast<uint32_t>(parameters.ring.primes.size())};
}

Document drawSecretKey(const Manifest &manifest, const KeySetId &keySet) {
  const Ring &ring = manifest.parameters.ring;
  SecretVector<int64_t> coefficients = sampleTernary(ring.degree);
  while (peakSquared(ring, coefficients) > secretPeakSquared(ring.degree))
    coefficients = sampleTernary(ring.degree);
  Header header = headerFor(DocumentKind::SecretKey, keySet, manifest);
  auto chunk = std::make_shared<Chunk>(header, 0);
  std::ranges::transform(coefficients, chunk->blocks.front().words().begin(),
                         [](int64_t coefficient) { return coefficient + 1; });
  return {std::move(header), {std::move(chunk)}};
}

/// P modulo the primes of one digit, and 0 modulo the others of the ring.
std::vector<uint32_t> digitWeights(const Ring &ring, const Gadget &gadget, size_t digit) {
  std::vector<uint32_t> residues(ring.primes.size());
  for (const uint32_t i : gadget.digit(digit).positions()) {
    residues[i] = 1;
    for (const uint32_t special : ring.primesIn(gadget.special))
      residues[i] = mulMod(residues[i], special, ring.primes[i]);
  }
  return residues;
}

/// Each ciphertext of a public or a switching key is an encryption under a secret: of zero, or of
/// a digit's weight times the key's target.
class KeyMaker {
public:
  KeyMaker(const Manifest &manifest, const Workshop &workshop, const Document &secret)
      : manifest(manifest), parameters(manifest.parameters), keySet(secret.header.keySet),
        workspace(workshop,
                  {allPrimes(parameters), SecretKey::footprint(parameters) + scratchPolynomials +
                                              (parameters.sparseWeight != 0 ? 1 : 0)}),
        main(workspace, secret, allPrimes(parameters)) {
    if (parameters.sparseWeight != 0)
      sparse.emplace(workspace, parameters,
                     sampleSparse(parameters.ring.degree, parameters.sparseWeight),
                     allPrimes(parameters));
  }

  bool prepare() { return main.prepareSealing(); }

  Document make(DocumentKind kind) {
    Header header = headerFor(kind, keySet, manifest);
    header.seeded = parameters.parts() == 2;
    if (kind == DocumentKind::EvaluationKey)
      header.keys = manifest.keys;
    auto chunk = std::make_shared<Chunk>(header, 0);
    for (Block &block : chunk->blocks)
      block.seed = freshSeed();
    if (kind == DocumentKind::PublicKey)
      seal(header, chunk->blocks.front(), 0, main, {});
    for (size_t index = 0; index < header.keys.size(); ++index)
      fillSwitchingKey(header, chunk->blocks[index], header.keys[index]);
    return {std::move(header), {std::move(chunk)}};
  }

private:
  SecretKey &secretOf(SecretKind kind) { return kind == SecretKind::Main ? main : *sparse; }

  void fillSwitchingKey(const Header &header, Block &block, const SwitchingKey &key) {
    const Batch &from = secretOf(key.from).polynomial();
    const Batch target = workspace.allocate(1, block.shape.primes);
    if (key.galois == relinearizationKey)
      workspace->sum(target, {{from, from}});
    else
      workspace->sum(target, {{.a = from, .galois = key.galois}});
    for (uint32_t digit = 0; digit < block.shape.ciphertexts; ++digit)
      seal(header, block, digit, secretOf(key.to),
           {{.a = target, .scale = digitWeights(parameters.ring, key.gadget, digit)}});
    workspace.release(target);
  }

  /// Makes ciphertext `index` of the block, whose phase is `terms` plus fresh errors.
  void seal(const Header &header, Block &block, uint32_t index, SecretKey &secret,
            std::vector<Product> terms) {
    const Batch errors = workspace.allocate(1, block.shape.primes);
    const Batch phase = workspace.allocate(1, block.shape.primes);
    const Batch out = workspace.allocate(1, block.shape.primes);
    workspace->sample(errors, Distribution::Errors);
    terms.push_back({errors});
    workspace->sum(phase, terms);
    secret.seal(out, phase, block.seed, index);
    workspace->store(out, header, block, index);
    workspace.release(errors);
  }

  const Manifest &manifest;
  const Parameters &parameters;
  KeySetId keySet;
  Workspace workspace;
  SecretKey main;
  std::optional<SecretKey> sparse;
};

} // namespace

KeySet generateKeys(const Manifest &manifest, const Workshop &workshop) {
  KeySetId keySet;
  std::copy_n(freshSeed().begin(), keySet.size(), keySet.begin());
  // An LTV key has no inverse modulo a prime p about once in p / N.
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const Document secret = drawSecretKey(manifest, keySet);
    if (KeyMaker maker(manifest, workshop, secret); maker.prepare())
      return {secret, maker.make(DocumentKind::PublicKey), maker.make(DocumentKind::EvaluationKey)};
  }
  throw Error(Error::Kind::Format, "the manifest's primes are too small for an invertible key");
}

} // namespace ringsmith
