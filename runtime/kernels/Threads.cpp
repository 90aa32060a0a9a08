#include "runtime/kernels/Threads.h"

#include "runtime/kernels/Memory.h"
#include "runtime/math/Interrupt.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace ringsmith {
namespace {

/// An interruption waits for each thread to end its run of indices.
constexpr size_t longestRun = 32;

/// A loop, whose indices go in small runs to whichever thread asks next.
struct Loop {
  const std::function<void(size_t)> &body;
  size_t count;
  size_t run;
  bool interruptible;
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = nullptr;

  void work() {
    try {
      for (size_t first = next.fetch_add(run); first < count; first = next.fetch_add(run)) {
        if (interruptible)
          pollInterrupt();
        for (size_t index = first; index < std::min(first + run, count); ++index)
          body(index);
      }
    } catch (...) {
      if (!failed.exchange(true))
        failure = std::current_exception();
      next = count;
    }
  }
};

class Pool {
public:
  /// Works on `loop` with up to `helpers` other threads. It waits only for those that have joined,
  /// so a machine with no idle processor loses little.
  void run(Loop &loop, unsigned helpers) {
    std::unique_lock lock(mutex);
    if (current != nullptr) {
      lock.unlock();
      return loop.work();
    }
    grow(helpers);
    current = &loop;
    vacancies = helpers;
    lock.unlock();
    posted.notify_all();
    loop.work();
    lock.lock();
    vacancies = 0;
    finished.wait(lock, [&] { return busy == 0; });
    current = nullptr;
  }

private:
  void grow(unsigned helpers) {
    try {
      for (; size < helpers; ++size)
        std::thread([this] { serve(); }).detach();
    } catch (const std::system_error &) {
      // The system allows no more threads, and those that exist can do the work.
      return;
    }
  }

  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      posted.wait(lock, [&] { return vacancies != 0; });
      --vacancies;
      ++busy;
      lock.unlock();
      current->work();
      lock.lock();
      vacancies = 0;
      if (--busy == 0)
        finished.notify_one();
    }
  }

  std::mutex mutex;
  std::condition_variable posted;
  std::condition_variable finished;
  Loop *current = nullptr;
  unsigned size = 0;
  unsigned vacancies = 0;
  unsigned busy = 0;
};

/// A pool is never destroyed: its threads sleep until the process ends, and a child has none.
Pool &pool() {
  static Pool *instance = [] {
    pthread_atfork(nullptr, nullptr, [] { instance = new Pool; });
    return new Pool;
  }();
  return *instance;
}

void runLoop(size_t count, unsigned threads, bool interruptible,
             const std::function<void(size_t)> &body) {
  const size_t run = std::clamp<size_t>(count / (size_t{16} * threads), 1, longestRun);
  Loop loop{body, count, run, interruptible};
  if (threads > 1 && count > 1)
    pool().run(loop, std::min<size_t>(threads, count) - 1);
  else
    loop.work();
  if (loop.failure)
    std::rethrow_exception(loop.failure);
}

} // namespace

unsigned threadCount() {
  cpu_set_t allowed;
  const uint64_t processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                  ? CPU_COUNT(&allowed)
                                  : std::max(std::thread::hardware_concurrency(), 1U);
  return std::min(processors, numberFromEnvironment("RINGSMITH_THREADS", processors));
}

void parallelFor(size_t count, unsigned threads, const std::function<void(size_t)> &body) {
  runLoop(count, threads, /*interruptible=*/true, body);
}

void parallelCopy(uint32_t *to, std::span<const uint32_t> from, unsigned threads) {
  constexpr size_t piece = 1 << 17;
  runLoop((from.size() + piece - 1) / piece, threads, /*interruptible=*/false, [&](size_t index) {
    const size_t start = index * piece;
    std::copy_n(from.data() + start, std::min(piece, from.size() - start), to + start);
  });
}

} // namespace ringsmith
