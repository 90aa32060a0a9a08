// With x = -cos(theta), a Chebyshev series is a cosine series, so one transform takes samples to
// coefficients and back. Truncating the series errs up to about twice as much as the best
// polynomial of that degree. So lower degrees are tried too: a polynomial within the error is a
// point common to two convex sets, the polynomials of the degree and the tube around the function,
// and Douglas-Rachford iteration finds one in some tens of transforms.

#include "passes/fhe/Chebyshev.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace ringsmith::fhe {
namespace {

using Vector = std::vector<double>;

/// A degree that has found no fit in this many steps is taken to have none.
constexpr int iterations = 80;

class Grid {
public:
  explicit Grid(size_t cells)
      : cells(cells), cosines(2 * cells), sines(2 * cells), reversed(cells + 1) {
    for (size_t i = 0; i < cells; ++i) {
      const double angle = std::numbers::pi * static_cast<double>(i) / static_cast<double>(cells);
      cosines[cells + i] = std::cos(angle);
      sines[cells + i] = std::sin(angle);
      reversed[i] = reversed[i / 2] / 2 + i % 2 * (cells / 2);
    }
    for (size_t i = cells - 1; i > 0; --i) {
      cosines[i] = cosines[2 * i];
      sines[i] = sines[2 * i];
    }
  }

  Vector coefficients(std::span<const double> values) const {
    Vector series = cosineSums(values);
    for (size_t k = 0; k <= cells; ++k)
      series[k] *= sign(k) / static_cast<double>(k % cells == 0 ? 2 * cells : cells);
    return series;
  }

  Vector values(std::span<const double> series) const {
    Vector halves(cells + 1);
    for (size_t k = 0; k < series.size(); ++k)
      halves[k] = series[k] * sign(k) / (k % cells == 0 ? 1 : 2);
    return cosineSums(halves);
  }

private:
  static double sign(size_t k) { return k % 2 == 0 ? 1 : -1; }

  /// The Fourier transform of the even extension of `v`. That is real, so its even and its odd
  /// samples travel as the two parts of a complex sequence of half the length. The parts lie apart,
  /// so that the butterflies vectorize.
  Vector cosineSums(std::span<const double> v) const {
    const auto extended = [&](size_t i) { return v[std::min(i, 2 * cells - i)]; };
    Vector re(cells), im(cells);
    for (size_t i = 0; i < cells; ++i) {
      re[i] = extended(2 * i);
      im[i] = extended(2 * i + 1);
    }
    for (size_t half = cells / 2; half > 0; half /= 2)
      for (size_t start = 0; start < cells; start += 2 * half)
// The two halves never overlap, and checking that for each short block would undo the gain.
#pragma clang loop vectorize(assume_safety) interleave_count(1)
        for (size_t j = 0; j < half; ++j) {
          const size_t a = start + j, b = a + half;
          const double x = re[a] - re[b], y = im[a] - im[b];
          const double cosine = cosines[half + j], sine = sines[half + j];
          re[a] += re[b];
          im[a] += im[b];
          re[b] = x * cosine - y * sine;
          im[b] = x * sine + y * cosine;
        }
    Vector sums(cells + 1);
    for (size_t k = 0; k < cells; ++k) {
      const size_t own = reversed[k], mirror = reversed[cells - k];
      const double odd =
          cosines[cells + k] * (im[own] + im[mirror]) + sines[cells + k] * (re[own] - re[mirror]);
      sums[k] = (re[own] + re[mirror] + odd) / 2;
    }
    sums[cells] = re[0] - im[0];
    return sums;
  }

