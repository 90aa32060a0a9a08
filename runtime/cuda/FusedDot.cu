// out[j] = sum_t scale_t * a_t(X^galois_t) * b_t[j], where some a_t are still to be transformed
//
// Fusion.h has an example. A cluster has one job, and each of its blocks keeps one line of both
// sums in registers. It takes the terms in turn, so the transforms of a key switch overlap the
// reading of its key.
//
// Registers are too few to load ahead, so factors are *staged* in shared memory, each as soon as
// the one before it has been read. The copy engine brings them: a thread's own copies would hold up
// its other accesses, which share their queue.

#include "runtime/cuda/Automorphism.cuh"
#include "runtime/cuda/Fusion.h"
#include "runtime/cuda/Transform.cuh"

namespace ringsmith::cuda {
namespace {

constexpr uint32_t lineWords = 1 << fusedLineBits;
/// A warp has so many adjacent words of a line, and each lane a `Quad` of every 128.
constexpr uint32_t warpWords = 512;
constexpr uint32_t warps = lineWords / warpWords;

/// What a block keeps in shared memory, after the transform's own. The cluster's barrier empties
/// the first-level cache, so that includes its tables.
struct Storage {
  uint32_t a[warps][warpWords], b[warps][2][warpWords];
  FusedTerm terms[mostFusedTerms];
  /// A transform reads the words of a that other warps have ordered, so they share one.
  uint32_t mailboxOfA[2], mailboxesOfB[warps][2];
  FusedJob job;
};

template <unsigned Bits>
class FusedSum {
public:
  using Forward = RowTransform<Direction::Forward, Transform::Ntt, Bits, Part::Whole, 1>;

  RINGSMITH_DEVICE explicit FusedSum(const Arguments &arguments)
      : arguments(arguments),
        job(arguments.list<FusedJob>(arguments.jobs)[blockIdx.x / Forward::grid]),
        modulus(arguments.twiddlesOf(job.prime).constants().modulus) {}

  RINGSMITH_DEVICE void run() {
    begin();
    stageA(0);
#pragma unroll 1
    for (uint32_t t = 0; t < job.pending; ++t) {
      addTerm(t, [&](Quad *a) { transform(t, a); });
      cluster::arrive();
    }
#pragma unroll 1
    for (uint32_t t = job.pending; t < job.count; ++t)
      addTerm(t, [&](Quad *a) { scale(t, a); });
    end();
  }

private:
  static constexpr uint32_t columns = lineWords / Forward::grid;

  RINGSMITH_DEVICE static Storage &storage() {
    return *reinterpret_cast<Storage *>(sharedWords() + Forward::sharedBytes / sizeof(uint32_t));
  }

  RINGSMITH_DEVICE static uint32_t lane() { return threadIdx.x % 32; }
  RINGSMITH_DEVICE cluster::Mailbox mailboxOfA() const { return {storage().mailboxOfA}; }
  RINGSMITH_DEVICE cluster::Mailbox mailboxOfB() const { return {storage().mailboxesOfB[warp]}; }

  RINGSMITH_DEVICE uint32_t *row(Row position) const {
    return arguments.arena + (size_t{position} << Bits);
  }

  /// Where the warp's words start in the sums, and where this thread's k-th `Quad` lies among them.
  RINGSMITH_DEVICE uint32_t start() const {
    return blockIdx.x % Forward::grid * lineWords + warp * warpWords;
  }
  RINGSMITH_DEVICE static uint32_t placeOf(uint32_t k) { return 128 * k + 4 * lane(); }

  /// Where the words start that an automorphism brings to the warp's.
  RINGSMITH_DEVICE uint32_t sourceOf(uint32_t galois) const {
    return nttSource(start(), galois, Bits) / warpWords * warpWords;
  }

  /// Loads this thread's part of a(X^galois). `read` takes a place among those words.
  template <typename Read>
  RINGSMITH_DEVICE void gather(Quad *a, uint32_t galois, Read read) const {
    if (galois == 1) {
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4; ++k)
        a[k] = read(placeOf(k));
      return;
    }
    // Hides that the places are the same for all terms, or nvcc would spend registers on them.
    const uint32_t first = start() * (galois & 1);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 4; ++k) {
      const uint32_t source = nttSource(first + placeOf(k), galois, Bits);
      a[k] = permute(read(source % warpWords / 4 * 4), source, galois);
    }
  }

