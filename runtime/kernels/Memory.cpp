#include "runtime/kernels/Memory.h"

#include "runtime/math/Error.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace ringsmith {
namespace {

std::atomic<uint64_t> &reserved(Target target) {
  static std::atomic<uint64_t> host;
  static std::atomic<uint64_t> card;
  return target == Target::Cpu ? host : card;
}

uint64_t memoryLimit() { return numberFromEnvironment("RINGSMITH_MEMORY_LIMIT", UINT64_MAX); }

uint64_t remainder(uint64_t limit, uint64_t used) { return limit - std::min(limit, used); }

} // namespace

Reservation::Reservation(Target target, uint64_t bytes, uint64_t available)
    : target(target), bytes(bytes) {
  const uint64_t limit = memoryLimit();
  const uint64_t allowed = remainder(limit, reserved(target).fetch_add(bytes));
  if (bytes <= std::min(allowed, available))
    return;
  reserved(target) -= bytes;

  std::string message = "not enough memory: " + std::to_string(bytes) + " bytes are needed, and " +
                        std::to_string(std::min(allowed, available)) + " are available ";
  if (allowed < available)
    message += "under RINGSMITH_MEMORY_LIMIT=" + std::to_string(limit);
  else
    message += target == Target::Cpu ? "on this machine" : "on the GPU";
  throw Error(Error::Kind::Resource, message);
}

Reservation::~Reservation() { reserved(target) -= bytes; }

uint64_t memoryAllowance(Target target) { return remainder(memoryLimit(), reserved(target)); }

uint64_t availableHostMemory() {
  uint64_t available = UINT64_MAX;
  std::ifstream information("/proc/meminfo");
  for (std::string word; information >> word;)
    if (uint64_t kibibytes = 0; word == "MemAvailable:" && information >> kibibytes) {
      available = kibibytes * 1024;
      break;
    }

  // Control groups of versions 2 and 1.
  for (const char *path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (uint64_t limit = 0; std::ifstream(path) >> limit)
      available = std::min(available, remainder(limit, reserved(Target::Cpu)));
  return available;
}

uint64_t numberFromEnvironment(const char *name, uint64_t fallback) {
  const char *text = std::getenv(name);
  if (text == nullptr || *text == '\0')
    return fallback;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), number);
  if (error != std::errc() || *end != '\0' || number == 0)
    throw Error(Error::Kind::Resource,
                std::string(name) + " must be a positive whole number, not '" + text + "'");
  return number;
}

} // namespace ringsmith
