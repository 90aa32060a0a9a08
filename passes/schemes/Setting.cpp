#include "passes/schemes/Setting.h"

#include <numeric>

using namespace mlir;

namespace ringsmith {
namespace {

/// Reads a dictionary of the module, in which any entry may be absent.
class Entries {
public:
  Entries(ModuleOp module, StringRef name) : entries(module->getAttrOfType<DictionaryAttr>(name)) {}

  std::string text(StringRef name, StringRef absent) const {
    auto entry = get<StringAttr>(name);
    return (entry ? entry.getValue() : absent).str();
  }
  std::optional<uint64_t> number(StringRef name) const {
    auto entry = get<IntegerAttr>(name);
    return entry ? std::optional(entry.getValue().getZExtValue()) : std::nullopt;
  }
  template <typename T, typename Stored = int64_t>
  std::vector<T> list(StringRef name) const {
    auto entry = get<detail::DenseArrayAttrImpl<Stored>>(name);
    const ArrayRef<Stored> values = entry ? entry.asArrayRef() : ArrayRef<Stored>();
    return {values.begin(), values.end()};
  }

private:
  template <typename T>
  T get(StringRef name) const {
    return entries ? entries.getAs<T>(name) : T();
  }

  DictionaryAttr entries;
};

constexpr StringLiteral settingAttrName = "rlwe.parameters";

poly::Primes range(uint32_t begin, uint32_t count) {
  poly::Primes positions(count);
  std::iota(positions.begin(), positions.end(), begin);
  return positions;
}

} // namespace

Options::Options(ModuleOp module) {
  const Entries entries(module, "rs.options");
  scheme = entries.text("scheme", "auto");
  transform = entries.text("transform", "auto");
  layout = entries.text("layout", "auto");
  manifest = entries.text("manifest", "");
  security = entries.number("security").value_or(128);
  insecure = entries.number("insecure").value_or(0) != 0;
  shareResults = entries.number("share_results").value_or(0) != 0;
  standardRing = entries.number("standard_ring").value_or(0) != 0;
  ringDegree = entries.number("ring_degree");
  logQ = entries.number("log_q");
  logP = entries.number("log_p");
  digits = entries.number("digits");
}

Setting::Setting(ModuleOp module) {
  const Entries entries(module, settingAttrName);
  scheme = entries.text("scheme", "ckks");
  ring.degree = entries.number("degree").value_or(1024);
  ring.cyclotomic = entries.number("cyclotomic").value_or(0);
  ring.transform = entries.text("transform", "ntt") == "dgt" ? Transform::Dgt : Transform::Ntt;
  ring.primes = entries.list<uint32_t>("primes");
  specialPrimes = entries.number("special_primes").value_or(0);
  digitEnds = entries.list<uint32_t>("digit_ends");
  plain.modulus = entries.number("modulus").value_or(0);
  plain.slotBits = entries.number("slot_bits").value_or(llvm::Log2_32(ring.degree) - 1);
  plain.polynomialLength = entries.number("polynomial_length").value_or(0);
  security = entries.number("security").value_or(0);
  auxiliaryPrimes = entries.list<uint32_t>("auxiliary_primes");

  for (const uint32_t count : entries.list<uint32_t>("levels"))
    levels.push_back({count, {}});
  for (auto [level, scale] : llvm::zip(levels, entries.list<double, double>("scales")))
    level.scale.real = scale;
  for (auto [level, factor] : llvm::zip(levels, entries.list<uint64_t>("factors")))
    level.scale.factor = factor;
}

void Setting::attachTo(ModuleOp module) const {
  Builder builder(module);
  NamedAttrList entries;
  const auto number = [&](StringRef name, uint64_t value) {
    if (value != 0 || name == "slot_bits")
      entries.set(name, builder.getI64IntegerAttr(static_cast<int64_t>(value)));
  };
  const auto list = [&](StringRef name, const auto &values) {
    if (!values.empty())
      entries.set(name, builder.getDenseI64ArrayAttr(llvm::to_vector_of<int64_t>(values)));
  };
  entries.set("scheme", builder.getStringAttr(scheme));
  entries.set("transform", builder.getStringAttr(ring.transform == Transform::Dgt ? "dgt" : "ntt"));
  number("degree", ring.degree);
  number("cyclotomic", ring.cyclotomic);
  number("special_primes", specialPrimes);
  number("modulus", plain.modulus);
  number("slot_bits", plain.slotBits);
  number("polynomial_length", plain.polynomialLength);
  number("security", security);
  list("primes", ring.primes);
  list("digit_ends", digitEnds);
  list("auxiliary_primes", auxiliaryPrimes);
  list("levels", llvm::map_to_vector(levels, [](const Level &l) { return l.primes; }));
  if (plain.exact())
    list("factors", llvm::map_to_vector(levels, [](const Level &l) { return l.scale.factor; }));
  else if (!levels.empty())
    entries.set("scales", builder.getDenseF64ArrayAttr(llvm::map_to_vector(
                              levels, [](const Level &l) { return l.scale.real; })));
  module->setAttr(settingAttrName, entries.getDictionary(module.getContext()));
}

poly::Primes Setting::primesAt(unsigned level) const { return range(0, levels[level].primes); }

poly::Primes Setting::specialPositions() const { return range(primes(), specialPrimes); }

std::vector<int32_t> Setting::digitsAt(unsigned level) const {
  std::vector<int32_t> ends;
  for (const uint32_t end : digitEnds) {
    ends.push_back(static_cast<int32_t>(std::min(end, levels[level].primes)));
    if (end >= levels[level].primes)
      break;
  }
  return ends;
}

std::vector<uint32_t> Setting::allPrimes() const {
  std::vector<uint32_t> primes = ring.primes;
  llvm::append_range(primes, auxiliaryPrimes);
  return primes;
}

long double Setting::product(size_t begin, size_t end) const {
  long double result = 1;
  for (size_t i = begin; i < end; ++i)
    result *= ring.primes[i];
  return result;
}

} // namespace ringsmith
