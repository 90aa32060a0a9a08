// One pass of a bootstrap, for slots x of period n:
//
//   SlotToCoeff   the coefficients are x, in units in which level 0's modulus is the period
//   ModRaise      they are x + period * I, for small whole I, and have all primes again
//   CoeffToSlot   the slots are (x / period + I) / reach
//   EvalMod       they are period / 2 pi * sin(2 pi (x / period + I)), which is nearly x
//
// SlotToCoeff comes first, and not last. So it runs on few primes; real slots fill only half the
// coefficients, and take one sine in place of two; and each slot goes through the sine alone. Equal
// slots are then no worse than any others.

#include "passes/bootstrap/Steps.h"

#include <numbers>

using namespace mlir;

namespace ringsmith::bootstrap {

using layout::Summand;
using rlwe::batchOf;

/// Results leave at level 0 too, and need a sign and two bits to spare. And SlotToCoeff must not
/// shrink the slots, or its weights would take more bits.
static double leastModulus(rs::CircuitOp circuit, double period, unsigned slotBits) {
  constexpr int spareBits = 3;
  int bits = std::ilogb(period) + 2 - static_cast<int>(slotBits / 2);
  for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
    bits = std::max(bits, output.getBoundBits() + spareBits);
  return std::exp2(bits);
}

StepBuilder::StepBuilder(rs::CircuitOp circuit, Recipe own, bool isComplex, unsigned slotBits,
                         double given)
    : shared(circuit, /*sketch=*/false),
      builder(circuit.getLoc(), OpBuilder::atBlockBegin(circuit.getBody()), shared),
      recipe(std::move(own)), isComplex(isComplex), slotBits(slotBits),
      modulus(given != 0 ? given : leastModulus(circuit, recipe.period, slotBits)) {
  // The matrix from coefficients to slots is sqrt(n) times a unitary one. Reals come doubled from
  // `pack`, the trace adds up the copies of the slots, and `separate` doubles them.
  const double root = std::sqrt(std::exp2(slotBits));
  const double copies = std::exp2(shared.ring.getSlotBits() - slotBits);
  parts = recipe.magnification > 1 ? copies * (isComplex ? 1 : 2) : 1;
  double norm = root * modulus / recipe.period / (isComplex ? 1 : 2);
  const SmallVector<Stage> stages = stagesOf(slotBits);
  for (const Stage stage : stages)
    toCoefficients.push_back(
        buildDiagonals(builder, slotBits, stage, /*inverse=*/false, std::exchange(norm, 1)));
  norm = 1 / (root * modulus * copies * 2 * recipe.sine.reach);
  for (const Stage stage : llvm::reverse(stages))
    toSlots.push_back(
        buildDiagonals(builder, slotBits, stage, /*inverse=*/true, std::exchange(norm, 1)));
}

void StepBuilder::complete(rlwe::BootstrapOp op) {
  SmallVector<Value, 2> &passes = procedures[batchOf(op)];
  while (passes.size() < (recipe.magnification > 1 ? 2U : 1U))
    passes.push_back(buildProcedure(batchOf(op), passes.size()));
  op.getPassesMutable().assign(passes);
  op.setPeriod(recipe.period);
  op.setFitError(recipe.sine.error * recipe.period / (2 * std::numbers::pi) *
                 (isComplex ? std::numbers::sqrt2 : 1));
  op.setMagnification(recipe.magnification);
  op.setParts(parts);
}

// A pass leaves noise that a second one would not see: in the imaginary parts of reals, and in the
// differences between the copies of slots that repeat. So each of two passes gives only a part, and
// their sum is added to its conjugate and its copies, which cancels that noise.
Value StepBuilder::buildProcedure(int64_t batch, unsigned pass) {
  auto procedure = rs::ProcedureOp::create(builder, builder.getNoneType(), recipe.bound);
  const OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&procedure.getRegion(), {},
                                    SmallVector<Type>(pass + 1, builder.ciphertexts(batch)),
                                    SmallVector<Location>(pass + 1, builder.getLoc()));
  const Value input = body->getArgument(0);
  if (pass == 0) {
    rs::YieldOp::create(builder, buildPass(input, 1 / parts));
    return procedure;
  }
  const Value first = body->getArgument(1);
  std::vector<Summand> terms;
  for (int64_t row = 0; row < batch; ++row)
    terms.insert(terms.end(), {{row, input, row, recipe.magnification},
                               {row, first, row, -parts * recipe.magnification}});
  const Value residual = builder.sum(batch, terms);
  residual.getDefiningOp<rlwe::CombineOp>().setBounds(std::vector(batch, recipe.bound));
  const Value sum =
      builder.sum(batch, {first, buildPass(residual, 1 / parts / recipe.magnification)});
  rs::YieldOp::create(builder, trace(isComplex ? sum : builder.sum(batch, {sum, conjugate(sum)})));
  return procedure;
}

