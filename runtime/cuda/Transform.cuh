// out = scale * T(in) + addendScale * addend
//
// A thread holds 16 words and takes up to four stages on them, a round, between exchanges. In the
// forward direction, which the inverse mirrors:
//
//   top     the columns of the row, seen as 2 to 32 lines; the DGT twists here
//   middle  each line of 4,096 words, in a block of threads (rows of 2^13 words and more)
//   block   each 256 words, in half a warp
//   leaf    each 16 words, in a thread
//
// The lines pass from the top round to the others through shared memory. If they fill several
// blocks of threads, those form a cluster, so that a row is still read once and written once.
// Without clusters the top round is a kernel of its own, and the lines pass through `out`.

#pragma once

#include "runtime/cuda/Words.cuh"
#include "runtime/kernels/Butterflies.h"

namespace ringsmith::cuda {

/// Which rounds a kernel takes.
enum class Part : uint8_t { Whole, Top, Lines, WholeGlobal, WholeAsync };

/// Where a word lies in shared memory. The gaps keep every round's accesses on distinct banks.
RINGSMITH_INLINE constexpr uint32_t padded(uint32_t word) {
  return word + 4 * (word / 32) + 16 * (word / blockWords);
}

/// As `Subtree`, but two twiddles to a load.
struct PairedSubtree {
  const Factor<> *nodes;
  uint32_t node;

  RINGSMITH_DEVICE Factor<> operator()(unsigned stage, uint32_t j) const {
    if (stage == 0)
      return nodes[node];
    const Quad pair = load(&(nodes + (node << stage))[j & ~1U].value);
    return {pair.at[j % 2 * 2], pair.at[j % 2 * 2 + 1]};
  }

  RINGSMITH_DEVICE void prefetchStage(unsigned stage) const { prefetch(nodes + (node << stage)); }
};

template <Direction Way>
struct Leaf {
  Twiddles twiddles;
  uint32_t leaf;

  RINGSMITH_DEVICE Factor<> operator()(unsigned stage, uint32_t j) const {
    const uint32_t *words = twiddles.leaves(Way, stage, j) + leaf;
    return {words[0], words[leafWords]};
  }
};

/// A row of 2^Bits words, of which each block of threads takes 2^ShareBits.
template <Direction Way, Transform Kind, unsigned Bits, unsigned ShareBits, Part Rounds>
class RowTransform {
  static constexpr bool isForward = Way == Direction::Forward;
  static constexpr bool isDgt = Kind == Transform::Dgt;
  static constexpr bool hasMiddle = Bits > blockBits + leafBits;
  static constexpr unsigned lineBits = blockBits + (hasMiddle ? leafBits : 0);
  static constexpr unsigned topBits = Bits - lineBits;
  static constexpr uint32_t lines = 1 << topBits;
  static constexpr uint32_t lineWords = 1 << lineBits;
  static constexpr uint32_t shareWords = 1 << ShareBits;
  /// In the top round a thread has `columns` columns, in runs of `run` adjacent ones.
  static constexpr uint32_t columns = lines < leafWords ? leafWords / lines : 1;
  static constexpr uint32_t run = columns < 4 ? columns : 4;
  static constexpr bool viaShared = Rounds == Part::Whole || Rounds == Part::WholeAsync;
  static constexpr bool isAsync = Rounds == Part::WholeAsync && isForward;
  RINGSMITH_DEVICE static uint32_t *mailbox() { return sharedWords() + padded(shareWords) - 4; }

public:
  static constexpr uint32_t threads = shareWords / leafWords;
  static constexpr uint32_t blocks =
      Rounds == Part::Top ? lineWords / columns / threads : 1 << (Bits - ShareBits);
  static constexpr bool isCluster = (viaShared || Rounds == Part::WholeGlobal) && blocks > 1;
  static constexpr uint32_t sharedBytes =
      Rounds == Part::Top ? 0 : padded(shareWords) * sizeof(uint32_t);

  RINGSMITH_DEVICE explicit RowTransform(const Arguments &arguments)
      : job(arguments.list<TransformJob>(arguments.jobs)[blockIdx.x / blocks]),
        twiddles{arguments.twiddlesOf(job.prime).words, Bits},
        modulus(twiddles.constants().modulus), arena(arguments.arena), rank(blockIdx.x % blocks) {}

