// fhe.contract.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// The map by which a contract with the constant `weights` acts on its other operand.
LinearMap mapOfProduct(ContractOp op, bool weightsLeft) {
  const Arithmetic arithmetic = arithmeticOf(op);
  const Value source = weightsLeft ? op.getRhs() : op.getLhs();
  const ArrayRef<int64_t> labels = weightsLeft ? op.getRhsLabels() : op.getLhsLabels();
  const ArrayRef<int64_t> weightLabels = weightsLeft ? op.getLhsLabels() : op.getRhsLabels();
  const Value constant = weightsLeft ? op.getLhs() : op.getRhs();
  const Table<Rounded> weights = roundedTableOf(constant.getDefiningOp<ConstantOp>());
  const auto rank = std::ssize(shapeOf(op));

  Axes axes(rank, LinearMap::repeated);
  for (auto [axis, label] : llvm::enumerate(labels))
    if (label < rank)
      axes[label] = static_cast<int64_t>(axis);
  Axes shape = weights.shape;
  for (auto [axis, label] : llvm::enumerate(weightLabels)) {
    if (label >= rank)
      shape[axis] = shapeOf(constant)[axis];
    else if (shape[axis] > 1)
      axes[label] = LinearMap::active;
  }

  LinearMap map(shapeOf(source), shapeOf(op), axes);
  const auto [rows, columns] = map.stridesOfWeights(weightLabels, labels);
  forEachIndex(shape, [&](ArrayRef<int64_t> index) {
    map.terms.push_back({dot(index, rows), dot(index, columns),
                         arithmetic.reduce(weights[index].value), weights[index].error});
  });
  map.collect(arithmetic);
  return map;
}

/// Whether `value`, a factor of `op`, is a constant that may become the weights of a map. A large
/// one that scales element by element is better off as it is.
bool isWeights(ContractOp op, Value value) {
  constexpr int64_t maxElementwise = int64_t{1} << 17;
  const std::optional<Numbers> numbers = constantOf(value);
  const int64_t limit = op.isElementwise() ? maxElementwise : LinearMap::maxTerms;
  return numbers && (numbers->splat || sizeOf(numbers->shape) <= limit);
}

/// The products that a contract adds up, on its operands' tables of ranges. Along a label where
/// neither table varies, one product stands for all.
struct ProductGrid {
  ProductGrid(ContractOp op, const Ranges &ranges)
      : labels{op.getLhsLabels(), op.getRhsLabels()}, rank(std::ssize(shapeOf(op))),
        extents(rank, 1), full(rank, 1) {
    for (const int side : {0, 1})
      for (auto [axis, label] : llvm::enumerate(labels[side])) {
        extents.resize(std::max<size_t>(extents.size(), label + 1), 1);
        full.resize(extents.size(), 1);
        extents[label] = std::max(extents[label], ranges.at(op->getOperand(side)).shape[axis]);
        full[label] = shapeOf(op->getOperand(side))[axis];
      }
  }

  /// For equal operands: spells out the axes on whose diagonal the squares of x.T @ x lie. Returns
  /// whether the squares can then be told by their indices.
  bool exposeSquares() {
    // Beyond this, the tighter ranges are not worth their time.
    constexpr int64_t mostElements = int64_t{1} << 12;
    Axes wider = extents;
    for (auto [a, b] : llvm::zip(labels[0], labels[1])) {
      if (a == b)
        continue;
      if (a >= rank || b >= rank)
        return false;
      wider[a] = full[a];
      wider[b] = full[b];
    }
    if (labels[0] != labels[1] && (ShapedType::isDynamicShape(wider) ||
                                   sizeOf(ArrayRef(wider).take_front(rank)) > mostElements))
      return false;
    extents = wider;
    return true;
  }

  /// Spells out the axes of a large constant matrix, whose table has one range for all its weights.
  void exposeMatrix(ContractOp op) {
    if (const std::optional<Numbers> weights = constantOf(op.getRhs());
        weights && weights->isLarge() && !op.isElementwise()) {
      matrix = weights;
      for (const int64_t label : labels[1])
        extents[label] = full[label];
    }
  }

  ArrayRef<int64_t> resultShape() const { return ArrayRef(extents).take_front(rank); }

  /// For how many products each stands in a sum.
  long double repeats() const {
    long double count = 1;
    for (size_t label = rank; label < extents.size(); ++label)
      count *= extents[label] == 1 ? full[label] : 1;
    return count;
  }

  /// Calls `body` with the indices of the result and of both factors.
  void forEach(function_ref<void(ArrayRef<int64_t>, const Axes &, const Axes &)> body) const {
    Axes at[] = {Axes(labels[0].size()), Axes(labels[1].size())};
    forEachIndex(extents, [&](ArrayRef<int64_t> index) {
      for (const int side : {0, 1})
        for (auto [axis, label] : llvm::enumerate(labels[side]))
          at[side][axis] = index[label];
      body(index.take_front(rank), at[0], at[1]);
    });
  }

