// out = scale * T(in) + addendScale * addend
//
// A thread takes up to four stages on 16 words, a round, between exchanges. In the forward
// direction, which the inverse mirrors:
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

#include "runtime/cuda/Cluster.cuh"
#include "runtime/kernels/Butterflies.h"

namespace ringsmith::cuda {

/// Which rounds a kernel takes.
enum class Part : uint8_t { Whole, Top, Lines };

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
};

/// The twiddles of one leaf, from its place in a copy of `Twiddles::leaves`.
struct Leaf {
  const uint32_t *words;

  RINGSMITH_DEVICE Factor<> operator()(unsigned stage, uint32_t j) const {
    const uint32_t *entry = words + ((1 << stage) + j) * 2 * leafWords;
    return {entry[0], entry[leafWords]};
  }
};

/// A row of 2^Bits words. Each thread takes `Turns` sets of 16 words through every round.
template <Direction Way, Transform Kind, unsigned Bits, Part Rounds, unsigned Turns>
class RowTransform {
  static constexpr bool isForward = Way == Direction::Forward;
  static constexpr bool isDgt = Kind == Transform::Dgt;
  static constexpr bool hasMiddle = Bits > blockBits + leafBits;
  static constexpr unsigned lineBits = blockBits + (hasMiddle ? leafBits : 0);
  static constexpr unsigned topBits = Bits - lineBits;
  static constexpr uint32_t lines = 1 << topBits;
  static constexpr uint32_t lineWords = 1 << lineBits;
  /// A block of threads has one long line, or a whole row of short ones.
  static constexpr uint32_t shareWords = hasMiddle ? lineWords : 1 << Bits;
  static constexpr uint32_t sets = shareWords / leafWords;
  /// In the top round a thread has `columns` columns, in runs of `run` adjacent ones.
  static constexpr uint32_t columns = lines < Turns * leafWords ? Turns * leafWords / lines : 1;
  static constexpr uint32_t run = columns < 4 ? columns : 4;

  // Shared memory holds the share, then the twiddles. Only a cluster has those of the top there.
  static constexpr uint32_t nodesAt = padded(shareWords);
  static constexpr uint32_t blocksAt = nodesAt + 2 * sets;
  static constexpr uint32_t leavesAt = blocksAt + 2 * sets;
  static constexpr uint32_t topAt = leavesAt + 2 * blockWords;
  static constexpr uint32_t mailboxAt = topAt + 2 * leafWords;

public:
  static constexpr uint32_t threads = sets / Turns;
  static constexpr uint32_t blocks = lineWords / columns / threads;
  static constexpr bool isCluster = Rounds == Part::Whole && hasMiddle;
  static constexpr uint32_t grid = Rounds == Part::Lines ? lines : blocks;
  /// The mailbox takes two words, and two more keep what follows aligned.
  static constexpr uint32_t sharedBytes = Rounds == Part::Top ? 0 : 4 * (mailboxAt + 4);

  RINGSMITH_DEVICE explicit RowTransform(const Arguments &arguments)
      : arguments(arguments), job(arguments.list<TransformJob>(arguments.jobs)[blockIdx.x / grid]),
        modulus(twiddles.constants().modulus) {}

  RINGSMITH_DEVICE RowTransform(const Arguments &arguments, TransformJob job, Modulus modulus,
                                uint32_t ownLine, uint64_t destinations)
      : arguments(arguments), job(job), modulus(modulus), ownLine(ownLine),
        destinations(destinations) {}

  RINGSMITH_DEVICE void forward() const {
    if constexpr (isCluster) {
      if (threadIdx.x == 0)
        mailbox().open();
      cluster::arrive();
    }
    begin();
    if constexpr (Rounds != Part::Lines)
      top();
    if constexpr (Rounds != Part::Top) {
      if constexpr (Rounds == Part::Lines)
        loadShare(job.out);
      awaitCopies();
      __syncthreads();
      if constexpr (isCluster)
        awaitLine(0);
      if constexpr (hasMiddle) {
        forEachSet([&](uint32_t set) { middle(set); });
        __syncthreads();
      }
      forEachSet([&](uint32_t set) {
        block(set);
        __syncwarp();
        leaf(set);
        __syncwarp();
        storeResult(set);
      });
    }
  }

