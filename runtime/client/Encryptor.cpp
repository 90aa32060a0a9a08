#include "runtime/client/Encryptor.h"

#include "runtime/encoding/Packing.h"
#include "runtime/math/Error.h"

#include <bit>
#include <numbers>

namespace ringsmith {
namespace {

/// A ciphertext under a public key takes its phase, a mask, an error and two parts.
Workspace::Demand demandOf(const Parameters &parameters, std::span<const Input> inputs) {
  std::vector<const Port *> ports;
  for (const Input &input : inputs)
    if (!input.isPublic)
      ports.push_back(&input);
  return Workspace::Demand::forPorts(ports, std::max(SecretKey::footprint(parameters), 2U), 5);
}

/// The input's layout for single elements. The lowest bit of a paired axis gets a slot bit above
/// all others, so that `Packing` lists a ciphertext's real parts, and then its imaginary ones.
Layout layoutOfElements(const Input &input) {
  Layout layout = input.layout;
  if (input.pairedAxis) {
    std::vector<int32_t> &bits = layout[*input.pairedAxis].bits;
    bits.insert(bits.begin(), std::bit_width(slotMask(input.layout)));
  }
  return layout;
}

/// The plaintext whose real parts are the elements at the first half of `positions`, and whose
/// imaginary parts are those at the second.
WidePolynomial encodePairs(const Encoder &encoder, const Array &array,
                           std::vector<int64_t> positions, const Scale &scale, double largest) {
  const auto element = [&](int64_t at) { return at == Packing::padding ? 0 : array.real[at]; };
  const size_t count = positions.size() / 2;
  Array slots{{}, std::vector<double>(count), std::vector<double>(count), {}};
  for (size_t slot = 0; slot < count; ++slot) {
    slots.real[slot] = element(positions[slot]);
    slots.imaginary[slot] = element(positions[count + slot]);
    positions[slot] = static_cast<int64_t>(slot);
  }
  positions.resize(count);
  return encoder.encode(slots, positions, scale, largest, Encoder::Secrecy::Secret);
}

} // namespace

Encryptor::Encryptor(const Workshop &workshop, const Encoder &encoder, const Document &key,
                     std::span<const Input> inputs)
    : encoder(encoder), parameters(key.header.parameters),
      workspace(workshop, demandOf(parameters, inputs)) {
  const Window primes = demandOf(parameters, inputs).primes;
  if (key.header.kind == DocumentKind::PublicKey)
    publicKey = workspace.loadPublicKey(key, primes);
  else if (!secretKey.emplace(workspace, key, primes).prepareSealing())
    throw Error(Error::Kind::Format, "the secret key is invalid: it has no inverse");
}

// With the public key (b, a) and a ternary mask v: (b * v + phase, a * v + e). LTV has the first.
Batch Encryptor::hideWithPublicKey(const Batch &phases) {
  const uint32_t parts = parameters.parts();
  const Batch out = workspace.allocate(phases.count * parts, phases.primes);
  const Batch masks = workspace.allocate(phases.count, phases.primes);
  workspace->sample(masks, Distribution::Ternary);
  if (parts == 2) {
    const Batch errors = workspace.allocate(phases.count, phases.primes);
    workspace->sample(errors, Distribution::Errors);
    workspace->sum(out.part(1, 2), {{masks, publicKey.part(1, 2)}, {errors}});
  }
  workspace->sum(out.part(0, parts), {{masks, publicKey.part(0, parts)}, {phases}});
  return out;
}

// An exact phase is (factor * m + t * e) / t modulo Q.
void Encryptor::encrypt(const Input &input, const Array &array, int64_t firstRow, const Seed &seed,
                        const Sink &sink) {
  const Packing packing{input.shape, layoutOfElements(input), array.shape, firstRow};
  const double largest = largestOf(input) * (input.pairedAxis ? std::numbers::sqrt2 : 1);
  const auto message = [&](int64_t ciphertext) {
    const Scale &scale = input.level.scale;
    if (input.pairedAxis)
      return encodePairs(encoder, array, packing.positions(ciphertext), scale, largest);
    return encoder.encode(array, packing.positions(ciphertext), scale, largest,
                          Encoder::Secrecy::Secret);
  };
  const Algebra::Lifting lifting{.bits = encoder.coefficientBits(input.level.scale, largest),
                                 .divisor = parameters.plain.modulus,
                                 .addsErrors = true};
  workspace.forEachTile(input.ciphertexts(), [&](uint32_t first, uint32_t count) {
    const Batch phases = workspace.allocate(count, input.level.primes.positions());
    workspace->lift(phases, lifting, [&](uint32_t index) { return message(first + index); });
    if (secretKey) {
      const Batch out = workspace.allocate(count, phases.primes);
      secretKey->seal(out, phases, seed, first);
      sink(*workspace, out, first);
    } else {
      sink(*workspace, hideWithPublicKey(phases), first);
    }
  });
}

} // namespace ringsmith
