// out = scale * T(in) + addendScale * addend
//
// The tree is walked depth first, up to three stages at a time, so that lower stages find their
// words in cache. A block of 256 words takes its eight stages in registers, as a 16 x 16 square.
// Rows too short for blocks go a word at a time, and take their scale in a pass of its own.

#pragma once

#include "runtime/cpu/Kernels.h"
#include "runtime/cpu/Lanes.h"
#include "runtime/kernels/Butterflies.h"

#include <algorithm>
#include <bit>

namespace ringsmith::cpu {

/// The twiddles of all sixteen leaves, one in each lane.
template <Direction Way>
struct LeafLanes {
  Twiddles twiddles;

  RINGSMITH_INLINE Factor<Lanes> operator()(unsigned stage, uint32_t j) const {
    const uint32_t *words = twiddles.leaves(Way, stage, j);
    return {load<Lanes>(words), load<Lanes>(words + leafWords)};
  }
};

template <Direction Way, typename V>
class RowTransform {
public:
  RINGSMITH_INLINE RowTransform(const Context &context, const TransformJob &job)
      : twiddles(context.twiddles[job.prime]), modulus(twiddles.constants().modulus),
        scale(modulus.factor(job.scale)), addendScale(modulus.factor(job.addendScale)),
        in(context.row(job.in)), out(context.row(job.out)),
        addend(job.addend == none ? nullptr : context.row(job.addend)),
        isDgt(context.transform == Transform::Dgt) {}

  RINGSMITH_INLINE void run() {
    const uint32_t length = twiddles.length();
    if constexpr (!hasBlocks)
      scaleRow();
    if (isForward && isDgt)
      twist();
    const unsigned bits = twiddles.bits - (isDgt ? 1 : 0);
    for (uint32_t start = 0; start < length; start += 1U << bits)
      walk(start, bits, isDgt ? 0 : 1);
    if (!isForward && isDgt)
      twist();
    if (!isForward || !hasBlocks)
      finishRange(0, length);
  }

private:
  static constexpr bool isForward = Way == Direction::Forward;
  static constexpr bool hasBlocks = widthOf<V> > 1;
  static constexpr unsigned bottomBits = hasBlocks ? blockBits : 0;
  static constexpr unsigned roundBits = 3;

  /// Transforms the 2^bits words from `start` on, which belong to the node `root`. A round's height
  /// is the number of stages under it.
  RINGSMITH_INLINE void walk(uint32_t start, unsigned bits, uint32_t root) const {
    const unsigned rounds = (bits - bottomBits + roundBits - 1) / roundBits;
    const uint32_t step = hasBlocks ? blockWords : 1U << std::min(roundBits, bits);
    for (uint32_t offset = 0; offset < 1U << bits; offset += step) {
      if constexpr (hasBlocks && !isForward)
        block(start + offset, (root << bits | offset) >> blockBits, in);
      for (unsigned k = 0; k < rounds; ++k) {
        const unsigned height = bottomBits + roundBits * (isForward ? rounds - 1 - k : k);
        const unsigned top = std::min(height + roundBits, bits);
        // The forward meets a node with its first block, and the inverse with its last.
        if ((isForward ? offset : offset + step) % (1U << top) != 0)
          continue;
        const bool isFirst = isForward && top == bits;
        const uint32_t at = start + (offset >> top << top);
        const Subtree tree{twiddles.nodes(Way), (root << bits | offset) >> top};
        round(top - height, (isFirst ? in : out) + at, out + at, height, tree);
      }
      if constexpr (hasBlocks && isForward) {
        block(start + offset, (root << bits | offset) >> blockBits, rounds == 0 ? in : out);
        finishRange(start + offset, blockWords);
      }
    }
  }

