#include "dialects/fhe/LinearMap.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

template <typename IsActive>
Axes stridesOf(ArrayRef<int64_t> shape, const IsActive &isActive) {
  Axes strides(shape.size());
  int64_t stride = 1;
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis)
    if (shape[axis] != 1 && isActive(axis)) {
      strides[axis] = stride;
      stride *= shape[axis];
    }
  return strides;
}

/// The number of terms that `map` has once `axes` of its result are active.
double sizeIfActive(const LinearMap &map, ArrayRef<int64_t> axes) {
  auto size = static_cast<double>(map.terms.size());
  for (const int64_t axis : axes)
    if (map.axes[axis] != LinearMap::active)
      size *= ShapedType::isDynamic(map.to[axis]) ? INFINITY : static_cast<double>(map.to[axis]);
  return size;
}

/// `map` with `axes` of its result active. Its terms are not sorted.
LinearMap activate(const LinearMap &map, ArrayRef<int64_t> axes) {
  LinearMap wider(map.from, map.to, map.axes);
  Axes shape(map.to.size(), 1);
  for (const int64_t axis : axes) {
    wider.axes[axis] = LinearMap::active;
    shape[axis] = map.to[axis];
  }
  const Axes rows = wider.rowStrides();
  const Axes columns = wider.columnStrides();
  forEachProduct(map, shape, [&](const Axes &to, const Axes &from, const Term &term) {
    wider.terms.push_back({dot(to, rows), dot(from, columns), term.weight, term.error});
  });
  return wider;
}

/// If the terms are the same at each step along a result axis, a source axis or both together,
/// returns those of step 0, numbered without these axes. A stride of 0 stands for no axis.
std::optional<std::vector<Term>> factorOut(ArrayRef<Term> terms, int64_t extent, int64_t rowStride,
                                           int64_t columnStride) {
  if (std::ssize(terms) % extent != 0)
    return std::nullopt;
  const auto stepOf = [&](int64_t number, int64_t stride) { return number / stride % extent; };
  const auto without = [&](int64_t number, int64_t stride) {
    return stride == 0 ? number : number / (stride * extent) * stride + number % stride;
  };
  std::vector<Term> first;
  for (const Term &term : terms) {
    const int64_t step =
        rowStride ? stepOf(term.row, rowStride) : stepOf(term.column, columnStride);
    if (columnStride != 0 && step != stepOf(term.column, columnStride))
      return std::nullopt;
    const Term like{without(term.row, rowStride), without(term.column, columnStride), term.weight,
                    term.error};
    if (step == 0) {
      first.push_back(like);
      continue;
    }
    const auto found = llvm::lower_bound(first, like, precedes);
    if (found == first.end() || precedes(like, *found) || found->weight != like.weight)
      return std::nullopt;
    found->error = std::max(found->error, like.error);
  }
  if (std::ssize(first) * extent != std::ssize(terms))
    return std::nullopt;
  return first;
}

/// Each term of an outer map, under the row of the inner maps that it reads, and sorted by that.
using Readers = std::vector<std::pair<int64_t, const Term *>>;

/// `outer` after `inner`, not yet collected. Each product takes one from `room`, and there is no
/// result if that runs out.
std::optional<LinearMap> multiply(const LinearMap &outer, const Readers &readers,
                                  const LinearMap &inner, int64_t &room,
                                  const Arithmetic &arithmetic) {
  LinearMap result(inner.from, outer.to, composedAxes(outer, inner));
  const Axes columns = result.columnStrides();
  const Axes middle = outer.columnStrides();
  const Axes innerColumns = inner.columnStrides();
  // What a step along an axis that `inner` carries, and `outer` does not, adds to a column.
  const Axes passed = llvm::map_to_vector<4>(
      inner.axes, [&](int64_t role) { return role >= 0 ? columns[role] : 0; });

  // Both lists are sorted by inner row, and each skips ahead to the other.
  auto reader = readers.begin();
  for (auto term = inner.terms.begin(); term != inner.terms.end();) {
    reader = std::partition_point(reader, readers.end(),
                                  [&](const auto &entry) { return entry.first < term->row; });
    if (reader == readers.end())
      break;
    if (reader->first > term->row) {
      term = std::partition_point(term, inner.terms.end(),
                                  [&](const Term &t) { return t.row < reader->first; });
      continue;
    }
    const int64_t column = dot(unravel(term->column, inner.from, innerColumns), columns);
    for (auto next = reader; next != readers.end() && next->first == term->row; ++next) {
      const Term &use = *next->second;
      if (--room < 0)
        return std::nullopt;
      const Rounded weight = arithmetic.mul(use.rounded(), term->rounded());
      result.terms.push_back({use.row,
                              column + dot(unravel(use.column, outer.from, middle), passed),
                              weight.value, weight.error});
    }
    ++term;
  }
  return result;
}