  /// `make` turns the staged a into this thread's part of scale * a(X^galois).
  template <typename Make>
  RINGSMITH_DEVICE void addTerm(uint32_t t, Make make) {
    const FusedTerm &term = storage().terms[t];
    stageB(term);
    mailboxOfA().awaitAll(t);
    Quad a[4];
    make(a);
    mailboxOfB().awaitAll(t);
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < 2; ++j)
      if (term.b[j] != skipped)
        addProducts(j, a, term.b[j] != none);
  }

  RINGSMITH_DEVICE void begin() {
    if (threadIdx.x == 0) {
      Forward::mailbox().open();
      mailboxOfA().open(warps);
      storage().job = job;
    }
    if (lane() == 0)
      mailboxOfB().open();
    if (threadIdx.x < job.count)
      storage().terms[threadIdx.x] = arguments.list<FusedTerm>(job.terms)[threadIdx.x];
    __syncthreads();
    cluster::arrive();
    const Forward first = forwardOf(storage().terms[0]);
    first.copyTopTwiddles();
    first.copyTwiddles();
    awaitPreviousKernel();
  }

  RINGSMITH_DEVICE void end() const {
    const FusedJob &job = storage().job;
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < 2; ++j) {
      if (job.out[j] == none)
        continue;
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4; ++k)
        store(row(job.out[j]) + start() + placeOf(k), sums[j][k]);
    }
    cluster::wait();
  }

  /// Of a pending row, a block stages its `columns` of every line. This is word k of those.
  RINGSMITH_DEVICE const uint32_t *pendingWord(Row a, uint32_t k) const {
    return row(a) + k / columns * lineWords + blockIdx.x % Forward::grid * columns + k % columns;
  }

  RINGSMITH_DEVICE void stageA(uint32_t t) const {
    __syncwarp();
    if (t == job.count || !isElected())
      return;
    const FusedTerm &term = storage().terms[t];
    uint32_t *own = storage().a[warp];
    mailboxOfA().expect(warpWords * sizeof(uint32_t));
    if (t >= job.pending)
      return mailboxOfA().order(own, row(term.a) + sourceOf(term.galois), warpWords);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < warpWords; k += columns)
      mailboxOfA().order(own + k, pendingWord(term.a, warp * warpWords + k), columns);
  }

  RINGSMITH_DEVICE void stageB(const FusedTerm &term) const {
    __syncwarp();
    if (!isElected())
      return;
    uint32_t bytes = 0;
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < 2; ++j)
      if (const Row b = term.b[j]; b != none && b != skipped) {
        mailboxOfB().order(storage().b[warp][j], row(b) + start(), warpWords);
        bytes += sizeof storage().b[warp][j];
      }
    mailboxOfB().expect(bytes);
  }

  // An automorphism keeps aligned runs of words together. So this block finishes the line that its
  // own comes from, and each warp the 512 words that its own come from.
  RINGSMITH_DEVICE Forward forwardOf(const FusedTerm &term) const {
    return {arguments,
            {none, term.a, job.prime, term.scale.value},
            modulus,
            sourceOf(term.galois) / lineWords,
            term.destinations};
  }

  RINGSMITH_DEVICE void transform(uint32_t t, Quad *a) {
    const FusedTerm &term = storage().terms[t];
    const Forward forward = forwardOf(term);
    if (threadIdx.x < lineWords / 32)
      discardWords(pendingWord(term.a, 32 * threadIdx.x));
    forward.sendLines(storage().a[0]);
    // No warp is using the twiddles now.
    const bool changesLine = t != 0 && term.galois != (&term)[-1].galois;
    if (changesLine)
      forward.copyTwiddles();
    if (changesLine || t == 0) {
      awaitCopies();
      __syncthreads();
    }
    Forward::awaitLine(t);
    // Every warp has sent to this block, and so has read a.
    stageA(t + 1);
    const uint32_t source = sourceOf(term.galois);
    forward.finishLine(source % lineWords / leafWords + lane());
    const uint32_t *words = sharedWords() + padded(source % lineWords);
    gather(a, term.galois, [&](uint32_t place) { return load(words + padded(place)); });
  }

  RINGSMITH_DEVICE void scale(uint32_t t, Quad *a) const {
    const FusedTerm &term = storage().terms[t];
    gather(a, term.galois, [&](uint32_t place) { return load(storage().a[warp] + place); });
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 16; ++i)
      a[i / 4].at[i % 4] = multiply(a[i / 4].at[i % 4], term.scale, modulus.p);
    stageA(t + 1);
  }

  /// Montgomery's products. `a` may be any words, and then a high word is under p, as b is.
  RINGSMITH_DEVICE void addProducts(uint32_t j, const Quad *a, bool hasB) {
    const Prime p = modulus.p;
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 4; ++k) {
      const Quad b = hasB ? load(storage().b[warp][j] + placeOf(k)) : Quad{{1, 1, 1, 1}};
      RINGSMITH_UNROLL
      for (uint32_t i = 0; i < 4; ++i) {
        const uint64_t product = uint64_t{a[k].at[i]} * b.at[i];
        const uint32_t high = product >> 32;
        const uint32_t excess = mulHigh(static_cast<uint32_t>(product) * modulus.inverse, p.value);
        uint32_t &sum = sums[j][k].at[i];
        sum = subtract(trim(plus(sum, high, p), p), excess, p);
      }
    }
  }

  const Arguments &arguments;
  FusedJob job;
  Modulus modulus;
  /// The shuffle tells nvcc that all lanes agree.
  uint32_t warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  Quad sums[2][4] = {};
};

/// Three blocks fill both the registers and the shared memory of a multiprocessor.
template <unsigned Bits>
__global__ void __launch_bounds__(FusedSum<Bits>::Forward::threads, 3)
    fusedDot(Arguments arguments) {
  if (cluster::exists)
    FusedSum<Bits>(arguments).run();
  else
    __trap();
}

template <unsigned Bits>
Launch launchOf() {
  using Forward = typename FusedSum<Bits>::Forward;
  return {.kernel = fusedDot<Bits>,
          .blocks = Forward::grid,
          .threads = Forward::threads,
          .sharedBytes = Forward::sharedBytes + uint32_t{sizeof(Storage)},
          .isCluster = true};
}

} // namespace

// Shorter rows seldom make the steps that pay, and longer ones have no clusters.
std::optional<Launch> fusedLaunch(Transform transform, unsigned bits) {
  if (transform != Transform::Ntt)
    return std::nullopt;
  if (bits == 15)
    return launchOf<15>();
  if (bits == 16)
    return launchOf<16>();
  return std::nullopt;
}

} // namespace ringsmith::cuda
