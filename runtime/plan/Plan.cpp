#include "runtime/plan/Plan.h"

#include "runtime/format/Document.h"
#include "runtime/math/Archive.h"
#include "runtime/math/Sodium.h"
#include "runtime/plan/Version1.h"

namespace ringsmith::archive {

static void fields(const Manifest &manifest, Writer &archive) { archive(writeManifest(manifest)); }

static void fields(Manifest &manifest, Reader &archive) {
  std::string text;
  archive(text);
  manifest = readManifest(text);
}

static void fields(Is<Placement> auto &placement, auto &archive) { archive(placement.bits); }

static void fields(Is<Encoding> auto &encoding, auto &archive) {
  archive(encoding.shape, encoding.layout, encoding.scale.real, encoding.scale.factor,
          encoding.addend, encoding.primes, encoding.transformed, encoding.first);
}

static void fields(Is<HostWork> auto &work, auto &archive) {
  archive(work.program, work.encodings);
}

static void fields(Is<Pool> auto &pool, auto &archive) {
  archive(pool.ciphertexts, pool.places, pool.primes.first, pool.primes.end, pool.share,
          pool.total);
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
  if (plan.manifest.pools())
    writer(plan.pools, plan.finishingSteps);
  return std::move(writer.data);
}

// The simulation is left out, since it names the lines of the user's file.
std::string fingerprintOf(const Plan &plan) {
  std::array<uint8_t, 16> hash{};
  crypto_generichash_state state;
  startSodium();
  crypto_generichash_init(&state, nullptr, 0, hash.size());
  const auto add = [&](const auto &list) {
    crypto_generichash_update(&state, reinterpret_cast<const uint8_t *>(list.data()),
                              std::span(list).size_bytes());
  };
  add(writeManifest(plan.manifest));
  add(plan.schedule.steps);
  add(plan.schedule.tables);
  add(plan.constants.program);
  add(plan.publicInputs.program);
  crypto_generichash_final(&state, hash.data(), hash.size());
  return hexadecimal(hash);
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
    if (plan.manifest.pools())
      reader(plan.pools, plan.finishingSteps);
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
