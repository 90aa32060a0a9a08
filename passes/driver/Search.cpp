// Rings are tried from the smallest up, each with every scheme and packing. The next has twice the
// slots, and may need fewer ciphertexts or digits. So the search goes on while that clearly pays,
// or while a packing with smaller files has only lacked the bits.
//
// A ring that fails says how many bits it lacked, so those that are clearly too small are skipped.
// If N = 2^12 lacks 600 bits, 2^13 and 2^14 allow only 218 and 438, and 2^15 is next. If none
// works, the refusal is that of the last ring's leanest attempt.

#include "passes/driver/Search.h"

#include "passes/analysis/Depth.h"

#include "passes/driver/Candidates.h"
#include "passes/rlwe/Passes.h"
#include "passes/schemes/Scheme.h"
#include "runtime/math/Security.h"

using namespace mlir;

namespace ringsmith {
namespace {

constexpr uint32_t smallestDegree = 1 << 10, largestDegree = 1 << 17;
/// Smaller rings have no room for a bootstrap, and for larger ones no sparse secret has been
/// assessed. The last gives the refusal.
constexpr std::array<uint32_t, 2> bootstrappingDegrees{1 << 15, 1 << 16};
/// No scheme spends fewer bits on a level.
constexpr double leastBitsPerLevel = 12;
/// A larger ring has more noise, but may need fewer masks: so it needs at least this share of the
/// bits that a smaller one lacked.
constexpr double leastShareOfBits = 0.75;

/// A larger ring is worth going on to if the last has cut the price to this share.
constexpr double clearGain = 0.9;
/// Converting costs levels, so it must cut the ciphertexts that travel by this factor.
constexpr int64_t leastGainByConverting = 3;

class Searcher {
public:
  Searcher(rs::CircuitOp circuit, bool bootstraps, const Alternative *rival)
      : circuit(circuit), bootstraps(bootstraps), rival(rival), options(circuit.getOptions()),
        held(circuit.getContext()) {}

  void searchRings(bool secure) {
    if (bootstraps) {
      for (const uint32_t degree : bootstrappingDegrees)
        if (!options.getRingDegree() || degree == bootstrappingDegrees[0])
          searchRing(options.getRingDegree().value_or(degree), secure);
      return;
    }
    const uint32_t last = options.getRingDegree().value_or(largestDegree);
    double leastBits = leastBitsPerLevel * Depths(circuit).total();
    for (uint32_t degree = options.getRingDegree().value_or(smallestDegree); degree <= last;
         degree *= 2) {
      const bool isTooSmall = secure && maxModulusBits(degree, options.getSecurity()) <= leastBits;
      // The last ring is tried in any case, for its refusal.
      if (isTooSmall && !choice.circuit && degree < last)
        continue;
      const std::pair<double, double> before = bestRank();
      searchRing(degree, secure);
      const auto [excess, seconds] = bestRank();
      const bool hasAnswer = choice.circuit || (rival && degree > rival->degree);
      const bool hasStalled = excess >= before.first && seconds > clearGain * before.second;
      if (hasAnswer && hasStalled && hope > clearGain * seconds)
        return;
      leastBits = leastShareOfBits * lackingBits.value_or(0);
    }
  }

  /// Its circuit is a sketch.
  Choice choice;
  std::vector<Diagnostic> refusal;

private:
  std::pair<double, double> bestRank() const {
    return best() ? best()->price.rank() : std::pair<double, double>(INFINITY, INFINITY);
  }

  const Alternative *best() const {
    if (!choice.circuit)
      return rival;
    return rival && rival->price.rank() < choice.price().rank() ? rival
                                                                : choice.alternatives.data();
  }

  /// Packings of one circuit differ in their numbers of levels far more than in their sizes.
  double leastBitsOfLevel() const {
    constexpr double leastShare = 0.7;
    return best() ? leastShare * best()->bitsPerLevel : leastBitsPerLevel;
  }

