// Assigns layouts.
//
// 1. Axes that should lie alike are tied into classes, and the classes take slot bits in the given
//    order.
// 2. A layout that suits the computation may leave slot bits unused, over which it repeats: the
//    left factor of a matrix product repeats over the bits of the right one's columns. To convert,
//    the input fills those bits with more of its own indices, and the server spreads it out. An
//    output is gathered likewise. Each costs a level.

#include "dialects/rs/Tables.h"
#include "passes/layout/Passes.h"
#include "passes/layout/Ties.h"

using namespace mlir;

namespace ringsmith::layout {

#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "passes/layout/Passes.h.inc"

namespace {

using Traits = AxisClasses::Traits;

/// The most bits of an axis that pad it by no more than an eighth: for 10,000 that is 11, which
/// make 10,240, where 12 would make 12,288.
int tightBits(int64_t extent) {
  int bits = static_cast<int>(llvm::Log2_64_Ceil(extent));
  while (static_cast<int64_t>(llvm::alignTo(extent, uint64_t{1} << bits)) > extent + extent / 8)
    --bits;
  return bits;
}

/// docs/architecture.md describes the orders.
AxisClasses::Claim claimOf(const Traits &traits, AxisOrder order, int slotBits,
                           std::optional<int64_t> rows) {
  if (traits.stacked || (order == AxisOrder::Rows && traits.mixed) ||
      (order == AxisOrder::Transposed && (traits.firstOf == 0 || (traits.inner && traits.mixed))))
    return {{-1, 0}};
  const int64_t first = order == AxisOrder::Transposed ? traits.firstOf
                        : order == AxisOrder::Direct   ? traits.lastOf
                                                       : !traits.mixed;
  AxisClasses::Claim claim{{first, traits.extent}};
  const bool isDynamic = traits.extent == Traits::dynamic;
  if (isDynamic && rows)
    claim.mostBits =
        order == AxisOrder::Tight ? tightBits(*rows) : static_cast<int>(llvm::Log2_64_Ceil(*rows));
  else if (!isDynamic && order == AxisOrder::Tight && !traits.mixed)
    claim.mostBits = tightBits(traits.extent);
  // A product of matrices has three labels, and its operands and result repeat least if they share
  // evenly.
  if (order == AxisOrder::Balanced && !traits.mixed)
    claim.mostBits = std::min(claim.mostBits, slotBits / 3);
  // A square tile is transposed within one ciphertext, but a row would go to all of them.
  if (traits.transposed && order != AxisOrder::Transposed)
    claim.mostBits = std::min(claim.mostBits, (slotBits + 1) / 2);
  return claim;
}

void setLayout(Value value, const Layout &layout) {
  auto type = cast<RankedTensorType>(value.getType());
  value.setType(type.cloneWithEncoding(rs::LayoutAttr::get(value.getContext(), layout)));
}

Layout layoutOf(Value value) { return rs::layoutOf(value.getType()).getAxes(); }

/// The layout of `value`, with its unused slot bits given to bits that number its ciphertexts.
Layout filled(Value value, uint32_t slotBits) {
  Layout layout = layoutOf(value);
  uint32_t unused = ((1U << slotBits) - 1) & ~slotMask(layout);
  for (auto [placement, extent] : llvm::reverse(llvm::zip(layout, fhe::shapeOf(value))))
    for (size_t bit = 0; unused != 0 && extent > int64_t{1} << bit; ++bit) {
      placement.bits.resize(std::max(placement.bits.size(), bit + 1), Placement::none);
      if (placement.bits[bit] == Placement::none) {
        placement.bits[bit] = std::countr_zero(unused);
        unused &= unused - 1;
      }
    }
  return layout;
}

/// The op that takes `value` to another layout; or null, if that is its own or moves a dynamic
/// axis.
fhe::LinearOp convert(OpBuilder &builder, Value value, const Layout &layout) {
  SmallVector<int64_t> carried;
  for (auto [axis, own, other, extent] :
       llvm::enumerate(layoutOf(value), layout, fhe::shapeOf(value))) {
    if (own != other && ShapedType::isDynamic(extent))
      return nullptr;
    carried.push_back(own == other ? static_cast<int64_t>(axis) : -1);
  }
  return llvm::is_contained(carried, -1) ? buildIdentity(builder, value.getLoc(), value, carried)
                                         : nullptr;
}

/// Carried state leaves as it enters, in the layout of its loop.
void convertPorts(rs::CircuitOp circuit) {
  const uint32_t slotBits = circuit.getRingAttr().getSlotBits();
  OpBuilder builder(circuit.getContext());
  DenseSet<StringRef> carried;
  for (fhe::OutputOp output : circuit.getOps<fhe::OutputOp>()) {
    if (output.getRounds()) {
      carried.insert(output.getName());
      continue;
    }
    builder.setInsertionPoint(fhe::firstOutputOf(circuit));
    const Layout sent = filled(output.getValue(), slotBits);
    if (fhe::LinearOp gathered = convert(builder, output.getValue(), sent)) {
      setLayout(gathered, sent);
      output.getValueMutable().assign(gathered);
    }
  }
  for (fhe::InputOp input : rs::opsOf<fhe::InputOp>(circuit)) {
    if (!fhe::isSecret(input) || carried.contains(input.getName()))
      continue;
    builder.setInsertionPointAfter(input);
    const Layout sent =
        input.getPinned() ? input.getPinnedAttr().getAxes() : filled(input, slotBits);
    if (fhe::LinearOp spread = convert(builder, input, sent)) {
      input.getResult().replaceAllUsesExcept(spread, spread);
      setLayout(input, sent);
    }
  }
}

struct AssignLayouts : impl::AssignLayoutsBase<AssignLayouts> {
  using Base::Base;

