// Chooses how many levels a bootstrap restores.
//
// More levels mean fewer bootstraps. But they leave fewer bits for P, and so take more digits, and
// make each key larger and each switch slower. The least that suit the circuit are tried first,
// which shows what a level and the bootstrap itself take. Then as many are tried as fit beside a
// few sizes of P. Each such number is lowered for as long as that takes no more bootstraps.
//
// A value with a short period is cheaper to bootstrap. So the search is then made again for each
// smaller number of matrices, with bootstraps only of the values that suit it.

#include "passes/bootstrap/Fourier.h"
#include "passes/bootstrap/Passes.h"
#include "passes/bootstrap/Periods.h"
#include "passes/driver/Search.h"
#include "passes/rlwe/Passes.h"
#include "runtime/math/Security.h"

#include <ranges>

using namespace mlir;

namespace ringsmith {
namespace {

/// Of the bits that security allows, for about 2, 3, 5 and 11 digits.
constexpr std::array sharesOfQ{2.0 / 3, 3.0 / 4, 5.0 / 6, 11.0 / 12};

/// For each number of stages, the longest period that takes so many; the longest first.
SmallVector<unsigned> slotBitsToTry(rs::CircuitOp circuit) {
  std::map<size_t, unsigned, std::greater<>> byStages;
  for (const auto &[value, bits] : bootstrap::periodBitsOf(circuit)) {
    unsigned &longest = byStages[bootstrap::stagesOf(bits).size()];
    longest = std::max(longest, bits);
  }
  return llvm::to_vector(llvm::make_second_range(byStages));
}

class LevelSearch {
public:
  LevelSearch(const Attempt &attempt, bool secure, unsigned slotBits)
      : attempt(attempt), circuit(*attempt.circuit), options(circuit.getOptions()), secure(secure),
        slotBits(slotBits), least(bootstrap::leastLevelsOf(circuit, slotBits)) {}

  /// The most levels that have fitted.
  unsigned reached() const { return last.levels; }

  /// Finds the fewest levels with which bootstraps can be placed, unless they are over `limit`.
  bool suits(unsigned limit) {
    if (least > limit || std::isinf(countWith(limit)))
      return false;
    while (std::isinf(countWith(least)))
      ++least;
    return true;
  }

  FailureOr<Choice> run() {
    if (failed(tryLevels(options.getBareLevels().value_or(least))))
      return failure();
    if (options.getBareLevels())
      return std::move(choice);
    const HeldDiagnostics held(circuit.getContext());
    // An insecure ring has no limit, and stands for the secure one that bootstraps best.
    const double limit =
        maxModulusBits(secure ? circuit.getRingAttr().getDegree() : 1 << 16, options.getSecurity());
    if (options.getLogQ())
      fill(*options.getLogQ());
    else if (options.getLogP())
      fill(limit - *options.getLogP());
    else
      for (const double share : sharesOfQ)
        fill(share * limit);
    // Fewer bootstraps may all lie where errors matter less, and so take fewer bits.
    constexpr double farFewer = 0.75;
    const unsigned filled = last.levels;
    const double count = countWith(filled);
    leap(filled, count - 0.5);
    leap(filled, farFewer * count);
    return std::move(choice);
  }

private:
  /// Tries about the most levels whose Q has no more than `bits`. Fewer bootstraps may be coarser,
  /// and so leave room for more levels again.
  void fill(double bits) {
    for (unsigned before = 0; std::exchange(before, last.levels) != last.levels;) {
      const double more = std::max(0.0, std::floor((bits - last.bitsOfQ) / last.bitsOfLevel));
      unsigned levels = fewestLike(std::min(last.levels + static_cast<unsigned>(more), most));
      while (levels > last.levels && failed(tryLevels(levels)))
        levels = fewestLike(most = levels - 1);
    }
  }

  /// Tries the fewest levels that take `count` bootstraps, up to half as many again as `filled`.
  void leap(unsigned filled, double count) {
    const auto more = std::views::iota(filled + 1, filled + filled / 2 + 1);
    const auto found =
        std::ranges::partition_point(more, [&](unsigned own) { return countWith(own) > count; });
    if (count >= 1 && found != more.end() && *found <= most && *found > last.levels)
      (void)tryLevels(*found);
  }

  /// The fewest levels that take no more bootstraps than `levels` do.
  unsigned fewestLike(unsigned levels) {
    // Some levels must be left to gain, or the search without bootstraps has done better.
    const double count = std::max(1.0, countWith(levels));
    return *std::ranges::partition_point(std::views::iota(least, levels + 1),
                                         [&](unsigned own) { return countWith(own) > count; });
  }

