#include "runtime/client/Decryptor.h"

#include "runtime/encoding/Packing.h"
#include "runtime/kernels/Sampling.h"
#include "runtime/kernels/Threads.h"
#include "runtime/math/Error.h"
#include "runtime/math/Peak.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <cmath>

namespace ringsmith {
namespace {

/// An exact result's v is small, so the first few of its primes tell it. A larger one would look
/// random modulo those, and each coefficient would fail the check of noise but once in 2^20.
std::vector<Output> withPrimesToRead(const Parameters &parameters, std::vector<Output> outputs) {
  constexpr int spareBits = 21;
  for (Output &output : outputs) {
    Window &primes = output.level.primes;
    uint32_t end = primes.first + 1;
    for (double bits = std::log2(parameters.ring.primes[primes.first]);
         end < primes.end && (!parameters.plain.exact() || bits - spareBits < output.noiseBits);)
      bits += std::log2(parameters.ring.primes[end++]);
    primes.end = end;
  }
  return outputs;
}

Workspace::Demand demandOf(const Parameters &parameters, const std::vector<Output> &outputs) {
  std::vector<const Port *> ports;
  ports.reserve(outputs.size());
  for (const Output &output : outputs)
    ports.push_back(&output);
  return Workspace::Demand::forPorts(ports, SecretKey::footprint(parameters),
                                     parameters.parts() + 1);
}

[[noreturn]] void fail(const std::string &fault) {
  throw Error(Error::Kind::Decryption,
              fault +
                  ". Do not tell the server, for that would reveal something of the secret key");
}

void require(bool holds, const Output &output, const char *fault) {
  if (!holds)
    fail("output '" + output.name + "' " + fault +
         ": an rs.assume is broken, or the server ran another program");
}

/// Calls `visit(slot, position)` for one copy of each element.
void forEachElement(const Output &output, std::span<const int64_t> positions, auto visit) {
  const uint32_t repeats = ~slotMask(output.layout);
  for (size_t slot = 0; slot < positions.size(); ++slot)
    if ((slot & repeats) == 0 && positions[slot] != Packing::padding)
      visit(slot, positions[slot]);
}

void flood(std::vector<double> &values, double deviation) {
  const SecretVector<double> noise = sampleGaussian(deviation > 0 ? values.size() : 0);
  for (size_t i = 0; i < noise.size(); ++i)
    values[i] += deviation * noise[i];
}

} // namespace

Decryptor::Decryptor(const Workshop &workshop, const Encoder &encoder, const Document &key,
                     const std::vector<Output> &sent)
    : encoder(encoder), parameters(key.header.parameters),
      outputs(withPrimesToRead(parameters, sent)),
      workspace(workshop, demandOf(parameters, outputs)),
      secretKey(workspace, key, demandOf(parameters, outputs).primes) {
  for (const Output &output : outputs) {
    result.outputs.push_back({shapeWithRows(output, 0), {}, {}, {}});
    result.noiseBits.push_back(-HUGE_VAL);
  }
}

void Decryptor::decrypt(const Header &header, const Chunk &chunk) {
  // Witnesses come first: they can name the cause of what has spoilt a result.
  for (const bool isWitness : {true, false})
    for (size_t index = 0, block = 0; index < outputs.size(); ++index)
      if (outputs[index].anyRows == (chunk.rows != 0)) {
        if (outputs[index].witness.has_value() == isWitness)
          decryptBlock(header, chunk.blocks[block], index, chunk.rows);
        ++block;
      }
}

void Decryptor::decryptBlock(const Header &header, const Block &block, size_t index, int64_t rows) {
  const Output &output = outputs[index];
  const PlainSpace &plain = parameters.plain;
  // Ciphertexts are in row-major order, so those of a chunk's first rows come first.
  const Shape shape = shapeWithRows(output, rows);
  const Packing packing{shape, output.layout, shape};
  Array &array = result.outputs[index];
  if (output.anyRows)
    array.shape.front() += rows;
  const int64_t total = elementCount(array.shape);
  array.real.resize(plain.exact() ? 0 : total);
  array.imaginary.resize(output.type.kind == ValueType::Kind::Complex ? total : 0);
  array.integers.resize(plain.exact() ? total * std::max(plain.polynomialLength, 1U) : 0);
  const int64_t offset = total - elementCount(shape);

  const Positions primes = output.level.primes.positions();
  // Noise is relative to its prediction, which brings any size within the range of a double.
  const long double unit = plain.exact() ? std::ldexp(1.0L, std::clamp(output.noiseBits, 0, 16000))
                                         : output.level.scale.real;
  const uint64_t factor = plain.exact() ? inverseMod(output.level.scale.factor, plain.modulus) : 1;
  const size_t degree = parameters.ring.degree;
  workspace.forEachTile(ciphertextCount(shape, output.layout), [&](uint32_t first, uint32_t count) {
    const Batch ciphertexts = workspace.allocate(count * parameters.parts(), primes);
    const Batch phases = workspace.allocate(count, primes);
    workspace->load(ciphertexts, header, block, first);
    secretKey.open(phases, ciphertexts);
    // An exact phase times t is the small v.
    workspace->inverse(phases, std::max<uint64_t>(plain.modulus, 1));
    Centred centred = workspace->centre(phases, unit, plain.modulus, factor);

    SecretVector<double> noiseBits(count, result.noiseBits[index]);
    parallelFor(count, [&](size_t i) {
      const auto own = [&](auto &all) { return std::span(all).subspan(i * degree, degree); };
      const auto positions = packing.positions(static_cast<int64_t>(first + i));
      double bits = -HUGE_VAL;
      if (plain.exact()) {
        require(centred.peaks[i] <= 1, output, "has more noise than predicted");
        bits = static_cast<double>(std::log2(centred.peaks[i] * unit));
        decodeExact(output, own(centred.residues), positions, array, offset);
      } else if (output.witness) {
        checkWitness(output, own(centred.reals));
      } else {
        bits = decodeApproximate(output, own(centred.reals), positions, array, offset);
      }
      noiseBits[i] = std::max(noiseBits[i], bits);
    });
    result.noiseBits[index] = std::ranges::max(noiseBits);
  });
}

// Every slot counts, since one alone of a witness that has wrapped may be small by chance.
void Decryptor::checkWitness(const Output &output, std::span<const double> phase) const {
  Peak peak;
  for (const std::complex<double> slot : encoder.decodeApproximate(phase))
    peak.add(std::norm(slot));
  if (!(peak.value() <= 1) && output.witness == 0)
    fail("an index is undecided: the reals that it was to choose between differ by less than "
         "resolution=, but are not equal");
  if (!(peak.value() <= 1))
    fail("assumption " + std::to_string(output.witness.value_or(0)) +
         " is broken: a value has left its assumed or calibrated range, and `ringsmith explain` "
         "gives the line");
}

double Decryptor::decodeApproximate(const Output &output, std::span<const double> phase,
                                    std::span<const int64_t> positions, Array &array,
                                    int64_t offset) const {
  const ComplexSlots::Values slots = encoder.decodeApproximate(phase);
  Peak real;
  Peak imaginary;
  Peak excess;
  const Limits limits = output.limits.value_or(Limits{-HUGE_VAL, HUGE_VAL});
  forEachElement(output, positions, [&](size_t slot, int64_t position) {
    array.real[offset + position] = slots[slot].real();
    if (!array.imaginary.empty())
      array.imaginary[offset + position] = slots[slot].imag();
    real.add(slots[slot].real());
    imaginary.add(slots[slot].imag());
    excess.add(std::max({limits.low - slots[slot].real(), slots[slot].real() - limits.high, 0.0}));
  });

  // Decoding has rounding errors of its own.
  const double bound = std::ldexp(1, output.boundBits);
  const double noise = std::ldexp(1, output.noiseBits) + bound * 0x1p-48;
  const bool complex = !array.imaginary.empty();
  require(real.value() <= bound + noise && imaginary.value() <= bound + noise &&
              excess.value() <= limits.overshoot + noise,
          output, "is outside its proved range");
  require(complex || imaginary.value() <= noise, output, "has more noise than predicted");
  return complex ? -HUGE_VAL : std::log2(imaginary.value());
}

void Decryptor::decodeExact(const Output &output, std::span<uint64_t> message,
                            std::span<const int64_t> positions, Array &array,
                            int64_t offset) const {
  const PlainSpace &plain = parameters.plain;
  const uint64_t t = plain.modulus;
  const std::span<const uint64_t> slots = encoder.decodeExact(message);
  const size_t width = std::max(plain.polynomialLength, 1U);
  const auto bound = static_cast<uint64_t>(std::min(std::ldexp(1, output.boundBits), 0x1p63));
  uint64_t isBeyond = 0;
  forEachElement(output, positions, [&](size_t slot, int64_t position) {
    const auto own = slots.subspan(slot, width);
    std::ranges::copy(own, &array.integers[(offset + position) * width]);
    if (bound < t / 2)
      for (const uint64_t residue : own)
        isBeyond |= maskIf(residue > bound) & maskIf(t - residue > bound);
  });
  require(isBeyond == 0, output, "is outside its proved range");
}

Decryptor::Result Decryptor::finish() {
  result.outputs.resize(resultsAmong(outputs).size());
  result.noiseBits.resize(result.outputs.size());
  for (size_t index = 0; index < result.outputs.size(); ++index) {
    Array &array = result.outputs[index];
    array = outOfSpace(std::move(array), outputs[index].type, parameters.plain,
                       parameters.plain.modulus);
    flood(array.real, outputs[index].flooding);
    flood(array.imaginary, outputs[index].flooding);
    clampToLimits(array, outputs[index]);
  }
  return std::move(result);
}

} // namespace ringsmith
