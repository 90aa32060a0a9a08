#include "passes/driver/Compile.h"

#include "passes/driver/Report.h"
#include "passes/emit/Passes.h"
#include "passes/poly/Passes.h"
#include "passes/rlwe/Passes.h"

#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith {
namespace {

/// The IR, with each table cut to its first entries, so that its size follows the program's text.
std::string abridged(rs::CircuitOp circuit) {
  constexpr size_t longestTable = 40, mostElements = 4;
  // Printing whole tables would take longer than compiling.
  const OwnedCircuit copy = circuit.clone();
  copy.get()->walk([&](Operation *op) {
    for (const NamedAttribute attribute : op->getAttrDictionary())
      if (auto table = dyn_cast<DenseArrayAttr>(attribute.getValue());
          table && table.size() > int64_t{longestTable})
        op->setAttr(attribute.getName(), DenseArrayAttr::get(table.getElementType(), longestTable,
                                                             table.getRawData().take_front(
                                                                 table.getRawData().size() /
                                                                 table.size() * longestTable)));
  });
  std::string whole;
  llvm::raw_string_ostream out(whole);
  copy.get()->print(out, OpPrintingFlags().elideLargeElementsAttrs(mostElements).assumeVerified());

  std::string text;
  StringRef rest = whole;
  for (size_t start = rest.find("array<"); start != StringRef::npos; start = rest.find("array<")) {
    const size_t end = rest.find('>', start);
    const size_t cut = std::min(end, rest.find(", ", start + longestTable));
    text += rest.take_front(cut);
    text += cut < end ? ", ..." : "";
    rest = rest.substr(end);
  }
  return text + rest.str() + "\n";
}

template <typename T>
std::string bytesOf(const std::vector<T> &list) {
  return {reinterpret_cast<const char *>(list.data()), list.size() * sizeof(T)};
}

/// A circuit in normal form, and in rlwe ops with all chosen and checked.
struct Decided {
  OwnedCircuit arrays;
  Choice choice;
};

FailureOr<Decided> decide(OwnedCircuit circuit, const std::optional<Manifest> &earlier,
                          const fhe::Sampler &sampler, bool keepLoops) {
  if (failed(runPasses(*circuit, [&](auto &passes) {
        fhe::buildNormalFormPipeline(passes, sampler, keepLoops);
      })))
    return failure();
  FailureOr<Choice> choice = earlier ? followManifest(*circuit, *earlier) : search(*circuit);
  if (failed(choice) || failed(runPasses(*choice->circuit, [](PassManager &passes) {
        passes.addPass(rlwe::createDropIdleRescales());
        passes.addPass(rlwe::createCheckNoise());
      })))
    return failure();
  return Decided{std::move(circuit), std::move(*choice)};
}

/// A loop that fails as one, for the masks of its layouts or the bounds of its state, may still
/// work with its rounds written out and simplified together.
FailureOr<Decided> decide(OwnedCircuit traced, const std::optional<Manifest> &earlier,
                          const fhe::Sampler &sampler) {
  if (!traced->getOps<rs::RepeatOp>().empty()) {
    std::optional<HeldDiagnostics> held(traced->getContext());
    FailureOr<Decided> looped = decide(traced->clone(), earlier, sampler, /*keepLoops=*/true);
    std::vector<Diagnostic> warnings = held->take();
    held.reset();
    if (succeeded(looped)) {
      emitAll(traced->getContext(), std::move(warnings));
      return looped;
    }
  }
  return decide(std::move(traced), earlier, sampler, /*keepLoops=*/false);
}

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<rs::RsDialect, fhe::FheDialect, rlwe::RlweDialect, poly::PolyDialect>();
}

FailureOr<std::map<std::string, std::string>> compile(OwnedCircuit circuit, StringRef manifest,
                                                      const fhe::Sampler &sampler) {
  std::optional<Manifest> earlier;
  if (!manifest.empty()) {
    earlier = adoptManifest(*circuit, manifest);
    if (!earlier)
      return failure();
  }
  const FailureOr<Decided> decided = decide(std::move(circuit), earlier, sampler);
  if (failed(decided))
    return failure();
  const rs::CircuitOp arrays = *decided->arrays;
  rs::CircuitOp ciphertexts = *decided->choice.circuit;

  const OwnedCircuit polynomials = ciphertexts.clone();
  if (failed(runPasses(*polynomials, [](PassManager &passes) {
        passes.addPass(rlwe::createExpandPolynomials());
        passes.addPass(poly::createRlweToPoly());
        passes.addPass(createCSEPass());
        passes.addPass(poly::createExpandModDown());
        passes.addPass(poly::createAssignDomains());
      })))
    return failure();

  Plan plan = emit::buildPlan(*polynomials);
  plan.manifest = emit::buildManifest(ciphertexts);
  if (earlier)
    plan.manifest.version1 = earlier->version1;
  plan.simulation = fhe::emitClearProgram(arrays, fhe::resultsOf(arrays));
  plan.simulationModulus = fhe::arithmeticOf(arrays).modulus;

  std::map<std::string, std::string> files;
  files["fhe.mlir"] = abridged(arrays);
  files["rlwe.mlir"] = abridged(ciphertexts);
  files["poly.mlir"] = abridged(*polynomials);
  files["manifest.json"] = writeManifest(plan.manifest);
  files["plan.bin"] = bytesOf(writePlan(plan));
  files["steps.bin"] = bytesOf(plan.schedule.steps);
  files["report.json"] =
      llvm::formatv("{0}", llvm::json::Value(buildReport(decided->choice, plan)));
  llvm::raw_string_ostream source(files["source.cpp"]);
  emit::printSource(plan, source);
  return files;
}

} // namespace ringsmith