  /// The least time that an attempt's files take, for each row, if its inputs have so many bits.
  double leastSeconds(const Attempt &attempt, double inputBits) const {
    rs::CircuitOp packed = *attempt.circuit;
    const double bits = static_cast<double>(attempt.inputs) * inputBits +
                        static_cast<double>(attempt.outputs) * 2 * leastBitsOfLevel();
    const int64_t chunkRows = packed.getPackingAttr().getChunkRows();
    return bits * packed.getRingAttr().getDegree() / CHAR_BIT *
           (rlwe::secondsPerByte(options) + 1 / rlwe::busBandwidth) /
           static_cast<double>(std::max(chunkRows, options.getRows().value_or(1)));
  }

  /// Those with different layouts, or nothing if one fails.
  std::vector<Attempt> attemptsWith(const rs::Setting &setting) {
    std::vector<Attempt> attempts;
    const auto add = [&](Attempt attempt) {
      if (attempt.isNewAmong(attempts))
        attempts.push_back(std::move(attempt));
    };
    for (const AxisOrder order : candidateOrders(circuit)) {
      Attempt direct(circuit, setting, order, /*converts=*/false);
      if (!direct.circuit)
        return {};
      const int64_t ports = direct.inputs + direct.outputs;
      // These two orders keep axes out of the slots so as not to rotate.
      const bool mayConvert = savesBytes(options) && order != AxisOrder::Rows &&
                              order != AxisOrder::Transposed && setting.ring.cyclotomic == 0 &&
                              ports >= leastGainByConverting * direct.fullPorts;
      add(std::move(direct));
      if (mayConvert)
        if (Attempt other(circuit, setting, order, /*converts=*/true);
            other.circuit && ports >= leastGainByConverting * (other.inputs + other.outputs))
          add(std::move(other));
    }
    return attempts;
  }

  void searchRing(uint32_t degree, bool secure) {
    lackingBits.reset();
    hope = INFINITY;
    if (!choice.circuit)
      fewestLowered.reset();
    const FailureOr<std::vector<rs::Setting>> settings = candidateSettings(circuit, degree);
    if (failed(settings))
      return refuse(std::nullopt);

    std::vector<Attempt> attempts;
    for (const rs::Setting &setting : *settings) {
      std::vector<Attempt> own = attemptsWith(setting);
      if (own.empty())
        return refuse(std::nullopt);
      llvm::move(own, std::back_inserter(attempts));
    }
    std::ranges::stable_sort(attempts, {}, &Attempt::ciphertexts);
    for (Attempt &attempt : attempts)
      if ((!fewestLowered || attempt.isComparableTo(*fewestLowered)) && !isDominated(attempt) &&
          !isHopeless(attempt, leastSeconds(attempt, leastBitsOfLevel())))
        bootstraps ? tryWithBootstraps(attempt, secure) : tryWithout(attempt, secure);
  }

  /// The coefficients of all of an attempt's ciphertexts, and of those that travel; for each row.
  static std::pair<double, double> sizeOf(const Attempt &attempt) {
    rs::CircuitOp packed = *attempt.circuit;
    const double degree = packed.getRingAttr().getDegree() /
                          static_cast<double>(packed.getPackingAttr().getChunkRows());
    return {degree * static_cast<double>(attempt.ciphertexts),
            degree * static_cast<double>(attempt.inputs + attempt.outputs)};
  }

  /// Whether it is slow to lower, and larger in both ways than one that rotates nothing.
  bool isDominated(const Attempt &attempt) const {
    const auto [all, sent] = sizeOf(attempt);
    return !attempt.isQuickToLower() && !options.getRows() && all > unrotated.first &&
           sent > unrotated.second;
  }

  /// `explain` shows losers too, if they take no time to try.
  bool isHopeless(const Attempt &attempt, double least) const {
    constexpr int64_t fewCiphertexts = 256;
    constexpr double worthShowing = 4;
    return std::pair(1.0, least / (attempt.ciphertexts <= fewCiphertexts ? worthShowing : 1)) >=
           bestRank();
  }

