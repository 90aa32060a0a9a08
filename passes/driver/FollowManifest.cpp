// Compiles a circuit under an earlier manifest: with its ring, packing, primes and scales, and with
// each input entering at the level that it has there. Nothing is chosen, so all must be checked.

#include "passes/driver/Candidates.h"
#include "passes/driver/Search.h"
#include "passes/emit/Passes.h"
#include "passes/layout/Passes.h"
#include "passes/rlwe/Passes.h"
#include "passes/schemes/NoiseAnalysis.h"
#include "runtime/math/Error.h"

using namespace mlir;

namespace ringsmith {
namespace {

const Input *findInput(const Manifest &manifest, StringRef name) {
  const auto found =
      llvm::find_if(manifest.inputs, [&](const Input &in) { return in.name == name; });
  return found == manifest.inputs.end() ? nullptr : &*found;
}

void pinInputLevels(func::FuncOp circuit, const Manifest &earlier) {
  for (unsigned number = 0; number < circuit.getNumArguments(); ++number) {
    const Input *input =
        findInput(earlier, circuit.getArgAttrOfType<StringAttr>(number, "fhe.name"));
    for (auto [index, level] : llvm::enumerate(earlier.levels))
      if (input && level.primes == input->primes && level.scale == input->scale)
        circuit.setArgAttr(number, rlwe::levelAttrName,
                           Builder(circuit).getI64IntegerAttr(static_cast<int64_t>(index)));
  }
}

/// Why a program with `manifest` cannot take the keys and ciphertexts of `earlier`, or nothing.
std::string conflictOf(const Manifest &manifest, const Manifest &earlier) {
  if (!std::ranges::includes(earlier.keys, manifest.keys))
    return "it needs evaluation keys that the manifest lacks";
  for (const Input &input : manifest.inputs) {
    const Input *old = findInput(earlier, input.name);
    if (input.isPublic)
      continue;
    if (!old || static_cast<const Port &>(input) != *old)
      return "its input '" + input.name + "' has another type, shape or layout, or is new";
    if (std::tie(input.rangeShape, input.low, input.high) !=
        std::tie(old->rangeShape, old->low, old->high))
      return "its input '" + input.name + "' has another range";
  }
  return "";
}

InFlightDiagnostic refusal(ModuleOp module) {
  return emitError(circuitOf(module).getLoc(), "this circuit cannot follow the manifest: ");
}

} // namespace

FailureOr<Manifest> adoptManifest(ModuleOp module) {
  try {
    Manifest earlier = readManifest(Options(module).manifest);
    const auto modulus = static_cast<int64_t>(earlier.parameters.plain.modulus);
    module->setAttr("fhe.earlier_modulus", Builder(module).getI64IntegerAttr(modulus));
    return earlier;
  } catch (const Error &error) {
    return refusal(module) << Twine(error.what());
  }
}

FailureOr<Choice> followManifest(ModuleOp original, const Manifest &earlier) {
  const Options options(original);
  const auto refuse = [&](const Twine &reason) { return refusal(original) << reason; };
  const Parameters &parameters = earlier.parameters;
  if (parameters.security < options.security && !options.insecure)
    return refuse("it is below security=" + Twine(options.security) +
                  ", which needs insecure=True");
  if (!computesRightIn(original, parameters.plain))
    return refuse("its plaintext space does not hold this circuit's results");
  if ((options.scheme != "auto" && options.scheme != parameters.scheme) ||
      (options.transform != "auto" &&
       (options.transform == "dgt") != (parameters.ring.transform == Transform::Dgt)) ||
      (options.standardRing && parameters.ring.cyclotomic != 0) ||
      options.ringDegree.value_or(parameters.ring.degree) != parameters.ring.degree)
    return refuse("it has another scheme, transform or ring than the options ask for");

  OwningOpRef<ModuleOp> module = original.clone();
  Setting setting;
  static_cast<Parameters &>(setting) = parameters;
  setting.levels = earlier.levels;
  setting.attachTo(*module);
  pinInputLevels(circuitOf(*module), earlier);

  if (failed(runPasses(*module, [&](PassManager &passes) {
        passes.addPass(layout::createAssignLayouts({earlier.packing}));
        buildPlacementPipeline(passes);
      })))
    return failure();
  if (depthOf(circuitOf(*module)) >= setting.levels.size())
    return refuse("it is deeper than the manifest's " + Twine(setting.levels.size() - 1) +
                  " levels");
  makeScheme(*module)->complete(setting);
  setting.attachTo(*module);
  if (const std::string conflict = conflictOf(emit::buildManifest(*module), earlier);
      !conflict.empty())
    return refuse(conflict);
  return Choice{std::move(module), {}};
}

} // namespace ringsmith
