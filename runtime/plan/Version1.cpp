// In version 1 an encoding has a number of primes from the bottom, an axis has adjacent bits, and
// the keys lie one after another from one row.

#include "runtime/plan/Version1.h"

#include "runtime/math/Archive.h"

namespace ringsmith::version1 {
namespace {

constexpr std::string_view damage = "the compiled program is damaged; compile it again";

Layout readLayout(archive::Reader &read) {
  uint64_t axes = 0;
  read(axes);
  Layout layout;
  while (layout.size() < axes) {
    uint32_t shift = 0;
    uint32_t bits = 0;
    read(shift, bits);
    requireFormat(shift < 32 && bits < 32, damage);
    layout.push_back(Placement::field(shift, bits));
  }
  return layout;
}

HostWork readWork(archive::Reader &read, size_t allPrimes) {
  HostWork work;
  uint64_t count = 0;
  read(work.program, count);
  while (work.encodings.size() < count) {
    Encoding &encoding = work.encodings.emplace_back();
    read(encoding.shape);
    encoding.layout = readLayout(read);
    uint32_t primes = 0;
    read(encoding.scale.real, encoding.scale.factor, encoding.addend, primes, encoding.transformed,
         encoding.first);
    requireFormat(primes <= allPrimes, damage);
    encoding.primes = Window{0, primes}.positions();
  }
  return work;
}

} // namespace

Plan readPlan(std::span<const uint8_t> data) {
  archive::Reader read(data);
  Plan plan;
  Row nextKey = 0;
  std::string manifest;
  read(manifest);
  plan.manifest = readManifest(manifest);
  read(plan.auxiliaryPrimes, plan.rows, nextKey, plan.inputs, plan.outputs);
  const Parameters &parameters = plan.manifest.parameters;
  for (const SwitchingKey &key : plan.manifest.keys) {
    plan.keys.push_back(nextKey);
    nextKey += key.gadget.digitEnds.size() * parameters.parts() * key.positions().size();
  }
  for (HostWork *work : {&plan.constants, &plan.publicInputs})
    *work = readWork(read, parameters.ring.primes.size() + plan.auxiliaryPrimes.size());
  read(plan.simulation, plan.simulationModulus, plan.schedule.tables);
  read.finish();
  return plan;
}

} // namespace ringsmith::version1
