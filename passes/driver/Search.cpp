// Rings are tried from the smallest up, each with every scheme and packing. The first that works is
// compared with the one after it, which has twice the slots and may need fewer ciphertexts or
// digits.
//
// A ring that fails says how many bits it lacked, so those that are clearly too small are skipped.
// If N = 2^12 lacks 600 bits, 2^13 and 2^14 allow only 218 and 438, and 2^15 is next. If none
// works, the refusal is that of the last ring's leanest attempt.

#include "passes/driver/Search.h"

#include "passes/analysis/Depth.h"
#include "passes/driver/Candidates.h"
#include "passes/rlwe/Keys.h"
#include "passes/rlwe/Passes.h"
#include "passes/schemes/Scheme.h"
#include "runtime/math/Security.h"

using namespace mlir;

namespace ringsmith {
namespace {

constexpr uint32_t smallestDegree = 1 << 10, largestDegree = 1 << 17;
/// No scheme spends fewer bits on a level.
constexpr double leastBitsPerLevel = 12;
/// A larger ring has more noise, but may need fewer masks: so it needs at least this share of the
/// bits that a smaller one lacked.
constexpr double leastShareOfBits = 0.75;

/// Lowering takes time in proportion to the ciphertexts. A few thousand take no time to speak of,
/// and millions take gigabytes. Between the two, a packing is passed over if it has so many times
/// another's that no saving in rotations could make up for them.
constexpr int64_t fewCiphertexts = 4096, mostCiphertexts = 1 << 23, worstRatio = 16;

/// The circuit with a ring and layouts.
struct Attempt {
  explicit Attempt(OwnedCircuit packed) : circuit(std::move(packed)) {
    for (const Value value : rs::valuesOf(*circuit))
      if (rs::layoutOf(value.getType())) {
        types.push_back(value.getType());
        ciphertexts += rs::Packing(value.getType()).ciphertexts();
      }
  }

  OwnedCircuit circuit;
  std::vector<Type> types;
  int64_t ciphertexts = 0;
};

class Searcher {
public:
  explicit Searcher(rs::CircuitOp circuit)
      : circuit(circuit), options(circuit.getOptions()), held(circuit.getContext()) {}

  void searchRings(bool secure) {
    const uint32_t last = options.getRingDegree().value_or(largestDegree);
    double leastBits = leastBitsPerLevel * Depths(circuit).total();
    for (uint32_t degree = options.getRingDegree().value_or(smallestDegree); degree <= last;
         degree *= 2) {
      const bool isRunnerUp = static_cast<bool>(choice.circuit);
      const bool isTooSmall = secure && maxModulusBits(degree, options.getSecurity()) <= leastBits;
      // The last ring is tried in any case, for its refusal.
      if (isTooSmall && !isRunnerUp && degree < last)
        continue;
      searchRing(degree, secure);
      if (isRunnerUp)
        return;
      leastBits = leastShareOfBits * lackingBits.value_or(0);
    }
  }

  /// Its circuit is a sketch.
  Choice choice;
  std::vector<Diagnostic> refusal;

private:
  void searchRing(uint32_t degree, bool secure) {
    lackingBits.reset();
    if (!choice.circuit)
      fewestLowered = mostCiphertexts;
    const FailureOr<std::vector<rs::Setting>> settings = candidateSettings(circuit, degree);
    if (failed(settings))
      return refuse(std::nullopt);

    std::vector<Attempt> attempts;
    for (const rs::Setting &setting : *settings) {
      const size_t first = attempts.size();
      for (const AxisOrder order : candidateOrders(circuit)) {
        OwnedCircuit packed = withLayouts(circuit, setting, order);
        if (!packed)
          return refuse(std::nullopt);
        Attempt attempt(std::move(packed));
        if (llvm::none_of(llvm::drop_begin(attempts, first),
                          [&](const Attempt &other) { return other.types == attempt.types; }))
          attempts.push_back(std::move(attempt));
      }
    }
    std::ranges::stable_sort(attempts, {}, &Attempt::ciphertexts);
    for (Attempt &attempt : attempts)
      if (fewestLowered == mostCiphertexts ||
          attempt.ciphertexts <= std::max(fewCiphertexts, worstRatio * fewestLowered))
        lower(attempt, secure);
  }

  void lower(Attempt &attempt, bool secure) {
    rs::CircuitOp candidate = *attempt.circuit;
    if (attempt.ciphertexts > mostCiphertexts) {
      emitError(candidate.getLoc()) << "this circuit takes " << attempt.ciphertexts
                                    << " ciphertexts in this layout, and the limit is "
                                    << mostCiphertexts << "; give it a first axis of None";
      return refuse(std::nullopt);
    }
    if (failed(lowerAndPlace(candidate, /*sketch=*/true)))
      return refuse(std::nullopt);
    fewestLowered = std::min(fewestLowered, attempt.ciphertexts);
    if (double bits = 0; failed(rlwe::selectParameters(candidate, secure, bits)))
      return refuse(bits);

    const std::unique_ptr<Scheme> scheme = makeScheme(candidate);
    const rs::Setting &setting = scheme->setting;
    const rs::PackingAttr packing = candidate.getPackingAttr();
    const double cost =
        rlwe::costOf(candidate, *scheme) / static_cast<double>(packing.getChunkRows());
    if (llvm::all_of(choice.alternatives,
                     [&](const Alternative &other) { return cost < other.cost; }))
      choice.circuit = std::move(attempt.circuit);
    choice.alternatives.push_back(
        {setting.scheme, packing.getOrder(), setting.ring.degree, setting.ring.cyclotomic, cost});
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
  rs::OptionsAttr options;
  HeldDiagnostics held;
  int64_t fewestLowered = mostCiphertexts;
  std::optional<double> lackingBits;
};

} // namespace

FailureOr<Choice> search(rs::CircuitOp circuit) {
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
    Searcher searcher(circuit);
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
  std::ranges::stable_sort(choice.alternatives, {}, &Alternative::cost);
  choice.circuit = complete(std::move(choice.circuit), circuit);
  if (!choice.circuit)
    return failure();
  return choice;
}

} // namespace ringsmith
