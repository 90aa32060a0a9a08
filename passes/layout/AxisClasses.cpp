#include "passes/layout/AxisClasses.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <limits>

namespace ringsmith::layout {

AxisClasses::Space AxisClasses::addSpace(llvm::ArrayRef<int64_t> shape) {
  Space space;
  for (const int64_t size : shape) {
    const int64_t extent = size < 0 ? std::numeric_limits<int64_t>::max() : size;
    space.push_back(axes.size());
    axes.push_back({space.back(), extent, {.extent = extent}, {}, {}});
  }
  separate(space);
  return space;
}

void AxisClasses::separate(const Space &space) {
  for (const Axis axis : space)
    axes[find(axis)].spaces.insert(spaces.size());
  spaces.push_back(space);
}

void AxisClasses::pin(Axis axis, BitField field) {
  Node &node = axes[axis];
  node.pinned = true;
  node.field = field;
  node.mostBits = field.bits < llvm::Log2_64_Ceil(node.extent) ? field.bits : UINT32_MAX;
}

AxisClasses::Axis AxisClasses::find(Axis axis) {
  while (axes[axis].parent != axis)
    axis = axes[axis].parent = axes[axes[axis].parent].parent;
  return axis;
}

bool AxisClasses::tie(Axis a, Axis b) {
  if (axes[a].extent == 1 || axes[b].extent == 1 || find(a) == find(b))
    return true;
  Node *large = &axes[find(a)];
  Node *small = &axes[find(b)];
  if (large->spaces.size() < small->spaces.size())
    std::swap(large, small);
  if (llvm::any_of(small->spaces, [&](uint32_t space) { return large->spaces.contains(space); }))
    return false;
  const BitField wider = large->field.bits < small->field.bits ? small->field : large->field;
  if (wider.bits > std::min(large->mostBits, small->mostBits) ||
      (std::min(large->field.bits, small->field.bits) > 0 &&
       large->field.shift != small->field.shift))
    return false;

  large->field = wider;
  large->pinned |= small->pinned;
  large->mostBits = std::min(large->mostBits, small->mostBits);
  small->parent = large->parent;
  large->spaces.insert_range(small->spaces);
  Traits &traits = large->traits;
  traits.extent = std::max(traits.extent, small->traits.extent);
  traits.mixed |= small->traits.mixed;
  traits.stacked |= small->traits.stacked;
  traits.inner |= small->traits.inner;
  traits.firstOf = std::max(traits.firstOf, small->traits.firstOf);
  traits.lastOf = std::max(traits.lastOf, small->traits.lastOf);
  return true;
}

BitField AxisClasses::fieldOf(Axis axis) {
  const BitField whole = axes[find(axis)].field;
  return {whole.shift, std::min(whole.bits, llvm::Log2_64_Ceil(axes[axis].extent))};
}

bool AxisClasses::fits(Axis root) {
  for (const uint32_t space : axes[root].spaces) {
    uint32_t taken = 0;
    for (const Axis axis : spaces[space]) {
      const uint32_t mask = fieldOf(axis).mask();
      if ((taken & mask) != 0)
        return false;
      taken |= mask;
    }
  }
  return true;
}

bool AxisClasses::allocate(
    uint32_t slotBits, llvm::function_ref<std::pair<int64_t, int64_t>(const Traits &)> priority) {
  std::vector<Axis> roots;
  for (Axis axis = 0; axis < axes.size(); ++axis) {
    if (find(axis) == axis && axes[axis].pinned && !fits(axis))
      return false;
    if (find(axis) == axis && priority(axes[axis].traits).first >= 0)
      roots.push_back(axis);
  }
  llvm::stable_sort(
      roots, [&](Axis a, Axis b) { return priority(axes[a].traits) > priority(axes[b].traits); });

  for (const Axis root : roots) {
    Node &node = axes[root];
    BitField &field = node.field;
    field.bits =
        std::min({slotBits - field.shift, llvm::Log2_64_Ceil(node.traits.extent), node.mostBits});
    while (field.bits > 0 && !fits(root)) {
      if (node.pinned)
        --field.bits;
      else if (++field.shift + field.bits > slotBits)
        field = {0, field.bits - 1};
    }
  }
  return true;
}

Layout AxisClasses::layoutOf(const Space &space) {
  Layout layout;
  for (const Axis axis : space)
    layout.push_back(fieldOf(axis).placement());
  return layout;
}

} // namespace ringsmith::layout
