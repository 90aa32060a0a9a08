#include "passes/rlwe/Price.h"

#include "passes/rlwe/Keys.h"

using namespace mlir;

namespace ringsmith::rlwe {

/// Of one polynomial in a file, whose residues are packed to their bits.
static double bytesOf(Window primes, const rs::Setting &setting) {
  double bits = 0;
  for (const uint32_t prime : setting.ring.primesIn(primes))
    bits += std::bit_width(prime);
  return bits * setting.ring.degree / CHAR_BIT;
}

double bytesOf(const SwitchingKey &key, const rs::Setting &setting) {
  const Gadget &gadget = key.gadget;
  return static_cast<double>(gadget.digitEnds.size()) *
         (bytesOf(gadget.primes, setting) + bytesOf(gadget.special, setting));
}

double secondsPerByte(rs::OptionsAttr options) {
  return std::max(0.0, 1 / options.getBandwidth().value - 1 / busBandwidth);
}

double sharedSeconds(const rs::Work &work, double keyBytes, rs::OptionsAttr options) {
  return (work.loadingSeconds() + keyBytes * secondsPerByte(options)) /
         static_cast<double>(options.getEvaluations());
}

static bool hasFreeAxis(Type array) { return !cast<ShapedType>(array).hasStaticShape(); }

static std::optional<int64_t> usualRows(rs::CircuitOp circuit) {
  const bool isFree = !rs::opsOf<PoolOp>(circuit).empty() ||
                      llvm::any_of(circuit.getOps<OutputOp>(),
                                   [](OutputOp output) { return hasFreeAxis(output.getArray()); });
  return isFree ? circuit.getOptions().getRows() : std::nullopt;
}

static int64_t chunkRowsOf(rs::CircuitOp circuit) {
  return circuit.getPacking() ? circuit.getPackingAttr().getChunkRows() : 1;
}

int64_t chunksOf(rs::CircuitOp circuit) {
  return llvm::divideCeilSigned(usualRows(circuit).value_or(1), chunkRowsOf(circuit));
}

Price priceOf(rs::CircuitOp circuit, const Rules &rules) {
  const rs::OptionsAttr options = circuit.getOptions();
  const auto chunks = static_cast<double>(chunksOf(circuit));
  const auto bytesOfPort = [&](Value value, Type array) {
    return (hasFreeAxis(array) ? chunks : 1) * static_cast<double>(batchOf(value)) *
           bytesOf(rules.primesOf(typeOf(value)), rules.setting);
  };

  Price price;
  price.rows = static_cast<double>(usualRows(circuit).value_or(chunkRowsOf(circuit)));
  rs::Work work = workOf(*circuit.getBody(), rules);
  for (InputOp input : circuit.getOps<InputOp>())
    price.requestBytes += bytesOfPort(input, input.getArray());
  for (OutputOp output : circuit.getOps<OutputOp>()) {
    work.send(rules.rowsOf(output.getValue().getType()));
    price.responseBytes +=
        static_cast<double>(rules.parts(1)) * bytesOfPort(output.getValue(), output.getArray());
  }
  for (const SwitchingKey &key : rules.setting.keys) {
    work.keep(static_cast<double>(rowsOf(key, rules)));
    price.keyBytes += bytesOf(key, rules.setting);
  }

  price.kernelSeconds = chunks * work.kernelSeconds();
  price.seconds = price.kernelSeconds + chunks * work.sendingSeconds() +
                  (price.requestBytes + price.responseBytes) * secondsPerByte(options) +
                  sharedSeconds(work, price.keyBytes, options);
  // The card holds more than what is resident, but how much more only the plan can say.
  for (auto [bytes, limit] : {std::pair(price.requestBytes, options.getMaxRequestBytes()),
                              std::pair(price.keyBytes, options.getMaxKeyBytes()),
                              std::pair(work.residentBytes(), options.getMaxPeakBytes())})
    if (limit)
      price.excess = std::max(price.excess, bytes / static_cast<double>(*limit));
  return price;
}

} // namespace ringsmith::rlwe
