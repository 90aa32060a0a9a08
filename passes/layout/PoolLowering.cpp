// Each chunk is masked, and added to the others slot by slot. Only their total is folded, so the
// rotations are paid once, however many rows there are. With chunks of 4, and 6 rows:
//
//   a b c d  times  1 1 1 1
//   e f f f  times  1 1 0 0     total  a+e b+f c d     folded  a+b+c+d+e+f, in each slot

#include "passes/layout/PoolLowering.h"

#include "runtime/format/Manifest.h"

using namespace mlir;

namespace ringsmith::layout {

static FailureOr<Value> collect(SlotBuilder &builder, fhe::PoolOp op, Value input) {
  const Packing rows(op.getInput().getType()), places(op.getType());
  if (!places.layout.front().bits.empty() ||
      !llvm::equal(llvm::drop_begin(places.layout), rows.layout))
    return emitError(op.getLoc(),
                     "in this layout a chunk has more rows than max_rows= leaves room for");
  return rlwe::PoolOp::create(builder, builder.ciphertexts(places.ciphertexts()), input,
                              places.ciphertexts() / rows.ciphertexts(), /*averaged=*/false,
                              /*collects=*/true, nullptr)
      .getResult();
}

FailureOr<Value> lowerPool(SlotBuilder &builder, fhe::PoolOp op, Value input, bool repeat) {
  if (op.getCollects())
    return collect(builder, op, input);
  const Layout rows{rs::layoutOf(op.getInput().getType()).getAxes()[op.getAxis()]};
  const Packing chunk(fhe::shapeOf(op.getMask()), rows);
  // A chunk of one row is never filled up.
  if (chunk.shape[0] > 1)
    input = builder.times(input, builder.encode(op.getMask(), chunk));

  const int64_t chunks = mostChunks(static_cast<int64_t>(op.getMaxRows()), chunk.shape[0]);
  Value total =
      rlwe::PoolOp::create(builder, input.getType(), input, chunks,
                           /*averaged=*/op.getShare() != nullptr, /*collects=*/false, nullptr);
  if (op.getShare()) {
    const Value share = builder.encode(op.getShare(), Packing(Shape(), Layout()));
    share.getDefiningOp<rlwe::EncodeOp>().setBounds(ArrayRef{1 / static_cast<double>(chunks)});
    total = builder.times(total, share);
  }
  return builder.fold(total, slotMask(rows), slotMask(Packing(op.getType()).layout), repeat);
}

} // namespace ringsmith::layout
