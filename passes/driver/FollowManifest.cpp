// Compiles a circuit under an earlier manifest, which is a set of constraints: the ring, the chain,
// each input's layout and level, and the keys that exist. All else is chosen anew, and a rotation
// with no key of its own is made of others. So the manifest says nothing of how the compiler came
// to it.

#include "passes/driver/FollowManifest.h"

#include "passes/driver/Candidates.h"
#include "passes/driver/Search.h"
#include "passes/emit/Passes.h"
#include "passes/rlwe/Keys.h"
#include "passes/rlwe/Passes.h"
#include "passes/schemes/Scheme.h"
#include "runtime/math/Error.h"

using namespace mlir;

namespace ringsmith {
namespace {

InFlightDiagnostic refusal(rs::CircuitOp circuit) {
  return emitError(circuit.getLoc(), "this circuit cannot follow the manifest: ");
}

LogicalResult checkOptions(rs::CircuitOp circuit, const Parameters &parameters) {
  const rs::OptionsAttr options = circuit.getOptions();
  if (parameters.security < options.getSecurity() && !options.getInsecure())
    return refusal(circuit) << "it is below security=" << options.getSecurity()
                            << ", which needs insecure=True";
  if (!computesRightIn(circuit, parameters.plain))
    return refusal(circuit) << "its plaintext space does not hold this circuit's results";
  if (options.getScheme().value_or(parameters.scheme) != parameters.scheme ||
      options.getTransform().value_or(parameters.ring.transform) != parameters.ring.transform ||
      options.getRingDegree().value_or(parameters.ring.degree) != parameters.ring.degree ||
      (options.getStandardRing() && parameters.ring.cyclotomic != 0))
    return refusal(circuit) << "it has another scheme, transform or ring than the options ask for";
  return success();
}

/// Pins the layout of each secret input, which must be one of the manifest's.
LogicalResult pinLayouts(rs::CircuitOp circuit, const Manifest &earlier) {
  for (fhe::InputOp input : circuit.getOps<fhe::InputOp>()) {
    if (!fhe::isSecret(input))
      continue;
    const Input *old = findInput(earlier, input.getName());
    if (!old || old->isPublic || !(input.getPairs() || hasShapeOf(*old, fhe::shapeOf(input))))
      return refusal(circuit) << "its input '" << input.getName()
                              << "' has another type, shape or layout, or is new";
    input.setPinnedAttr(rs::LayoutAttr::get(circuit.getContext(), old->layout));
  }
  return success();
}

LogicalResult checkInputs(rs::CircuitOp circuit, const Manifest &earlier) {
  for (const Input &input : emit::buildManifest(circuit).inputs) {
    if (input.isPublic)
      continue;
    const Input &old = *findInput(earlier, input.name);
    const auto refuse = [&] { return refusal(circuit) << "its input '" << input.name << "' has "; };
    if (static_cast<const Port &>(input) != old)
      return refuse() << "another type, shape or layout, or is new";
    if (std::tie(input.rangeShape, input.low, input.high) !=
        std::tie(old.rangeShape, old.low, old.high))
      return refuse() << "another range";
    if (input.clip != old.clip)
      return refuse() << "another setting of clip=";
    if (!old.columns.empty() && input.columns != old.columns)
      return refuse() << "other columns";
  }
  return success();
}

/// Those with different layouts, the fewest ciphertexts first.
std::vector<Attempt> attemptsUnder(rs::CircuitOp circuit, const rs::Setting &setting) {
  std::vector<Attempt> attempts;
  for (const bool converts : {false, true})
    for (const AxisOrder order : {AxisOrder::Packed, AxisOrder::Direct, AxisOrder::Transposed,
                                  AxisOrder::Rows, AxisOrder::Tight, AxisOrder::Balanced})
      if (Attempt attempt(circuit, setting, order, converts);
          attempt.circuit && attempt.isNewAmong(attempts))
        attempts.push_back(std::move(attempt));
  std::ranges::stable_sort(attempts, {}, &Attempt::ciphertexts);
  return attempts;
}

/// The ways to try a lowered attempt: each that its `bootstraps` may have, or the one without.
std::vector<std::optional<Refreshing>> waysOf(const Attempt &attempt, const rs::Setting &setting,
                                              bool bootstraps) {
  if (!bootstraps)
    return {std::nullopt};
  const HeldDiagnostics trials(attempt.circuit.get().getContext());
  const std::vector<Refreshing> found = refreshingsUnder(attempt, setting);
  return {found.begin(), found.end()};
}

/// How far an attempt has come. If all fail, the furthest has the most telling error.
enum class Progress : uint8_t { None, Placed, HasKeys, Done };

Progress follow(rs::CircuitOp circuit, rs::Setting setting, const Manifest &earlier,
                const std::optional<Refreshing> &refreshing) {
  if (failed(place(circuit, refreshing)))
    return Progress::None;
  if (rlwe::topLevelOf(circuit) >= setting.levels.size()) {
    refusal(circuit) << "it is deeper than the manifest's " << setting.levels.size() - 1
                     << " levels";
    return Progress::None;
  }
  const std::unique_ptr<Scheme> scheme = makeScheme(circuit, setting);
  const std::optional<std::vector<SwitchingKey>> keys = rlwe::keysInUse(circuit, *scheme);
  if (!keys) {
    refusal(circuit) << "it needs evaluation keys that the manifest lacks";
    return Progress::Placed;
  }
  setting.keys = *keys;
  scheme->complete(setting);
  setting.attachTo(circuit);
  const bool holds = succeeded(checkInputs(circuit, earlier)) &&
                     succeeded(runPasses(circuit, [](PassManager &passes) {
                       passes.addPass(rlwe::createCheckNoise());
                     }));
  return holds ? Progress::Done : Progress::HasKeys;
}

} // namespace

FailureOr<Manifest> adoptManifest(rs::CircuitOp circuit, StringRef text) {
  try {
    Manifest earlier = readManifest(text);
    const auto galois =
        llvm::map_to_vector(earlier.keys, [](const SwitchingKey &key) { return key.galois; });
    circuit.setEarlierAttr(
        rs::EarlierAttr::get(circuit.getContext(), earlier.parameters.plain.modulus, galois));
    return earlier;
  } catch (const Error &error) {
    return refusal(circuit) << Twine(error.what());
  }
}

FailureOr<Choice> followManifest(rs::CircuitOp circuit, bool bootstraps, const Manifest &earlier) {
  if (failed(checkOptions(circuit, earlier.parameters)) || failed(pinLayouts(circuit, earlier)))
    return failure();
  rs::Setting setting;
  static_cast<Parameters &>(setting) = earlier.parameters;
  setting.levels = earlier.levels;
  setting.keys = earlier.keys;

  std::optional<HeldDiagnostics> held(circuit.getContext());
  std::vector<Attempt> attempts = attemptsUnder(circuit, setting);

  Choice choice;
  std::vector<Diagnostic> diagnostics = held->take();
  std::optional<Progress> furthest;
  const auto note = [&](Attempt &attempt, Progress progress) {
    std::vector<Diagnostic> own = held->take();
    const bool isFurthest = progress > furthest && !attempt.circuit->getPackingAttr().getConverts();
    if (isFurthest)
      furthest = progress;
    if (isFurthest || diagnostics.empty())
      diagnostics = std::move(own);
  };
  for (Attempt &attempt : attempts) {
    if (choice.circuit && !attempt.isComparableTo(attempts.front().ciphertexts))
      break;
    if (failed(lower(attempt, /*sketch=*/true, &earlier))) {
      note(attempt, Progress::None);
      continue;
    }
    for (const std::optional<Refreshing> &way : waysOf(attempt, setting, bootstraps)) {
      OwnedCircuit copy = attempt.circuit->clone();
      const Progress progress = follow(*copy, setting, earlier, way);
      note(attempt, progress);
      if (progress == Progress::Done) {
        const Alternative found(*copy, way);
        choice.merge({std::move(copy), {found}});
      }
    }
  }
  held.reset();
  if (choice.circuit)
    return choice;
  emitAll(circuit.getContext(), std::move(diagnostics));
  return failure();
}

LogicalResult followSentRows(rs::CircuitOp circuit, Plan &plan, const llvm::BitVector &reads,
                             const Manifest &earlier) {
  const auto primesOfEach = [](ArrayRef<SentRun> runs) {
    std::vector<Window> primes;
    for (const SentRun &run : runs)
      primes.insert(primes.end(), run.count, run.primes);
    return primes;
  };
  for (auto [index, input] : llvm::enumerate(plan.manifest.inputs)) {
    if (input.isPublic)
      continue;
    input.sent = findInput(earlier, input.name)->sent;
    for (auto [sent, read] :
         llvm::zip(primesOfEach(input.sent), primesOfEach(emit::rowsRead(plan, index, reads))))
      if (read.size() > 0 && !sent.contains(read))
        return refusal(circuit) << "it needs more levels of parts of '" << input.name
                                << "' than the manifest's clients send";
  }
  return success();
}

void joinManifest(Plan &plan, const Manifest &earlier) {
  Manifest &manifest = plan.manifest;
  for (const SwitchingKey &key : earlier.keys)
    if (!llvm::is_contained(manifest.keys, key)) {
      manifest.keys.push_back(key);
      plan.keys.push_back(none);
    }
  for (const Input &input : earlier.inputs)
    if (!input.isPublic && !findInput(manifest, input.name)) {
      manifest.inputs.emplace_back(input).unused = true;
      plan.inputs.push_back(none);
    }
}

} // namespace ringsmith