/// Adds the terms of `map` to `sum`, or returns false. If their axes differ, it takes leave to
/// `widen` both, and does so only while that at most doubles their terms, or adds a handful.
bool join(LinearMap &map, LinearMap &sum, bool widen) {
  constexpr double mostGrowth = 2, handful = 16;
  Axes differing;
  for (int64_t axis = 0; axis < std::ssize(map.axes); ++axis)
    if (map.axes[axis] != sum.axes[axis])
      differing.push_back(axis);
  if (!differing.empty()) {
    const auto now = static_cast<double>(map.terms.size() + sum.terms.size());
    if (!widen ||
        sizeIfActive(map, differing) + sizeIfActive(sum, differing) > mostGrowth * now + handful)
      return false;
    map = activate(map, differing);
    sum = activate(sum, differing);
  }
  llvm::append_range(sum.terms, map.terms);
  return true;
}

} // namespace

LinearMap::LinearMap(ArrayRef<int64_t> from, ArrayRef<int64_t> to, ArrayRef<int64_t> axes,
                     std::vector<Term> terms)
    : from(from), to(to), axes(axes), terms(std::move(terms)) {
  for (auto [role, extent] : llvm::zip_equal(this->axes, to))
    role = extent == 1 ? active : role;
}

LinearMap LinearMap::scaling(ArrayRef<int64_t> from, ArrayRef<int64_t> to, Rounded weight) {
  Axes axes;
  for (auto [axis, extent] : llvm::enumerate(from))
    axes.push_back(extent == 1 ? repeated : static_cast<int64_t>(axis));
  return {from, to, axes, {{0, 0, weight.value, weight.error}}};
}

Axes LinearMap::rowStrides() const {
  return stridesOf(to, [&](int64_t axis) { return axes[axis] == active; });
}

