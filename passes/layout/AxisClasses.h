// Classes of axes that share a placement, and the slot bits that each gets.

#pragma once

#include "passes/layout/BitField.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

namespace ringsmith::layout {

/// Axes belong to *spaces*: the axes of a value, or the labels of a contraction. Axes of one space
/// need different slot bits, so they can never be of one class.
class AxisClasses {
public:
  using Axis = uint32_t;
  using Space = llvm::SmallVector<Axis, 4>;

  /// What a packing may ask about a class.
  struct Traits {
    /// The longest of its axes; a dynamic one is longer than any other.
    int64_t extent = 1;
    /// Some op moves or adds elements along it, which takes rotations if it lies in the slots.
    bool mixed = false;
    /// It stacks the steps of an algorithm.
    bool stacked = false;
    /// The size of the largest input of which it is the first axis, and likewise the last; or 0.
    int64_t firstOf = 0, lastOf = 0;
    /// Some input has it after its first axis.
    bool inner = false;
  };

  /// Makes a space of new axes.
  Space addSpace(llvm::ArrayRef<int64_t> shape);
  /// Keeps existing axes apart, as if they were a space.
  void separate(const Space &space);
  /// Makes a new axis lie just so, whatever joins its class.
  void pin(Axis axis, BitField field);
  /// Joins the classes of two axes, unless they meet in a space or are pinned apart. Axes of extent
  /// 1 need no joining.
  bool tie(Axis a, Axis b);

  Traits &traits(Axis axis) { return axes[find(axis)].traits; }

  /// Gives each class in turn the most bits, and then the lowest, that are free in all its spaces.
  /// A class with a higher `priority` comes first, and one with a negative gets no more than
  /// its pins. Returns false if those collide.
  bool allocate(uint32_t slotBits,
                llvm::function_ref<std::pair<int64_t, int64_t>(const Traits &)> priority);
  Layout layoutOf(const Space &space);

private:
  struct Node {
    Axis parent;
    int64_t extent;
    /// The rest is that of the class, at its root.
    Traits traits;
    llvm::SmallDenseSet<uint32_t, 2> spaces;
    BitField field;
    /// An axis that fills its pin only sets the least bits of its class. One that does not, the
    /// most too.
    bool pinned = false;
    uint32_t mostBits = UINT32_MAX;
  };

  Axis find(Axis axis);
  BitField fieldOf(Axis axis);
  bool fits(Axis root);

  std::vector<Node> axes;
  std::vector<Space> spaces;
};

} // namespace ringsmith::layout