  template <unsigned Bits = roundBits>
  RINGSMITH_INLINE void round(unsigned bits, const uint32_t *from, uint32_t *to, unsigned height,
                              Subtree tree) const {
    if constexpr (Bits > 1)
      if (bits < Bits)
        return round<Bits - 1>(bits, from, to, height, tree);

    // A copy, which the stores below cannot alias.
    Factor<> w[1 << Bits];
    RINGSMITH_UNROLL
    for (unsigned k = 1; k < 1 << Bits; ++k)
      w[k] = tree(std::bit_width(k) - 1, k - std::bit_floor(k));
    const size_t stride = size_t{1} << height;
    for (size_t column = 0; column < stride; column += widthOf<V>) {
      V x[1 << Bits];
      RINGSMITH_UNROLL
      for (unsigned k = 0; k < 1 << Bits; ++k)
        x[k] = load<V>(from + k * stride + column);
      stages<Way, Bits>(x, Subtree{w, 1}, modulus.p);
      RINGSMITH_UNROLL
      for (unsigned k = 0; k < 1 << Bits; ++k)
        store(to + k * stride + column, x[k]);
    }
  }

  RINGSMITH_INLINE void block(uint32_t start, uint32_t node, const uint32_t *from) const {
    Lanes x[leafWords];
    RINGSMITH_UNROLL
    for (size_t k = 0; k < leafWords; ++k)
      x[k] = load<Lanes>(from + start + k * leafWords);
    if constexpr (!isForward)
      leaves(x);
    const uint32_t *factors = twiddles.block(Way, node);
    blockStages<Way>(x, Subtree{twiddles.nodes(Way), node}, load<Lanes>(factors),
                     load<Lanes>(factors + leafWords), scale, modulus);
    if constexpr (isForward)
      leaves(x);
    RINGSMITH_UNROLL
    for (size_t k = 0; k < leafWords; ++k)
      store(out + start + k * leafWords, x[k]);
  }

  RINGSMITH_INLINE void leaves(Lanes *x) const {
    transpose(x);
    stages<Way, leafBits>(x, LeafLanes<Way>{twiddles}, modulus.p);
    transpose(x);
  }

  /// Multiplies word j + i * word (j + n/2) by h^j, or divides it.
  RINGSMITH_INLINE void twist() {
    const uint32_t half = twiddles.length() / 2;
    const uint32_t *from = isForward ? in : out;
    for (uint32_t j = 0; j < half; j += widthOf<V>) {
      V re = load<V>(from + j);
      V im = load<V>(from + half + j);
      const uint32_t fine = j % fineTwists;
      const Rotation<V> rotation{
          {load<V>(twiddles.fine(0) + fine), load<V>(twiddles.fine(1) + fine)},
          {load<V>(twiddles.fine(2) + fine), load<V>(twiddles.fine(3) + fine)}};
      rotate<Way>(re, im, rotation, modulus.p);
      if (j >= fineTwists)
        rotate<Way>(re, im, twiddles.coarse()[j / fineTwists], modulus.p);
      store(out + j, re);
      store(out + half + j, im);
    }
    in = out;
  }

  RINGSMITH_INLINE void scaleRow() {
    const Prime p = modulus.p;
    const Factor<> lengthInverse = twiddles.constants().lengthInverse;
    const Factor<> factor =
        isForward ? scale : modulus.factor(trim(multiply(scale.value, lengthInverse, p), p));
    for (uint32_t k = 0; k < twiddles.length(); ++k)
      out[k] = multiply(in[k], factor, p);
    in = out;
  }

  RINGSMITH_INLINE void finishRange(uint32_t start, uint32_t count) const {
    for (size_t k = start; k < start + count; k += widthOf<V>) {
      const V x = load<V>(out + k);
      store(out + k, addend == nullptr
                         ? finish<Way>(x, modulus.p)
                         : finish<Way>(x, load<V>(addend + k), addendScale, modulus.p));
    }
  }

  Twiddles twiddles;
  Modulus modulus;
  Factor<> scale;
  Factor<> addendScale;
  /// Where the next pass finds the row.
  const uint32_t *in;
  uint32_t *out;
  const uint32_t *addend;
  bool isDgt;
};

template <Direction Way, typename V>
RINGSMITH_INLINE void transform(const Task &task) {
  RowTransform<Way, V>(task.context, task.as<TransformJob>()).run();
}

} // namespace ringsmith::cpu
