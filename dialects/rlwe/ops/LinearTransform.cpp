// rlwe.linear_transform.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {
namespace {

rs::Work workWith(LinearTransformOp op, const Rules &rules, bool hoistingTwice) {
  const KeyUse &use = rules.useOf(op);
  rs::Switches babies = use.first, giants = use.later;
  const rs::SwitchShape shape = switchShapeOf(op, rules);
  const auto parts = static_cast<double>(rules.parts(1));
  const double primes = shape.primes + (hoistingTwice ? shape.special : 0);
  rs::Work work = rules.noWork();
  if (hoistingTwice) {
    // Only the part that a giant step switches loses the special primes before it.
    babies.sums = giants.sums = 0;
    work.divide(giants.count, shape);
    work.divide(static_cast<double>(batchOf(op)) * parts, shape);
  }
  work.switchKeys(babies, shape);
  work.multiply(static_cast<double>(op.getRows().size()) * parts * primes,
                use.sums * parts * primes);
  work.launch(1);
  work.switchKeys(giants, shape);
  for (const Value plain : op.getPlains())
    addPlaintexts(work, plain, primes);
  return work;
}

/// Independent errors add up by their squares. Those of the input and of the baby steps meet a row
/// of weights whose squares sum to the norm's. Those of the diagonals each meet a slot of the
/// input.
void describeUnitary(LinearTransformOp op, NoiseTerms &noise) {
  const Rules &rules = noise.rules;
  const Value input = op.getInputs().front();
  const CiphertextType from = typeOf(input), to = op.getType();
  const Gadget *gadget = rules.gadgetOf(op);
  auto diagonals = op.getPlains().front().getDefiningOp<PlaintextOpInterface>();
  Multiplier matrix =
      rules.plaintext(boundAt(diagonals.getBoundsAttr(), 0), diagonals.getPeriod(), from, to);
  matrix.size = *op.getNorm();
  for (Source &error : matrix.errors)
    error.amount *= std::sqrt(static_cast<long double>(batchOf(op.getPlains().front())));

  const double giants = rules.useOf(op).later.count / static_cast<double>(batchOf(op));
  for (int64_t row = 0; row < batchOf(op); ++row) {
    NoiseTerms::Read read = noise.weighed(input, row);
    read.gained.push_back(rules.keySwitch(from, to.getLevel(), gadget));
    noise.multiply(row, read, matrix);
    noise.add(row, {rules.keySwitch(to, to.getLevel(), gadget)}, std::sqrt(giants));
    noise.add(row, {rules.rounding(to)});
  }
}

} // namespace

LogicalResult LinearTransformOp::verify() {
  const size_t count = getRows().size();
  if (!llvm::all_equal({count, getGiants().size(), getColumns().size(), getBabies().size(),
                        getDiagonals().size(),
                        static_cast<size_t>(cast<DenseArrayAttr>(getWeights()).size())}) ||
      getOverlaps().size() != getInputs().size())
    return emitOpError("needs an entry of each table for each term, and an overlap for each input");
  if (failed(verifyGalois(*this, getBabies())) || failed(verifyGalois(*this, getGiants())) ||
      failed(rs::verifyTable(*this, "rows", getRows(), count, batchOf(*this))) ||
      failed(rs::verifyTable(*this, "sources", getSources(), count,
                             static_cast<int64_t>(getInputs().size()))))
    return failure();
  if (llvm::all_of(llvm::concat<const int32_t>(getBabies(), getGiants()),
                   [](int32_t element) { return element == 1; }))
    return emitOpError("must move something");
  for (auto [source, column, diagonal] : llvm::zip(getSources(), getColumns(), getDiagonals()))
    if (column < 0 || column >= batchOf(getInputs()[source]) || diagonal < TransformTerm::scalar ||
        diagonal >= batchOf(getPlains()[source]))
      return emitOpError("has a term whose column or diagonal is out of range");
  if (getNorm() && (getInputs().size() != 1 || getRows() != getColumns()))
    return emitOpError("has a norm, and so must keep the ciphertexts of one input apart");
  return success();
}

