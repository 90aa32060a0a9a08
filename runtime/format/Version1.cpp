#include "runtime/format/Version1.h"

namespace ringsmith::version1 {
namespace {

using json::Json;
using json::take;

Json &listIn(Json &object, const char *name) {
  requireFormat(object.contains(name), "'" + std::string(name) + "' is missing");
  requireFormat(object[name].is_array(), "'" + std::string(name) + "' has an invalid value");
  return object[name];
}

Json window(uint64_t first, uint64_t end) { return {{"first", first}, {"end", end}}; }

void upgradeLevel(Json &level) {
  const auto primes = take<uint32_t>(level, "primes");
  level["primes"] = window(0, primes);
}

void upgradePort(Json &port) {
  for (const std::string name : {"paired_axis", "sent"})
    requireFormat(!port.contains(name), "format version 1 cannot describe '" + name + "'");
  upgradeLevel(port);
  for (Json &axis : listIn(port, "layout")) {
    const auto shift = take<uint32_t>(axis, "shift");
    const auto bits = take<uint32_t>(axis, "bits");
    requireFormat(shift < 32 && bits < 32 && axis.empty(), "'layout' has an invalid value");
    axis = json::write(Placement::field(shift, bits));
  }
}

/// Drops the bits at the end of a placement that go to the ciphertext, as those past its end do.
void trim(Json &axis) {
  while (!axis.empty() && axis.back() == Placement::none)
    axis.erase(axis.size() - 1);
}

void downgradeLevel(Json &level) { level["primes"] = Json(level["primes"]["end"]); }

void downgradePort(Json &port) {
  downgradeLevel(port);
  for (Json &axis : port["layout"])
    axis = {{"shift", axis.empty() ? Json(0) : axis.front()}, {"bits", axis.size()}};
}

void forEachPort(Json &record, auto visit) {
  for (const char *name : {"inputs", "outputs"})
    std::ranges::for_each(listIn(record, name), visit);
}

/// Rather than a header.
bool isManifest(const Json &record) { return record.contains("structure"); }

} // namespace

Version1 upgrade(Json &record) {
  requireFormat(record.contains("parameters"), "'parameters' is missing");
  Json &parameters = record["parameters"];
  Version1 extras{take<std::vector<uint32_t>>(parameters, "digit_ends"), {}};
  requireFormat(parameters.emplace("sparse_weight", 0).second, "version 1 has no 'sparse_weight'");

  uint32_t special = 0;
  json::FieldReader{parameters}("special_primes", special);
  const size_t primes = listIn(parameters, "primes").size();
  const size_t top = primes - std::min<size_t>(special, primes);
  for (Json &key : listIn(record, "keys"))
    key = {{"galois", key},
           {"primes", window(0, top)},
           {"special", window(top, primes)},
           {"digit_ends", extras.digitEnds},
           {"from", nameOf(SecretKind::Main)},
           {"to", nameOf(SecretKind::Main)}};

  forEachPort(record, upgradePort);
  if (isManifest(record)) {
    extras.packing = take<std::string>(record, "packing");
    std::ranges::for_each(listIn(record, "levels"), upgradeLevel);
  }
  return extras;
}

Json downgrade(const Json &record, const Version1 &extras) {
  Json meant = record;
  forEachPort(meant, [](Json &port) { std::ranges::for_each(port["layout"], trim); });

  Json old = meant;
  old["parameters"].erase("sparse_weight");
  old["parameters"]["digit_ends"] = extras.digitEnds;
  for (Json &key : old["keys"])
    key = Json(key["galois"]);
  forEachPort(old, downgradePort);
  if (isManifest(old)) {
    old["packing"] = extras.packing;
    std::ranges::for_each(old["levels"], downgradeLevel);
  }

  Json said = old;
  upgrade(said);
  for (const auto &[name, value] : meant.items())
    requireFormat(said[name] == value, "format version 1 cannot describe these " + name);
  return old;
}

} // namespace ringsmith::version1