  RINGSMITH_DEVICE void transform() {
    if constexpr (isAsync)
      if (threadIdx.x == 0)
        expectBytes(mailbox(), shareWords * 4);
    if constexpr (isCluster && isForward && viaShared)
      arriveInCluster<false>();
    prefetchTwiddles();
    awaitPreviousKernel();
    if constexpr (Rounds == Part::Top) {
      top();
    } else if constexpr (isForward) {
      if constexpr (Rounds != Part::Lines) {
        top();
        synchronize();
      }
      if constexpr (hasMiddle) {
        middle();
        __syncthreads();
      }
      block();
      __syncwarp();
      leaf();
      __syncwarp();
      storeResult();
    } else {
      loadInput();
      __syncwarp();
      leaf();
      __syncwarp();
      block();
      if constexpr (hasMiddle) {
        __syncthreads();
        middle();
      }
      if constexpr (Rounds != Part::Lines) {
        synchronize();
        top();
      }
    }
  }

private:
  RINGSMITH_DEVICE uint32_t *row(Row position) const { return arena + (size_t{position} << Bits); }

  RINGSMITH_DEVICE void synchronize() const {
    if constexpr (isAsync) {
      awaitBytes(mailbox());
    } else if constexpr (isCluster) {
      arriveInCluster<true>();
      awaitCluster();
    } else {
      __syncthreads();
    }
  }

  /// The twiddles for the 2^SizeBits words that this thread works on with its neighbours.
  template <unsigned SizeBits>
  RINGSMITH_DEVICE PairedSubtree subtree() const {
    constexpr uint32_t count = 1 << (Bits - SizeBits);
    const uint32_t position = (rank * threads + threadIdx.x) >> (SizeBits - leafBits);
    return {twiddles.nodes(Way), isDgt ? position % (count / 2) : count + position};
  }

  /// Otherwise each round would begin by waiting for memory.
  RINGSMITH_DEVICE void prefetchTwiddles() const {
    if constexpr (Rounds != Part::Top) {
      const PairedSubtree tree = subtree<blockBits>();
      tree.prefetchStage(threadIdx.x % leafBits);
      prefetch(twiddles.block(Way, tree.node) + threadIdx.x % leafWords * 2);
      prefetch(twiddles.leaves(Way, 0, 0) + threadIdx.x % 60 * 8);
      if constexpr (hasMiddle)
        subtree<lineBits>().prefetchStage(threadIdx.x % leafBits);
    }
  }

  /// Where the top round leaves a word of a line, or finds it.
  RINGSMITH_DEVICE uint32_t *exchange(uint32_t line, uint32_t column) const {
    if constexpr (!viaShared)
      return row(job.out) + column + line * lineWords;
    uint32_t *place = sharedWords() + padded(column) + padded(line * lineWords % shareWords);
    return isCluster ? inBlock(place, line * lineWords / shareWords) : place;
  }

  RINGSMITH_DEVICE uint32_t columnOf(uint32_t c) const {
    return (rank * threads + threadIdx.x) * run + c / run * (blocks * threads * run) + c % run;
  }

