// A recipe is a ratio of the period to the bound, and one pass or two.
//
// The sine misses a slot at the bound by (2 pi / ratio)^2 / 6 of it. So doubling the ratio gains
// two bits; but it doubles the noise, and so costs a bit at each level of the bootstrap. A second
// pass doubles the bits, and the time.

#include "passes/bootstrap/Recipe.h"

#include "dialects/rlwe/Rlwe.h"
#include "runtime/math/Security.h"

#include <numbers>

namespace ringsmith::bootstrap {
namespace {

/// Past the largest ratio, a pass would need more than the 48 bits of its doubles.
constexpr std::array ratios{32,  48,  64,   96,   128,  192,  256, 384,
                            512, 768, 1024, 1536, 2048, 3072, 4096};
/// What the sine may take of the error that is allowed, and its fit of what the sine takes.
constexpr double shareOfSine = 0.5, shareOfFit = 0.1;
/// The error of a first pass, with its fit and its noise, over that of its sine.
constexpr double errorOfFirstPass = 1.5;
/// The highest even degree of depth 5.
constexpr size_t mostDegree = 30;

/// A bound on the multiples of the modulus in one coefficient. That is half a modulus of its own,
/// and a sum of `weight` terms, uniform within half a modulus. The sum comes within x of either end
/// of its range with probability under 2 x^weight / weight!. Like each bound on noise, this one may
/// fail once in 2^76, so that 2^36 of them fail once in 2^40. A weight of 32 gives 14.1.
double multiplesFor(uint32_t weight) {
  constexpr double failureBits = 76;
  const double logOfGap =
      (std::lgamma(weight + 1) - (failureBits + 1) * std::numbers::ln2) / weight;
  // In eighths, which are the same on any machine.
  return std::ceil(8 * ((weight + 1) / 2.0 - std::exp(logOfGap))) / 8;
}

/// cos(w u) = J_0(w) - 2 J_2(w) T_2(u) + 2 J_4(w) T_4(u) - ..., to far past any degree in use. The
/// Bessel functions come from J_(n-1) = 2n J_n / w - J_(n+1), which is stable going down from any
/// start, and J_0 + 2 J_2 + 2 J_4 + ... = 1.
std::vector<long double> cosineSeries(long double frequency) {
  const size_t last = 2 * (static_cast<size_t>(frequency) + mostDegree);
  std::vector<long double> series(last + 2);
  series[last] = 1;
  for (size_t n = last; n > 0; --n)
    series[n - 1] = 2 * n * series[n] / frequency - series[n + 1];
  long double sum = -series[0];
  for (size_t n = 0; n <= last; n += 2)
    sum += 2 * series[n];
  for (size_t n = 0; n < series.size(); ++n)
    series[n] *= (n % 2 == 1 ? 0 : n == 0 ? 1 : n % 4 == 0 ? 2 : -2) / sum;
  return series;
}

/// sin(2 pi t) = cos(2 pi (t - 1/4)). A doubling, 2 c^2 - 1, multiplies an error by about 4 at
/// most.
Sine fitSine(double multiples, double allowed) {
  constexpr long double gainOfDoubling = 4.001;
  Sine sine{.reach = multiples + 0.25};
  for (long double gain = 1;; ++sine.doublings, gain *= gainOfDoubling) {
    std::vector<long double> series = cosineSeries(std::ldexp(
        2 * std::numbers::pi_v<long double> * sine.reach, -static_cast<int>(sine.doublings)));
    long double dropped = 0;
    while (gain * (dropped + std::abs(series.back())) <= allowed) {
      dropped += std::abs(series.back());
      series.pop_back();
    }
    if (series.size() <= mostDegree + 1) {
      sine.coefficients.assign(series.begin(), series.end());
      sine.error = static_cast<double>(gain * dropped);
      return sine;
    }
  }
}

} // namespace

uint32_t weightFor(uint32_t degree, unsigned security) {
  // Level 0 takes up to three primes, and its key as many again, or at least two.
  constexpr unsigned leastBits = 150;
  constexpr uint32_t lightest = 32, heaviest = 64;
  const auto hasRoom = [&](uint32_t weight) {
    return maxSparseModulusBits(degree, weight, security) >= leastBits;
  };
  // The smallest toy rings have fewer coefficients than that.
  return hasRoom(heaviest) && !hasRoom(lightest) ? heaviest : std::min(lightest, degree);
}

std::optional<Recipe> chooseRecipe(double bound, double reach, double allowed, uint32_t weight) {
  bound = std::max(bound, 4 * reach / ratios.back());
  for (const bool iterates : {false, true})
    for (const int ratio : ratios) {
      const double period = ratio * bound;
      const auto error = static_cast<double>(rlwe::sineError(bound, period));
      const double magnification = iterates ? std::floor(bound / (errorOfFirstPass * error)) : 1;
      if (period >= 4 * reach && error / magnification <= shareOfSine * allowed)
        return Recipe{
            bound, period, magnification, weight,
            fitSine(multiplesFor(weight), shareOfFit * error * 2 * std::numbers::pi / period)};
    }
  return std::nullopt;
}

} // namespace ringsmith::bootstrap
