#include "passes/layout/AxisClasses.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace ringsmith::layout {

/// More than any ring has slot bits.
static constexpr int dynamicWidth = 20;

AxisClasses::Space AxisClasses::addSpace(llvm::ArrayRef<int64_t> shape) {
  Space space;
  for (const int64_t size : shape) {
    const int width = size < 0 ? dynamicWidth : static_cast<int>(llvm::Log2_64_Ceil(size));
    space.push_back(axes.size());
    axes.push_back({.parent = space.back(),
                    .width = width,
                    .traits = {.extent = size < 0 ? Traits::dynamic : size},
                    .end = width});
  }
  separate(space);
  return space;
}

void AxisClasses::separate(const Space &space) {
  for (const Axis axis : space)
    axes[find(axis)].spaces.insert(spaces.size());
  spaces.push_back(space);
}

void AxisClasses::pin(Axis axis, const Placement &placement) {
  for (int bit = 0; bit < axes[axis].width; ++bit)
    axes[axis].slots[bit] =
        bit < std::ssize(placement.bits) ? placement.bits[bit] : Placement::none;
}

// Afterwards the axis's offset is among the root's bits. Joining by size keeps the paths short.
AxisClasses::Axis AxisClasses::find(Axis axis) {
  Node &node = axes[axis];
  if (node.parent == axis)
    return axis;
  const Axis root = find(node.parent);
  node.offset += axes[node.parent].offset;
  return node.parent = root;
}

bool AxisClasses::tie(Axis a, Axis b, int offset) {
  if (axes[a].width == 0 || axes[b].width == 0)
    return true;
  Node *large = &axes[find(a)];
  Node *small = &axes[find(b)];
  // Where the small class's bit 0 lies among the large one's.
  int shift = axes[a].offset + offset - axes[b].offset;
  if (large == small)
    return shift == 0;
  if (large->spaces.size() < small->spaces.size()) {
    std::swap(large, small);
    shift = -shift;
  }
  if (llvm::any_of(small->spaces, [&](uint32_t space) { return large->spaces.contains(space); }))
    return false;
  for (const auto [bit, slot] : small->slots)
    if (large->slots.contains(bit + shift) && large->slots.at(bit + shift) != slot)
      return false;

  for (const auto [bit, slot] : small->slots)
    large->slots[bit + shift] = slot;
  large->first = std::min(large->first, small->first + shift);
  large->end = std::max(large->end, small->end + shift);
  small->parent = large->parent;
  small->offset = shift;
  large->spaces.insert_range(small->spaces);
  Traits &traits = large->traits;
  traits.extent = std::max(traits.extent, small->traits.extent);
  traits.mixed |= small->traits.mixed;
  traits.transposed |= small->traits.transposed;
  traits.stacked |= small->traits.stacked;
  traits.inner |= small->traits.inner;
  traits.firstOf = std::max(traits.firstOf, small->traits.firstOf);
  traits.lastOf = std::max(traits.lastOf, small->traits.lastOf);
  return true;
}

Placement AxisClasses::placementOf(Axis axis) {
  const std::map<int, int32_t> &slots = axes[find(axis)].slots;
  const Node &node = axes[axis];
  Placement placement;
  for (auto entry = slots.lower_bound(node.offset);
       entry != slots.lower_bound(node.offset + node.width); ++entry)
    if (entry->second != Placement::none) {
      placement.bits.resize(entry->first - node.offset, Placement::none);
      placement.bits.push_back(entry->second);
    }
  return placement;
}

bool AxisClasses::fits(Axis root) {
  return llvm::all_of(axes[root].spaces, [&](uint32_t space) {
    return isSound(layoutOf(spaces[space]), dynamicWidth);
  });
}

bool AxisClasses::take(Axis root, int bit, int count, int slot) {
  for (int i = 0; i < count; ++i)
    axes[root].slots[bit + i] = slot + i;
  if (fits(root))
    return true;
  for (int i = 0; i < count; ++i)
    axes[root].slots.erase(bit + i);
  return false;
}

// Shifts along an axis are single rotations only if its bits are adjacent.
void AxisClasses::takeRun(Axis root, int end, int slotBits) {
  const Node &node = axes[root];
  if (!node.slots.empty()) {
    // A run that is pinned may go on.
    const auto [bit, slot] = *node.slots.rbegin();
    for (int step = 1; slot != Placement::none && bit + step < end && slot + step < slotBits;
         ++step)
      if (!take(root, bit + step, 1, slot + step))
        break;
    return;
  }
  for (int count = std::min(end - node.first, slotBits); count > 0; --count)
    for (int slot = 0; slot + count <= slotBits; ++slot)
      if (take(root, node.first, count, slot))
        return;
}

bool AxisClasses::allocate(int slotBits, llvm::function_ref<Claim(const Traits &)> claim) {
  std::vector<std::pair<Claim, Axis>> claims;
  for (Axis axis = 0; axis < axes.size(); ++axis) {
    if (find(axis) != axis)
      continue;
    if (!axes[axis].slots.empty() && !fits(axis))
      return false;
    if (const Claim own = claim(axes[axis].traits); own.rank.first >= 0)
      claims.emplace_back(own, axis);
  }
  llvm::stable_sort(claims,
                    [](const auto &a, const auto &b) { return a.first.rank > b.first.rank; });

  const auto endOf = [&](const Claim &own, Axis root) {
    return axes[root].first + std::min({axes[root].end - axes[root].first, own.mostBits, slotBits});
  };
  for (const auto &[own, root] : claims)
    takeRun(root, endOf(own, root), slotBits);
  // The rows of a chunk are adjacent, so a dynamic axis leaves out no bit.
  for (const auto &[own, root] : claims)
    for (int bit = axes[root].first;
         bit < endOf(own, root) && axes[root].traits.extent != Traits::dynamic; ++bit)
      for (int slot = 0; slot < slotBits && !axes[root].slots.contains(bit); ++slot)
        take(root, bit, 1, slot);
  return true;
}

Layout AxisClasses::layoutOf(const Space &space) {
  Layout layout;
  for (const Axis axis : space)
    layout.push_back(placementOf(axis));
  return layout;
}

} // namespace ringsmith::layout
