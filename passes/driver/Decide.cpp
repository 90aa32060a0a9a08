// Some choices change the circuit itself, and so come before the search. Two are preferences, with
// a fallback: loops stay loops, and moves are fused with matrices. Two are tried only where they
// may pay, and then the price decides: reals travel in pairs, and bits are computed as integers.
// Integers that are compared are tried both exactly and as reals.
//
// Bootstraps bring gigabytes of keys, so they are tried only where the circuit does not fit
// without.

#include "passes/driver/Decide.h"

#include "passes/analysis/Depth.h"
#include "passes/driver/Candidates.h"
#include "passes/driver/FollowManifest.h"
#include "passes/driver/Search.h"
#include "passes/rlwe/Passes.h"

using namespace mlir;

namespace ringsmith {
namespace {

using Arithmetic = fhe::ChooseArithmeticOptions;

/// Pairs halve a request, but another circuit under the same manifest may need a level to part
/// them. That is not worth it for less than a few megabytes.
constexpr int64_t leastElementsToPair = 1 << 17, usualChunkRows = 1 << 12;
/// Bits modulo 2 have no rotations, so a fold of them takes a ciphertext for each element. Integers
/// fold in the slots, but each exclusive or is a product, and a level takes twice the bits.
constexpr int64_t leastCiphertextsOfBits = 64;
constexpr unsigned mostDepthAsIntegers = 24;

/// What one way to compile has given, and its diagnostics, which are yet to be emitted.
template <typename Result>
class Outcome {
public:
  Outcome(MLIRContext *context, function_ref<FailureOr<Result>()> attempt) : context(context) {
    HeldDiagnostics held(context);
    result = attempt();
    said = held.take();
  }

  /// Tries another way too, and keeps the cheaper. If both fail, the refusal is the first one's,
  /// and `addNote` gives it the other's.
  void consider(function_ref<FailureOr<Result>()> attempt,
                function_ref<void(Diagnostic &refusal, const Diagnostic &other)> addNote) {
    Outcome other(context, attempt);
    if (failed(other.result)) {
      if (failed(result) && !said.empty() && !other.said.empty() &&
          other.said.back().str() != said.back().str())
        addNote(said.back(), other.said.back());
    } else if (failed(result)) {
      *this = std::move(other);
    } else if (result->merge(std::move(*other.result))) {
      said = std::move(other.said);
    }
  }

  FailureOr<Result> emit() {
    emitAll(context, std::move(said));
    return std::move(result);
  }

  FailureOr<Result> result;

private:
  MLIRContext *context;
  std::vector<Diagnostic> said;
};

/// What `attempt` gives, with its warnings. If it fails, it says nothing.
template <typename Attempt, typename Result = std::invoke_result_t<Attempt>::value_type>
FailureOr<Result> quietly(MLIRContext *context, Attempt attempt) {
  Outcome<Result> outcome(context, attempt);
  if (failed(outcome.result))
    return failure();
  return outcome.emit();
}

OwnedCircuit after(std::unique_ptr<Pass> pass, rs::CircuitOp circuit) {
  OwnedCircuit copy = circuit.clone();
  if (failed(runPasses(*copy, [&](PassManager &passes) { passes.addPass(std::move(pass)); })))
    return nullptr;
  return copy;
}

size_t opsIn(rs::CircuitOp circuit) { return rs::opsOf<Operation *>(circuit).size(); }

bool hasPairs(rs::CircuitOp circuit) {
  return llvm::any_of(circuit.getOps<fhe::InputOp>(),
                      [](fhe::InputOp input) { return input.getPairs().has_value(); });
}

bool mayPayInPairs(rs::CircuitOp circuit) {
  const rs::OptionsAttr options = circuit.getOptions();
  double elements = 0;
  for (fhe::InputOp input : circuit.getOps<fhe::InputOp>()) {
    double size = fhe::isSecret(input) ? 1 : 0;
    for (const int64_t extent : fhe::shapeOf(input))
      size *= static_cast<double>(
          ShapedType::isDynamic(extent) ? options.getRows().value_or(usualChunkRows) : extent);
    elements += size;
  }
  return savesBytes(options) && (elements >= leastElementsToPair || options.getMaxRequestBytes());
}

/// A copy of `circuit`, whose inputs are paired as in `earlier`.
OwnedCircuit pairedAs(const Manifest &earlier, rs::CircuitOp circuit) {
  const OwnedCircuit marked = circuit.clone();
  for (fhe::InputOp input : marked.get().getOps<fhe::InputOp>())
    if (const Input *old = findInput(earlier, input.getName());
        old && old->pairedAxis && fhe::isSecret(input) && hasShapeOf(*old, fhe::shapeOf(input)))
      input.setPairsAttr(
          rs::PairsAttr::get(circuit.getContext(), *old->pairedAxis, old->shape[*old->pairedAxis]));
  return after(fhe::createPairReals({.choose = false}), *marked);
}

bool hasFunctions(rs::CircuitOp circuit) { return !rs::opsOf<fhe::ApproximateOp>(circuit).empty(); }

bool hasWitnesses(rs::CircuitOp circuit) {
  return cast<fhe::OutputOp>(circuit.getBody()->back()).getWitness().has_value();
}

bool mayBootstrap(rs::CircuitOp circuit, const Manifest *earlier) {
  return circuit.getOptions().getBootstrap() && !fhe::arithmeticOf(circuit).exact &&
         (!earlier || earlier->parameters.sparseWeight != 0);
}

bool fitsWithoutBootstraps(const Choice &choice, rs::OptionsAttr options) {
  constexpr uint32_t largestDegree = 1 << 16;
  return choice.price().excess <= 1 &&
         (options.getRingDegree() || choice.alternatives.front().degree <= largestDegree);
}

class Decider {
public:
  Decider(const Manifest *earlier, const fhe::Sampler &sampler)
      : earlier(earlier), sampler(sampler) {}