std::vector<TransformTerm> LinearTransformOp::getTerms() {
  std::vector<TransformTerm> terms;
  terms.reserve(getRows().size());
  for (auto [row, giant, source, column, baby, diagonal, weight] :
       llvm::zip(getRows(), getGiants(), getSources(), getColumns(), getBabies(), getDiagonals(),
                 rs::readWeights(getWeights())))
    terms.push_back({{row, giant}, source, {column, baby}, diagonal, weight});
  return terms;
}

unsigned LinearTransformOp::getDepth() { return 1; }

KeyUse LinearTransformOp::getKeyUse() {
  std::vector<Steps> babies(getInputs().size());
  Steps giants;
  for (auto [row, giant, source, column, baby] :
       llvm::zip(getRows(), getGiants(), getSources(), getColumns(), getBabies())) {
    babies[source].add({column, baby});
    giants.add({row, giant});
  }
  // A baby step shares its source's ModUp, and a giant step its result's ModDown.
  const auto switchesOf = [](const Steps &steps, bool areBabies) {
    DenseSet<int32_t> shared;
    for (const Step step : steps.list)
      if (step.galois != 1)
        shared.insert(step.ciphertext);
    const auto count = static_cast<double>(steps.rotations),
               fewer = static_cast<double>(shared.size());
    return areBabies ? rs::Switches{fewer, count, count} : rs::Switches{count, count, fewer};
  };
  KeyUse use{keysAmong(llvm::to_vector(llvm::concat<const int32_t>(getBabies(), getGiants()))),
             {},
             switchesOf(giants, false),
             static_cast<double>(giants.size())};
  for (const Steps &own : babies)
    use.first.add(switchesOf(own, true));
  return use;
}

// This holds for both kinds of hoisting. Hoisting twice saves the baby steps' roundings, and adds
// one at the end.
void LinearTransformOp::describeNoise(NoiseTerms &noise) {
  if (getNorm())
    return describeUnitary(*this, noise);
  const Rules &rules = noise.rules;
  const Gadget *gadget = rules.gadgetOf(*this);
  const auto switchAt = [&](CiphertextType scale) {
    return rules.keySwitch(scale, getType().getLevel(), gadget);
  };
  const auto babyNoise =
      llvm::map_to_vector(getInputs(), [&](Value input) { return switchAt(typeOf(input)); });

  std::vector<std::vector<NoiseTerms::PlainProduct>> products(getInputs().size());
  Steps giants;
  for (const TransformTerm &term : getTerms()) {
    const Value input = getInputs()[term.source];
    NoiseTerms::Read read = noise.weighed(input, term.baby.ciphertext);
    if (term.baby.galois != 1)
      read.gained.push_back(babyNoise[term.source]);
    if (term.diagonal == TransformTerm::scalar)
      noise.multiply(term.giant.ciphertext, read,
                     rules.scalar(term.weight, typeOf(input), getType()));
    else
      products[term.source].push_back({term.giant.ciphertext, std::move(read), term.diagonal});
    giants.add(term.giant);
  }
  for (auto [own, plain, overlap] : llvm::zip(products, getPlains(), getOverlaps()))
    noise.multiply(own, plain, overlap);

  const Sources giantNoise{switchAt(getType())};
  for (const Step giant : giants.list)
    noise.add(giant.ciphertext, giantNoise, giant.galois == 1 ? 0 : 1);
  for (int64_t row = 0; row < batchOf(*this); ++row)
    noise.add(row, {rules.rounding(getType())});
}

bool LinearTransformOp::hoistsTwice(const Rules &rules) {
  return workWith(*this, rules, true).kernelSeconds() <
         workWith(*this, rules, false).kernelSeconds();
}

void LinearTransformOp::addWork(rs::Work &work, const Rules &rules) {
  work.add(workWith(*this, rules, hoistsTwice(rules)));
  addDescents(work, *this, rules);
}

} // namespace ringsmith::rlwe
