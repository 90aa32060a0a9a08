// Rings are tried from the smallest up, each with every scheme and packing, until two have worked.
// A ring that fails says how many bits it lacked, so those that are clearly too small are skipped.
// If none works, the refusal is that of the last ring's leanest attempt.

#include "passes/driver/Search.h"

#include "passes/driver/Candidates.h"
#include "passes/layout/Packing.h"
#include "passes/layout/Passes.h"
#include "passes/rlwe/Cost.h"
#include "passes/rlwe/Passes.h"
#include "runtime/math/Security.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace ringsmith {

LogicalResult runPasses(ModuleOp module, llvm::function_ref<void(PassManager &)> add) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  add(passes);
  return success(succeeded(passes.run(module)) && succeeded(verify(module)));
}

void buildPlacementPipeline(OpPassManager &passes) {
  passes.addPass(layout::createFheToRlwe());
  passes.addPass(createCSEPass());
  passes.addPass(rlwe::createPlaceRescales());
  passes.addPass(rlwe::createPlaceRelinearizations());
}

namespace {

constexpr uint32_t smallestDegree = 1 << 10, largestDegree = 1 << 17;
/// A packing is not lowered if it has more ciphertexts than `mostCiphertexts`, or than both
/// `fewCiphertexts` and `worstRatio` times those of another.
constexpr int64_t fewCiphertexts = 4096, mostCiphertexts = 1 << 23, worstRatio = 16;
constexpr int64_t unlimited = INT64_MAX / worstRatio;

/// The circuit with a setting and layouts.
struct Attempt {
  OwningOpRef<ModuleOp> module;
  std::vector<Layout> layouts;
  int64_t ciphertexts = 0;
};

Attempt pack(ModuleOp original, const Setting &setting, StringRef packing) {
  Attempt attempt{original.clone(), {}};
  setting.attachTo(*attempt.module);
  (void)runPasses(*attempt.module, [&](PassManager &passes) {
    passes.addPass(layout::createAssignLayouts({packing.str()}));
  });
  func::FuncOp circuit = circuitOf(*attempt.module);
  const auto count = [&](ValueRange values) {
    for (const Value value : llvm::make_filter_range(values, fhe::isSecret)) {
      const layout::Packing packed(value);
      attempt.layouts.push_back(packed.layout);
      attempt.ciphertexts += packed.ciphertexts();
    }
  };
  count(circuit.getArguments());
  for (Operation &op : circuit.front())
    count(op.getResults());
  return attempt;
}

/// No scheme spends fewer than a dozen bits on a product.
double leastBitsFor(func::FuncOp circuit) {
  DenseMap<Value, int> depths;
  int deepest = 0;
  for (Operation &op : circuit.front().without_terminator()) {
    int depth = 0;
    for (const Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup(operand));
    depth += isa<fhe::ContractOp>(op) && fhe::isSecret(op.getOperand(1)) ? 1 : 0;
    deepest = std::max(deepest, depths[op.getResult(0)] = depth);
  }
  return 12.0 * deepest;
}

class Searcher {
public:
  explicit Searcher(ModuleOp module) : module(module), options(module) {}

  FailureOr<Choice> run() {
    {
      const ScopedDiagnosticHandler collect(module.getContext(), [&](Diagnostic &diagnostic) {
        latest.emplace(std::move(diagnostic));
      });
      searchRings(/*secure=*/true);
      if (!choice.module && options.insecure)
        searchRings(/*secure=*/false);
    }
    if (choice.module) {
      llvm::stable_sort(choice.alternatives, [](auto &a, auto &b) { return a.cost < b.cost; });
      return std::move(choice);
    }
    if (refusal)
      module.getContext()->getDiagEngine().emit(std::move(*refusal));
    return failure();
  }

private:
  void searchRings(bool secure) {
    const uint32_t last = options.ringDegree.value_or(largestDegree);
    double leastBits = leastBitsFor(circuitOf(module));
    int worked = 0;
    for (uint32_t degree = options.ringDegree.value_or(smallestDegree);
         degree <= last && worked < 2; degree *= 2) {
      if (secure && degree < last && maxModulusBits(degree, options.security) <= leastBits)
        continue;
      const size_t before = choice.alternatives.size();
      neededBits.reset();
      if (!choice.module)
        fewestLowered = unlimited;
      searchRing(degree, secure);
      worked += choice.alternatives.size() > before || worked > 0 ? 1 : 0;
      // A larger ring has more noise, but may need fewer masks.
      leastBits = 0.75 * static_cast<double>(neededBits.value_or(0));
    }
  }

