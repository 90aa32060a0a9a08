#include "passes/layout/Transform.h"

using namespace mlir;

namespace ringsmith::layout {
namespace {

using rlwe::Step;
using rlwe::TransformTerm;

/// Under an earlier manifest, a rotation that takes several keys cannot be a step of a whole op.
bool suitsWholeOp(const TransformPart &part, const Routes &routes) {
  bool rotates = false;
  for (const TransformTerm &term : part.terms)
    for (const Step step : {term.baby, term.giant}) {
      rotates |= step.galois != 1;
      if (routes.takesSeveralSteps(step.galois))
        return false;
    }
  return part.plain && rotates;
}

Value buildWhole(SlotBuilder &builder, int64_t batch, ArrayRef<TransformPart> parts) {
  SmallVector<Value> inputs, plains;
  std::vector<long double> weights;
  std::vector<double> overlaps;
  size_t count = 0;
  for (const TransformPart &part : parts) {
    inputs.push_back(part.input);
    plains.push_back(part.plain);
    overlaps.push_back(builder.shared.ring.isExact() ? 1 : std::min(part.overlap, 1.0));
    count += part.terms.size() * part.outs.size();
    for (const TransformTerm &term : part.terms)
      if (term.diagonal == TransformTerm::scalar)
        weights.insert(weights.end(), part.outs.size(), term.weight);
  }
  // Fresh memory costs more than going over the terms again, so all tables are made in one buffer.
  std::vector<int32_t> buffer(count);
  const auto table = [&](auto field) {
    auto next = buffer.begin();
    for (const TransformPart &part : parts)
      part.forEachTerm([&](TransformTerm term) {
        term.source = static_cast<int32_t>(&part - parts.data());
        *next++ = field(term);
      });
    return builder.getDenseI32ArrayAttr(buffer);
  };
  return rlwe::LinearTransformOp::create(
      builder, builder.ciphertexts(batch), inputs, plains,
      table([](const auto &term) { return term.giant.ciphertext; }),
      table([](const auto &term) { return term.giant.galois; }),
      table([](const auto &term) { return term.source; }),
      table([](const auto &term) { return term.baby.ciphertext; }),
      table([](const auto &term) { return term.baby.galois; }),
      table([](const auto &term) { return term.diagonal; }), rs::getWeightsAttr(builder, weights),
      builder.getDenseF64ArrayAttr(overlaps), nullptr, nullptr);
}

/// The batch that holds some steps. If none moves, the ciphertexts keep their own numbers.
class StepBatch {
public:
  void add(Step step) { steps.add(step); }
  int64_t size(int64_t unmoved) const { return steps.rotations > 0 ? steps.size() : unmoved; }
  int64_t indexOf(Step step) { return steps.rotations > 0 ? steps.add(step) : step.ciphertext; }

  /// From a batch of ciphertexts to their baby steps.
  Value spread(SlotBuilder &builder, Value input) const {
    std::vector<Rotation> terms;
    terms.reserve(steps.list.size());
    for (const Step step : steps.list)
      terms.push_back({std::ssize(terms), step.ciphertext, step.galois});
    return steps.rotations > 0 ? builder.rotate(steps.size(), input, terms) : input;
  }

  /// From the sums that are to take giant steps to a batch of results.
  Value gather(SlotBuilder &builder, Value sums, int64_t batch) const {
    std::vector<Rotation> terms;
    terms.reserve(steps.list.size());
    for (const Step step : steps.list)
      terms.push_back({step.ciphertext, std::ssize(terms), step.galois});
    return steps.rotations > 0 ? builder.rotate(batch, sums, terms) : sums;
  }

private:
  rlwe::Steps steps;
};

/// Adds the products of one part's baby steps and diagonals to `summands`, by their giant steps.
void multiplyPart(SlotBuilder &builder, const TransformPart &part, StepBatch &giants,
                  std::vector<Summand> &summands) {
  StepBatch babies;
  part.forEachTerm([&](const TransformTerm &term) { babies.add(term.baby); });
  const Value moved = babies.spread(builder, part.input);

  llvm::MapVector<int64_t, int64_t> sums;
  Products products;
  part.forEachTerm([&](const TransformTerm &term) {
    const int64_t row = giants.indexOf(term.giant);
    if (term.diagonal == TransformTerm::scalar)
      summands.push_back({row, moved, babies.indexOf(term.baby), term.weight});
    else
      products.add(sums.insert({row, sums.size()}).first->second, babies.indexOf(term.baby),
                   term.diagonal);
  });
  if (sums.empty())
    return;
  const Value product = builder.dot(std::ssize(sums), moved, part.plain, products, part.overlap);
  for (const auto &[row, index] : sums)
    summands.push_back({row, product, index});
}

Value buildStepwise(SlotBuilder &builder, int64_t batch, ArrayRef<TransformPart> parts) {
  StepBatch giants;
  for (const TransformPart &part : parts)
    part.forEachTerm([&](const TransformTerm &term) { giants.add(term.giant); });
  std::vector<Summand> summands;
  for (const TransformPart &part : parts)
    multiplyPart(builder, part, giants, summands);
  return giants.gather(builder, builder.sum(giants.size(batch), summands), batch);
}

} // namespace

Value buildTransform(SlotBuilder &builder, int64_t batch, std::vector<TransformPart> parts) {
  const auto rest = std::ranges::stable_partition(
      parts, [&](const TransformPart &part) { return suitsWholeOp(part, builder.shared.routes); });
  const ArrayRef<TransformPart> whole = ArrayRef(parts).drop_back(rest.size());
  SmallVector<Value> sums;
  if (!whole.empty())
    sums.push_back(buildWhole(builder, batch, whole));
  if (!rest.empty())
    sums.push_back(buildStepwise(builder, batch, ArrayRef(parts).take_back(rest.size())));
  return builder.sum(batch, sums);
}

} // namespace ringsmith::layout
