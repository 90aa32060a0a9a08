// Designs that the papers compare, and that the product does not use. Each must give the bits of
// the product's own transform, or of plain division, before it prints its name and its time.
//
//   dgt-stages, dgt-block    the DGT by a kernel for each stage, and in a single block (SPOG)
//   cooley-tukey, pease      the NTT by a kernel for each stage, in place or in constant geometry
//   barrett, fermat, shoup   reductions in a chain of butterflies, in registers (Ranchal)

#include "runtime/backend/MakeBackend.h"
#include "runtime/cuda/Device.h"
#include "runtime/kernels/Butterflies.h"
#include "runtime/kernels/Profile.h"
#include "runtime/kernels/Slots.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <iostream>
#include <random>

using namespace ringsmith;
using cuda::check;

namespace {

using Words = std::vector<uint32_t>;

constexpr Direction forward = Direction::Forward;
constexpr uint32_t rows = 12;
constexpr uint32_t threads = 256;

/// Whole tables, as the plain algorithms have them: w[b] for b < n, and h^j for j < n/2.
struct Tables {
  const Factor<> *nodes;
  const Rotation<> *twists;
  Prime p;
  unsigned bits;
};

/// Butterfly k of a stage, on a row whose halves are separate trees if `Kind` is the DGT.
template <Transform Kind>
__device__ void stepOf(const Tables &tables, unsigned stage, uint32_t k, uint32_t &x, uint32_t &y) {
  const uint32_t position = k >> (tables.bits - 1 - stage);
  if (Kind == Transform::Dgt && stage == 0)
    rotate<forward>(x, y, tables.twists[k], tables.p);
  else if (Kind == Transform::Dgt)
    butterfly<forward>(x, y, tables.nodes[position % (1 << (stage - 1))], tables.p);
  else
    butterfly<forward>(x, y, tables.nodes[(1 << stage) + position], tables.p);
  if (stage + 1 == tables.bits) {
    x = normalize(x, tables.p);
    y = normalize(y, tables.p);
  }
}

template <Transform Kind>
__device__ void stepInPlace(const Tables &tables, unsigned stage, uint32_t k, uint32_t *row) {
  const uint32_t half = 1 << (tables.bits - 1 - stage);
  uint32_t *x = row + 2 * k - (k & (half - 1));
  uint32_t u = x[0];
  uint32_t v = x[half];
  stepOf<Kind>(tables, stage, k, u, v);
  x[0] = u;
  x[half] = v;
}

template <Transform Kind>
__global__ void oneStage(Tables tables, unsigned stage, uint32_t *data) {
  stepInPlace<Kind>(tables, stage, blockIdx.x * threads + threadIdx.x,
                    data + (blockIdx.y << tables.bits));
}

/// Every stage reads words k and k + n/2, and writes words 2k and 2k + 1.
__global__ void peaseStage(Tables tables, unsigned stage, const uint32_t *from, uint32_t *to) {
  const uint32_t k = blockIdx.x * threads + threadIdx.x;
  const uint32_t start = blockIdx.y << tables.bits;
  uint2 x{from[start + k], from[start + k + (1 << (tables.bits - 1))]};
  stepOf<Transform::Ntt>(tables, stage, k % (1 << stage) << (tables.bits - 1 - stage), x.x, x.y);
  reinterpret_cast<uint2 *>(to + start)[k] = x;
}

__global__ void singleBlock(Tables tables, uint32_t *data) {
  extern __shared__ uint32_t row[];
  const uint32_t n = 1 << tables.bits;
  for (uint32_t k = threadIdx.x; k < n; k += blockDim.x)
    row[k] = data[blockIdx.x * n + k];
  for (unsigned stage = 0; stage < tables.bits; ++stage) {
    __syncthreads();
    for (uint32_t k = threadIdx.x; k < n / 2; k += blockDim.x)
      stepInPlace<Transform::Dgt>(tables, stage, k, row);
  }
  __syncthreads();
  for (uint32_t k = threadIdx.x; k < n; k += blockDim.x)
    data[blockIdx.x * n + k] = row[k];
}

template <typename T>
cuda::DeviceWords onCard(const std::vector<T> &list) {
  cuda::DeviceWords words = cuda::allocate(list.size() * sizeof(T) / sizeof(uint32_t));
  check(cudaMemcpy(words.get(), list.data(), list.size() * sizeof(T), cudaMemcpyDefault));
  return words;
}

void synchronize() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

void expect(const std::string &name, const uint32_t *result, const Words &expected) {
  synchronize();
  Words words(expected.size());
  check(cudaMemcpy(words.data(), result, words.size() * sizeof(uint32_t), cudaMemcpyDefault));
  if (words != expected)
    throw std::runtime_error(name + " gave a wrong result");
}

constexpr int repeats = 100;

/// `runAll` does its work `repeats` times.
void report(const std::string &name, const std::function<void()> &runAll) {
  std::vector<double> times(5);
  std::ranges::generate(times, [&] { return secondsOf(runAll); });
  std::ranges::sort(times);
  std::cout << name << ' ' << times[2] / repeats * 1e6 << '\n';
}

/// `launch` starts the work and returns where its result will lie.
void measure(const std::string &name, const Words &expected,
             const std::function<const uint32_t *()> &launch) {
  expect(name, launch(), expected);
  report(name, [&] {
    for (int k = 0; k < repeats; ++k)
      launch();
    synchronize();
  });
}

/// Times the product's transform of `data`, and returns it.
Words measureProduct(const std::string &name, const Ring &ring, Words data) {
  std::vector<TransformJob> jobs;
  for (Row row = 0; row < rows; ++row)
    jobs.push_back({rows + row, row, 0});
  Schedule schedule;
  for (int k = 0; k < repeats; ++k)
    schedule.append(Kernel::Forward, jobs);
  const auto backend = makeBackend(Target::Cuda, ring, 2 * rows);
  backend->upload(0, data);
  report(name, backend->prepare(schedule));
  backend->download(rows, data);
  return data;
}

void compareTransforms(unsigned bits) {
  const uint32_t n = 1 << bits;
  const uint32_t p = transformPrimes(n, 1)[0];
  const Modulus modulus = Modulus::of(p);
  const uint32_t psi = rootOfUnity(p, n);
  const uint32_t r = powMod(psi, n / 2, p);
  std::vector<Factor<>> nodes;
  for (uint32_t b = 0; b < n; ++b)
    nodes.push_back(modulus.factor<uint32_t>(powMod(psi, reverseBits(b, bits), p)));
  const auto nodesOnCard = onCard(nodes);
  const auto twists = onCard(rotations(modulus, psi, r, n / 2));
  const Tables tables{reinterpret_cast<const Factor<> *>(nodesOnCard.get()),
                      reinterpret_cast<const Rotation<> *>(twists.get()), p, bits};

  Words input(rows * n);
  std::ranges::generate(input,
                        [&, generator = std::mt19937()]() mutable { return generator() % p; });
  const std::string size = ':' + std::to_string(bits);
  const Words ntt = measureProduct("ntt" + size, {n, 0, Transform::Ntt, {p}}, input);
  const Words dgt = measureProduct("dgt" + size, {n, 0, Transform::Dgt, {p}}, input);

  const dim3 grid(n / 2 / threads, rows);
  cuda::DeviceWords data;
  cuda::DeviceWords spare = cuda::allocate(input.size());
  const auto byStages = [&](const char *name, const Words &expected, auto startStage) {
    data = onCard(input);
    measure(name + size, expected, [&] {
      for (unsigned stage = 0; stage < bits; ++stage)
        startStage(stage);
      return data.get();
    });
  };
  byStages("dgt-stages", dgt, [&](unsigned stage) {
    oneStage<Transform::Dgt><<<grid, threads>>>(tables, stage, data.get());
  });
  byStages("cooley-tukey", ntt, [&](unsigned stage) {
    oneStage<Transform::Ntt><<<grid, threads>>>(tables, stage, data.get());
  });
  byStages("pease", ntt, [&](unsigned stage) {
    peaseStage<<<grid, threads>>>(tables, stage, data.get(), spare.get());
    std::swap(data, spare);
  });

  const uint32_t bytes = n * sizeof(uint32_t);
  if (bytes > cuda::device().sharedBytes)
    return;
  check(cudaFuncSetAttribute(singleBlock, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  data = onCard(input);
  measure("dgt-block" + size, dgt, [&] {
    singleBlock<<<rows, 1024, bytes>>>(tables, data.get());
    return data.get();
  });
}

// Each reduction takes y < 4p to a value of y * w in [0, 2p), for p = 2^29 + 2^15 + 1.
constexpr uint32_t fermatTail = (1 << 15) + 1;
constexpr uint32_t fermatPrime = (1 << 29) + fermatTail;

struct Division {
  uint32_t w;
  uint32_t operator()(uint32_t y, Prime p) const { return uint64_t{y} * w % p.value; }
};

struct Barrett {
  uint32_t w;
  /// floor(2^61 / p)
  uint32_t reciprocal;
  __device__ uint32_t operator()(uint32_t y, Prime p) const {
    const uint64_t z = uint64_t{trim(y, p.twice)} * w;
    return trim(static_cast<uint32_t>(z) + mulHigh(z >> 29, reciprocal) * p.negated, p.twice);
  }
};

/// 2^29 = -tail, three times over.
struct Fermat {
  uint32_t w;
  __device__ uint32_t operator()(uint32_t y, Prime p) const {
    int64_t z = uint64_t{trim(y, p.twice)} * w;
    for (int fold = 0; fold < 3; ++fold)
      z = (z & ((1 << 29) - 1)) - static_cast<int32_t>(z >> 29) * int64_t{fermatTail};
    return trim(static_cast<uint32_t>(z) + p.value, p.twice);
  }
};

struct Shoup {
  Factor<> w;
  __device__ uint32_t operator()(uint32_t y, Prime p) const { return multiply(y, w, p); }
};

constexpr uint32_t chains = 8;
constexpr uint32_t chainLength = 512;
constexpr uint32_t chainThreads = 1 << 18;

#pragma nv_exec_check_disable
template <typename Reduction>
RINGSMITH_INLINE uint32_t runChains(uint32_t seed, Reduction reduction, Prime p) {
  uint32_t x[2 * chains];
  for (uint32_t k = 0; k < 2 * chains; ++k)
    x[k] = seed * (k + 1) + k;
  for (uint32_t step = 0; step < chainLength; ++step)
    for (uint32_t k = 0; k < chains; ++k) {
      const uint32_t u = trim(x[k], p.twice);
      const uint32_t v = reduction(x[chains + k], p);
      x[k] = u + v;
      x[chains + k] = u - v + p.twice.value;
    }
  uint32_t checksum = 0;
  for (const uint32_t word : x)
    checksum += normalize(word, p);
  return checksum;
}

template <typename Reduction>
__global__ void butterflies(Reduction reduction, Prime p, uint32_t *out) {
  const uint32_t thread = blockIdx.x * threads + threadIdx.x;
  out[thread] = runChains(thread, reduction, p);
}

/// Each name ends in the logarithm of its number of butterflies.
void compareReductions() {
  constexpr uint32_t w = 314159265;
  static_assert(chains * chainLength * chainThreads == 1 << 30);
  Words expected;
  for (uint32_t thread = 0; thread < 1024; ++thread)
    expected.push_back(runChains(thread, Division{w}, fermatPrime));
  const cuda::DeviceWords out = cuda::allocate(chainThreads);
  const auto compare = [&](const char *name, auto reduction) {
    measure(name, expected, [&] {
      butterflies<<<chainThreads / threads, threads>>>(reduction, fermatPrime, out.get());
      return out.get();
    });
  };
  compare("barrett:30", Barrett{w, (uint64_t{1} << 61) / fermatPrime});
  compare("fermat:30", Fermat{w});
  compare("shoup:30", Shoup{Modulus::of(fermatPrime).factor(w)});
}

} // namespace

int main() try {
  const cuda::DeviceScope scope;
  for (unsigned bits = 11; bits <= 16; ++bits)
    compareTransforms(bits);
  compareReductions();
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