  /// A wide margin makes a cheap witness, but may reach a function's pole. Where no margin leaves
  /// room for the guard, the circuit goes without.
  FailureOr<Decided> decide(rs::CircuitOp traced, Arithmetic arithmetic) {
    const SmallVector<fhe::AssumeOp> assumptions = fhe::assumptionsOf(traced);
    if (assumptions.empty())
      return decideLoops(traced, arithmetic, 0);
    const bool isAsked = traced.getOptions().getGuard();
    if (isAsked)
      for (const double margin : {0x1p-3, 0x1p-9, fhe::AssumeOp::negligibleMargin}) {
        FailureOr<Decided> guarded =
            quietly(traced.getContext(), [&] { return decideLoops(traced, arithmetic, margin); });
        if (succeeded(guarded) && !(earlier && earlier->version1 && hasWitnesses(*guarded->arrays)))
          return guarded;
        if (succeeded(guarded) || !hasFunctions(traced))
          break;
      }
    FailureOr<Decided> decided = decideLoops(traced, arithmetic, 0);
    if (failed(decided) || fhe::assumptionsOf(*decided->arrays).empty())
      return decided;
    decided->isGuarded = false;
    if (isAsked)
      emitWarning(assumptions.front()->getLoc())
          << "there is no room to check assumed ranges under encryption, so through `evaluate` an "
             "input that leaves one may give a wrong answer; guard=False accepts that";
    return decided;
  }

private:
  /// A loop that fails as one, for the masks of its layouts or the bounds of its state, may still
  /// work with its rounds written out and simplified together.
  FailureOr<Decided> decideLoops(rs::CircuitOp traced, Arithmetic arithmetic, double margin) {
    if (!traced.getOps<rs::RepeatOp>().empty())
      if (FailureOr<Decided> looped = quietly(
              traced.getContext(), [&] { return decideAs(traced, {true, arithmetic, margin}); });
          succeeded(looped))
        return looped;
    return decideAs(traced, {false, arithmetic, margin});
  }

  FailureOr<Decided> decideAs(rs::CircuitOp traced, fhe::NormalForm form) {
    OwnedCircuit arrays = traced.clone();
    if (failed(runPasses(
            *arrays, [&](auto &passes) { fhe::buildNormalFormPipeline(passes, sampler, form); })))
      return failure();
    const OwnedCircuit interpolated = after(fhe::createInterpolate(), *arrays);
    const OwnedCircuit fused =
        interpolated ? after(fhe::createFuseLinear(), *interpolated) : nullptr;
    if (!fused)
      return failure();
    FailureOr<Choice> choice = chooseDepth(*interpolated, *fused);
    if (failed(choice))
      return failure();
    return Decided{std::move(arrays), std::move(*choice)};
  }

  FailureOr<Choice> chooseDepth(rs::CircuitOp arrays, rs::CircuitOp fused) {
    const rs::OptionsAttr options = arrays.getOptions();
    if (options.getBareLevels() || !mayBootstrap(arrays, earlier))
      return chooseFusion(arrays, fused, options.getBareLevels().has_value());
    Outcome<Choice> outcome(arrays.getContext(),
                            [&] { return chooseFusion(arrays, fused, /*bootstraps=*/false); });
    if (failed(outcome.result) || (!earlier && !fitsWithoutBootstraps(*outcome.result, options)))
      outcome.consider([&] { return chooseFusion(arrays, fused, /*bootstraps=*/true); },
                       [](Diagnostic &refusal, const Diagnostic &other) {
                         refusal.attachNote(other.getLocation()) << other.str();
                       });
    return outcome.emit();
  }

  FailureOr<Choice> chooseFusion(rs::CircuitOp arrays, rs::CircuitOp fused, bool bootstraps) {
    FailureOr<Choice> choice = failure();
    if (opsIn(fused) != opsIn(arrays))
      choice = quietly(arrays.getContext(), [&] { return choose(fused, bootstraps); });
    return succeeded(choice) ? std::move(choice) : choose(arrays, bootstraps);
  }

