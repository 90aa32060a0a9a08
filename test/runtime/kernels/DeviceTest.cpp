// Ringsmith keeps to its card whatever its caller makes current, and leaves that as it was.

#ifdef RINGSMITH_CUDA

#include "runtime/cuda/Device.h"
#include "runtime/bigint/BigInt.h"
#include "test/runtime/kernels/Oracle.h"

#include <dlfcn.h>

#include <thread>

namespace ringsmith::oracle {
namespace {

template <typename... Arguments>
void callDriver(const char *name, Arguments... arguments) {
  void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  ASSERT_EQ(reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...), CUDA_SUCCESS)
      << name;
}

CUcontext currentContext() {
  CUcontext context = nullptr;
  callDriver("cuCtxGetCurrent", &context);
  return context;
}

/// Makes, uses and destroys all that lives on the card.
void useTheCard() {
  Rig rig(1 << 16, Transform::Ntt);
  const Row in = rig.random(0);
  const Row out = rig.transformed(Kernel::Inverse, rig.transformed(Kernel::Forward, in, 0), 0);
  EXPECT_EQ(rig.run()[out], rig.rows[in]);

  const auto backend = makeBackend(Target::Cuda, rig.ring, 2);
  backend->copy(0, *backend, 1, 1);
  backend->wipe(0, 2);
  CUcontext owner = nullptr;
  callDriver("cuPointerGetAttribute", &owner, CU_POINTER_ATTRIBUTE_CONTEXT, backend->data());
  EXPECT_EQ(owner, cuda::device().context);

  const uint64_t numbers[] = {3, 5};
  const uint64_t modulus[] = {101};
  std::vector<uint64_t> results(3);
  const bigint::Integers both{numbers, 2, 1};
  bigint::polymul(Target::Cuda, both, both, modulus, false, {results.data(), 1});
  EXPECT_EQ(results, (std::vector<uint64_t>{9, 30, 25}));
  bigint::matvec(Target::Cuda, both, both, modulus, 1, {results.data(), 1});
  EXPECT_EQ(results[0], 34U);
}

class Devices : public testing::Test {
protected:
  void SetUp() override {
    if (!cudaAvailable())
      GTEST_SKIP() << "no GPU";
  }
};

// Any call outside a `DeviceScope` would give the thread a context.
TEST_F(Devices, AThreadWithNoContextIsLeftWithNone) {
  std::thread([] {
    useTheCard();
    EXPECT_EQ(currentContext(), nullptr);
  }).join();
}

// On a host with one card, a second context stands for another card: it shares no stream or memory.
TEST_F(Devices, TheCallersContextIsNeitherUsedNorChanged) {
  int cards = 0;
  cuda::check(cudaGetDeviceCount(&cards));
  CUcontext callers = nullptr;
  callDriver("cuCtxCreate_v2", &callers, 0U, CUdevice{cards - 1});
  useTheCard();
  EXPECT_EQ(currentContext(), callers);
  callDriver("cuCtxDestroy_v2", callers);
  useTheCard();
}

} // namespace
} // namespace ringsmith::oracle

#endif