/// `share` times the slots.
Value StepBuilder::buildPass(Value input, double share) {
  const int64_t batch = batchOf(input);
  Value value = isComplex ? input : pack(input);
  for (const rlwe::FourierOp stage : toCoefficients)
    value = buildTransform(builder, value, stage);
  value = raise(value);
  for (const rlwe::FourierOp stage : toSlots)
    value = buildTransform(builder, value, stage);

  const SinePolynomial sine(shared.ring, builder.getLoc(), recipe.sine,
                            share * recipe.period / (2 * std::numbers::pi));
  value = sine.build(builder, separate(value, isComplex ? 2 * batch : batch));
  if (!isComplex)
    return value;
  const Value turned = timesI(value);
  std::vector<Summand> terms;
  for (int64_t row = 0; row < batch; ++row)
    terms.insert(terms.end(), {{row, value, 2 * row}, {row, turned, 2 * row + 1}});
  return builder.sum(batch, terms);
}

/// Each two ciphertexts a and b become 2 Re a + 2i Re b, which is (a + ib) + conj(a - ib). As a +
/// ib alone, each would gain the other's noise.
Value StepBuilder::pack(Value input) {
  const int64_t batch = batchOf(input), pairs = llvm::divideCeilSigned(batch, 2);
  const Value turned = batch > 1 ? timesI(input) : nullptr;
  std::vector<Summand> terms;
  for (int64_t index = 0; index < batch; ++index)
    for (const int64_t side : {0, 1})
      terms.push_back({(index & ~1) + side, index % 2 == 0 ? input : turned, index,
                       index % 2 == 1 && side == 1 ? -1.0L : 1.0L});
  std::vector<layout::Rotation> sums;
  for (int64_t pair = 0; pair < pairs; ++pair)
    sums.insert(sums.end(),
                {{pair, 2 * pair, 1}, {pair, 2 * pair + 1, shared.slots.conjugation()}});
  return builder.rotate(pairs, builder.sum(2 * pairs, terms), sums);
}

/// Only the sparse secret keeps the multiples small, and it is safe only under a small modulus. So
/// ciphertexts are under it for ModRaise alone, which is *encapsulation*. Slots that repeat have
/// zeros among their coefficients, which gain multiples too. The *trace*, a sum of the slots'
/// copies, clears those.
Value StepBuilder::raise(Value input) {
  const Type type = input.getType();
  const std::vector bounds(batchOf(input), modulus * recipe.sine.reach * std::sqrt(2 << slotBits));
  Value value = rlwe::SwitchSecretOp::create(builder, type, input, /*to_sparse=*/true, nullptr);
  value = rlwe::ModRaiseOp::create(builder, type, value, modulus, recipe.weight,
                                   builder.getDenseF64ArrayAttr(bounds));
  value = rlwe::SwitchSecretOp::create(builder, type, value, /*to_sparse=*/false, nullptr);
  return trace(value);
}

// At the top of the chain, three rotations that share their ModUp and ModDown take two thirds of
// the time of two in turn. So each op adds up four copies.
Value StepBuilder::trace(Value input) {
  constexpr uint32_t radix = 4;
  const uint32_t count = shared.slots.count();
  for (uint32_t period = 1U << slotBits; period < count; period *= radix) {
    std::vector<layout::Rotation> terms;
    for (const int64_t row : llvm::seq(batchOf(input)))
      for (uint32_t move = 0; move < std::min(radix * period, count); move += period)
        terms.push_back({row, row, shared.slots.galois(move)});
    input = builder.rotate(batchOf(input), input, terms);
  }
  return input;
}

/// The first `count` of: 2 Re w and 2 Im w, for each ciphertext w in turn.
Value StepBuilder::separate(Value input, int64_t count) {
  if (count == 1)
    return builder.rotate(1, input, {{0, 0, 1}, {0, 0, shared.slots.conjugation()}});
  const Value mirrored = conjugate(input);
  const Value turned = timesI(input), turnedMirror = timesI(mirrored);
  std::vector<Summand> terms;
  for (int64_t row = 0; row < count; ++row) {
    const bool isReal = row % 2 == 0;
    terms.push_back({row, isReal ? mirrored : turnedMirror, row / 2});
    terms.push_back({row, isReal ? input : turned, row / 2, isReal ? 1.0L : -1.0L});
  }
  return builder.sum(count, terms);
}

Value StepBuilder::conjugate(Value input) {
  std::vector<layout::Rotation> terms;
  for (const int64_t row : llvm::seq(batchOf(input)))
    terms.push_back({row, row, shared.slots.conjugation()});
  return builder.rotate(batchOf(input), input, terms);
}

Value StepBuilder::timesI(Value input) {
  return rlwe::TimesIOp::create(builder, input.getType(), input, nullptr);
}

} // namespace ringsmith::bootstrap