  /// Of an attempt with levels, if each takes nearly the bits of one of the best's.
  double likelySeconds(const Attempt &attempt) const {
    constexpr double nearly = 0.9;
    double levels = 0;
    for (rlwe::InputOp input : attempt.circuit.get().getOps<rlwe::InputOp>())
      levels += static_cast<double>(rlwe::batchOf(input)) * (input.getType().getLevel() + 1);
    return leastSeconds(attempt, nearly * best()->bitsPerLevel * levels /
                                     std::max(1.0, static_cast<double>(attempt.inputs)));
  }

  void tryWithBootstraps(const Attempt &attempt, bool secure) {
    if (failed(lower(attempt, /*sketch=*/true)))
      return refuse(std::nullopt);
    fewestLowered = std::min(fewestLowered.value_or(INT64_MAX), attempt.ciphertexts);
    FailureOr<Choice> found = searchBootstraps(attempt, secure);
    if (failed(found))
      return refuse(static_cast<double>(attempt.ciphertexts));
    choice.merge(std::move(*found));
  }

  void tryWithout(Attempt &attempt, bool secure) {
    if (failed(lower(attempt, /*sketch=*/true)) || failed(place(*attempt.circuit)))
      return refuse(std::nullopt);
    fewestLowered = std::min(fewestLowered.value_or(INT64_MAX), attempt.ciphertexts);
    if (best() && isHopeless(attempt, likelySeconds(attempt)))
      return;
    if (double bits = 0; failed(rlwe::selectParameters(*attempt.circuit, secure, bits))) {
      // The next ring has twice the slots, which at best halves the ciphertexts.
      if (bits > 0)
        hope = std::min(hope, leastSeconds(attempt, leastShareOfBits * bits));
      return refuse(bits);
    }
    const Alternative found(*attempt.circuit);
    if (found.cyclotomic == 0 &&
        llvm::all_of(rs::Setting(*attempt.circuit).keys,
                     [](const SwitchingKey &key) { return key.galois == relinearizationKey; }))
      unrotated = std::min(unrotated, sizeOf(attempt));
    choice.merge({std::move(attempt.circuit), {found}});
  }

  /// Keeps the latest attempt's error, if that is this ring's leanest so far.
  void refuse(std::optional<double> bits) {
    std::vector<Diagnostic> latest = held.take();
    if (!lackingBits || (bits && *bits < *lackingBits)) {
      refusal = std::move(latest);
      lackingBits = bits;
    }
  }

  rs::CircuitOp circuit;
  bool bootstraps;
  const Alternative *rival;
  rs::OptionsAttr options;
  HeldDiagnostics held;
  /// The fewest ciphertexts of an attempt that could be lowered.
  std::optional<int64_t> fewestLowered;
  /// The least time that a larger ring could give an attempt that this one lacks the bits for.
  double hope = INFINITY;
  /// The least `sizeOf` an attempt that has worked with no rotation.
  std::pair<double, double> unrotated{INFINITY, INFINITY};
  /// What this ring's leanest attempt would need. With bootstraps, its ciphertexts stand for that.
  std::optional<double> lackingBits;
};

} // namespace

FailureOr<Choice> search(rs::CircuitOp circuit, bool bootstraps, const Alternative *rival) {
  const rs::OptionsAttr options = circuit.getOptions();
  rs::Setting asked;
  asked.scheme = options.getScheme().value_or(SchemeKind::Ckks);
  if (const StringRef weakness = makeScheme(circuit, asked)->weakness();
      !weakness.empty() && !options.getInsecure())
    return emitError(circuit.getLoc()) << "scheme=\"" << StringRef(nameOf(asked.scheme))
                                       << "\" needs insecure=True: " << weakness;

  Choice choice;
  std::vector<Diagnostic> refusal;
  {
    Searcher searcher(circuit, bootstraps, rival);
    searcher.searchRings(/*secure=*/true);
    if (!searcher.choice.circuit && options.getInsecure())
      searcher.searchRings(/*secure=*/false);
    choice = std::move(searcher.choice);
    refusal = std::move(searcher.refusal);
  }
  if (!choice.circuit) {
    emitAll(circuit.getContext(), std::move(refusal));
    return failure();
  }
  return choice;
}

} // namespace ringsmith