  ArrayRef<int64_t> labels[2];
  int64_t rank;
  /// The extent of each label in the tables, and in truth.
  Axes extents, full;
  std::optional<Numbers> matrix;
};

/// For a large real matrix, whose own range is one for all its weights: the tight ranges, from the
/// sums of each row's positive and negative weights. It serves an operand that is alike along the
/// summed axes.
std::optional<Table<Range>> rangesByMatrix(ContractOp op, const Numbers &weights,
                                           const Ranges &ranges) {
  const Range all = ranges.at(op.getRhs()).data[0], x = hull(ranges.at(op.getLhs()));
  if (all.radius != 0 || ranges.at(op.getLhs()).data.size() > 1)
    return std::nullopt;
  const auto rank = std::ssize(shapeOf(op));
  Axes shape(rank, 1), strides(weights.shape.size());
  for (auto [label, extent] : llvm::zip(op.getRhsLabels(), weights.shape))
    if (label < rank)
      shape[label] = extent;
  for (auto [label, stride] : llvm::zip(op.getRhsLabels(), strides))
    stride = label < rank ? sizeOf(ArrayRef(shape).drop_front(label + 1)) : 0;

  Table<std::pair<long double, long double>> sums(shape);
  int64_t offset = 0;
  forEachIndex(weights.shape, [&](ArrayRef<int64_t> index) {
    const long double weight = weights[offset++].real();
    auto &[negative, positive] = sums.data[dot(index, strides)];
    (weight < 0 ? negative : positive) += weight;
  });
  const auto terms = static_cast<long double>(offset) / static_cast<long double>(sums.data.size());
  return sums.map([&](const auto &sum) {
    // Each sum may be off by its weights' errors. Its own rounding only widens it.
    const auto part = [&](long double total) {
      Range weight = Range::ofRounded({total, static_cast<double>(terms * all.error)});
      weight.whole = all.whole;
      const bool isExact = all.whole && std::abs(total) < 0x1p64L;
      return weight.widened(isExact ? 0 : terms * extendedPrecision * std::abs(total)) * x;
    };
    return part(sum.first) + part(sum.second);
  });
}

bool isConjugateOf(Value a, Value b) {
  auto conj = a.getDefiningOp<ConjOp>();
  return conj && conj.getInput() == b;
}

/// The labels by which `op` could read the operand of `side`'s transpose or broadcast, if it is
/// one.
std::optional<Axes> labelsBeforeMove(ContractOp op, unsigned side) {
  auto linear = op->getOperand(side).getDefiningOp<LinearOp>();
  if (!linear || linear.getInputs().size() != 1 ||
      llvm::count(linear.getColumns(), 0) != std::ssize(linear.getColumns()))
    return std::nullopt;
  LinearMap map = std::move(linear.getPieces()[0].map);
  map.tighten();
  if (!map.isScaling() || map.terms.size() != 1 || map.terms[0].rounded() != Rounded{1} ||
      llvm::is_contained(map.from, 1))
    return std::nullopt;

  const ArrayRef<int64_t> lists[] = {op.getLhsLabels(), op.getRhsLabels()};
  Axes labels(map.from.size());
  for (auto [role, label] : llvm::zip(map.axes, lists[side])) {
    if (role >= 0)
      labels[role] = label;
    else if (label >= std::ssize(shapeOf(op)) || !llvm::is_contained(lists[1 - side], label))
      return std::nullopt;
  }
  return labels;
}

} // namespace

LogicalResult ContractOp::verify() {
  const ArrayRef<int64_t> shape = shapeOf(*this);
  llvm::SmallDenseMap<int64_t, int64_t> extents;
  for (auto [axis, extent] : llvm::enumerate(shape))
    extents[static_cast<int64_t>(axis)] = extent;
  for (auto [operand, labels] :
       {std::pair(getLhs(), getLhsLabels()), std::pair(getRhs(), getRhsLabels())}) {
    if (labels.size() != shapeOf(operand).size())
      return emitOpError("needs one label for each axis of an operand");
    for (auto [label, extent] : llvm::zip(labels, shapeOf(operand))) {
      if (label < 0 || llvm::count(labels, label) > 1)
        return emitOpError("has a negative or repeated label");
      if (extents.try_emplace(label, extent).first->second != extent)
        return emitOpError("gives label ") << label << " two extents";
    }
  }
  for (auto [label, extent] : extents) {
    const auto holders = llvm::count(getLhsLabels(), label) + llvm::count(getRhsLabels(), label);
    const bool summed = label >= std::ssize(shape);
    if (holders < (summed ? 2 : 1))
      return emitOpError("needs label ")
             << label << (summed ? " in both operands" : " in an operand");
    if (summed && ShapedType::isDynamic(extent))
      return emitOpError("cannot sum a dynamic axis");
  }
  return verifyNoBits(*this);
}