Axes LinearMap::columnStrides() const {
  return stridesOf(from, [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
}

std::pair<Axes, Axes> LinearMap::stridesOfWeights(ArrayRef<int64_t> weightLabels,
                                                  ArrayRef<int64_t> sourceLabels) const {
  Axes rows, columns;
  for (const int64_t label : weightLabels) {
    const size_t axis = llvm::find(sourceLabels, label) - sourceLabels.begin();
    rows.push_back(label < std::ssize(to) ? rowStrides()[label] : 0);
    columns.push_back(axis < from.size() ? columnStrides()[axis] : 0);
  }
  return {rows, columns};
}

bool LinearMap::isScaling() const {
  const auto isZero = [](int64_t stride) { return stride == 0; };
  return llvm::all_of(rowStrides(), isZero) && llvm::all_of(columnStrides(), isZero);
}

bool LinearMap::isIdentity() const {
  return from == to && axes == scaling(from, to).axes && terms.size() == 1 &&
         terms[0].rounded() == Rounded{1};
}

bool LinearMap::hasWholeWeights() const {
  return llvm::all_of(terms, [](const Term &term) { return isWhole(term.weight); });
}

void LinearMap::collect(const Arithmetic &arithmetic) {
  if (!llvm::is_sorted(terms, precedes))
    llvm::sort(terms, precedes);
  size_t kept = 0;
  for (const Term &term : terms) {
    if (kept == 0 || precedes(terms[kept - 1], term)) {
      terms[kept++] = term;
      continue;
    }
    const Rounded sum = arithmetic.add(terms[kept - 1].rounded(), term.rounded());
    terms[kept - 1] = {term.row, term.column, sum.value, sum.error};
  }
  terms.resize(kept);
  std::erase_if(terms, [](const Term &term) { return term.rounded() == Rounded{0}; });
}

void LinearMap::tighten() {
  for (size_t axis = 0; axis < to.size() && terms.size() > 1; ++axis) {
    const int64_t rowStride = rowStrides()[axis];
    const Axes columns = columnStrides();
    const auto become = [&](int64_t role, int64_t columnStride) {
      auto fewer = factorOut(terms, to[axis], rowStride, columnStride);
      if (fewer) {
        terms = std::move(*fewer);
        axes[axis] = role;
      }
      return fewer.has_value();
    };
    if (rowStride == 0 || become(repeated, 0))
      continue;
    for (int64_t source = 0; source < std::ssize(from); ++source)
      if (columns[source] != 0 && from[source] == to[axis] && become(source, columns[source]))
        break;
  }
}

bool LinearMap::dropSummedAxis(size_t axis) {
  const int64_t stride = columnStrides()[axis];
  auto fewer = stride == 0 ? std::nullopt : factorOut(terms, from[axis], 0, stride);
  if (!fewer)
    return false;
  terms = std::move(*fewer);
  from.erase(from.begin() + axis);
  for (int64_t &role : axes)
    role -= role > static_cast<int64_t>(axis) ? 1 : 0;
  return true;
}

void merge(std::vector<LinearMap> &maps, const Arithmetic &arithmetic) {
  // The first round joins only maps with equal axes, which costs nothing.
  for (const bool widen : {false, true}) {
    std::vector<LinearMap> merged;
    for (LinearMap &map : maps)
      if (llvm::none_of(merged, [&](LinearMap &sum) { return join(map, sum, widen); }))
        merged.push_back(std::move(map));
    maps = std::move(merged);
    for (LinearMap &map : maps) {
      map.collect(arithmetic);
      map.tighten();
    }
    std::erase_if(maps, [](const LinearMap &map) { return map.terms.empty(); });
    if (maps.size() < 2)
      return;
  }
}

Axes composedAxes(const LinearMap &outer, const LinearMap &inner) {
  return llvm::map_to_vector<4>(outer.axes,
                                [&](int64_t role) { return role >= 0 ? inner.axes[role] : role; });
}

std::optional<std::vector<LinearMap>> compose(const LinearMap &outer, ArrayRef<LinearMap> inners,
                                              int64_t limit, const Arithmetic &arithmetic) {
  std::vector<LinearMap> results;
  if (inners.empty())
    return results;
  // Where the inner maps are active, the outer one can carry nothing.
  Axes needed;
  for (auto [axis, role] : llvm::enumerate(outer.axes))
    if (role >= 0 && inners[0].axes[role] == LinearMap::active)
      needed.push_back(static_cast<int64_t>(axis));
  if (!needed.empty() && !outer.isScaling() &&
      sizeIfActive(outer, needed) > static_cast<double>(limit))
    return std::nullopt;
  const LinearMap wide = activate(outer, needed);

  const Axes middle = wide.columnStrides();
  const Axes innerRows = inners[0].rowStrides();
  Readers readers;
  readers.reserve(wide.terms.size());
  for (const Term &term : wide.terms)
    readers.emplace_back(dot(unravel(term.column, wide.from, middle), innerRows), &term);
  llvm::sort(readers);

  // Like terms may collect, as in a product of dense matrices, but not without end.
  constexpr int64_t mostProductsPerTerm = 48;
  int64_t room = limit > LinearMap::maxTerms
                     ? limit
                     : std::min(LinearMap::maxTerms, mostProductsPerTerm * limit);
  for (const LinearMap &inner : inners) {
    std::optional<LinearMap> result = multiply(wide, readers, inner, room, arithmetic);
    if (!result)
      return std::nullopt;
    result->collect(arithmetic);
    result->tighten();
    results.push_back(std::move(*result));
  }
  return results;
}

} // namespace ringsmith::fhe