  RINGSMITH_DEVICE void top() const {
    uint32_t x[columns][lines];
    RINGSMITH_UNROLL
    for (uint32_t c = 0; c < columns; c += run) {
      RINGSMITH_UNROLL
      for (uint32_t line = 0; line < lines; ++line) {
        const Words<run> words = load<run>(isForward ? row(job.in) + columnOf(c) + line * lineWords
                                                     : exchange(line, columnOf(c)));
        RINGSMITH_UNROLL
        for (uint32_t k = 0; k < run; ++k)
          x[c + k][line] = words.at[k];
      }
    }

    RINGSMITH_UNROLL
    for (uint32_t c = 0; c < columns; ++c)
      topStages(x[c], c);

    // A block's shared memory exists from when it starts until the others have read it.
    if constexpr (isCluster && viaShared)
      isForward ? awaitCluster() : arriveInCluster<false>();
    Words<run> results[columns / run * lines];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < columns * lines; ++k)
      results[k / run].at[k % run] = x[k / run / lines * run + k % run][k / run % lines];
    if constexpr (isForward) {
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < columns / run * lines; ++k)
        if constexpr (isAsync)
          send<run>(sharedWords() + padded(columnOf(k / lines * run)) +
                        padded(k % lines * lineWords % shareWords),
                    mailbox(), k % lines * lineWords / shareWords, results[k].at);
        else
          store(exchange(k % lines, columnOf(k / lines * run)), results[k]);
    } else {
      finishAll(results, columnOf(0), [](uint32_t k) {
        return k % lines * lineWords + k / lines * (blocks * threads * run);
      });
      if constexpr (isCluster && viaShared)
        awaitCluster();
    }
  }

  RINGSMITH_DEVICE void topStages(uint32_t *x, uint32_t c) const {
    if constexpr (!isDgt) {
      stages<Way, topBits>(x, PairedSubtree{twiddles.nodes(Way), 1}, modulus.p);
    } else {
      if constexpr (isForward)
        twist(x, c);
      const PairedSubtree tree{twiddles.nodes(Way), 0};
      stages<Way, topBits - 1, 0, true>(x, tree, modulus.p);
      stages<Way, topBits - 1, 0, true>(x + lines / 2, tree, modulus.p);
      if constexpr (!isForward)
        twist(x, c);
    }
  }

  RINGSMITH_DEVICE void twist(uint32_t *x, uint32_t c) const {
    RINGSMITH_UNROLL
    for (uint32_t line = 0; line < lines / 2; ++line) {
      const auto fine = [&](unsigned word) {
        const uint32_t *words = twiddles.fine(word) + columnOf(c / run * run);
        return load<run>(words + line * lineWords % fineTwists).at[c % run];
      };
      uint32_t &re = x[line];
      uint32_t &im = x[lines / 2 + line];
      rotate<Way>(re, im, Rotation<>{{fine(0), fine(1)}, {fine(2), fine(3)}}, modulus.p);
      if (line * lineWords >= fineTwists)
        rotate<Way>(re, im, twiddles.coarse()[line * lineWords / fineTwists], modulus.p);
    }
  }

  RINGSMITH_DEVICE void middle() const {
    const uint32_t first = threadIdx.x / blockWords * lineWords + threadIdx.x % blockWords;
    uint32_t *shared = sharedWords() + padded(first);
    uint32_t *global = row(job.out) + rank * shareWords + first;
    uint32_t x[leafWords];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      x[k] = isForward && !viaShared ? global[k * blockWords] : shared[padded(k * blockWords)];
    stages<Way, leafBits>(x, subtree<lineBits>(), modulus.p);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      (!isForward && !viaShared ? global[k * blockWords] : shared[padded(k * blockWords)]) = x[k];
  }

  RINGSMITH_DEVICE void block() const {
    const uint32_t j = threadIdx.x % leafWords;
    uint32_t *shared = sharedWords() + padded(threadIdx.x / leafWords * blockWords) + j;
    uint32_t x[leafWords];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      x[k] = shared[padded(k * leafWords)];
    const PairedSubtree tree = subtree<blockBits>();
    const uint32_t *factors = twiddles.block(Way, tree.node) + j;
    blockStages<Way>(x, tree, factors[0], factors[leafWords], modulus.factor(job.scale), modulus);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      shared[padded(k * leafWords)] = x[k];
  }

  RINGSMITH_DEVICE void leaf() const {
    uint32_t *shared = sharedWords() + padded(threadIdx.x * leafWords);
    uint32_t x[leafWords];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; k += 4) {
      const Quad quad = load(shared + k);
      RINGSMITH_UNROLL
      for (uint32_t i = 0; i < 4; ++i)
        x[k + i] = quad.at[i];
    }
    stages<Way, leafBits>(x, Leaf<Way>{twiddles, threadIdx.x % leafWords}, modulus.p);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; k += 4)
      store(shared + k, Quad{{x[k], x[k + 1], x[k + 2], x[k + 3]}});
  }

  // A warp moves the 512 words of its leaves in four accesses, of which this is a thread's first.
  static constexpr uint32_t warpAccess = 128;
  RINGSMITH_DEVICE static uint32_t firstQuad() {
    return threadIdx.x / 32 * 4 * warpAccess + threadIdx.x % 32 * 4;
  }

  RINGSMITH_DEVICE void loadInput() const {
    const uint32_t *in = row(job.in) + rank * shareWords + firstQuad();
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 4; ++k)
      startCopy(sharedWords() + padded(firstQuad()) + padded(k * warpAccess), in + k * warpAccess);
    awaitCopies();
  }

  RINGSMITH_DEVICE void storeResult() const {
    Quad results[4];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 4; ++k)
      results[k] = load(sharedWords() + padded(firstQuad()) + padded(k * warpAccess));
    finishAll(results, rank * shareWords + firstQuad(), [](uint32_t k) { return k * warpAccess; });
  }

  /// Stores results[k] at word first + offsetOf(k) of `out`, reduced and with the addend.
  template <unsigned Run, unsigned Count, typename Offsets>
  RINGSMITH_DEVICE void finishAll(Words<Run> (&results)[Count], uint32_t first,
                                  Offsets offsetOf) const {
    const Prime p = modulus.p;
    if (job.addend == none) {
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < Count * Run; ++k)
        results[k / Run].at[k % Run] = finish<Way>(results[k / Run].at[k % Run], p);
    } else {
      const Factor<> scale = modulus.factor(job.addendScale);
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < Count; ++k) {
        const Words<Run> addend = load<Run>(row(job.addend) + first + offsetOf(k));
        RINGSMITH_UNROLL
        for (uint32_t i = 0; i < Run; ++i)
          results[k].at[i] = finish<Way>(results[k].at[i], addend.at[i], scale, p);
      }
    }
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < Count; ++k)
      store(row(job.out) + first + offsetOf(k), results[k]);
  }

  TransformJob job;
  Twiddles twiddles;
  Modulus modulus;
  uint32_t *arena;
  /// Which of its row's blocks this is.
  uint32_t rank;
};

} // namespace ringsmith::cuda
