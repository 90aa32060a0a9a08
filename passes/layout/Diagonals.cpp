#include "passes/layout/Diagonals.h"

using namespace mlir;

namespace ringsmith::layout {

LocatedMap::LocatedMap(Operation *op, rs::RingAttr ring)
    : terms(op), result(op->getResult(0), terms.view.result, countEntries()),
      kept(slotMask(result.packing.layout)), ring(ring), slots(ring) {
  for (auto [input, axes] : llvm::zip(op->getOperands(), terms.view.operands))
    operands.emplace_back(input, axes, countEntries() / op->getNumOperands());
}

__attribute__((always_inline)) inline void LocatedMap::addToDiagonal(Group &group,
                                                                     const Located &first,
                                                                     int64_t count, bool isUniform,
                                                                     double largest) const {
  uint32_t &number = group.numbers[first];
  if (number == DiagonalNumbers::none) {
    number = group.diagonals.size();
    group.diagonals.push_back({{first.operand, first.out, first.in, first.move}, first.weight});
  }
  if (!terms.isDense())
    group.ofTerms.push_back(number);
  Diagonal &diagonal = group.diagonals[number];
  diagonal.isUniform = diagonal.isUniform && isUniform && first.weight == diagonal.weight;
  diagonal.largest = std::max(diagonal.largest, largest);
  diagonal.terms += count;
}

Group LocatedMap::findDiagonals(uint32_t folded, const Folding &folding) {
  Group group(folded, folding, {result, operands, slots.count(), countEntries()});
  if (terms.stencil)
    addBundles(group, *terms.stencil);
  else
    addTerms(group);
  return group;
}

void LocatedMap::addBundles(Group &group, const fhe::Stencil &stencil) const {
  group.bundles = Bundles(stencil, [&](const fhe::Term &term) {
    const Located located = locate(group.folding, 0, term.row, term.column, term.weight);
    group.isComplex |= located.weight.imag() != 0;
    return located;
  });
  group.bundles.forEachPair([&](const Bundle &weights, const Bundle &places) {
    const Located &a = weights.members.front(), &b = places.members.front();
    const Located first{
        0,           a.row + b.row,       a.out + b.out,
        a.in + b.in, a.target | b.target, slots.between(slots.add(a.move, b.move), 0, usedBy(0)),
        a.weight};
    addToDiagonal(group, first, std::ssize(weights.members) * std::ssize(places.members),
                  weights.isUniform, weights.largest);
  });
  for (const auto [out, sum] : group.bundles.largestRowSums())
    group.rowSums[{0, out}] = sum;
}

void LocatedMap::addTerms(Group &group) {
  std::vector<double> sums(terms.isDense() ? terms.view.result.size : 0);
  // A sparse op's terms come row by row, and in a row operand by operand.
  int64_t row = -1;
  std::pair<uint32_t, int32_t> current{0, -1};
  double sum = 0, *most = nullptr;
  forEachTerm(group, [&](const Located &term) __attribute__((always_inline)) {
    const double size = magnitudeOf(term.weight);
    addToDiagonal(group, term, 1, /*isUniform=*/true, size);
    group.isComplex |= term.weight.imag() != 0;
    if (std::exchange(row, term.row) != row || term.operand != current.first)
      sum = 0;
    if (std::exchange(current, {term.operand, term.out}) != current)
      most = &group.rowSums[current];
    *most = std::max(*most, (terms.isDense() ? sums[term.row] : sum) += size);
  });
}

bool LocatedMap::isScalar(const Diagonal &diagonal, uint32_t varying) const {
  if (!diagonal.isUniform || diagonal.weight.imag() != 0)
    return false;
  if (diagonal.move != 0)
    return diagonal.terms == int64_t{1} << std::popcount(varying);
  int64_t live = 0;
  for (uint32_t slot = varying; live <= diagonal.terms; slot = (slot - 1) & varying) {
    live += operands[diagonal.operand].isPadding({diagonal.in, slot}) ? 0 : 1;
    if (slot == 0)
      break;
  }
  return live == diagonal.terms;
}

// A sum over bits that lie under one of the result's leaves partial sums beside the whole ones,
// and a mask must clear those, which spends a level. There are two ways to save it:
//
// - x.mean(axis=1) has the weight 1/n in every term. The mask takes it, and the diagonal is 1.
// - The terms move to the first slot along those bits. That is free for x[:, 3], and makes up to
//   twice the diagonals for each bit otherwise.
Group LocatedMap::chooseGroup(uint32_t folded) {
  // A level slows all that comes before it. That is worth this many times the diagonals, or this
  // many.
  constexpr size_t mostGrowth = 16, fewDiagonals = 4096;
  const uint32_t interior = slots.interior(folded, kept);
  Group summed = findDiagonals(folded, {folded});
  if (interior == 0 || summed.diagonals.empty())
    return summed;
  const fhe::Scalar weight = summed.diagonals.front().weight;
  const auto sharesWeight = [&](const Diagonal &own) {
    return own.isUniform && own.weight == weight;
  };
  const auto needsNoMask = [&](const Diagonal &own) { return isScalar(own, result.mask | folded); };
  const bool isUniform = llvm::all_of(summed.diagonals, sharesWeight);
  const bool isFree = llvm::all_of(summed.diagonals, needsNoMask) &&
                      (isUniform || llvm::none_of(summed.diagonals, [&](const Diagonal &own) {
                         return ring.spendsLevel(own.weight.real());
                       }));
  if (!isFree) {
    Group moved = findDiagonals(folded, {folded & ~interior, interior});
    if (moved.diagonals.size() <= std::max(mostGrowth * summed.diagonals.size(), fewDiagonals))
      return moved;
  }
  return isUniform ? findDiagonals(folded, {folded, 0, weight}) : summed;
}

} // namespace ringsmith::layout