  void runOnOperation() override {
    rs::CircuitOp circuit = getOperation();
    if (failed(circuit.requireRing()))
      return signalPassFailure();
    Ties ties(circuit, /*pins=*/!converts);
    const auto slotBits = static_cast<int>(circuit.getRingAttr().getSlotBits());
    const std::optional<int64_t> rows = usualRows(circuit);
    if (!ties.classes.allocate(slotBits, [&](const Traits &traits) {
          return claimOf(traits, order, slotBits, rows);
        })) {
      emitError(circuit.getLoc(),
                "this circuit joins axes to which the manifest gives the same slots");
      return signalPassFailure();
    }

    const size_t rowBits = ties.rows ? ties.classes.layoutOf({*ties.rows})[0].bits.size() : 0;
    circuit.setPackingAttr(
        rs::PackingAttr::get(&getContext(), order, int64_t{1} << rowBits, converts));
    for (const Value value : rs::valuesOf(circuit)) {
      if (!fhe::isSecret(value))
        continue;
      // The steps of a polynomial have no space: they stack whole ciphertexts.
      Layout layout = ties.classes.layoutOf(ties.spaces.lookup(value));
      layout.resize(fhe::shapeOf(value).size());
      setLayout(value, layout);
    }
    if (converts)
      convertPorts(circuit);
  }

  /// Those of an earlier manifest's chunks, or else those that the user expects, or fewer if a pool
  /// that collects has no room for them.
  static std::optional<int64_t> usualRows(rs::CircuitOp circuit) {
    for (fhe::InputOp input : circuit.getOps<fhe::InputOp>())
      if (input.getPinned() && ShapedType::isDynamicShape(fhe::shapeOf(input)))
        return int64_t{1} << input.getPinnedAttr().getAxes().front().bits.size();
    std::optional<int64_t> rows = circuit.getOptions().getRows();
    for (fhe::PoolOp pool : rs::opsOf<fhe::PoolOp>(circuit))
      if (pool.getCollects())
        rows = std::min(rows.value_or(INT64_MAX), fhe::shapeOf(pool)[1]);
    return rows;
  }
};

} // namespace
} // namespace ringsmith::layout
