#include "passes/driver/Sizes.h"

#include "passes/rlwe/Price.h"
#include "runtime/format/File.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith {
namespace {

/// Half a second at the default bandwidth.
constexpr double leastWastefulBytes = 64e6;
/// Against 8 bytes an element. Full ciphertexts of the deepest circuits stay under a tenth of this.
constexpr double leastWastefulRatio = 1000;

struct Limit {
  StringRef option, what;
  std::optional<int64_t> bytes;
  int64_t size;

  bool isPassed() const { return bytes && size > *bytes; }
};

std::array<Limit, 3> limitsOf(rs::OptionsAttr options, const Sizes &sizes) {
  return {{{"max_request_bytes", "request", options.getMaxRequestBytes(), sizes.request},
           {"max_key_bytes", "evaluation key", options.getMaxKeyBytes(), sizes.keys},
           {"max_peak_bytes", "memory", options.getMaxPeakBytes(), sizes.peak}}};
}

} // namespace

int64_t peakBytesOf(const Plan &plan) {
  return (int64_t{plan.rows} * plan.manifest.parameters.ring.length() +
          std::ssize(plan.schedule.tables)) *
         int64_t{sizeof(uint32_t)};
}

Sizes::Sizes(rs::CircuitOp circuit, const Plan &plan) : peak(peakBytesOf(plan)) {
  const Manifest &manifest = plan.manifest;
  const auto sizeOf = [&](DocumentKind kind, auto fill) {
    Header header = headerFor(kind, {}, manifest);
    header.seeded = kind != DocumentKind::Results && manifest.parameters.parts() == 2;
    fill(header);
    return static_cast<int64_t>(
        fileSize(header, header.chunkRows() != 0 ? rlwe::chunksOf(circuit) : 0));
  };
  request = sizeOf(DocumentKind::Inputs, [&](Header &header) {
    llvm::copy_if(manifest.inputs, std::back_inserter(header.inputs),
                  [](const Input &input) { return !input.isPublic && !input.unused; });
  });
  response = sizeOf(DocumentKind::Results, [&](Header &header) {
    header.outputs = manifest.outputs;
    if (manifest.rounds() != 0) {
      header.program = fingerprintOf(plan);
      header.round = 1;
    }
  });
  keys = sizeOf(DocumentKind::EvaluationKey, [&](Header &header) { header.keys = manifest.keys; });
}

double Sizes::excess(rs::OptionsAttr options) const {
  double most = 0;
  for (const Limit &limit : limitsOf(options, *this))
    if (limit.bytes)
      most = std::max(most, static_cast<double>(limit.size) / static_cast<double>(*limit.bytes));
  return most;
}

rs::OptionsAttr tightened(rs::OptionsAttr options, const Sizes &sizes, double share) {
  const auto limits = llvm::map_to_vector(limitsOf(options, sizes), [&](const Limit &limit) {
    return limit.isPassed() ? std::llround(static_cast<double>(*limit.bytes) * share) + 1
                            : limit.bytes;
  });
  return rs::OptionsAttr::get(
      options.getContext(), options.getScheme(), options.getTransform(), options.getLayout(),
      options.getSecurity(), options.getInsecure(), options.getShareResults(),
      options.getStandardRing(), options.getRingDegree(), options.getLogQ(), options.getLogP(),
      options.getDigits(), options.getBandwidth(), options.getEvaluations(), options.getRows(),
      limits[0], limits[1], limits[2], options.getBootstrap(), options.getGuard(),
      options.getCalibrated(), options.getBareLevels());
}

LogicalResult refuseLimits(rs::CircuitOp circuit, const Sizes &least) {
  SmallVector<std::string> asked, enough;
  for (const Limit &limit : limitsOf(circuit.getOptions(), least))
    if (limit.isPassed()) {
      asked.push_back(
          llvm::formatv("its {0} within {1}={2}", limit.what, limit.option, *limit.bytes));
      enough.push_back(llvm::formatv("{0}={1}", limit.option, limit.size));
    }
  InFlightDiagnostic error = emitError(circuit.getLoc())
                             << "no program for this circuit keeps " << llvm::join(asked, " and ")
                             << "; the least that would do is " << llvm::join(enough, " and ");
  error.attachNote() << "raise the limit, loosen tolerance=, or send less in one request";
  return error;
}

void warnIfWasteful(rs::CircuitOp circuit, const Manifest &manifest, const Sizes &sizes) {
  const auto chunks = static_cast<double>(rlwe::chunksOf(circuit));
  double data = 0;
  const auto count = [&](const Port &port) {
    data += (port.anyRows ? chunks : 1) * sizeof(double) * std::max(port.type.length, 1U) *
            static_cast<double>(llvm::product_of(port.shape));
  };
  for (const Input &input : manifest.inputs)
    if (!input.isPublic)
      count(input);
  llvm::for_each(manifest.outputs, count);
  const auto sent = static_cast<double>(sizes.request + sizes.response);
  if (sent < leastWastefulBytes || sent < leastWastefulRatio * data)
    return;

  // The op with the most ciphertexts is the one that the layouts had to suit.
  Location place = circuit.getLoc();
  int64_t most = 0;
  for (const Value value : rlwe::ciphertextsOf(circuit))
    if (Operation *op = value.getDefiningOp(); op && !isa<rlwe::InputOp>(op))
      for (const Value operand : rlwe::ciphertextOperands(op))
        if (const int64_t batch = std::max(rlwe::batchOf(operand), rlwe::batchOf(value));
            batch > most) {
          most = batch;
          place = value.getLoc();
        }
  emitRemark(place,
             llvm::formatv("a request and its response take {0:f0} MB, which is {1:f0} times "
                           "their data: this line works on {2} ciphertexts",
                           sent / 1e6, sent / data, most))
          .attachNote()
      << "send many rows in one request, along a first axis; and leave layout= and parameters= to "
         "the compiler";
}

} // namespace ringsmith