  RINGSMITH_DEVICE void inverse() const {
    begin();
    if constexpr (Rounds != Part::Top) {
      loadShare(job.in);
      awaitCopies();
      __syncthreads();
      forEachSet([&](uint32_t set) {
        leaf(set);
        __syncwarp();
        block(set);
      });
      __syncthreads();
      if constexpr (hasMiddle)
        forEachSet([&](uint32_t set) { middle(set); });
    }
    if constexpr (isCluster) {
      cluster::publish();
      cluster::arrive();
      cluster::wait();
    }
    if constexpr (Rounds != Part::Lines)
      top();
  }

  // `FusedDot.cu` takes a forward cluster through its rounds with these, row after row.

  RINGSMITH_DEVICE static cluster::Mailbox mailbox() { return {sharedWords() + mailboxAt}; }

  /// The top round, which waits until all threads of the cluster have arrived. The block's columns
  /// are in `staged`, line after line.
  RINGSMITH_DEVICE void sendLines(const uint32_t *staged) const {
    static_assert(columns == run);
    top([&](uint32_t k, uint32_t /*column*/, uint32_t /*offset*/) {
      return load<run>(staged + (k * threads + threadIdx.x) * run);
    });
  }

  /// Waits for this block's line. The mailbox has served `earlier` times.
  RINGSMITH_DEVICE static void awaitLine(uint32_t earlier) {
    if (threadIdx.x == 0)
      mailbox().expect(shareWords * sizeof(uint32_t));
    mailbox().awaitAll(earlier);
  }

  /// The other rounds. A warp ends with the leaves of its `set`s in shared memory, in [0, 4p).
  RINGSMITH_DEVICE void finishLine(uint32_t set) const {
    middle(threadIdx.x);
    __syncthreads();
    block(set);
    __syncwarp();
    leaf(set);
    __syncwarp();
  }

  /// A cluster's barrier empties the first-level cache, so these would come from the second, one
  /// load after another. Each warp copies the same words, and so need not wait for the others.
  RINGSMITH_DEVICE void copyTopTwiddles() const {
    if (const uint32_t at = threadIdx.x % 32 * 4; at < 2 * leafWords)
      startCopy(sharedWords() + topAt + at, &twiddles.nodes(Way)->value + at);
  }

  /// A long line's twiddles are renumbered so that the line is node 1.
  RINGSMITH_DEVICE void copyTwiddles() const {
    RINGSMITH_UNROLL
    for (uint32_t turn = 0; turn < Turns; ++turn) {
      const uint32_t k = threadIdx.x + turn * threads;
      const uint32_t node = hasMiddle ? k + ((nodeOf(lines, 0) - 1) << (31 - __clz(k | 1))) : k;
      startCopy<2>(sharedWords() + nodesAt + 2 * k, &twiddles.nodes(Way)[k == 0 ? 0 : node].value);
      const uint32_t *factors = twiddles.block(Way, nodeOf(1 << (Bits - blockBits), k / leafWords));
      startCopy<2>(sharedWords() + blocksAt + 2 * k, factors + k % leafWords * 2);
    }
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 2 * blockWords; k += 4 * threads)
      if (const uint32_t at = k + 4 * threadIdx.x; at < 2 * blockWords)
        startCopy(sharedWords() + leavesAt + at, twiddles.leaves(Way, 0, 0) - 2 * leafWords + at);
  }