  FailureOr<Choice> choose(rs::CircuitOp circuit, bool bootstraps) {
    OwnedCircuit paired = earlier ? pairedAs(*earlier, circuit) : nullptr;
    FailureOr<Choice> choice = failure();
    if (!earlier)
      choice = bootstraps ? search(circuit, bootstraps) : searchWithPairs(circuit, paired);
    else if (paired)
      choice = followManifest(*paired, bootstraps, *earlier);
    if (failed(choice))
      return failure();

    choice->circuit = complete(std::move(choice->circuit), paired ? *paired : circuit,
                               choice->alternatives.front().refreshing, earlier);
    if (!choice->circuit || failed(runPasses(*choice->circuit, [](PassManager &passes) {
          passes.addPass(rlwe::createDropIdleRescales());
          passes.addPass(rlwe::createCheckNoise());
        })))
      return failure();
    return choice;
  }

  /// Sets `paired` to the circuit with pairs, if that is the cheaper.
  static FailureOr<Choice> searchWithPairs(rs::CircuitOp circuit, OwnedCircuit &paired) {
    FailureOr<Choice> choice = failure();
    paired = mayPayInPairs(circuit) ? after(fhe::createPairReals(), circuit) : nullptr;
    if (paired && hasPairs(*paired))
      choice = quietly(circuit.getContext(), [&] { return search(*paired, /*bootstraps=*/false); });
    if (failed(choice)) {
      paired = nullptr;
      return search(circuit, /*bootstraps=*/false);
    }
    const HeldDiagnostics held(circuit.getContext());
    if (FailureOr<Choice> other =
            search(circuit, /*bootstraps=*/false, choice->alternatives.data());
        succeeded(other) && choice->merge(std::move(*other)))
      paired = nullptr;
    return choice;
  }

  const Manifest *earlier;
  const fhe::Sampler &sampler;
};

bool comparesResidues(rs::CircuitOp traced) {
  return llvm::any_of(rs::opsOf<fhe::EqualOp>(traced),
                      [](fhe::EqualOp op) { return op.getModulus().has_value(); });
}

/// Whether it compares secrets, and has only integers and bits.
bool comparesIntegers(rs::CircuitOp traced) {
  return llvm::any_of(rs::opsOf<fhe::OrderOpInterface>(traced),
                      [](Operation *op) { return fhe::isSecret(op->getResult(0)); }) &&
         llvm::all_of(rs::valuesOf(traced), [](Value value) {
           return isa<fhe::IntType, fhe::BitType>(fhe::elementOf(value));
         });
}

bool mayPayAsIntegers(rs::CircuitOp traced, const Decided &decided) {
  rs::CircuitOp bits = *decided.choice.circuit;
  const rs::OptionsAttr options = traced.getOptions();
  const std::vector<Value> values = rlwe::ciphertextsOf(bits);
  if (rs::Setting(bits).plain.modulus != 2 || options.getRingDegree() || options.getLogQ() ||
      options.getLayout() || Depths(bits).total() > mostDepthAsIntegers ||
      llvm::none_of(values,
                    [](Value value) { return rlwe::batchOf(value) >= leastCiphertextsOfBits; }))
    return false;
  const OwnedCircuit integers = after(fhe::createChooseArithmetic({true}), traced);
  return integers && isa<fhe::IntType>(fhe::elementOf(*integers)) &&
         Depths(*integers).total() <= mostDepthAsIntegers;
}

} // namespace

bool Decided::merge(Decided other) {
  if (!choice.merge(std::move(other.choice)))
    return false;
  arrays = std::move(other.arrays);
  isGuarded = other.isGuarded;
  return true;
}

FailureOr<Decided> decide(rs::CircuitOp traced, const Manifest *earlier,
                          const fhe::Sampler &sampler) {
  Decider decider(earlier, sampler);
  if (earlier) {
    if (earlier->version1 && hasWitnesses(traced))
      return emitError(traced.getLoc(), "an index of reals needs a check that a manifest of format "
                                        "version 1 has no room for; compile without manifest=");
    return decider.decide(traced, {.integersAsReals = comparesIntegers(traced) &&
                                                      !earlier->parameters.plain.exact()});
  }

  Outcome<Decided> outcome(traced.getContext(), [&] { return decider.decide(traced, {}); });
  const auto consider = [&](Arithmetic arithmetic) {
    outcome.consider([&] { return decider.decide(traced, arithmetic); },
                     [](Diagnostic &refusal, const Diagnostic &other) {
                       refusal.attachNote() << "computed another way, " << other.str();
                     });
  };
  if (comparesResidues(traced) ||
      (succeeded(outcome.result) && mayPayAsIntegers(traced, *outcome.result)))
    consider({.bitsAsIntegers = true});
  if (comparesIntegers(traced) && !traced.getOptions().getScheme())
    consider({.integersAsReals = true});
  return outcome.emit();
}

} // namespace ringsmith