  double countWith(unsigned levels) {
    const auto [entry, isNew] = counts.try_emplace(levels, INFINITY);
    if (isNew)
      if (const OwnedCircuit copy = circuit.clone();
          succeeded(bootstrap::placeBootstraps(*copy, levels, slotBits)))
        entry->second = bootstrap::countOf(*copy);
    return entry->second;
  }

  LogicalResult tryLevels(unsigned levels) {
    const Refreshing refreshing{levels, slotBits, attempt.isComplex};
    OwnedCircuit copy = circuit.clone();
    double lacking = 0;
    if (failed(place(*copy, refreshing)) || failed(rlwe::selectParameters(*copy, secure, lacking)))
      return failure();
    const rs::Setting setting(*copy);
    const size_t middle = bootstrap::stagesOf(slotBits).size() + levels / 2;
    last = {levels, setting.bits(setting.q()),
            std::log2(setting.levels[std::min(middle, setting.levels.size() - 1)].scale.real)};
    const Alternative found(*copy, refreshing);
    choice.merge({std::move(copy), {found}});
    return success();
  }

  const Attempt &attempt;
  rs::CircuitOp circuit;
  rs::OptionsAttr options;
  bool secure;
  unsigned slotBits, least, most = UINT_MAX;
  /// The latest that has fitted.
  struct {
    unsigned levels = 0;
    double bitsOfQ = 0, bitsOfLevel = 0;
  } last;
  std::map<unsigned, double> counts;
  Choice choice;
};

// The manifest does not say which of its levels are a bootstrap's own. Beside the matrices and
// ModRaise they are those of the sine, whose depth follows from the recipe, and the recipe from the
// number of bootstraps. So each likely depth is tried.
std::vector<Refreshing> refreshingsWith(unsigned slotBits, const Attempt &attempt,
                                        const rs::Setting &setting) {
  constexpr int64_t leastDepthOfSine = 5, mostDepthOfSine = 13;
  rs::CircuitOp circuit = *attempt.circuit;
  const Level &base = setting.levels.front();
  const double modulus =
      std::exp2(std::round(setting.bits(base.primes) - std::log2(base.scale.real)));
  const auto stages = std::ssize(bootstrap::stagesOf(slotBits));
  const int64_t top = std::ssize(setting.levels) - 1;
  std::vector<Refreshing> found;
  for (int64_t depth = leastDepthOfSine; depth <= mostDepthOfSine; ++depth) {
    const int64_t restored = top - 1 - stages - depth;
    if (restored <= stages)
      break;
    // The placement that made the manifest knew nothing of its inputs' levels, and so is tried
    // first.
    for (const bool mindsInputs : {false, true}) {
      const Refreshing refreshing{static_cast<unsigned>(restored - stages), slotBits,
                                  attempt.isComplex, modulus, mindsInputs};
      const OwnedCircuit trial = circuit.clone();
      if (failed(place(*trial, refreshing)))
        continue;
      if (rlwe::topLevelOf(*trial) == top)
        found.push_back(refreshing);
      break;
    }
  }
  return found;
}

} // namespace

FailureOr<Choice> searchBootstraps(const Attempt &attempt, bool secure) {
  rs::CircuitOp circuit = *attempt.circuit;
  const SmallVector<unsigned> periods = slotBitsToTry(circuit);
  LevelSearch whole(attempt, secure, periods.front());
  FailureOr<Choice> choice = whole.run();
  if (failed(choice) || circuit.getOptions().getBareLevels())
    return choice;
  const HeldDiagnostics held(circuit.getContext());
  // Smaller matrices leave room for more levels, but not for half as many again.
  const unsigned limit = whole.reached() + whole.reached() / 2;
  for (const unsigned slotBits : llvm::drop_begin(periods))
    if (LevelSearch search(attempt, secure, slotBits); search.suits(limit))
      if (FailureOr<Choice> other = search.run(); succeeded(other))
        choice->merge(std::move(*other));
  return choice;
}

std::vector<Refreshing> refreshingsUnder(const Attempt &attempt, const rs::Setting &setting) {
  std::vector<Refreshing> found;
  for (const unsigned slotBits : slotBitsToTry(*attempt.circuit))
    llvm::append_range(found, refreshingsWith(slotBits, attempt, setting));
  return found;
}

} // namespace ringsmith
