// How ranges and errors pass through an op that has no rules of its own.

#include "dialects/fhe/ops/Common.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// The result's shape, with 1 along each axis where neither the maps nor the ranges vary.
Axes varyingShape(Operation *op, ArrayRef<Piece> pieces, const Ranges &ranges) {
  Axes shape(shapeOf(op->getResult(0)).size(), 1);
  for (const auto &[value, map] : pieces)
    for (auto [axis, role] : llvm::enumerate(map.axes)) {
      if (role == LinearMap::active)
        shape[axis] = map.to[axis];
      else if (role >= 0)
        shape[axis] = std::max(shape[axis], ranges.at(value).shape[role]);
    }
  return shape;
}

/// One index along the axes that are not active, at which the maps apply once more. It has the
/// offset in the result's table, and in each source's.
struct Copy {
  int64_t to;
  SmallVector<int64_t, 2> from;
};

std::vector<Copy> copiesOf(ArrayRef<Piece> pieces, const Ranges &ranges, const Table<Range> &sums) {
  Axes passive = sums.shape;
  for (auto [extent, role] : llvm::zip(passive, pieces.front().map.axes))
    extent = role == LinearMap::active ? 1 : extent;
  std::vector<Copy> copies;
  forEachIndex(passive, [&](ArrayRef<int64_t> index) {
    Copy &copy = copies.emplace_back(sums.offset(index));
    for (const auto &[value, map] : pieces) {
      Axes from(map.from.size());
      for (auto [role, position] : llvm::zip(map.axes, index))
        if (role >= 0)
          from[role] = position;
      copy.from.push_back(ranges.at(value).offset(from));
    }
  });
  return copies;
}

/// The offsets in `table` of the elements of its first copy, which `strides` number.
std::vector<int64_t> activeOffsets(const Table<Range> &table, ArrayRef<int64_t> strides) {
  Axes active = table.shape;
  for (auto [extent, stride] : llvm::zip(active, strides))
    extent = stride == 0 ? 1 : extent;
  std::vector<int64_t> offsets;
  forEachIndex(active, [&](ArrayRef<int64_t> index) { offsets.push_back(table.offset(index)); });
  return offsets;
}

/// Leaves in `copies` the first of those that read equal ranges, and returns for each of the others
/// its offset and that first one's. Under a window of 3 x 3, an image has nine kinds of pixels.
std::vector<std::pair<int64_t, int64_t>> takeRepeats(std::vector<Copy> &copies,
                                                     ArrayRef<Piece> pieces, const Ranges &ranges) {
  // Comparing a range takes about as long as a product, so it must stand for several.
  constexpr size_t leastTermsPerRange = 4;
  std::vector<std::pair<size_t, const Range *>> reads;
  size_t terms = 0;
  for (auto [number, piece] : llvm::enumerate(pieces)) {
    const Table<Range> &source = ranges.at(piece.value);
    for (const int64_t offset : activeOffsets(source, piece.map.columnStrides()))
      reads.emplace_back(number, &source.data[offset]);
    terms += piece.map.terms.size();
  }
  std::vector<std::pair<int64_t, int64_t>> repeats;
  if (terms < leastTermsPerRange * reads.size())
    return repeats;

  std::map<size_t, Copy> firsts;
  std::vector<Copy> distinct;
  for (const Copy &copy : copies) {
    llvm::hash_code hash = 0;
    for (const auto [piece, range] : reads) {
      const Range &x = range[copy.from[piece]];
      hash = llvm::hash_combine(hash, llvm::bit_cast<uint64_t>(static_cast<double>(x.magnitude())));
    }
    const auto [entry, isNew] = firsts.try_emplace(hash, copy);
    const Copy &first = entry->second;
    const auto agrees = [&](const auto &read) {
      return read.second[copy.from[read.first]] == read.second[first.from[read.first]];
    };
    if (!isNew && llvm::all_of(reads, agrees))
      repeats.emplace_back(copy.to, first.to);
    else
      distinct.push_back(copy);
  }
  copies = std::move(distinct);
  return repeats;
}

} // namespace

// Intervals are tight through a linear op, since its like terms have been collected.
FailureOr<Table<Range>> inferLinearRange(Operation *op, const Ranges &ranges) {
  if (!isLinear(op))
    return op->emitOpError("has no rule for its range, and must be simplified first");
  const std::vector<Piece> pieces = piecesOf(op);
  const bool onHost = isRoundedOnHost(op);
  Table<Range> sums(varyingShape(op, pieces, ranges), zeroRange);
  if (pieces.empty())
    return sums;
  std::vector<Copy> copies = copiesOf(pieces, ranges, sums);
  const auto repeats = takeRepeats(copies, pieces, ranges);

  for (auto [number, piece] : llvm::enumerate(pieces)) {
    const LinearMap &map = piece.map;
    const Table<Range> &source = ranges.at(piece.value);
    const Axes rows = map.rowStrides(), columns = map.columnStrides();
    for (const Term &term : map.terms) {
      const Range weight = Range::ofRounded(term.rounded());
      const bool rounds = onHost && !isPowerOfTwo(term.weight);
      const Range *factors = &source[unravel(term.column, map.from, columns)];
      Range *own = &sums[unravel(term.row, map.to, rows)];
      for (const Copy &copy : copies) {
        Range product = weight * factors[copy.from[number]];
        if (rounds)
          product = product.rounded();
        Range &sum = own[copy.to];
        sum = onHost && sum.magnitude() != 0 ? (sum + product).rounded() : sum + product;
      }
    }
  }
  for (const int64_t offset : activeOffsets(sums, pieces.front().map.rowStrides()))
    for (const auto [repeat, first] : repeats)
      sums.data[offset + repeat] = sums.data[offset + first];
  return sums;
}

void carryErrorsByDefault(Operation *op, Gains &gains) {
  if (!isLinear(op)) {
    const Value input = op->getOperand(0);
    const Ranges probe{{input, withUnitError(gains.widened(input))}};
    return gains.carryBySlopes(input, *cast<ArrayOpInterface>(op).inferRange(probe));
  }
  const std::vector<Piece> pieces = piecesOf(op);
  const Axes shape = varyingShape(op, pieces, gains.ranges);
  gains.start(shape);
  for (const auto &[value, map] : pieces)
    if (gains.errs(value))
      forEachProduct(map, shape, [&](const Axes &to, const Axes &from, const Term &term) {
        gains.carry(to, value, from, std::abs(term.weight) + term.error);
      });
}

} // namespace ringsmith::fhe
