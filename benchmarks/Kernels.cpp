// Times one step of a kernel, on data that is not in cache.
//
// usage: benchmark-kernels cpu|cuda CASE...
//
// A case is KERNEL:ntt|dgt:LOG_LENGTH:JOBS, then :TERMS for dot and rotate, or :INPUTS:OUTPUTS for
// combine and convert. Each prints itself and the microseconds of its step. Transforms are checked
// by undoing them.

#include "runtime/backend/MakeBackend.h"
#include "runtime/kernels/Backend.h"
#include "runtime/kernels/Profile.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <random>
#include <sstream>

using namespace ringsmith;

namespace {

using Words = std::vector<uint32_t>;

constexpr uint32_t primeCount = 48;

class Case {
public:
  explicit Case(std::string text) {
    std::ranges::replace(text, ':', ' ');
    std::string transform;
    unsigned bits = 0;
    if (!(std::istringstream(text) >> name >> transform >> bits >> jobs) || bits < 3 || bits > 17 ||
        jobs == 0 || (transform != "ntt" && transform != "dgt") || !kernels.contains(name))
      throw std::invalid_argument("no such case: " + text);
    std::istringstream(text) >> name >> transform >> bits >> jobs >> inputs >> outputs;
    kernel = kernels.at(name);
    const bool reduces = kernel == Kernel::Reduce;
    if (reduces && bits != 16)
      throw std::invalid_argument("reduce is modulo Phi_65535, on rows of 2^16 words");
    ring = {1U << (bits - reduces), reduces ? 65535U : 0U,
            transform == "ntt" ? Transform::Ntt : Transform::Dgt,
            transformPrimes(1U << bits, primeCount)};
  }

  /// Runs the step on one set of rows after another, until they are several times the cache.
  double seconds(Target target) {
    const uint64_t words = target == Target::Cuda ? 1 << 26 : 1 << 24;
    while (uint64_t{rows} * ring.length() < words && schedule.steps.size() < 512)
      appendStep();

    const auto backend = makeBackend(target, ring, rows);
    Words data(ring.length());
    std::ranges::generate(data, [&] { return scalar(); });
    backend->upload(0, data);
    for (Row filled = 1; filled < rows; filled *= 2)
      backend->copy(filled, *backend, 0, std::min(filled, rows - filled));

    const auto run = backend->prepare(schedule);
    if (kernel == Kernel::Forward || kernel == Kernel::Inverse) {
      run();
      checkByUndoing(*backend, data);
    }
    std::vector<double> times(11);
    std::ranges::generate(times, [&] { return secondsOf(run); });
    std::ranges::sort(times);
    return times[times.size() / 2] / static_cast<double>(schedule.steps.size());
  }

private:
  static inline const std::map<std::string, Kernel> kernels = {
      {"forward", Kernel::Forward}, {"inverse", Kernel::Inverse}, {"dot", Kernel::Dot},
      {"rotate", Kernel::Dot},      {"combine", Kernel::Combine}, {"convert", Kernel::Convert},
      {"reduce", Kernel::Reduce}};

  uint32_t scalar() { return generator() % ring.primes.back(); }

  template <typename Make>
  auto listOf(uint32_t count, Make make) {
    std::vector<decltype(make(0))> list;
    list.reserve(count);
    for (uint32_t k = 0; k < count; ++k)
      list.push_back(make(k));
    return list;
  }

  Offset newRows(uint32_t count) {
    return schedule.store(listOf(count, [&](uint32_t) { return rows++; }));
  }

  void appendStep() {
    const auto append = [&](auto make) { schedule.append(kernel, listOf(jobs, make)); };
    const auto primeOf = [&](uint32_t job) { return job * primeCount / jobs; };
    const Offset scalars =
        schedule.store(listOf((inputs + 1) * outputs, [&](uint32_t) { return scalar(); }));
    const Offset primes = schedule.store(
        listOf(std::max(inputs, outputs), [](uint32_t k) { return k % primeCount; }));
    const auto term = [&](uint32_t) { return Term{rows++, rows++, 1, name == "dot" ? 1U : 25U}; };

    switch (kernel) {
    case Kernel::Forward:
    case Kernel::Inverse:
      return append([&](uint32_t job) { return TransformJob{rows, rows++, primeOf(job)}; });
    case Kernel::Reduce:
      return append([&](uint32_t job) { return ReduceJob{rows, rows++, primeOf(job)}; });
    case Kernel::Dot:
      return append([&](uint32_t job) {
        return DotJob{rows++, primeOf(job), schedule.store(listOf(inputs, term)), inputs};
      });
    case Kernel::Combine:
      return append([&](uint32_t job) {
        return CombineJob{primeOf(job),    inputs,           outputs,
                          newRows(inputs), newRows(outputs), scalars};
      });
    case Kernel::Convert:
      return append([&](uint32_t) {
        return ConvertJob{inputs, outputs, newRows(inputs), newRows(outputs),
                          primes, primes,  scalars,         scalars};
      });
    case Kernel::Call:
    case Kernel::Return:
      return;
    }
  }

  void checkByUndoing(Backend &backend, const Words &data) const {
    Schedule undo = schedule;
    for (Step &step : undo.steps)
      step.kernel = kernel == Kernel::Forward ? Kernel::Inverse : Kernel::Forward;
    backend.prepare(undo)();
    Words result(data.size());
    for (Row row = 0; row < rows; row += 1 + rows / 64) {
      backend.download(row, result);
      if (result != data)
        throw std::runtime_error("undoing a transform gave another row");
    }
  }

  std::string name;
  Kernel kernel;
  uint32_t jobs = 0;
  uint32_t inputs = 1;
  uint32_t outputs = 1;
  Ring ring;
  Schedule schedule;
  Row rows = 0;
  std::mt19937 generator;
};

} // namespace

int main(int count, char **texts) try {
  const std::vector<std::string> arguments(texts + 1, texts + count);
  if (arguments.empty() || (arguments[0] != "cpu" && arguments[0] != "cuda"))
    throw std::invalid_argument("usage: benchmark-kernels cpu|cuda CASE...");
  const Target target = arguments[0] == "cpu" ? Target::Cpu : Target::Cuda;
  for (const std::string &text : std::span(arguments).subspan(1)) {
    const double seconds = Case(text).seconds(target);
    std::cout << text << ' ' << seconds * 1e6 << '\n' << std::flush;
  }
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