  void searchRing(uint32_t degree, bool secure) {
    const FailureOr<std::vector<Setting>> settings = candidateSettings(module, degree);
    if (failed(settings))
      return refuse(std::nullopt);

    SmallVector<StringRef> packings{"rows", "packed", "transposed", "direct"};
    if (options.layout != "auto")
      packings = {options.layout};
    std::vector<Attempt> attempts;
    for (const Setting &setting : *settings) {
      const size_t first = attempts.size();
      for (const StringRef packing : packings) {
        Attempt attempt = pack(module, setting, packing);
        if (llvm::none_of(llvm::drop_begin(attempts, first),
                          [&](const Attempt &other) { return other.layouts == attempt.layouts; }))
          attempts.push_back(std::move(attempt));
      }
    }
    llvm::stable_sort(attempts, [](auto &a, auto &b) { return a.ciphertexts < b.ciphertexts; });
    for (Attempt &attempt : attempts)
      if (attempt.ciphertexts <= std::max(fewCiphertexts, worstRatio * fewestLowered))
        lower(attempt, secure);
  }

  void lower(Attempt &attempt, bool secure) {
    const ModuleOp candidate = *attempt.module;
    func::FuncOp circuit = circuitOf(candidate);
    if (attempt.ciphertexts > mostCiphertexts) {
      emitError(circuit.getLoc()) << "this circuit takes " << attempt.ciphertexts
                                  << " ciphertexts in this layout, and the limit is "
                                  << mostCiphertexts << "; give it a first axis of None";
      return refuse(std::nullopt);
    }
    if (failed(runPasses(candidate, buildPlacementPipeline)))
      return refuse(std::nullopt);
    fewestLowered = std::min(fewestLowered, attempt.ciphertexts);

    if (failed(runPasses(candidate, [&](PassManager &passes) {
          passes.addPass(rlwe::createSelectParameters({secure}));
        }))) {
      auto bits = candidate->getAttrOfType<IntegerAttr>(rlwe::neededBitsAttrName);
      return refuse(bits ? bits.getInt() : 0);
    }

    const std::unique_ptr<Scheme> scheme = makeScheme(candidate);
    const Setting &setting = scheme->setting;
    const double cost =
        rlwe::costOf(circuit, *scheme) / static_cast<double>(rlwe::chunkRowsOf(candidate));
    if (llvm::all_of(choice.alternatives,
                     [&](const Alternative &other) { return cost < other.cost; }))
      choice.module = std::move(attempt.module);
    choice.alternatives.push_back(
        {setting.scheme, candidate->getAttrOfType<StringAttr>(rlwe::packingAttrName).str(),
         setting.ring.degree, setting.ring.cyclotomic, cost});
  }

  /// Keeps the latest diagnostic, if it is of this ring's leanest attempt so far.
  void refuse(std::optional<int64_t> bits) {
    if (!neededBits || (bits && *bits < *neededBits)) {
      refusal.emplace(std::move(*latest));
      neededBits = bits;
    }
  }

  ModuleOp module;
  Options options;
  Choice choice;
  int64_t fewestLowered = unlimited;
  std::optional<Diagnostic> latest, refusal;
  std::optional<int64_t> neededBits;
};

} // namespace

FailureOr<Choice> search(ModuleOp module) {
  const Options options(module);
  Setting setting;
  setting.scheme = options.scheme;
  if (const StringRef weakness = makeScheme(module, setting)->weakness();
      !weakness.empty() && !options.insecure)
    return emitError(circuitOf(module).getLoc())
           << "scheme=\"" << options.scheme << "\" needs insecure=True: " << weakness;
  return Searcher(module).run();
}

} // namespace ringsmith
