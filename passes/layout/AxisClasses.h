// Classes of axes that lie alike, and the slot bits that each gets.

#pragma once

#include "runtime/encoding/Layout.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

#include <map>

namespace ringsmith::layout {

/// Axes belong to *spaces*: the axes of a value, or the labels of a contraction. Axes of one space
/// need different slot bits, so they can never be of one class.
///
/// A class has a row of bits, of which each of its axes uses a stretch. Under a stride of 2 the
/// result's bit 0 lies like the operand's bit 1. That leaves a gap in the result's slots, for
/// another class:
///
///   4 channels of 4 x 4      [c1 c0 y1 y0 x1 x0]
///   16 channels of 2 x 2     [c1 c0 y1 c3 x1 c2]
class AxisClasses {
public:
  using Axis = uint32_t;
  using Space = llvm::SmallVector<Axis, 4>;

  /// What a packing may ask about a class.
  struct Traits {
    static constexpr int64_t dynamic = INT64_MAX;

    /// The longest of its axes; a dynamic one is longer than any other.
    int64_t extent = 1;
    /// Some op moves or adds elements along it, which takes rotations if it lies in the slots.
    bool mixed = false;
    /// It changes places with another axis of its length, as in x + x.T.
    bool transposed = false;
    /// It stacks the steps of an algorithm.
    bool stacked = false;
    /// The size of the largest input of which it is the first axis, and likewise the last; or 0.
    int64_t firstOf = 0, lastOf = 0;
    /// Some input has it after its first axis.
    bool inner = false;
  };

  /// A class with a higher `rank` takes its bits first, and one with a negative takes none.
  struct Claim {
    std::pair<int64_t, int64_t> rank;
    int mostBits = INT32_MAX;
  };

  /// Makes a space of new axes.
  Space addSpace(llvm::ArrayRef<int64_t> shape);
  /// Keeps existing axes apart, as if they were a space.
  void separate(const Space &space);
  /// Makes a new axis lie just so, whatever joins its class.
  void pin(Axis axis, const Placement &placement);
  /// Joins the classes of two axes, so that bit 0 of `b` lies like bit `offset` of `a`; unless they
  /// meet in a space or are pinned apart. Axes of extent 1 need no joining.
  bool tie(Axis a, Axis b, int offset = 0);

  Traits &traits(Axis axis) { return axes[find(axis)].traits; }

  /// Gives each class in turn the longest run of adjacent slot bits, and then the lowest, that is
  /// free in all its spaces. Then, in the same order, they fill the gaps. Returns false if pins
  /// collide.
  bool allocate(int slotBits, llvm::function_ref<Claim(const Traits &)> claim);
  Layout layoutOf(const Space &space);

private:
  struct Node {
    Axis parent;
    /// The bits that its index has, and where the lowest lies among its parent's.
    int width, offset = 0;
    /// The rest is that of the class, at its root.
    Traits traits = {};
    llvm::SmallDenseSet<uint32_t, 2> spaces = {};
    /// Its axes use the bits [first, end). Those that are decided have a slot bit, or `none`.
    int first = 0, end = 0;
    std::map<int, int32_t> slots = {};
  };

  Axis find(Axis axis);
  Placement placementOf(Axis axis);
  bool fits(Axis root);
  /// Gives the class's `count` bits from `bit` on the slot bits from `slot` on, if they are free.
  bool take(Axis root, int bit, int count, int slot);
  void takeRun(Axis root, int end, int slotBits);

  std::vector<Node> axes;
  std::vector<Space> spaces;
};

} // namespace ringsmith::layout
