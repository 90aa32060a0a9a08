// What the attributes of the rs dialect ask of their parameters.

#include "dialects/rs/Rs.h"

using namespace mlir;

namespace ringsmith::rs {

using Complaint = function_ref<InFlightDiagnostic()>;

Attribute LayoutAttr::parse(AsmParser &parser, Type /*type*/) {
  Layout axes;
  if (parser.parseLess() || parseInto(parser, axes) || parser.parseGreater())
    return {};
  return get(parser.getContext(), axes);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printField(printer, getAxes());
  printer << '>';
}

LogicalResult LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type /*element*/,
                                         Complaint emitError) const {
  // Those of an exact scheme in the largest ring.
  constexpr uint32_t mostSlotBits = 17;
  if (getAxes().size() != shape.size())
    return emitError() << "a layout must place each axis";
  if (!isSound(getAxes(), mostSlotBits))
    return emitError() << "a layout must give its axes disjoint bits of the slot number";
  return success();
}

LogicalResult RingAttr::verify(Complaint emitError, SchemeKind scheme, uint32_t degree,
                               uint32_t slotBits, uint64_t modulus, uint32_t /*polynomialLength*/,
                               uint32_t /*cyclotomic*/, Transform /*transform*/) {
  if (!llvm::isPowerOf2_32(degree) || slotBits > llvm::Log2_32(degree))
    return emitError() << "a ring's degree is a power of two, and at least its number of slots";
  if ((scheme == SchemeKind::Ckks) != (modulus == 0))
    return emitError() << "the exact schemes have a plaintext modulus, and CKKS has none";
  return success();
}

bool RingAttr::spendsLevel(long double weight) const {
  if (!isExact())
    return weight != std::rint(weight);
  // BGV's next product would square the noise that a large weight adds, so it is divided away
  // first. BFV's products only multiply it.
  return getScheme() != SchemeKind::Bfv && std::abs(weight) > 0x1p12;
}

LogicalResult KeyAttr::verify(Complaint emitError, uint32_t /*galois*/, Window primes,
                              Window special, ArrayRef<uint32_t> digitEnds, SecretKind /*from*/,
                              SecretKind /*to*/) {
  if (digitEnds.empty() || digitEnds.front() <= primes.first || digitEnds.back() != primes.end ||
      std::ranges::adjacent_find(digitEnds, std::greater_equal<>()) != digitEnds.end())
    return emitError() << "a key's digits must cut its primes in rising order";
  if (special.first < primes.end || special.end < special.first)
    return emitError() << "a key's special primes must come after its others";
  return success();
}

LogicalResult ChainAttr::verify(Complaint emitError, ArrayRef<uint32_t> primes,
                                ArrayRef<LevelAttr> levels, ArrayRef<KeyAttr> keys,
                                uint32_t specialPrimes, ArrayRef<uint32_t> /*auxiliaryPrimes*/,
                                uint32_t /*sparseWeight*/, uint32_t /*security*/) {
  if (levels.empty() || llvm::any_of(levels, [&](LevelAttr level) {
        const Window own = level.getPrimes();
        return own.end <= own.first || own.end + specialPrimes > primes.size();
      }))
    return emitError() << "a chain needs levels, each with primes of Q";
  if (llvm::any_of(keys, [&](KeyAttr key) { return key.getSpecial().end > primes.size(); }))
    return emitError() << "a key has primes that its chain lacks";
  return success();
}

} // namespace ringsmith::rs
