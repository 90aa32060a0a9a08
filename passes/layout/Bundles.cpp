#include "passes/layout/Bundles.h"

#include "llvm/ADT/MapVector.h"

#include <set>

using namespace mlir;

namespace ringsmith::layout {

static std::vector<Bundle> bundle(ArrayRef<fhe::Term> terms,
                                  function_ref<Located(const fhe::Term &)> locate) {
  std::vector<Bundle> bundles;
  DenseMap<std::tuple<int32_t, int32_t, uint32_t>, size_t> numbers;
  for (const Located term : llvm::map_range(terms, locate)) {
    const auto [entry, isNew] = numbers.try_emplace({term.out, term.in, term.move}, bundles.size());
    Bundle &own = isNew ? bundles.emplace_back() : bundles[entry->second];
    own.members.push_back(term);
    own.isUniform = own.isUniform && term.weight == own.members.front().weight;
    own.largest = std::max(own.largest, magnitudeOf(term.weight));
    own.hash.add(term.target, term.weight);
  }
  return bundles;
}

Bundles::Bundles(const fhe::Stencil &stencil, function_ref<Located(const fhe::Term &)> locate) {
  for (const fhe::Tap &tap : stencil.taps)
    taps.push_back({bundle(tap.weights, locate), bundle(tap.places, locate)});
}

// An element of the result is a row of the weights and a row of the places. Of the latter only its
// ciphertext and its taps matter, so all the pixels inside an image count as one.
DenseMap<int32_t, double> Bundles::largestRowSums() const {
  using Row = std::pair<int32_t, int64_t>;
  DenseMap<Row, SmallVector<size_t>> tapsOfRows;
  std::vector<llvm::MapVector<Row, double>> sumsOfTaps(taps.size());
  for (auto [number, tap, sums] : llvm::enumerate(taps, sumsOfTaps)) {
    for (const Bundle &places : tap.places)
      for (const Located &place : places.members)
        tapsOfRows[{place.out, place.row}].push_back(number);
    for (const Bundle &weights : tap.weights)
      for (const Located &term : weights.members)
        sums[{term.out, term.row}] += magnitudeOf(term.weight);
  }
  std::set<std::pair<int32_t, SmallVector<size_t>>> kinds;
  for (const auto &[row, own] : tapsOfRows)
    kinds.emplace(row.first, own);

  DenseMap<int32_t, double> largest;
  for (const auto &[out, own] : kinds) {
    DenseMap<Row, double> sums;
    for (const size_t number : own)
      for (const auto &[row, sum] : sumsOfTaps[number])
        sums[row] += sum;
    for (const auto &[row, sum] : sums) {
      double &most = largest[out + row.first];
      most = std::max(most, sum);
    }
  }
  return largest;
}

} // namespace ringsmith::layout
