#include "dialects/fhe/Stencil.h"

#include "dialects/rs/Tables.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {

Stencil::Stencil(StencilOp op) : frame(shapeOf(op.getInputs()), shapeOf(op), op.getCarried()) {
  taps.resize(*llvm::max_element(op.getTaps()) + 1);
  const DenseF64ArrayAttr imaginary = op.getImaginaryAttr();
  for (auto [k, tap, row, column, real] : llvm::enumerate(
           op.getTaps(), op.getRows(), op.getColumns(), rs::readWeights(op.getWeights())))
    taps[tap].weights.push_back({row, column, {real, imaginary ? imaginary[k] : 0}});
  for (auto [tap, row, column] :
       llvm::zip(op.getPlaceTaps(), op.getPlaceRows(), op.getPlaceColumns()))
    taps[tap].places.push_back({row, column, 1});
}

// An axis of the array between the two maps belongs to the weights if only the matrix is active
// along it, and to the places if only the move is. Those along which both are number the taps.
Stencil::Stencil(const LinearMap &matrix, const LinearMap &move)
    : frame(move.from, matrix.to, composedAxes(matrix, move)) {
  const Axes rows = frame.rowStrides(), columns = frame.columnStrides();
  const Axes read = matrix.columnStrides(), written = move.rowStrides();
  // What a step along each of those axes adds to a tap, a weight's column and a place's row.
  Axes toTap(read.size()), toColumn(read.size()), toRow(read.size());
  for (auto [axis, role] : llvm::enumerate(move.axes)) {
    toTap[axis] = read[axis] != 0 ? written[axis] : 0;
    toColumn[axis] = role >= 0 ? columns[role] : 0;
  }
  for (auto [axis, role] : llvm::enumerate(matrix.axes))
    if (role >= 0)
      toRow[role] = rows[axis];

  std::map<int64_t, Tap> byNumber;
  const Axes matrixRows = matrix.rowStrides(), moveColumns = move.columnStrides();
  for (const Term &term : matrix.terms) {
    const Axes index = unravel(term.column, matrix.from, read);
    byNumber[dot(index, toTap)].weights.push_back(
        {dot(unravel(term.row, matrix.to, matrixRows), rows), dot(index, toColumn), term.weight});
  }
  for (const Term &term : move.terms) {
    const Axes index = unravel(term.row, move.to, written);
    byNumber[dot(index, toTap)].places.push_back(
        {dot(index, toRow), dot(unravel(term.column, move.from, moveColumns), columns),
         term.weight});
  }
  for (auto &[number, tap] : byNumber)
    taps.push_back(std::move(tap));
}

int64_t Stencil::countTerms() const {
  int64_t count = 0;
  for (const Tap &tap : taps)
    count += std::ssize(tap.weights) * std::ssize(tap.places);
  return count;
}

int64_t Stencil::countEntries() const {
  int64_t count = 0;
  for (const Tap &tap : taps)
    count += std::ssize(tap.weights) + std::ssize(tap.places);
  return count;
}

// Padding that repeats the edge lets the taps u = -1 and u = 0 both read pixel 0 for pixel 0. That
// place then gets a tap of its own, whose weights are the sums of theirs.
bool Stencil::normalize(const Arithmetic &arithmetic) {
  // The taps that have a place, each with the two parts of its weight there.
  using Mixture = std::vector<std::tuple<size_t, long double, long double>>;
  std::map<std::pair<int64_t, int64_t>, Mixture> mixtures;
  for (auto [number, tap] : llvm::enumerate(taps))
    for (const Term &place : tap.places)
      mixtures[{place.row, place.column}].emplace_back(number, place.weight.real(),
                                                       place.weight.imag());
  std::map<Mixture, std::vector<Term>> places;
  for (const auto &[place, mixture] : mixtures)
    places[mixture].push_back({place.first, place.second, 1});

  std::vector<Tap> mixed;
  for (auto &[mixture, own] : places) {
    LinearMap sum = frame;
    for (const auto &[number, real, imaginary] : mixture)
      for (const Term &term : taps[number].weights)
        sum.terms.push_back(
            {term.row, term.column, arithmetic.mul({term.weight}, {{real, imaginary}}).value});
    sum.collect(arithmetic);
    if (!llvm::all_of(sum.terms, [](const Term &term) { return isFinite(term.weight); }))
      return false;
    if (!sum.terms.empty())
      mixed.push_back({std::move(sum.terms), std::move(own)});
  }
  taps = std::move(mixed);
  return !taps.empty();
}

StencilOp Stencil::build(Builder &builder, Value input) const {
  std::vector<int64_t> weightTaps, rows, columns, placeTaps, placeRows, placeColumns;
  std::vector<long double> real;
  std::vector<double> imaginary;
  for (auto [number, tap] : llvm::enumerate(taps)) {
    weightTaps.insert(weightTaps.end(), tap.weights.size(), static_cast<int64_t>(number));
    for (const Term &term : tap.weights) {
      rows.push_back(term.row);
      columns.push_back(term.column);
      real.push_back(term.weight.real());
      imaginary.push_back(static_cast<double>(term.weight.imag()));
    }
    placeTaps.insert(placeTaps.end(), tap.places.size(), static_cast<int64_t>(number));
    for (const Term &place : tap.places) {
      placeRows.push_back(place.row);
      placeColumns.push_back(place.column);
    }
  }
  const bool isComplex = llvm::any_of(imaginary, [](double part) { return part != 0; });
  return StencilOp::create(builder, builder.type(frame.to, isSecret(input)), input, frame.axes,
                           weightTaps, rows, columns, rs::getWeightsAttr(builder, real),
                           isComplex ? builder.getDenseF64ArrayAttr(imaginary) : nullptr, placeTaps,
                           placeRows, placeColumns, /*bound=*/nullptr);
}

} // namespace ringsmith::fhe