bool ContractOp::isElementwise() {
  return allWithin(getLhsLabels(), 0, std::ssize(shapeOf(*this)));
}

void ContractOp::swapFactors() {
  (*this)->setOperands({getRhs(), getLhs()});
  std::swap(getProperties().lhs_labels, getProperties().rhs_labels);
}

bool ContractOp::isLinear() { return isWeights(*this, getLhs()) || isWeights(*this, getRhs()); }

std::vector<Piece> ContractOp::getPieces() {
  const bool weightsLeft = !isWeights(*this, getRhs());
  return {{weightsLeft ? getRhs() : getLhs(), mapOfProduct(*this, weightsLeft)}};
}

unsigned ContractOp::getDepth() {
  const auto isWholeConstant = [](Value factor) {
    const std::optional<Numbers> numbers = constantOf(factor);
    return numbers && numbers->areWhole();
  };
  return isSecret(*this) && llvm::none_of(getOperands(), isWholeConstant) ? 1 : 0;
}

// Intervals are tight through a square, which is never negative.
FailureOr<Table<Range>> ContractOp::inferRange(const Ranges &ranges) {
  if (isLinear())
    return inferLinearRange(*this, ranges);
  if (const std::optional<Numbers> weights = constantOf(getRhs());
      weights && weights->isLarge() && isSecret(*this) && !isElementwise())
    if (std::optional<Table<Range>> sums = rangesByMatrix(*this, *weights, ranges))
      return std::move(*sums);
  ProductGrid grid(*this, ranges);
  grid.exposeMatrix(*this);
  const bool conjugates = isConjugateOf(getLhs(), getRhs()) || isConjugateOf(getRhs(), getLhs());
  const bool twins = (conjugates || getLhs() == getRhs()) && grid.exposeSquares();
  // However the host orders a sum, no term passes through more steps than there are terms.
  const auto steps = static_cast<long double>(sizeOf(ArrayRef(grid.full).drop_front(grid.rank)));
  const bool onHost = isRoundedOnHost(*this);

  const Table<Range> &lhs = ranges.at(getLhs()), &rhs = ranges.at(getRhs());
  const auto rhsAt = [&](const Axes &index) {
    return grid.matrix ? Range::ofRounded({grid.matrix->at(index), rhs.data[0].error}) : rhs[index];
  };
  Table<Range> sums(grid.resultShape(), zeroRange);
  grid.forEach([&](ArrayRef<int64_t> index, const Axes &left, const Axes &right) {
    const Range &a = lhs[left];
    const bool square = twins && left == right && (conjugates || a.radius == 0);
    const Range product = square ? squaredMagnitude(a) : a * rhsAt(right);
    sums[index] = sums[index] + (onHost ? product.rounded(steps * extendedPrecision) : product);
  });
  const Range repeats = Range::of(grid.repeats());
  return sums.map([&](const Range &x) { return x * repeats; });
}

// a'b' - ab = b'(a' - a) + a(b' - b)
void ContractOp::carryErrors(Gains &gains) {
  if (isLinear())
    return carryErrorsByDefault(*this, gains);
  ProductGrid grid(*this, gains.ranges);
  // The result's ranges may vary along the axes of squares, and each cell needs its errors.
  for (auto [extent, own] : llvm::zip(grid.extents, gains.ranges.at(*this).shape))
    extent = std::max(extent, own);
  const Table<Range> &lhs = gains.ranges.at(getLhs());
  const Table<Range> rhs = gains.widened(getRhs());
  const long double repeats = grid.repeats();
  gains.start(grid.resultShape());
  grid.forEach([&](ArrayRef<int64_t> index, const Axes &left, const Axes &right) {
    gains.carry(index, getLhs(), left, repeats * rhs[right].magnitude());
    gains.carry(index, getRhs(), right, repeats * lhs[left].magnitude());
  });
}

// The labels alone can express a transpose or a broadcast of an operand.
LogicalResult ContractOp::canonicalize(ContractOp op, PatternRewriter &rewriter) {
  bool changed = false;
  for (const unsigned side : {0, 1})
    if (const std::optional<Axes> labels = labelsBeforeMove(op, side)) {
      rewriter.modifyOpInPlace(op, [&] {
        op->setOperand(side, op->getOperand(side).getDefiningOp()->getOperand(0));
        side == 0 ? op.setLhsLabels(*labels) : op.setRhsLabels(*labels);
      });
      changed = true;
    }
  return success(changed);
}

void ContractOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Contract;
  instruction.lists = {getLhsLabels().vec(), getRhsLabels().vec()};
}

} // namespace ringsmith::fhe