private:
  RINGSMITH_DEVICE uint32_t *row(Row position) const {
    return arguments.arena + (size_t{position} << Bits);
  }

  template <typename Work>
  RINGSMITH_DEVICE static void forEachSet(Work work) {
#pragma unroll 1
    for (uint32_t turn = 0; turn < Turns; ++turn)
      work(threadIdx.x + turn * threads);
  }

  /// The node of the k-th part of this block's share, in a row of `count` such parts.
  RINGSMITH_DEVICE uint32_t nodeOf(uint32_t count, uint32_t k) const {
    const uint32_t position = ownLine * (count / grid) + k;
    return isDgt ? position % (count / 2) : count + position;
  }

  /// Asks for the twiddles and the row while the previous kernel ends.
  RINGSMITH_DEVICE void begin() const {
    // The first warp may be busy with the mailbox.
    if (Rounds == Part::Whole && threadIdx.x == 32)
      prefetchWords(row(job.in) + rank * shareWords, shareWords);
    if constexpr (isCluster)
      copyTopTwiddles();
    if constexpr (Rounds != Part::Top)
      copyTwiddles();
    awaitPreviousKernel();
    // The addend is needed only at the end.
    if (Rounds == Part::Whole && threadIdx.x == 0 && job.addend != none)
      prefetchWords(row(job.addend) + rank * shareWords, shareWords);
  }

  RINGSMITH_DEVICE static PairedSubtree subtree(uint32_t node) {
    return {reinterpret_cast<const Factor<> *>(sharedWords() + nodesAt), node};
  }

  /// A thread's k-th run in the top round is in line k % lines, and this far past its first column.
  RINGSMITH_DEVICE static constexpr uint32_t shiftOf(uint32_t k) {
    return k / lines * blocks * threads * run;
  }

  RINGSMITH_DEVICE void top() const {
    top([&](uint32_t /*k*/, uint32_t column, uint32_t offset) {
      return load<run>(row(isForward ? job.in : job.out) + column + offset);
    });
  }

  /// Runs that are not in the lines' shared memory come from `read(k, column, offset)`.
  template <typename Read>
  RINGSMITH_DEVICE void top(Read read) const {
    constexpr uint32_t runs = columns / run * lines;
    const uint32_t column = (rank * threads + threadIdx.x) * run;
    const auto offsetOf = [](uint32_t k) { return k % lines * lineWords + shiftOf(k); };
    const auto sharedOf = [&](uint32_t k) {
      return sharedWords() + padded(column) + padded(offsetOf(k) % shareWords);
    };

    Words<run> x[runs];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < runs; ++k) {
      if constexpr (isForward || Rounds == Part::Top)
        x[k] = read(k, column, offsetOf(k));
      else
        x[k] = isCluster ? cluster::fetch<run>(k % lines, sharedOf(k)) : load<run>(sharedOf(k));
    }
    if constexpr (isCluster && isForward) {
      awaitCopies();
      __syncwarp();
    }
    RINGSMITH_UNROLL
    for (uint32_t c = 0; c < columns; ++c)
      topStages(x + c / run * lines, c % run, column + shiftOf(c / run * lines));

    // A block's shared memory exists from when it starts, and must until the others have read it.
    if constexpr (isForward) {
      if constexpr (isCluster)
        cluster::wait();
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < runs; ++k) {
        if constexpr (isCluster)
          mailbox().send(destinations >> 4 * (k % lines) & 15, sharedOf(k), x[k]);
        else
          store(Rounds == Part::Top ? row(job.out) + column + offsetOf(k) : sharedOf(k), x[k]);
      }
    } else {
      finishAll(x, column, offsetOf);
      if constexpr (isCluster) {
        cluster::arrive();
        cluster::wait();
      }
    }
  }

  /// Transforms word i of each line's run, whose first word is in `column`.
  RINGSMITH_DEVICE void topStages(Words<run> *runs, uint32_t i, uint32_t column) const {
    uint32_t x[lines];
    RINGSMITH_UNROLL
    for (uint32_t line = 0; line < lines; ++line)
      x[line] = runs[line].at[i];
    const auto *copied = reinterpret_cast<const Factor<> *>(sharedWords() + topAt);
    const PairedSubtree tree{isCluster ? copied : twiddles.nodes(Way), isDgt ? 0 : 1};
    if constexpr (isDgt) {
      if constexpr (isForward)
        twist(x, i, column);
      stages<Way, topBits - 1, 0, true>(x, tree, modulus.p);
      stages<Way, topBits - 1, 0, true>(x + lines / 2, tree, modulus.p);
      if constexpr (!isForward)
        twist(x, i, column);
    } else {
      stages<Way, topBits>(x, tree, modulus.p);
    }
    RINGSMITH_UNROLL
    for (uint32_t line = 0; line < lines; ++line)
      runs[line].at[i] = x[line];
  }

  RINGSMITH_DEVICE void twist(uint32_t *x, uint32_t i, uint32_t column) const {
    RINGSMITH_UNROLL
    for (uint32_t line = 0; line < lines / 2; ++line) {
      const auto fine = [&](unsigned word) {
        return load<run>(twiddles.fine(word) + column + line * lineWords % fineTwists).at[i];
      };
      uint32_t &re = x[line];
      uint32_t &im = x[lines / 2 + line];
      rotate<Way>(re, im, Rotation<>{{fine(0), fine(1)}, {fine(2), fine(3)}}, modulus.p);
      if (line * lineWords >= fineTwists)
        rotate<Way>(re, im, twiddles.coarse()[line * lineWords / fineTwists], modulus.p);
    }
  }

  RINGSMITH_DEVICE void middle(uint32_t set) const {
    uint32_t *shared = sharedWords() + padded(set);
    uint32_t x[leafWords];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      x[k] = shared[padded(k * blockWords)];
    stages<Way, leafBits>(x, subtree(1), modulus.p);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k) {
      if constexpr (!isForward && Rounds == Part::Lines)
        (row(job.out) + rank * shareWords + set)[k * blockWords] = x[k];
      else
        shared[padded(k * blockWords)] = x[k];
    }
  }

  RINGSMITH_DEVICE void block(uint32_t set) const {
    const uint32_t position = set / leafWords;
    uint32_t *shared = sharedWords() + padded(position * blockWords) + set % leafWords;
    uint32_t x[leafWords];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      x[k] = shared[padded(k * leafWords)];
    const uint32_t *factors = sharedWords() + blocksAt + position * leafWords + set;
    blockStages<Way>(x, subtree(hasMiddle ? leafWords + position : nodeOf(lines, position)),
                     factors[0], factors[leafWords], modulus.factor(job.scale), modulus);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      shared[padded(k * leafWords)] = x[k];
  }

  RINGSMITH_DEVICE void leaf(uint32_t set) const {
    uint32_t *shared = sharedWords() + padded(set * leafWords);
    uint32_t x[leafWords];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; ++k)
      x[k] = load(shared + k / 4 * 4).at[k % 4];
    stages<Way, leafBits>(x, Leaf{sharedWords() + leavesAt + set % leafWords}, modulus.p);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < leafWords; k += 4)
      store(shared + k, Quad{{x[k], x[k + 1], x[k + 2], x[k + 3]}});
  }

  RINGSMITH_DEVICE void loadShare(Row from) const {
    const uint32_t first = 4 * threadIdx.x;
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < shareWords; k += 4 * threads)
      startCopy(sharedWords() + padded(first) + padded(k),
                row(from) + rank * shareWords + first + k);
  }

  /// A warp stores the 512 words of its own leaves.
  RINGSMITH_DEVICE void storeResult(uint32_t set) const {
    const uint32_t first = set / 32 * 512 + set % 32 * 4;
    const auto offsetOf = [](uint32_t k) { return 128 * k; };
    Quad results[4];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 4; ++k)
      results[k] = load(sharedWords() + padded(first) + padded(offsetOf(k)));
    finishAll(results, rank * shareWords + first, offsetOf);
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
        const Words<Run> addend = loadOnce<Run>(row(job.addend) + first + offsetOf(k));
        RINGSMITH_UNROLL
        for (uint32_t i = 0; i < Run; ++i)
          results[k].at[i] = finish<Way>(results[k].at[i], addend.at[i], scale, p);
      }
    }
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < Count; ++k)
      store(row(job.out) + first + offsetOf(k), results[k]);
  }

  const Arguments &arguments;
  TransformJob job;
  Twiddles twiddles{arguments.twiddlesOf(job.prime).words, Bits};
  Modulus modulus;
  /// Which of its row's blocks this is.
  uint32_t rank = blockIdx.x % grid;
  /// The line that it takes. Hexadecimal digit k of `destinations` is the block that takes line k.
  uint32_t ownLine = rank;
  uint64_t destinations = 0xfedcba9876543210;
};

} // namespace ringsmith::cuda
