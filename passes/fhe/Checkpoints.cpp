#include "passes/fhe/Checkpoints.h"

using namespace mlir;

namespace ringsmith::fhe {

/// The extent of a stack while it grows. No element's number depends on that of the first axis.
static constexpr int64_t openExtent = int64_t{1} << 30;

void Checkpoints::add(Value value, Reach &reach) {
  const Axes shape(shapeOf(value));
  const size_t number = std::ranges::find(stacks, shape, &Stack::shape) - stacks.begin();
  Stack &stack = number == stacks.size() ? stacks.emplace_back(shape) : stacks[number];
  Axes stacked = shape;
  stacked.insert(stacked.begin(), openExtent);

  for (LinearMap &map : std::exchange(reach.front(), {})) {
    map.from = stacked;
    for (int64_t &role : map.axes)
      role += role >= 0 ? 1 : 0;
    const int64_t offset = stack.count * map.columnStrides().front();
    for (Term &term : map.terms)
      term.column += offset;
    stack.readers.push_back(std::move(map));
  }

  Axes axes = labelsFrom(0, shape.size());
  axes.insert(axes.begin(), LinearMap::active);
  reach.resize(stacks.size() + 1);
  reach[number + 1].emplace_back(shape, stacked, axes, std::vector<Term>{{stack.count++, 0, 1}});
}

std::vector<std::vector<LinearMap>> Checkpoints::close(Sums &sums, const Arithmetic &arithmetic) {
  sums.resize(stacks.size() + 1);
  std::vector<std::vector<LinearMap>> readers;
  for (auto [stack, pieces] : llvm::zip(stacks, llvm::drop_begin(sums))) {
    for (Piece &piece : pieces)
      piece.map.to.front() = stack.count;
    for (LinearMap &map : stack.readers)
      map.from.front() = stack.count;
    merge(stack.readers, arithmetic);
    readers.push_back(std::move(stack.readers));
  }
  return readers;
}

} // namespace ringsmith::fhe
