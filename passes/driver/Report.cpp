#include "passes/driver/Report.h"

#include "passes/rlwe/Cost.h"
#include "passes/schemes/NoiseAnalysis.h"
#include "runtime/math/Security.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
namespace json = llvm::json;

namespace ringsmith {
namespace {

int64_t bitsOfFirst(const Setting &setting, size_t primes) {
  return static_cast<int64_t>(std::ceil(bitsOf(std::span(setting.ring.primes).first(primes))));
}

StringRef transformOf(const Setting &setting) {
  return setting.ring.transform == Transform::Dgt ? "dgt" : "ntt";
}

/// What the program's security rests on, beyond the published table.
json::Array assumptionsOf(ModuleOp module, const Scheme &scheme) {
  json::Array assumptions;
  if (const uint32_t m = scheme.setting.ring.cyclotomic; m != 0)
    assumptions.push_back(llvm::formatv("the security table, published for X^N + 1, holds for "
                                        "Phi_{0} with errors as narrow; standard_ring=True avoids "
                                        "this",
                                        m)
                              .str());
  if (Options(module).shareResults && !scheme.setting.plain.exact())
    assumptions.push_back(
        llvm::formatv("at most 1024 decrypted ciphertexts are shared, whose noise "
                      "flooding hides to {0} statistical bits",
                      static_cast<int>(scheme.floodingBits()))
            .str());
  return assumptions;
}

json::Object figuresOf(func::FuncOp circuit, const Scheme &scheme, const Plan &plan) {
  const Setting &setting = scheme.setting;
  int64_t relinearizations = 0, rotations = 0, transforms = 0, inputBytes = 0, outputBytes = 0;
  double seconds = 0;
  for (rlwe::RelinearizeOp op : circuit.getOps<rlwe::RelinearizeOp>())
    relinearizations += rlwe::batchOf(op);
  for (rlwe::RotateOp op : circuit.getOps<rlwe::RotateOp>())
    rotations += std::ssize(op.getGalois()) - llvm::count(op.getGalois(), 1);
  for (const Step &step : plan.schedule.steps)
    transforms += step.kernel == Kernel::Forward || step.kernel == Kernel::Inverse ? step.count : 0;
  for (const Value value : ciphertextsOf(circuit))
    if (Operation *op = value.getDefiningOp())
      seconds += rlwe::secondsFor(op, scheme);
    else
      inputBytes += rlwe::bytesOf(rlwe::typeOf(value), scheme);
  for (const Type type : circuit.getResultTypes())
    outputBytes += rlwe::bytesOf(cast<rlwe::CiphertextType>(type), scheme);

  return json::Object{
      {"scheme", setting.scheme},
      {"transform", transformOf(setting)},
      {"ring_degree", setting.ring.degree},
      {"cyclotomic_index",
       setting.ring.cyclotomic != 0 ? setting.ring.cyclotomic : 2 * setting.ring.degree},
      {"slots", int64_t{1} << setting.plain.slotBits},
      {"plaintext_modulus", setting.plain.modulus},
      {"log_q", bitsOfFirst(setting, setting.primes())},
      {"log_qp", bitsOfFirst(setting, setting.ring.primes.size())},
      {"digits", setting.digitEnds.size()},
      {"security", setting.security},
      {"security_assumptions", assumptionsOf(circuit->getParentOfType<ModuleOp>(), scheme)},
      {"depth", depthOf(circuit)},
      {"relinearizations", relinearizations},
      {"rotations", rotations},
      {"transforms", transforms},
      {"steps", plan.schedule.steps.size()},
      {"key_bytes", rlwe::keyBytesOf(circuit, scheme)},
      {"input_bytes", inputBytes},
      {"output_bytes", outputBytes},
      {"peak_bytes", (int64_t{plan.rows} * setting.ring.length() + plan.schedule.tables.size()) *
                         sizeof(uint32_t)},
      {"estimated_seconds", seconds},
      {"estimated_on", "H100"},
  };
}

/// The best cost of each value that one aspect of the choice could have had.
std::string compare(ArrayRef<Alternative> alternatives,
                    llvm::function_ref<std::string(const Alternative &)> aspect,
                    StringRef onlyOne) {
  std::vector<std::string> seen, others;
  for (const Alternative &alternative : alternatives)
    if (const std::string value = aspect(alternative); !llvm::is_contained(seen, value)) {
      if (!seen.empty())
        others.push_back(llvm::formatv("{0} would cost {1:f2} times as much", value,
                                       alternative.cost / alternatives.front().cost));
      seen.push_back(value);
    }
  if (alternatives.empty())
    return "as in the manifest";
  return others.empty() ? onlyOne.str() : llvm::join(others, "; ");
}

std::string ringName(uint32_t degree, uint32_t cyclotomic) {
  return cyclotomic != 0 ? llvm::formatv("Phi_{0}, of degree {1}", cyclotomic, degree).str()
                         : llvm::formatv("X^{0} + 1", degree).str();
}

json::Array choicesOf(const Choice &choice, const Setting &setting, const Plan &plan) {
  const ModuleOp module = *choice.module;
  const Options options(module);
  json::Array choices;
  const auto add = [&](const Twine &what, const Twine &chosen, const Twine &reason) {
    choices.push_back(
        json::Object{{"what", what.str()}, {"choice", chosen.str()}, {"reason", reason.str()}});
  };
  const char *const asked = "as the options ask";
  add("scheme", setting.scheme,
      compare(
          choice.alternatives, [](const Alternative &a) { return a.scheme; },
          options.scheme != "auto" ? asked
          : setting.plain.exact()  ? "no other fits so small a ring"
                                   : "the circuit computes with reals"));
  add("ring", ringName(setting.ring.degree, setting.ring.cyclotomic),
      compare(
          choice.alternatives,
          [](const Alternative &a) { return ringName(a.degree, a.cyclotomic); },
          options.ringDegree ? asked : "the smallest that holds the modulus"));
  if (setting.plain.exact())
    add("plaintext modulus", Twine(setting.plain.modulus),
        module->hasAttr("fhe.modulus") ? "that of the circuit's values"
                                       : "a prime with slots that covers the results");
  add("modulus",
      llvm::formatv("{0} bits; primes: {1} in Q, {2} in P; digits: {3}",
                    bitsOfFirst(setting, setting.primes()), setting.primes(), setting.specialPrimes,
                    setting.digitEnds.size()),
      setting.security == 0
          ? "INSECURE, as insecure=True allows"
          : llvm::formatv(
                "the cheapest within the noise bound; {0}-bit security allows {1} bits in all",
                setting.security, maxModulusBits(setting.ring.degree, setting.security))
                .str());
  add("packing", plan.manifest.packing,
      compare(
          choice.alternatives, [](const Alternative &a) { return a.packing; },
          options.layout != "auto" ? asked : "the others are the same, or far larger"));
  add("transform", transformOf(setting),
      options.transform != "auto" ? asked : "the faster in the cost table");
  if (auto fits = module->getAttrOfType<ArrayAttr>("fhe.fits"))
    for (const DictionaryAttr fit : fits.getAsRange<DictionaryAttr>()) {
      const auto real = [&](StringRef name) {
        return fit.getAs<FloatAttr>(name).getValueAsDouble();
      };
      add("fit of " + fit.getAs<StringAttr>("function").getValue(),
          llvm::formatv("degree {0} on [{1:f2}, {2:f2}]", fit.getAs<IntegerAttr>("degree").getInt(),
                        real("low"), real("high")),
          llvm::formatv("errs by {0:e1} at most", real("error")));
    }
  return choices;
}

json::Array linesOf(func::FuncOp circuit, const Scheme &scheme) {
  struct Line {
    unsigned depth = 0;
    int64_t modulusBits = INT64_MAX;
    double errorBits = -1e4, seconds = 0;
  };
  const NoiseAnalysis analysis(scheme, circuit);
  DenseMap<Value, unsigned> depths;
  llvm::MapVector<std::pair<StringAttr, unsigned>, Line> lines;
  for (const Value value : ciphertextsOf(circuit)) {
    const rlwe::CiphertextType type = rlwe::typeOf(value);
    Operation *op = value.getDefiningOp();
    unsigned depth = 0;
    for (const Value operand : op ? op->getOperands() : OperandRange(nullptr, 0))
      if (rlwe::isCiphertext(operand))
        depth = std::max(depth, depths[operand] +
                                    (type.getRaised() && !rlwe::typeOf(operand).getRaised()));
    depths[value] = depth;

    const FileLineColRange source = sourceOf(value.getLoc());
    if (!source)
      continue;
    Line &line = lines[{source.getFilename(), source.getStartLine()}];
    line.depth = std::max(line.depth, depth);
    line.modulusBits =
        std::min(line.modulusBits,
                 bitsOfFirst(scheme.setting, scheme.setting.levels[type.getLevel()].primes));
    line.errorBits = std::max(line.errorBits, scheme.errorBits(analysis.worst(value), type));
    line.seconds += op ? rlwe::secondsFor(op, scheme) : 0;
  }

  json::Array result;
  for (const auto &[place, line] : lines)
    result.push_back(json::Object{{"file", place.first.str()},
                                  {"line", place.second},
                                  {"depth", line.depth},
                                  {"modulus_bits", line.modulusBits},
                                  {"error_bits", line.errorBits},
                                  {"seconds", line.seconds}});
  return result;
}

} // namespace

FileLineColRange sourceOf(Location location) {
  return location->findInstanceOf<FileLineColRange>();
}

json::Object buildReport(const Choice &choice, const Plan &plan) {
  const func::FuncOp circuit = circuitOf(*choice.module);
  const std::unique_ptr<Scheme> scheme = makeScheme(*choice.module);
  return json::Object{{"report", figuresOf(circuit, *scheme, plan)},
                      {"choices", choicesOf(choice, scheme->setting, plan)},
                      {"lines", linesOf(circuit, *scheme)}};
}

} // namespace ringsmith
