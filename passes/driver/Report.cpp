#include "passes/driver/Report.h"

#include "passes/analysis/Depth.h"
#include "passes/bootstrap/Passes.h"
#include "passes/rlwe/Keys.h"
#include "passes/schemes/NoiseAnalysis.h"
#include "runtime/math/Security.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
namespace json = llvm::json;

namespace ringsmith {
namespace {

int64_t wholeBits(const rs::Setting &setting, Window primes) {
  return static_cast<int64_t>(std::ceil(bitsOf(setting.ring.primesIn(primes))));
}

/// Those of the key that has the most.
size_t digitsOf(const rs::Setting &setting) {
  size_t digits = 0;
  for (const SwitchingKey &key : setting.keys)
    digits = std::max(digits, key.gadget.digitEnds.size());
  return digits;
}

/// What the program's security rests on, beyond the published table.
json::Array assumptionsOf(rs::CircuitOp circuit, const Scheme &scheme) {
  json::Array assumptions;
  if (const uint32_t m = scheme.setting.ring.cyclotomic; m != 0)
    assumptions.push_back(llvm::formatv("the security table, published for X^N + 1, holds for "
                                        "Phi_{0} with errors as narrow; standard_ring=True avoids "
                                        "this",
                                        m)
                              .str());
  if (const uint32_t weight = scheme.setting.sparseWeight;
      weight != 0 && scheme.setting.security != 0)
    assumptions.push_back(
        llvm::formatv("one small key of the bootstraps is safe under a secret of weight {0}, as "
                      "the 2026 estimates for sparse secrets say; bootstrap=False avoids this",
                      weight)
            .str());
  if (circuit.getOptions().getShareResults() && !scheme.setting.plain.exact())
    assumptions.push_back(
        llvm::formatv("at most 1024 decrypted ciphertexts are shared, whose noise "
                      "flooding hides to {0} statistical bits",
                      static_cast<int>(scheme.floodingBits()))
            .str());
  return assumptions;
}

/// The rows that are transformed from step `first` on, to the end of its procedure or of the plan.
int64_t transformsFrom(ArrayRef<Step> steps, size_t first) {
  int64_t rows = 0;
  for (const Step &step : steps.drop_front(first).take_until(
           [](const Step &own) { return own.kernel == Kernel::Return; })) {
    if (step.kernel == Kernel::Call)
      rows += step.count * transformsFrom(steps, step.jobs);
    else if (step.kernel == Kernel::Forward || step.kernel == Kernel::Inverse)
      rows += step.count;
  }
  return rows;
}

int64_t transformsOf(ArrayRef<Step> steps) {
  const auto lastReturn =
      std::ranges::find(steps.rbegin(), steps.rend(), Kernel::Return, &Step::kernel);
  return transformsFrom(steps, steps.rend() - lastReturn);
}

json::Object figuresOf(rs::CircuitOp circuit, const Scheme &scheme, const Plan &plan,
                       const Sizes &sizes) {
  const rs::Setting &setting = scheme.setting;
  double relinearizations = 0, rotations = 0, keyRows = 0, inputRows = 0, outputRows = 0;
  circuit.walk([&](rlwe::KeySwitchOpInterface op) {
    if (isa<rlwe::SwitchSecretOp>(op))
      return;
    (isa<rlwe::RelinearizeOp>(op) ? relinearizations : rotations) +=
        rlwe::timesOf(op) * (scheme.useOf(op).first.count + scheme.useOf(op).later.count);
  });
  for (const SwitchingKey &key : setting.keys)
    keyRows += static_cast<double>(rlwe::rowsOf(key, scheme));
  for (rlwe::InputOp input : circuit.getOps<rlwe::InputOp>())
    inputRows += scheme.rowsOf(input.getType());
  for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
    outputRows += scheme.rowsOf(output.getValue().getType());
  const int64_t bootstraps = std::llround(bootstrap::countOf(circuit));
  const auto bytesOf = [&](double rows) {
    return static_cast<int64_t>(rows) * setting.ring.length() * int64_t{sizeof(uint32_t)};
  };

  return json::Object{
      {"scheme", StringRef(nameOf(setting.scheme))},
      {"transform", StringRef(nameOf(setting.ring.transform))},
      {"ring_degree", setting.ring.degree},
      {"cyclotomic_index",
       setting.ring.cyclotomic != 0 ? setting.ring.cyclotomic : 2 * setting.ring.degree},
      {"slots", int64_t{1} << setting.plain.slotBits},
      {"plaintext_modulus", setting.plain.modulus},
      {"log_q", wholeBits(setting, setting.q())},
      {"log_qp", wholeBits(setting, setting.all())},
      {"digits", digitsOf(setting)},
      {"security", setting.security},
      {"security_assumptions", assumptionsOf(circuit, scheme)},
      {"depth", bootstraps > 0 ? Depths(circuit).total() : rlwe::topLevelOf(circuit)},
      {"bootstraps", bootstraps},
      {"relinearizations", static_cast<int64_t>(relinearizations)},
      {"rotations", static_cast<int64_t>(rotations)},
      {"transforms", transformsOf(plan.schedule.steps)},
      {"steps", plan.schedule.steps.size()},
      {"key_bytes", bytesOf(keyRows)},
      {"input_bytes", bytesOf(inputRows)},
      {"output_bytes", bytesOf(outputRows)},
      {"request_bytes", sizes.request},
      {"response_bytes", sizes.response},
      {"key_file_bytes", sizes.keys},
      {"peak_bytes", sizes.peak},
      {"estimated_seconds", rlwe::workOf(*circuit.getBody(), scheme).kernelSeconds()},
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
        others.push_back(alternative.price.excess > 1
                             ? value + " would be over a limit"
                             : llvm::formatv("{0} would cost {1:f2} times as much", value,
                                             alternative.price.rank().second /
                                                 alternatives.front().price.rank().second)
                                   .str());
      seen.push_back(value);
    }
  if (alternatives.empty())
    return "as in the manifest";
  return others.empty() ? onlyOne.str() : llvm::join(others, "; ");
}

/// Each for as many rows as the chosen one, which has its true `sizes`.
json::Array candidatesOf(ArrayRef<Alternative> alternatives, const Sizes &sizes,
                         rs::OptionsAttr options) {
  json::Array candidates;
  for (const Alternative &own : alternatives) {
    const rlwe::Price &price = own.price;
    const double share = alternatives.front().price.rows / price.rows;
    const bool isChosen = candidates.empty();
    const int64_t request = isChosen ? sizes.request : std::llround(share * price.requestBytes);
    const int64_t keys = isChosen ? sizes.keys : std::llround(price.keyBytes);
    const bool isWithin =
        price.requestBytes <=
            static_cast<double>(options.getMaxRequestBytes().value_or(INT64_MAX)) &&
        keys <= options.getMaxKeyBytes().value_or(INT64_MAX) &&
        (price.excess <= 1 || !options.getMaxPeakBytes());
    candidates.push_back(json::Object{
        {"scheme", StringRef(nameOf(own.scheme))},
        {"ring_degree", own.degree},
        {"packing", std::string(nameOf(own.packing.getOrder())) +
                        std::string(own.packing.getConverts() ? ", converted" : "") +
                        (own.paired ? ", paired" : "")},
        {"bootstraps", std::llround(share * own.bootstraps)},
        {"request_bytes", request},
        {"response_bytes", isChosen ? sizes.response : std::llround(share * price.responseBytes)},
        {"key_file_bytes", keys},
        {"kernel_seconds", share * price.kernelSeconds},
        {"seconds", share * price.seconds},
        {"within_limits", isChosen || isWithin}});
  }
  return candidates;
}

std::string ringName(uint32_t degree, uint32_t cyclotomic) {
  return cyclotomic != 0 ? llvm::formatv("Phi_{0}, of degree {1}", cyclotomic, degree).str()
                         : llvm::formatv("X^{0} + 1", degree).str();
}

json::Object entryOf(const Twine &what, const Twine &chosen, const Twine &reason) {
  return json::Object{{"what", what.str()}, {"choice", chosen.str()}, {"reason", reason.str()}};
}

/// All bootstraps of a circuit have one recipe.
json::Object entryOf(rlwe::BootstrapOp op, const rs::Setting &setting) {
  const unsigned level = op.getType().getLevel();
  const double bound = op.getPass(0).getBound();
  return entryOf(
      "bootstrap",
      llvm::formatv("{0}, ratio {1}; restores {2} bits",
                    op.getPasses().size() == 1 ? "one pass" : "two passes",
                    std::llround(op.getPeriod() / bound),
                    wholeBits(setting, setting.levels[level].primes)),
      llvm::formatv("the fastest within the tolerance for values up to {0:e1}, with {1} levels "
                    "between two",
                    bound, level - op.getInput().getType().getLevel()));
}

json::Object entryOf(rs::FitAttr fit) {
  return entryOf("fit of " + fit.getFunction().getValue(),
                 llvm::formatv("degree {0} on [{1:f2}, {2:f2}]", fit.getDegree(),
                               fit.getLow().value, fit.getHigh().value),
                 llvm::formatv("errs by {0:e1} at most", fit.getError().value));
}

json::Array choicesOf(rs::CircuitOp circuit, ArrayRef<Alternative> alternatives,
                      const rs::Setting &setting, const Plan &plan) {
  const rs::OptionsAttr options = circuit.getOptions();
  json::Array choices;
  const auto add = [&](const Twine &what, const Twine &chosen, const Twine &reason) {
    choices.push_back(entryOf(what, chosen, reason));
  };
  const char *const asked = "as the options ask";
  add("scheme", nameOf(setting.scheme),
      compare(
          alternatives, [](const Alternative &a) { return std::string(nameOf(a.scheme)); },
          options.getScheme()     ? asked
          : setting.plain.exact() ? "no other fits so small a ring"
                                  : "the circuit computes with reals"));
  add("ring", ringName(setting.ring.degree, setting.ring.cyclotomic),
      compare(
          alternatives, [](const Alternative &a) { return ringName(a.degree, a.cyclotomic); },
          options.getRingDegree() ? asked : "the smallest that holds the modulus"));
  if (setting.plain.exact())
    add("plaintext modulus", Twine(setting.plain.modulus),
        plan.simulationModulus != 0 ? "that of the circuit's values"
                                    : "a prime with slots that covers the results");
  add("modulus",
      llvm::formatv("{0} bits; primes: {1} in Q, {2} in P; digits: {3}",
                    wholeBits(setting, setting.q()), setting.q().size(), setting.specialPrimes,
                    digitsOf(setting)),
      setting.security == 0
          ? "INSECURE, as insecure=True allows"
          : llvm::formatv(
                "the cheapest within the noise bound; {0}-bit security allows {1} bits in all",
                setting.security, maxModulusBits(setting.ring.degree, setting.security))
                .str());
  add("packing", nameOf(circuit.getPackingAttr().getOrder()),
      compare(
          alternatives,
          [](const Alternative &a) { return std::string(nameOf(a.packing.getOrder())); },
          options.getLayout() ? asked : "the others are the same, or far larger"));
  add("transform", nameOf(setting.ring.transform),
      options.getTransform() ? asked : "the faster in the cost table");
  if (const auto bootstraps = rs::opsOf<rlwe::BootstrapOp>(circuit); !bootstraps.empty())
    choices.push_back(entryOf(bootstraps.front(), setting));
  if (const ArrayAttr fits = circuit.getFitsAttr())
    for (const rs::FitAttr fit : fits.getAsRange<rs::FitAttr>())
      choices.push_back(entryOf(fit));
  return choices;
}

json::Array witnessesOf(rs::CircuitOp circuit) {
  json::Array witnesses;
  std::set<uint32_t> numbers;
  for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
    if (const FileLineColRange source = sourceOf(output.getLoc());
        source && output.getWitness() > 0U && numbers.insert(*output.getWitness()).second)
      witnesses.push_back(json::Object{{"number", *output.getWitness()},
                                       {"file", source.getFilename().str()},
                                       {"line", source.getStartLine()}});
  return witnesses;
}

json::Array linesOf(rs::CircuitOp circuit, const Scheme &scheme) {
  struct Line {
    unsigned depth = 0;
    int64_t modulusBits = INT64_MAX;
    double errorBits = -1e4, seconds = 0, bootstraps = 0;
  };
  const NoiseAnalysis analysis(scheme, circuit);
  const Depths depths(circuit);
  llvm::MapVector<std::pair<StringAttr, unsigned>, Line> lines;
  circuit.walk([&](rlwe::CiphertextOpInterface op) {
    const FileLineColRange source = sourceOf(op.getLoc());
    if (!source || isa<rlwe::PolynomialOp, rs::ProcedureOp>(op->getParentOp()))
      return;
    const Value value = op->getResult(0);
    const rlwe::CiphertextType type = rlwe::typeOf(value);
    rs::Work work = scheme.noWork();
    op.addWork(work, scheme);

    Line &line = lines[{source.getFilename(), source.getStartLine()}];
    if (auto bootstrap = dyn_cast<rlwe::BootstrapOp>(*op)) {
      line.bootstraps += rlwe::timesOf(op) * static_cast<double>(type.getBatch());
      for (const unsigned pass : llvm::seq<unsigned>(bootstrap.getPasses().size()))
        work.add(rlwe::workOf(*bootstrap.getPass(pass).getBody(), scheme));
    }
    line.depth = std::max(line.depth, depths[value]);
    line.modulusBits = std::min(line.modulusBits, wholeBits(scheme.setting, scheme.primesOf(type)));
    line.errorBits = std::max(line.errorBits, scheme.errorBits(analysis.worst(value), type));
    line.seconds += rlwe::timesOf(op) * work.kernelSeconds();
  });

  json::Array result;
  for (const auto &[place, line] : lines)
    result.push_back(json::Object{{"file", place.first.str()},
                                  {"line", place.second},
                                  {"depth", line.depth},
                                  {"bootstraps", std::llround(line.bootstraps)},
                                  {"modulus_bits", line.modulusBits},
                                  {"error_bits", line.errorBits},
                                  {"seconds", line.seconds}});
  return result;
}

} // namespace

FileLineColRange sourceOf(Location location) {
  return location->findInstanceOf<FileLineColRange>();
}

json::Object buildReport(rs::CircuitOp traced, const Decided &decided, const Plan &plan,
                         const Sizes &sizes) {
  const rs::OptionsAttr options = traced.getOptions();
  const Choice &choice = decided.choice;
  rs::CircuitOp circuit = *choice.circuit;
  const std::unique_ptr<Scheme> scheme = makeScheme(circuit);
  const auto alternatives =
      circuit.getEarlier() ? ArrayRef<Alternative>() : ArrayRef(choice.alternatives);
  json::Object figures = figuresOf(circuit, *scheme, plan, sizes);
  figures["guarantee"] = options.getCalibrated() ? "calibrated" : "proved";
  figures["guard"] = decided.isGuarded;
  for (fhe::GreaterOp op : rs::opsOf<fhe::GreaterOp>(traced))
    if (op.getResolution())
      figures["resolution"] = *op.getResolution();
  return json::Object{{"report", std::move(figures)},
                      {"assumptions", witnessesOf(circuit)},
                      {"choices", choicesOf(circuit, alternatives, scheme->setting, plan)},
                      {"candidates", candidatesOf(alternatives, sizes, options)},
                      {"lines", linesOf(circuit, *scheme)}};
}

} // namespace ringsmith
