#include "runtime/client/SecretKey.h"

#include "runtime/encoding/SlotTransform.h"
#include "runtime/kernels/Cyclotomic.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

namespace ringsmith {
namespace {

/// The values at the roots of Phi_m, and zeros. By the Chinese remainder theorem a transform of
/// length m is one along each prime factor p, and a root is primitive if none of its indices is 0.
ComplexSlots::Values valuesAtPrimitiveRoots(uint32_t m, std::span<const int64_t> coefficients) {
  ComplexSlots::Values values(coefficients.begin(), coefficients.end());
  values.resize(m);
  for (const uint32_t p : fermatPrimes) {
    if (m % p != 0)
      continue;
    std::vector<ComplexArithmetic::Constant> roots(p);
    for (uint32_t k = 0; k < p; ++k)
      roots[k].value = std::polar(1.0, 2 * std::numbers::pi * k / p);
    ComplexSlots::Values line(p);
    for (uint32_t start = 0; start < m; start += p) {
      for (uint32_t k = 0; k < p; ++k)
        line[k] = std::exchange(values[(start + k * (m / p)) % m], 0);
      for (uint32_t j = 1; j < p; ++j) {
        std::complex<double> &value = values[(start + j * (m / p)) % m];
        for (uint32_t k = 0, exponent = 0; k < p; ++k, exponent = addResidues(exponent, j, p))
          value += roots[exponent](line[k]);
      }
    }
  }
  return values;
}

/// Elements g of the Galois group such that the product of all (1 + g) holds each element once:
/// the repeated squares of a generator of each cyclic factor, whose orders are powers of two.
std::vector<uint32_t> doublingChain(const Ring &ring) {
  std::vector<uint32_t> chain;
  const auto addSquares = [&](uint64_t generator, uint64_t modulus) {
    for (; generator != 1; generator = generator * generator % modulus)
      chain.push_back(generator);
  };
  const uint32_t m = ring.cyclotomic;
  if (m == 0) {
    addSquares(5, uint64_t{2} * ring.degree);
    chain.push_back(2 * ring.degree - 1);
    return chain;
  }
  for (const uint32_t p : fermatPrimes) {
    if (m % p != 0)
      continue;
    // Modulo a Fermat prime, every quadratic non-residue is a generator.
    uint32_t generator = 1;
    while (powMod(generator % p, p / 2, p) != p - 1)
      generator += m / p;
    addSquares(generator, m);
  }
  return chain;
}

SecretVector<int64_t> coefficientsOf(const Document &key) {
  const std::span<const uint32_t> words = key.block(0).words();
  SecretVector<int64_t> coefficients(words.size());
  std::ranges::transform(words, coefficients.begin(), [](int64_t word) { return word - 1; });
  return coefficients;
}

} // namespace

double peakSquared(const Ring &ring, std::span<const int64_t> coefficients) {
  ComplexSlots::Values values;
  if (ring.cyclotomic != 0) {
    values = valuesAtPrimitiveRoots(ring.cyclotomic, coefficients);
  } else {
    const uint32_t half = ring.degree / 2;
    for (uint32_t k = 0; k < half; ++k)
      values.emplace_back(coefficients[k], coefficients[half + k]);
    const unsigned bits = std::countr_zero(half);
    values = ComplexSlots(bits, ComplexArithmetic(bits)).evaluate(std::move(values));
  }
  double peak = 0;
  for (const std::complex<double> &value : values)
    peak = std::max(peak, value.real() * value.real() + value.imag() * value.imag());
  return peak;
}

SecretKey::SecretKey(Workspace &workspace, const Document &key, Window primes)
    : SecretKey(workspace, key.header.parameters, coefficientsOf(key), primes) {}

SecretKey::SecretKey(Workspace &workspace, const Parameters &parameters,
                     SecretVector<int64_t> coefficients, Window primes)
    : workspace(workspace), ring(parameters.ring), ltv(parameters.parts() == 1),
      secret(workspace.allocate(1, primes.positions())),
      inverse(workspace.allocate(ltv ? 1 : 0, secret.primes)) {
  const uint64_t weight = ltv ? parameters.plain.modulus : 1;
  workspace->lift(secret, {static_cast<unsigned>(std::bit_width(weight)) + 1}, [&](uint32_t) {
    WidePolynomial polynomial;
    polynomial.limbs.push_back({.values = std::move(coefficients), .base = weight});
    polynomial.limbs.push_back({.values = {ltv ? 1 : 0}});
    return polynomial;
  });
}

uint32_t SecretKey::footprint(const Parameters &parameters) {
  return parameters.parts() == 1 ? 5 : 1;
}

// Under Phi_m the kernels have no automorphism, so the coefficients move on the host.
void SecretKey::conjugate(const Batch &out, const Batch &in, uint32_t galois) {
  if (ring.cyclotomic == 0) {
    workspace->sum(out, {{.a = in, .galois = galois}});
    return;
  }
  workspace->sum(out, {{in}});
  workspace->inverse(out);
  SecretVector<uint32_t> before(workspace->words(out));
  SecretVector<uint32_t> after(before.size());
  workspace->download(out, before);
  for (size_t row = 0; row < before.size(); row += ring.length())
    for (uint32_t k = 0; k < ring.degree; ++k)
      after[row + k * galois % ring.cyclotomic] = before[row + k];
  workspace->upload(out, after);
  workspace->forward(out);
}

void SecretKey::multiply(const Batch &product, const Batch &factor, const Batch &scratch) {
  workspace->sum(scratch, {{product, factor}});
  workspace->sum(product, {{scratch}});
}

// The product of all conjugates of f is a number, its norm. So 1/f is the product of the others,
// divided by that number.
bool SecretKey::prepareSealing() {
  if (!ltv)
    return true;
  const Positions &primes = secret.primes;
  const Batch norm = workspace.allocate(1, primes);
  const Batch others = workspace.allocate(1, primes);
  const Batch image = workspace.allocate(1, primes);
  workspace->sum(norm, {{secret}});
  workspace->lift(others, {1}, [](uint32_t) { return WidePolynomial{{{{1}}}}; });
  for (const uint32_t galois : doublingChain(ring)) {
    conjugate(image, norm, galois);
    multiply(others, image, inverse);
    multiply(norm, image, inverse);
  }

  workspace->inverse(norm);
  SecretVector<uint32_t> rows(workspace->words(norm));
  workspace->download(norm, rows);
  std::vector<uint32_t> reciprocals(ring.primes.size(), 1);
  for (size_t limb = 0; limb < primes.size(); ++limb) {
    const uint32_t modulus = ring.primes[primes[limb]];
    reciprocals[primes[limb]] = powMod(rows[limb * ring.length()], modulus - 2, modulus);
  }
  workspace->sum(inverse, {{.a = others, .scale = reciprocals}});
  workspace.release(norm);
  return std::ranges::count(reciprocals, 0U) == 0;
}

void SecretKey::seal(const Batch &out, const Batch &phases, const Seed &seed, uint32_t firstIndex) {
  if (ltv) {
    workspace->sum(out, {{phases, inverse}});
    return;
  }
  const Batch uniform = workspace.allocate(out.count, out.primes);
  workspace->expand(uniform, seed, firstIndex);
  std::vector<uint32_t> minusOne = ring.primes;
  for (uint32_t &prime : minusOne)
    --prime;
  workspace->sum(out, {{phases}, {uniform, secret, minusOne}});
  workspace.release(uniform);
}

void SecretKey::open(const Batch &phases, const Batch &ciphertexts) {
  if (ltv)
    workspace->sum(phases, {{ciphertexts, secret}});
  else
    workspace->sum(phases, {{ciphertexts.part(0, 2)}, {ciphertexts.part(1, 2), secret}});
}

} // namespace ringsmith
