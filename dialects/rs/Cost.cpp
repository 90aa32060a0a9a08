#include "dialects/rs/Cost.h"

#include <ranges>

namespace ringsmith::rs {
namespace {

/// Seconds for each word of a row, from `benchmarks/`. An access is a row that a sum reads or
/// writes, about half of which a neighbouring job has left in the cache.
constexpr double nttTime = 3.8e-12, dgtTime = 4.1e-12, accessTime = 1e-12, convertTime = 1.65e-12;
constexpr double launchTime = 3.5e-6;
/// Seconds for each byte, from the host's ordinary memory.
constexpr double transferTime = 1e-10;
/// Seconds for each byte of a key or a constant, which the host must first expand or encode.
constexpr double loadTime = 1e-9;

} // namespace

SwitchShape SwitchShape::of(const Gadget &gadget, Window own) {
  const auto digits =
      std::ranges::count_if(std::views::iota(size_t{0}, gadget.digitEnds.size()), [&](size_t j) {
        return gadget.digit(j).first < own.end && own.first < gadget.digit(j).end;
      });
  return {static_cast<double>(own.size()), static_cast<double>(gadget.special.size()),
          static_cast<double>(digits)};
}

Work::Work(const Ring &ring, double parts)
    : length(ring.length()), transformTime(ring.transform == Transform::Dgt ? dgtTime : nttTime),
      parts(parts), reduces(ring.cyclotomic != 0) {}

// Under Phi_m, a product goes back to coefficients to be reduced, which costs as much again.
void Work::multiply(double terms, double rows) {
  sum(2 * terms, rows);
  transforms += reduces ? 2 * rows : 0;
}

void Work::convert(double polynomials, double from, double to) {
  transforms += polynomials * (from + to);
  converted += polynomials * (from + to);
}

void Work::divide(double polynomials, Window from, Window to) {
  if (from == to)
    return;
  convert(polynomials, from.hull(to).size() - to.size(), to.size());
  launch(4);
}

void Work::divide(double polynomials, SwitchShape shape) {
  convert(polynomials, shape.special, shape.primes);
  launch(polynomials > 0 ? 3 : 0);
}

// ModUp, the product with the keys, and ModDown.
void Work::switchKeys(Switches switches, SwitchShape shape) {
  if (switches.count == 0)
    return;
  const auto [primes, special, digits] = shape;
  const double extended = primes + special;
  convert(switches.sources * digits, primes / digits, extended - primes / digits);
  multiply(switches.count * digits * parts * extended,
           (switches.sums > 0 ? switches.sums : switches.count) * parts * extended);
  launch(4);
  divide(switches.sums * parts, shape);
}

void Work::add(const Work &other, double copies, double rounds) {
  transforms += other.transforms * copies * rounds;
  accesses += other.accesses * copies * rounds;
  converted += other.converted * copies * rounds;
  launches += other.launches * rounds;
  sent += other.sent;
  kept += other.kept;
}

double Work::kernelSeconds() const {
  return launches * launchTime +
         length * (transforms * transformTime + accesses * accessTime + converted * convertTime);
}

double Work::sendingSeconds() const { return transferTime * sizeof(uint32_t) * length * sent; }

double Work::loadingSeconds() const { return loadTime * sizeof(uint32_t) * length * kept; }

Transform fasterTransform() { return dgtTime < nttTime ? Transform::Dgt : Transform::Ntt; }

const TypicalCosts &typicalCosts() {
  static const TypicalCosts costs = [] {
    // Half way up a chain at N = 2^16, in a batch so large that launches do not count.
    constexpr SwitchShape shape{.primes = 18, .special = 6, .digits = 3};
    constexpr double batch = 1000;
    const auto seconds = [](auto count) {
      Work work({1 << 16, 0, Transform::Ntt, {}});
      count(work);
      return work.kernelSeconds();
    };
    const double whole =
        seconds([&](Work &work) { work.switchKeys({batch, batch, batch}, shape); });
    return TypicalCosts{
        seconds([&](Work &work) { work.convert(2 * batch, 1, shape.primes - 1); }) / whole,
        seconds([&](Work &work) { work.multiply(4 * batch * shape.primes, 0); }) / whole,
        seconds([&](Work &work) { work.switchKeys({0, batch, batch}, shape); }) / whole};
  }();
  return costs;
}

} // namespace ringsmith::rs
