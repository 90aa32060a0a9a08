// Keeps the host only a few graphs ahead of the card.
//
// Unchecked, the host would queue every round of a loop at once, and an interruption would have to
// wait for them all. The card still never idles: when the host waits, later graphs are queued.

#pragma once

#include "runtime/cuda/Device.h"

#include <array>

namespace ringsmith::cuda {

class Pacer {
public:
  explicit Pacer(cudaStream_t stream) : stream(stream) {}

  /// Comes before each launch, in a `DeviceScope`. The first costs nothing.
  void makeRoom() {
    if (launches++ == 0)
      return;
    Event &mark = marks[launches % marks.size()];
    if (mark)
      check(cudaEventSynchronize(mark.get()));
    else
      mark = makeEvent();
    check(cudaEventRecord(mark.get(), stream));
  }

private:
  cudaStream_t stream;
  /// Each marks the end of one of the latest launches.
  std::array<Event, 4> marks;
  uint64_t launches = 0;
};

} // namespace ringsmith::cuda
