#include "passes/driver/Compile.h"

#include "passes/driver/Report.h"
#include "passes/emit/Passes.h"
#include "passes/poly/Passes.h"
#include "passes/rlwe/Passes.h"
#include "passes/schemes/Setting.h"

#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith {
namespace {

/// The IR, with each table cut to its first entries, so that its size follows the program's text.
std::string abridged(ModuleOp module) {
  constexpr size_t longestTable = 40, mostElements = 4;
  // Printing whole tables would take longer than compiling.
  const OwningOpRef<ModuleOp> copy = module.clone();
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
  return text + rest.str();
}

template <typename T>
std::string bytesOf(const std::vector<T> &list) {
  return {reinterpret_cast<const char *>(list.data()), list.size() * sizeof(T)};
}

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, fhe::FheDialect, rlwe::RlweDialect, poly::PolyDialect>();
}

FailureOr<std::map<std::string, std::string>> compile(ModuleOp module,
                                                      const fhe::Sampler &sampler) {
  std::optional<Manifest> earlier;
  if (!Options(module).manifest.empty()) {
    earlier = adoptManifest(module);
    if (!earlier)
      return failure();
  }

  std::map<std::string, std::string> files;
  if (failed(
          runPasses(module, [&](auto &passes) { fhe::buildNormalFormPipeline(passes, sampler); })))
    return failure();
  files["fhe.mlir"] = abridged(module);

  FailureOr<Choice> choice = earlier ? followManifest(module, *earlier) : search(module);
  if (failed(choice) || failed(runPasses(*choice->module, [](PassManager &passes) {
        passes.addPass(rlwe::createDropIdleRescales());
        passes.addPass(rlwe::createCheckNoise());
      })))
    return failure();
  files["rlwe.mlir"] = abridged(*choice->module);

  const OwningOpRef<ModuleOp> polynomials = choice->module->clone();
  if (failed(runPasses(*polynomials, [](PassManager &passes) {
        passes.addPass(poly::createRlweToPoly());
        passes.addPass(createCSEPass());
        passes.addPass(poly::createExpandModDown());
        passes.addPass(poly::createAssignDomains());
      })))
    return failure();
  files["poly.mlir"] = abridged(*polynomials);

  Plan plan = emit::buildPlan(*polynomials);
  plan.manifest = emit::buildManifest(*choice->module);
  func::FuncOp circuit = circuitOf(module);
  plan.simulation = fhe::emitClearProgram(circuit, circuit.front().getTerminator()->getOperands());
  plan.simulationModulus =
      module->hasAttr("fhe.modulus") ? plan.manifest.parameters.plain.modulus : 0;

  files["manifest.json"] = writeManifest(plan.manifest);
  files["plan.bin"] = bytesOf(writePlan(plan));
  files["steps.bin"] = bytesOf(plan.schedule.steps);
  files["report.json"] = llvm::formatv("{0}", llvm::json::Value(buildReport(*choice, plan)));
  llvm::raw_string_ostream source(files["source.cpp"]);
  emit::printSource(plan, source);
  return files;
}

} // namespace ringsmith