  size_t cells;
  /// Entry n + j, for a power of two n and j < n, is of the angle pi j / n.
  Vector cosines, sines;
  /// Where the butterflies leave frequency k: at k modulo `cells`, with its bits reversed.
  std::vector<size_t> reversed;
};

/// The largest difference between two functions. Between the samples it may rise by half its second
/// difference, as it does at a corner.
double distance(std::span<const double> a, std::span<const double> b) {
  const auto gap = [&](size_t i) { return a[i] - b[i]; };
  double largest = std::max(std::abs(gap(0)), std::abs(gap(a.size() - 1)));
  for (size_t i = 1; i + 1 < a.size(); ++i)
    largest =
        std::max(largest, std::abs(gap(i)) + std::abs(gap(i - 1) - 2 * gap(i) + gap(i + 1)) / 2);
  return largest;
}

class Fitter {
public:
  explicit Fitter(std::span<const double> samples)
      : samples(samples), grid(samples.size() - 1), series(grid.coefficients(samples)) {
    for (const double sample : samples)
      rounding = std::max(rounding, std::abs(sample) * 0x1p-52);
  }

  ChebyshevFit truncate(size_t degree) const {
    return measure({series.begin(), series.begin() + static_cast<ptrdiff_t>(degree) + 1});
  }

  /// A polynomial of `degree` that errs by at most `error`, if the search finds one.
  std::optional<ChebyshevFit> search(size_t degree, double error) const {
    const size_t cells = std::min(samples.size() - 1, std::bit_ceil(cellsPerDegree * (degree + 4)));
    const Grid coarse(cells);
    Vector target(cells + 1);
    for (size_t i = 0; i <= cells; ++i)
      target[i] = samples[i * (samples.size() - 1) / cells];

    // The iteration nears the tube from outside, so that is narrower than the error. The coarse
    // grid sees a little less of the error than `measure` will.
    constexpr double shareOfTube = 0.95, unseen = 1.005;
    const double tube = shareOfTube * error;
    Vector point = target;
    for (int step = 0; step < iterations; ++step) {
      Vector coefficients = coarse.coefficients(point);
      coefficients.resize(degree + 1);
      const Vector values = coarse.values(coefficients);
      if (distance(values, target) * unseen <= error) {
        ChebyshevFit fit = measure(std::move(coefficients));
        return fit.error <= error ? std::optional(fit) : std::nullopt;
      }
      for (size_t i = 0; i <= cells; ++i)
        point[i] +=
            std::clamp(2 * values[i] - point[i], target[i] - tube, target[i] + tube) - values[i];
    }
    return std::nullopt;
  }

private:
  /// Drops coefficients that are mere rounding, as every other one of an odd function's is.
  ChebyshevFit measure(Vector coefficients) const {
    for (double &coefficient : coefficients)
      coefficient = std::abs(coefficient) <= 8 * rounding ? 0 : coefficient;
    while (coefficients.size() > 1 && coefficients.back() == 0)
      coefficients.pop_back();
    const double error = distance(grid.values(coefficients), samples);
    return {std::move(coefficients), error};
  }

  std::span<const double> samples;
  Grid grid;
  Vector series;
  double rounding = 0;
};

/// Bisects for the least degree below `best`'s at which `attempt` gives a fit, down to `least`.
template <typename Attempt>
ChebyshevFit lowerDegree(ChebyshevFit best, size_t least, const Attempt &attempt) {
  while (least + 1 < best.coefficients.size()) {
    const size_t degree = (least + best.coefficients.size() - 2) / 2;
    if (std::optional<ChebyshevFit> fit = attempt(degree))
      best = std::move(*fit);
    else
      least = degree + 1;
  }
  return best;
}

} // namespace

ChebyshevFit fitToDegree(std::span<const double> samples, size_t degree) {
  return Fitter(samples).truncate(degree);
}

std::optional<ChebyshevFit> fitToError(std::span<const double> samples, double error) {
  const Fitter fitter(samples);
  const auto truncate = [&](size_t degree) {
    ChebyshevFit fit = fitter.truncate(degree);
    return fit.error <= error ? std::optional(fit) : std::nullopt;
  };
  const std::optional<ChebyshevFit> highest = truncate((samples.size() - 1) / cellsPerDegree - 1);
  if (!highest)
    return std::nullopt;
  const ChebyshevFit truncated = lowerDegree(*highest, 0, truncate);
  return lowerDegree(truncated, truncated.coefficients.size() / 3,
                     [&](size_t degree) { return fitter.search(degree, error); });
}

} // namespace ringsmith::fhe
