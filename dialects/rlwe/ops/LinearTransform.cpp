// rlwe.linear_transform.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {
namespace {

/// There may be millions of terms, so the search does not list them.
template <typename Visit>
void forEachTerm(LinearTransformOp op, const Visit &visit) {
  const std::vector<long double> weights = rs::readWeights(op.getWeights());
  auto next = weights.begin();
  for (auto [row, giant, source, column, baby, diagonal] :
       llvm::zip(op.getRows(), op.getGiants(), op.getSources(), op.getColumns(), op.getBabies(),
                 op.getDiagonals()))
    visit({{row, giant},
           source,
           {column, baby},
           diagonal,
           diagonal == TransformTerm::scalar ? *next++ : 1});
}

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
  const auto isShort = [&](Value plain) {
    return plain.getDefiningOp<PlaintextOpInterface>().getPeriod() * rs::shortRowRatio <=
           rules.setting.ring.degree;
  };
  const double share = llvm::all_of(op.getPlains(), isShort) ? rs::shortRowShare : 1;
  work.multiply(share * static_cast<double>(op.getRows().size()) * parts * primes,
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
                        getDiagonals().size()}) ||
      getOverlaps().size() != getInputs().size())
    return emitOpError("needs an entry of each table for each term, and an overlap for each input");
  if (cast<DenseArrayAttr>(getWeights()).size() !=
      llvm::count(getDiagonals(), TransformTerm::scalar))
    return emitOpError("needs a weight for each term that has no diagonal");
  if (failed(verifyGalois(*this, getBabies())) || failed(verifyGalois(*this, getGiants())) ||
      failed(rs::verifyTable(*this, "rows", getRows(), count, batchOf(*this))) ||
      failed(rs::verifyTable(*this, "sources", getSources(), count,
                             static_cast<int64_t>(getInputs().size()))))
    return failure();
  const auto stays = [](int32_t element) { return element == 1; };
  if (llvm::all_of(getBabies(), stays) && llvm::all_of(getGiants(), stays))
    return emitOpError("must move something");
  const auto inputs = llvm::map_to_vector(getInputs(), [](Value own) { return batchOf(own); });
  const auto plains = llvm::map_to_vector(getPlains(), [](Value own) { return batchOf(own); });
  for (auto [source, column, diagonal] : llvm::zip(getSources(), getColumns(), getDiagonals()))
    if (column < 0 || column >= inputs[source] || diagonal < TransformTerm::scalar ||
        diagonal >= plains[source])
      return emitOpError("has a term whose column or diagonal is out of range");
  if (getNorm() && (getInputs().size() != 1 || getRows() != getColumns()))
    return emitOpError("has a norm, and so must keep the ciphertexts of one input apart");
  return success();
}

std::vector<TransformTerm> LinearTransformOp::getTerms() {
  std::vector<TransformTerm> terms;
  terms.reserve(getRows().size());
  forEachTerm(*this, [&](const TransformTerm &term) { terms.push_back(term); });
  return terms;
}

unsigned LinearTransformOp::getDepth() { return 1; }

KeyUse LinearTransformOp::getKeyUse() {
  std::vector<Steps> babies(getInputs().size());
  Steps giants;
  forEachTerm(*this, [&](const TransformTerm &term) {
    babies[term.source].add(term.baby);
    giants.add(term.giant);
  });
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
  std::vector<int32_t> elements;
  for (const Steps &steps : llvm::concat<const Steps>(babies, ArrayRef(giants)))
    llvm::append_range(elements, llvm::map_range(steps.list, std::mem_fn(&Step::galois)));
  KeyUse use{
      keysAmong(elements), {}, switchesOf(giants, false), static_cast<double>(giants.size())};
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
  const SmallVector<Value> inputs(getInputs());
  // How each input's first ciphertext is read, if it stays and if it takes a baby step.
  const auto reads = llvm::map_to_vector(inputs, [&](Value input) {
    std::array both{noise.weighed(input, 0), noise.weighed(input, 0)};
    both[1].gained.push_back(switchAt(typeOf(input)));
    return both;
  });

  std::vector<std::vector<NoiseTerms::PlainProduct>> products(inputs.size());
  products.front().reserve(getRows().size());
  Steps giants;
  forEachTerm(*this, [&](const TransformTerm &term) {
    const NoiseTerms::PlainProduct product{term.giant.ciphertext, term.baby.ciphertext,
                                           term.diagonal,
                                           &reads[term.source][term.baby.galois != 1 ? 1 : 0]};
    if (term.diagonal == TransformTerm::scalar)
      noise.multiply(product.row, product.read(),
                     rules.scalar(term.weight, typeOf(inputs[term.source]), getType()));
    else
      products[term.source].push_back(product);
    giants.add(term.giant);
  });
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
