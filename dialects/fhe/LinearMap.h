// Sparse linear maps between arrays, whose size follows only the axes along which they vary.

#pragma once

#include "dialects/fhe/Arithmetic.h"

#include <optional>

namespace ringsmith::fhe {

struct Term {
  int64_t row, column;
  Scalar weight;
  /// What rounding has moved the weight by, at most. A term with an error may have weight 0.
  double error = 0;

  Rounded rounded() const { return {weight, error}; }
};

inline bool precedes(const Term &a, const Term &b) {
  return std::pair(a.row, a.column) < std::pair(b.row, b.column);
}

/// One operand's share of a `fhe.linear`, with rows and columns numbered as there, except that the
/// result may repeat along any axis. For x of 5 x 3, the map to x[:, ::-1] has the axes
/// [0, active] and the three terms (0, 2), (1, 1) and (2, 0), which serve all five rows.
struct LinearMap {
  static constexpr int64_t active = -1, repeated = -2;
  /// No map is built from more products than this, unless the circuit spells them out.
  static constexpr int64_t maxTerms = int64_t{1} << 22;

  /// An axis of extent 1 is made active, so that equal maps have equal axes.
  LinearMap(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to, llvm::ArrayRef<int64_t> axes,
            std::vector<Term> terms = {});

  /// Multiplies by `weight`, and broadcasts.
  static LinearMap scaling(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to,
                           Rounded weight = {1});

  /// What a step along each axis adds to the number of a row, or of a column. It is 0 unless the
  /// axis is active.
  Axes rowStrides() const;
  Axes columnStrides() const;
  /// For a map that is a contract: what a step along each axis of its weights adds to the row, and
  /// to the column.
  std::pair<Axes, Axes> stridesOfWeights(llvm::ArrayRef<int64_t> weightLabels,
                                         llvm::ArrayRef<int64_t> sourceLabels) const;

  /// Whether no element moves along an active axis: one weight serves the whole array.
  bool isScaling() const;
  bool isIdentity() const;
  bool hasWholeWeights() const;

  /// Sorts the terms, adds like ones and drops exact zeros.
  void collect(const Arithmetic &arithmetic);
  /// Carries or repeats every axis that can be. The terms must be collected.
  void tighten();
  /// If the map sums along this axis of its source, makes it the map from that sum instead.
  bool dropSummedAxis(size_t axis);

  Axes from, to;
  /// For each axis of the result: the source's axis that it carries, `active` or `repeated`.
  Axes axes;
  std::vector<Term> terms;
};

/// Replaces `maps`, of one source and one result, by as few as add up to the same without growing
/// much. They leave collected and tight, and none is zero.
void merge(std::vector<LinearMap> &maps, const Arithmetic &arithmetic);

/// The `axes` of `outer` after `inner`.
Axes composedAxes(const LinearMap &outer, const LinearMap &inner);

/// `outer` after each of `inners`, which have the same active result axes; or nothing, if that
/// plainly takes more than `limit` terms.
std::optional<std::vector<LinearMap>> compose(const LinearMap &outer,
                                              llvm::ArrayRef<LinearMap> inners, int64_t limit,
                                              const Arithmetic &arithmetic);

/// The entries of `index` times `strides`, added up.
inline int64_t dot(llvm::ArrayRef<int64_t> index, llvm::ArrayRef<int64_t> strides) {
  int64_t sum = 0;
  for (size_t axis = 0; axis < index.size(); ++axis)
    sum += index[axis] * strides[axis];
  return sum;
}

/// The index that has `number` under `strides`, and 0 where a stride is 0.
inline Axes unravel(int64_t number, llvm::ArrayRef<int64_t> shape,
                    llvm::ArrayRef<int64_t> strides) {
  Axes index(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (strides[axis] != 0)
      index[axis] = number / strides[axis] % shape[axis];
  return index;
}

/// Calls `body(result index, source index, term)` for each product that `map` adds to an array of
/// `shape`: the result's shape, but that it may be 1 along axes that are not active.
template <typename Body>
void forEachProduct(const LinearMap &map, llvm::ArrayRef<int64_t> shape, const Body &body) {
  const Axes rows = map.rowStrides();
  const Axes columns = map.columnStrides();
  Axes passive(shape);
  for (auto [extent, role] : llvm::zip(passive, map.axes))
    extent = role == LinearMap::active ? 1 : extent;
  for (const Term &term : map.terms) {
    Axes to = unravel(term.row, map.to, rows);
    Axes from = unravel(term.column, map.from, columns);
    forEachIndex(passive, [&](llvm::ArrayRef<int64_t> index) {
      for (auto [axis, role] : llvm::enumerate(map.axes)) {
        if (role != LinearMap::active)
          to[axis] = index[axis];
        if (role >= 0)
          from[role] = index[axis];
      }
      body(to, from, term);
    });
  }
}

} // namespace ringsmith::fhe
