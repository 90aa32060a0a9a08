#include "dialects/fhe/Gains.h"

using namespace mlir;

namespace ringsmith::fhe {

long double Gains::errorAt(Value operand, Index index) const {
  return errs(operand) ? errors.at(operand)[ranges.at(operand).offset(index)] : 0;
}

Table<Range> Gains::widened(Value operand) const {
  const Table<Range> &exact = ranges.at(operand);
  return Table<Range>::generate(
      exact.shape, [&](Index index) { return exact[index].widened(errorAt(operand, index)); });
}

void Gains::start(ArrayRef<int64_t> shape) {
  rows.shape = broadcastShape(shape, cells.shape);
  terms = rs::ErrorTerms(sizeOf(rows.shape));
  terms.cells = cells.data.size();
  if (terms.cells < terms.rows)
    forEachIndex(rows.shape, [&](Index index) { terms.cellOf.push_back(cells.offset(index)); });
}

void Gains::carry(Index to, Value operand, Index from, long double factor) {
  if (errs(operand))
    terms.carry(rows.offset(to), terms.operand(operand), ranges.at(operand).offset(from), factor);
}

void Gains::carryBySlopes(Value operand, const Table<Range> &slopes) {
  start(broadcastShape(slopes.shape, ranges.at(operand).shape));
  forEachIndex(rows.shape, [&](Index index) { carry(index, operand, index, slopes[index].error); });
}

Table<Range> withUnitError(const Table<Range> &inputs) {
  return inputs.map([](const Range &x) { return Range{x.low, x.high, x.radius, 1}; });
}

} // namespace ringsmith::fhe
