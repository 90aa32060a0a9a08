#include "runtime/format/Validate.h"

#include "runtime/encoding/Roots.h"
#include "runtime/math/Error.h"
#include "runtime/math/Primes.h"
#include "runtime/math/Security.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

namespace ringsmith {
namespace {

// Far above real use, and low enough that no size computed from them overflows.
constexpr size_t maxPrimes = 512;
constexpr size_t maxPorts = 1 << 16;
constexpr size_t maxKeys = 1 << 12;
constexpr size_t maxRank = 32;
constexpr size_t maxNameBytes = 1 << 10;
constexpr double maxElements = 0x1p40;
constexpr double maxCiphertexts = 0x1p24;

using Kind = ValueType::Kind;

template <typename List>
bool distinct(const List &list) {
  return std::set(list.begin(), list.end()).size() == list.size();
}

void validateRing(const Ring &ring) {
  requireFormat(std::has_single_bit(ring.degree) && ring.degree >= 8 && ring.degree <= (1U << 17),
                "the ring's degree must be a power of two from 8 to 2^17");
  requireFormat(ring.cyclotomic == 0 || cyclotomicDegree(ring.cyclotomic) == ring.degree,
                "the cyclotomic index must divide 65535 and give the ring's degree");
  requireFormat(!ring.primes.empty() && ring.primes.size() <= maxPrimes,
                "it needs 1 to 512 primes");
  requireFormat(distinct(ring.primes), "the primes must be distinct");
  for (const uint32_t prime : ring.primes) {
    requireFormat(prime < (1U << maxPrimeBits) && isPrime(prime),
                  "each modulus must be a prime under 2^30");
    requireFormat(prime % (2 * ring.length()) == 1,
                  "each prime must be 1 modulo twice the row length");
  }
}

void validatePlainSpace(const PlainSpace &plain, const Ring &ring) {
  const uint32_t logDegree = std::countr_zero(ring.degree);
  requireFormat(plain.modulus != 1, "the plaintext modulus cannot be 1");
  for (const uint32_t prime : ring.primes)
    requireFormat(!plain.exact() || plain.modulus % prime != 0,
                  "the primes must be coprime to the plaintext modulus");
  if (ring.cyclotomic != 0)
    requireFormat(plain.modulus == 2 && plain.polynomialLength == 0 &&
                      plain.slotBits < std::bit_width(cyclotomicSlots(ring.cyclotomic)) + 0U,
                  "a cyclotomic ring holds bits, one for each factor modulo 2");
  else if (plain.polynomialLength != 0)
    requireFormat(
        plain.exact() && plain.slotBits == 0 && std::has_single_bit(plain.polynomialLength) &&
            plain.polynomialLength <= ring.degree,
        "polynomials must be exact, and their length a power of two within the ring's degree");
  else if (plain.exact())
    requireFormat(plain.slotBits <= std::min(logDegree, maxSlotBits(plain.modulus)),
                  "the plaintext modulus does not give that many slots");
  else
    requireFormat(plain.slotBits == logDegree - 1,
                  "an approximate plaintext has half the degree as slots");
}

/// Whatever is encrypted under a secret is as safe as the table says for that secret and modulus.
void validateSecurity(const Parameters &parameters, SecretKind secret, const Positions &primes) {
  const uint32_t security = parameters.security;
  if (security == 0)
    return;
  double bits = 0;
  for (const uint32_t position : primes)
    bits += std::log2(parameters.ring.primes[position]);
  const uint32_t degree = parameters.ring.degree;
  const bool sparse = secret == SecretKind::Sparse;
  const unsigned allowed = sparse ? maxSparseModulusBits(degree, parameters.sparseWeight, security)
                                  : maxModulusBits(degree, security);
  if (bits > allowed)
    throw Error(Error::Kind::Format,
                "it claims " + std::to_string(security) + "-bit security, which allows " +
                    std::to_string(allowed) + " bits of modulus at this degree" +
                    (sparse ? " and a weight of " + std::to_string(parameters.sparseWeight) : "") +
                    ", but has " + std::to_string(std::lround(std::ceil(bits))));
}

void validateParameters(const Parameters &parameters) {
  const Ring &ring = parameters.ring;
  const bool ltv = parameters.scheme == SchemeKind::Ltv;
  requireFormat(parameters.plain.exact() == (parameters.scheme != SchemeKind::Ckks),
                "the scheme does not fit the plaintext modulus");
  validateRing(ring);
  validatePlainSpace(parameters.plain, ring);
  requireFormat(parameters.specialPrimes < ring.primes.size(), "Q must have a prime");
  requireFormat(
      parameters.sparseWeight == 0 ||
          (parameters.sparseWeight <= ring.degree && ring.cyclotomic == 0 && !ltv),
      "a sparse secret needs X^N + 1, a weight of at most N, and another scheme than LTV");

  const uint32_t security = parameters.security;
  requireFormat(security == 0 || security == 128 || security == 192 || security == 256,
                "security must be 128, 192, 256, or 0 if insecure");
  requireFormat(security == 0 || !ltv, "LTV is broken at useful sizes, and cannot claim security");
}

bool isLevel(Window window, const Parameters &parameters) {
  return window.first < window.end && parameters.q().contains(window);
}

void validateGadget(const Gadget &gadget, const Parameters &parameters) {
  const Window own = gadget.primes;
  const Window special = gadget.special;
  requireFormat(isLevel(own, parameters), "a key must serve primes of Q");
  requireFormat(special.first <= special.end && special.end <= parameters.ring.primes.size() &&
                    (special.size() == 0 || special.first >= own.end || special.end <= own.first),
                "a key's special primes must be of the ring, and not among those that it serves");
  for (size_t j = 0; j < gadget.digitEnds.size(); ++j)
    requireFormat(gadget.digit(j).first < gadget.digit(j).end,
                  "a key's digits must be in rising order");
  requireFormat(!gadget.digitEnds.empty() && gadget.digitEnds.back() == own.end,
                "a key's digits must end where its primes do");
}

void validateKeys(const std::vector<SwitchingKey> &keys, const Parameters &parameters) {
  requireFormat(keys.size() <= maxKeys, "it may have at most 4096 keys");
  const Ring &ring = parameters.ring;
  for (const SwitchingKey &key : keys) {
    requireFormat(std::ranges::count(keys, key) == 1, "it needs distinct keys");
    requireFormat(key.galois == relinearizationKey ||
                      (ring.cyclotomic == 0 && key.galois % 2 == 1 && key.galois < 2 * ring.degree),
                  "a Galois element must be odd and under twice the degree, in X^N + 1");
    requireFormat(parameters.sparseWeight != 0 ||
                      (key.from == SecretKind::Main && key.to == SecretKind::Main),
                  "a key names the sparse secret, which has no weight");
    validateGadget(key.gadget, parameters);
    validateSecurity(parameters, key.to, key.positions());
  }
  // That of the public key, and so of every ciphertext.
  validateSecurity(parameters, SecretKind::Main, parameters.q().positions());
}

void validateLevel(const Level &level, const Parameters &parameters) {
  requireFormat(isLevel(level.primes, parameters), "a ciphertext must use primes of Q");
  const Scale &scale = level.scale;
  const uint64_t modulus = parameters.plain.modulus;
  if (modulus != 0)
    requireFormat(scale.factor < modulus && std::gcd(scale.factor, modulus) == 1,
                  "a factor must be a unit modulo the plaintext modulus");
  else
    requireFormat(std::isnormal(scale.real) && scale.real > 0,
                  "a scale must be positive and finite");
}

void validateType(const ValueType &type, const PlainSpace &plain) {
  if (type.kind == Kind::Real || type.kind == Kind::Complex)
    requireFormat(!plain.exact(), "an exact scheme cannot hold real or complex values");
  if (type.kind == Kind::Modular || type.kind == Kind::Polynomial)
    requireFormat(plain.exact() && type.modulus >= 2 && type.modulus <= (uint64_t{1} << 62),
                  "modular values need an exact scheme and a modulus from 2 to 2^62");
  if (type.kind == Kind::Polynomial)
    requireFormat(type.length != 0 && type.length == plain.polynomialLength,
                  "a polynomial's length must be that of the plaintexts");
}

void validateLayout(const Port &port, const PlainSpace &plain) {
  requireFormat(port.layout.size() == port.shape.size(), "a layout must place each axis");
  requireFormat(isSound(port.layout, plain.slotBits),
                "a layout must give its axes disjoint bits of the slot number");
  requireFormat(static_cast<double>(port.ciphertexts()) <= maxCiphertexts,
                "an array may take at most 2^24 ciphertexts");
}

// Only CKKS holds reals, which `validateType` sees to.
void validatePairs(const Port &port, bool encrypted) {
  if (!port.pairedAxis)
    return;
  requireFormat(encrypted && port.type.kind == Kind::Real,
                "only a secret real input may have a paired axis");
  requireFormat(*port.pairedAxis < port.shape.size() && (!port.anyRows || *port.pairedAxis != 0),
                "a paired axis must be one of its input's, and not the free one");
}

void validatePort(const Port &port, bool encrypted, const Parameters &parameters) {
  requireFormat(port.name.size() <= maxNameBytes, "a name may have at most 1024 bytes");
  validateType(port.type, parameters.plain);
  requireFormat(port.shape.size() <= maxRank && !(port.anyRows && port.shape.empty()),
                "an array has at most 32 axes, and one at least if it takes any number of rows");
  double elements = std::max(parameters.plain.polynomialLength, 1U);
  for (const int64_t extent : port.shape) {
    elements *= static_cast<double>(extent);
    requireFormat(extent >= 1 && elements <= maxElements, "an array must have 1 to 2^40 elements");
  }
  validatePairs(port, encrypted);
  if (encrypted) {
    validateLayout(port, parameters.plain);
    validateLevel(port.level, parameters);
  }
}

void validateRange(const Input &input) {
  const Kind kind = input.type.kind;
  const bool bounded = kind == Kind::Real || kind == Kind::Integer;
  if (!bounded && kind != Kind::Complex && input.low.empty() && input.high.empty())
    return;
  requireFormat(input.rangeShape.size() == input.shape.size(),
                "a range must have its input's rank");
  size_t count = 1;
  for (size_t axis = 0; axis < input.shape.size(); ++axis) {
    const int64_t extent = input.rangeShape[axis];
    requireFormat(extent == 1 || (extent == input.shape[axis] && (axis != 0 || !input.anyRows)),
                  "a range must broadcast to its input");
    count *= extent;
  }
  requireFormat(input.high.size() == count &&
                    (input.low.size() == count || (!bounded && input.low.empty())),
                "a range must have the size of its shape");
  for (size_t i = 0; i < count; ++i) {
    const long double low = bounded ? input.low[i] : 0;
    const long double high = input.high[i];
    requireFormat(low <= high, "a range must not be empty");
    requireFormat(kind != Kind::Integer || (low == std::floor(low) && high == std::floor(high) &&
                                            low >= -0x1p63L && high < 0x1p63L),
                  "an integer's range must be whole, and within 64 bits");
  }
}

void validateColumns(const Input &input) {
  if (input.columns.empty())
    return;
  requireFormat(input.shape.size() > (input.anyRows ? 1U : 0U) &&
                    std::ssize(input.columns) == input.shape.back() && distinct(input.columns),
                "an input's columns must give each place along its last axis a name of its own");
}

void validateSent(const Input &input) {
  if (input.sent.empty())
    return;
  requireFormat(!input.isPublic, "a public input has no ciphertexts to send");
  constexpr const char *coverage = "the runs that are sent must cover each ciphertext once";
  int64_t left = input.ciphertexts();
  for (const auto &[count, primes] : input.sent) {
    requireFormat(count >= 1 && count <= left, coverage);
    requireFormat(primes.first == primes.end ||
                      (primes.first < primes.end && input.level.primes.contains(primes)),
                  "the primes that are sent must be among their input's");
    left -= count;
  }
  requireFormat(left == 0, coverage);
}

/// What manifests and headers have in common.
void validateContent(const auto &record) {
  validateParameters(record.parameters);
  validateKeys(record.keys, record.parameters);
  std::set<int64_t> chunkRows;
  const auto validatePorts = [&](const auto &ports, auto validateOne) {
    requireFormat(ports.size() <= maxPorts,
                  "it may have at most 65536 inputs, and as many outputs");
    for (const auto &port : ports) {
      validateOne(port);
      if (port.anyRows)
        chunkRows.insert(port.shape.front());
    }
  };
  const auto validateNames = [](const auto &ports) {
    std::set<std::string_view> names;
    for (const Port &port : ports)
      requireFormat(names.insert(port.name).second, "names must be distinct");
  };
  const std::span<const Output> results = resultsAmong(record.outputs);
  validateNames(record.inputs);
  validateNames(results);
  for (const Output &output : std::span(record.outputs).subspan(results.size()))
    requireFormat(output.witness && output.type.kind == Kind::Real,
                  "witnesses are real, and come after all results");
  validatePorts(record.inputs, [&](const Input &input) {
    validatePort(input, !input.isPublic, record.parameters);
    validateRange(input);
    requireFormat(!input.clip || input.type.kind == Kind::Real || input.type.kind == Kind::Integer,
                  "only reals and integers can be clipped");
    validateColumns(input);
    validateSent(input);
  });
  validatePorts(record.outputs, [&](const Output &output) {
    requireFormat(!output.pairedAxis, "a result cannot have a paired axis");
    validatePort(output, true, record.parameters);
    requireFormat(output.flooding >= 0, "flooding cannot be negative");
    requireFormat(!output.limits ||
                      (output.type.kind == Kind::Real && output.limits->low <= output.limits->high),
                  "only a real result has limits, and they must not be empty");
    requireFormat(!output.limits || output.limits->overshoot >= 0, "overshoot cannot be negative");
  });
  requireFormat(chunkRows.size() <= 1, "all chunks must have equally many rows");
}

void validatePooling(const Manifest &manifest) {
  const size_t count = manifest.indexOf(rowCountName), mask = manifest.indexOf(rowMaskName);
  const auto is = [&](size_t index, Kind kind, size_t rank) {
    if (index == manifest.inputs.size())
      return false;
    const Input &input = manifest.inputs[index];
    return input.isPublic && input.type.kind == kind && input.shape.size() == rank &&
           input.anyRows == (rank == 1);
  };
  requireFormat(count == mask || (is(count, Kind::Integer, 0) && is(mask, Kind::Bit, 1)),
                "a program that pools needs its public number of rows, and their mask");
}

void validateCarried(const Manifest &manifest, const Output &output) {
  const size_t index = manifest.indexOf(output.name);
  requireFormat(output.rounds == manifest.rounds() && output.rounds >= 1 && !output.anyRows &&
                    index < manifest.inputs.size() &&
                    std::equal_to<Port>()(manifest.inputs[index], output),
                "carried outputs need one number of rounds, and each an input that is like it");
}

} // namespace

void validate(const Manifest &manifest) {
  validateContent(manifest);
  validatePooling(manifest);
  for (const Output &output : manifest.outputs)
    if (output.rounds)
      validateCarried(manifest, output);
  for (const Output *before = nullptr; const Output &output : manifest.outputs) {
    requireFormat(!output.highWord ||
                      (before && !before->highWord && !output.witness &&
                       output.type.kind == ValueType::Kind::Integer &&
                       before->type == output.type && before->shape == output.shape &&
                       before->anyRows == output.anyRows),
                  "a high word must follow an integer output of its shape");
    before = &output;
  }
  requireFormat(manifest.structure != Structure::Value ||
                    std::ranges::count(resultsAmong(manifest.outputs), std::optional<bool>(),
                                       &Output::highWord) == 1,
                "the outputs must form one value, a tuple or a dict");
  for (const Output &output : manifest.outputs)
    requireFormat(!output.anyRows || manifest.chunkRows() != 0,
                  "an output can have any number of rows only if an input does");
  for (const Level &level : manifest.levels)
    validateLevel(level, manifest.parameters);
}

void validate(const Header &header) {
  validateContent(header);
  const DocumentKind kind = header.kind;
  const bool isPublicKey = kind == DocumentKind::PublicKey || kind == DocumentKind::EvaluationKey;
  const bool canSeed = header.parameters.parts() == 2;
  requireFormat((header.keys.empty() || kind == DocumentKind::EvaluationKey) &&
                    (header.inputs.empty() || kind == DocumentKind::Inputs) &&
                    (header.outputs.empty() || kind == DocumentKind::Results) &&
                    std::ranges::none_of(header.inputs, &Input::isPublic) &&
                    header.seeded == (canSeed && (isPublicKey ||
                                                  (header.seeded && kind == DocumentKind::Inputs))),
                "its content does not fit its kind");
  const Tally tally = header.subtotal.value_or(Tally{});
  requireFormat(header.round.value_or(1) >= 1 && 0 <= tally.chunks && tally.chunks <= tally.rows &&
                    static_cast<double>(tally.rows) <= maxElements,
                "its count of rounds or of rows is impossible");
}

} // namespace ringsmith
