#include "passes/driver/Compile.h"

#include "passes/bootstrap/Passes.h"
#include "passes/driver/Decide.h"
#include "passes/driver/FollowManifest.h"
#include "passes/driver/Listing.h"
#include "passes/driver/Report.h"
#include "passes/emit/Passes.h"
#include "passes/poly/Passes.h"
#include "passes/rlwe/Passes.h"

#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith {
namespace {

template <typename List>
std::vector<uint8_t> bytesOf(const List &list) {
  const auto *first = reinterpret_cast<const uint8_t *>(list.data());
  return {first, first + std::span(list).size_bytes()};
}

/// A circuit at each of its stages.
struct Program {
  Decided decided;
  OwnedCircuit polynomials;
  Plan plan;
  Sizes sizes;
};

/// Smaller tiles take less memory, and more launches. One under this would hardly save any.
constexpr uint64_t leastTileBytes = uint64_t{1} << 18;

FailureOr<Program> build(rs::CircuitOp traced, const Manifest *earlier,
                         const fhe::Sampler &sampler) {
  FailureOr<Decided> decided = decide(traced, earlier, sampler);
  if (failed(decided))
    return failure();
  rs::CircuitOp ciphertexts = *decided->choice.circuit;
  OwnedCircuit polynomials = ciphertexts.clone();
  if (failed(runPasses(*polynomials, [](PassManager &passes) {
        passes.addPass(bootstrap::createExpandFourier());
        passes.addPass(rlwe::createExpandPolynomials());
        passes.addPass(poly::createRlweToPoly());
        passes.addPass(createCSEPass());
        passes.addPass(poly::createExpandModDown());
        passes.addPass(poly::createAssignDomains());
        passes.addPass(poly::createSplitAtPools());
      })))
    return failure();

  const Manifest manifest = emit::buildManifest(ciphertexts);
  Plan plan;
  llvm::BitVector reads;
  for (emit::EmitSourceOptions options; options.tileBytes >= leastTileBytes;
       options.tileBytes /= 4) {
    plan = emit::buildPlan(*polynomials, options, reads);
    plan.manifest = manifest;
    if (peakBytesOf(plan) <= traced.getOptions().getMaxPeakBytes().value_or(INT64_MAX))
      break;
  }
  if (earlier) {
    plan.manifest.version1 = earlier->version1;
    // That version has no word for it.
    if (earlier->version1)
      plan.manifest.guarantee.reset();
    if (failed(followSentRows(traced, plan, reads, *earlier)))
      return failure();
    if (traced.getJoins())
      joinManifest(plan, *earlier);
  } else {
    emit::omitUnreadRows(plan, reads);
  }
  const Sizes sizes(ciphertexts, plan);
  return Program{std::move(*decided), std::move(polynomials), std::move(plan), sizes};
}

/// The search goes by estimates. If its choice turns out to be over a limit, it aims a little
/// lower, and then as low as it can.
FailureOr<Program> buildWithinLimits(rs::CircuitOp traced, const Manifest *earlier,
                                     const fhe::Sampler &sampler) {
  const rs::OptionsAttr options = traced.getOptions();
  FailureOr<Program> program = build(traced, earlier, sampler);
  if (failed(program) || program->sizes.excess(options) <= 1)
    return program;

  Sizes least = program->sizes;
  const double estimated = std::min(program->decided.choice.price().excess, 1.0);
  constexpr double margin = 0.99, nextToNothing = 1e-3;
  for (const double share : {margin * estimated / least.excess(options), nextToNothing}) {
    const HeldDiagnostics repeated(traced.getContext());
    traced.setAskedAttr(tightened(options, least, share));
    program = build(traced, earlier, sampler);
    traced.setAskedAttr(options);
    if (succeeded(program) && program->sizes.excess(options) <= 1)
      return program;
    if (succeeded(program) && program->sizes.excess(options) < least.excess(options))
      least = program->sizes;
  }
  return refuseLimits(traced, least);
}

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<rs::RsDialect, fhe::FheDialect, rlwe::RlweDialect, poly::PolyDialect>();
}

FailureOr<Files> compile(OwnedCircuit circuit, StringRef manifest, const fhe::Sampler &sampler) {
  if (failed(fhe::requireOutputs(*circuit)))
    return failure();
  std::optional<Manifest> earlier;
  if (!manifest.empty()) {
    earlier = adoptManifest(*circuit, manifest);
    if (!earlier)
      return failure();
  }
  FailureOr<Program> program = buildWithinLimits(*circuit, earlier ? &*earlier : nullptr, sampler);
  if (failed(program))
    return failure();
  auto &[decided, polynomials, plan, sizes] = *program;
  const rs::CircuitOp arrays = *decided.arrays, ciphertexts = *decided.choice.circuit;
  warnIfWasteful(ciphertexts, plan.manifest, sizes);
  plan.simulation = fhe::emitClearProgram(arrays, fhe::resultsOf(arrays));
  plan.simulationModulus = fhe::arithmeticOf(arrays).modulus;

  std::string source;
  llvm::raw_string_ostream out(source);
  emit::printSource(plan, out);
  const llvm::json::Value report = buildReport(*circuit, decided, plan, sizes);

  Files files;
  files["fhe.mlir"] = bytesOf(abridged(arrays));
  files["rlwe.mlir"] = bytesOf(abridged(ciphertexts));
  files["poly.mlir"] = bytesOf(abridged(*polynomials));
  files["manifest.json"] = bytesOf(writeManifest(plan.manifest));
  files["plan.bin"] = writePlan(plan);
  files["steps.bin"] = bytesOf(plan.schedule.steps);
  files["report.json"] = bytesOf(llvm::formatv("{0}", report).str());
  files["source.cpp"] = bytesOf(source);
  return files;
}

} // namespace ringsmith
