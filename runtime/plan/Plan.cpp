#include "runtime/plan/Plan.h"

#include "runtime/plan/Archive.h"
#include "runtime/plan/Version1.h"

namespace ringsmith::archive {

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

static void fields(Is<Placement> auto &placement, auto &archive) { archive(placement.bits); }

static void fields(Is<Encoding> auto &encoding, auto &archive) {
  archive(encoding.shape, encoding.layout, encoding.scale.real, encoding.scale.factor,
          encoding.addend, encoding.primes, encoding.transformed, encoding.first);
}

static void fields(Is<HostWork> auto &work, auto &archive) {
  archive(work.program, work.encodings);
}

static void fields(Is<Plan> auto &plan, auto &archive) {
  archive(plan.manifest, plan.auxiliaryPrimes, plan.rows, plan.keys, plan.inputs, plan.outputs,
          plan.constants, plan.publicInputs, plan.simulation, plan.simulationModulus,
          plan.schedule.tables);
}

} // namespace ringsmith::archive

namespace ringsmith {

/// "\x89RSPLAN\n". A plan of version 1 starts with the length of its manifest, which is far less.
constexpr uint64_t planMagic = 0x0a4e414c50535289;
constexpr uint32_t planVersion = 2;

std::vector<uint8_t> writePlan(const Plan &plan) {
  archive::Writer writer;
  writer(planMagic, planVersion, plan);
  return std::move(writer.data);
}

Plan readPlan(std::span<const Step> steps, std::span<const uint8_t> data) {
  archive::Reader reader(data);
  uint64_t magic = 0;
  uint32_t version = 0;
  reader(magic, version);

  Plan plan;
  if (magic != planMagic) {
    plan = version1::readPlan(data);
  } else if (version == planVersion) {
    reader(plan);
    reader.finish();
  } else {
    throw Error(Error::Kind::Format, "the compiled program has format version " +
                                         std::to_string(version) + "; upgrade Ringsmith");
  }
  plan.schedule.steps.assign(steps.begin(), steps.end());
  checkPlan(plan);
  return plan;
}

} // namespace ringsmith
