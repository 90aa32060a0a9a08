// The one table of costs. It estimates time on an H100, so that compiling is deterministic and
// needs no GPU.

#pragma once

#include "runtime/format/Parameters.h"

namespace ringsmith::rs {

/// The rows of a plaintext whose period is at most N / `shortRowRatio` are runs of equal words, of
/// which the GPU reads little. A matrix of such diagonals takes this share of the time.
inline constexpr uint32_t shortRowRatio = 64;
inline constexpr double shortRowShare = 0.35;

/// The key switches of one op. Those of one source share its ModUp, which is *hoisting*, and those
/// in one sum share its ModDown.
struct Switches {
  double sources = 0, count = 0, sums = 0;

  void add(Switches other, double times = 1) {
    sources += times * other.sources;
    count += times * other.count;
    sums += times * other.sums;
  }
};

/// The numbers of primes that a key switch works with.
struct SwitchShape {
  /// For a ciphertext with the primes `own`.
  static SwitchShape of(const Gadget &gadget, Window own);

  double primes, special, digits;
};

/// Counts the work of kernels and the data that must reach the card, in rows.
class Work {
public:
  /// Ciphertexts have that many `parts`.
  explicit Work(const Ring &ring, double parts = 2);

  void launch(double count) { launches += count; }
  void sum(double terms, double rows) { accesses += terms + rows; }
  void multiply(double terms, double rows);
  /// Rows to coefficients, to other primes, and back.
  void convert(double polynomials, double from, double to);
  /// A rescale from one window of primes to another.
  void divide(double polynomials, Window from, Window to);
  /// The ModDown of a key switch.
  void divide(double polynomials, SwitchShape shape);
  void switchKeys(Switches switches, SwitchShape shape);

  /// Rows that travel with each evaluation, and rows that serve many, such as keys.
  void send(double rows) { sent += rows; }
  void keep(double rows) { kept += rows; }

  /// Adds `other`, run `rounds` times on `copies` times its rows. What it keeps is kept once.
  void add(const Work &other, double copies = 1, double rounds = 1);

  double kernelSeconds() const;
  /// The time to bring to the card what is sent, and what is kept.
  double sendingSeconds() const;
  double loadingSeconds() const;
  /// Of all that is sent or kept.
  double residentBytes() const { return (sent + kept) * length * sizeof(uint32_t); }

private:
  double length, transformTime, parts;
  bool reduces;
  double transforms = 0, accesses = 0, converted = 0, launches = 0, sent = 0, kept = 0;
};

/// The transform that the table finds faster. It is the same at every ring degree.
Transform fasterTransform();

/// Costs at a typical level, against a key switch's 1, for the choices that come before levels.
struct TypicalCosts {
  double rescale, product, hoistedRotation;
};
const TypicalCosts &typicalCosts();

} // namespace ringsmith::rs
