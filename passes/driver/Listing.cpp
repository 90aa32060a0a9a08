#include "passes/driver/Listing.h"

#include "mlir/IR/OwningOpRef.h"

using namespace mlir;

namespace ringsmith {

std::string abridged(rs::CircuitOp circuit) {
  constexpr size_t longestTable = 40, mostElements = 4;
  // Printing whole tables would take longer than compiling.
  const OwningOpRef<rs::CircuitOp> copy = circuit.clone();
  copy.get()->walk([&](Operation *op) {
    for (const NamedAttribute attribute : op->getAttrDictionary())
      if (auto table = dyn_cast<DenseArrayAttr>(attribute.getValue());
          table && table.size() > int64_t{longestTable})
        op->setAttr(attribute.getName(), DenseArrayAttr::get(table.getElementType(), longestTable,
                                                             table.getRawData().take_front(
                                                                 table.getRawData().size() /
                                                                 table.size() * longestTable)));
  });
  std::string whole;
  llvm::raw_string_ostream out(whole);
  copy.get()->print(out, OpPrintingFlags().elideLargeElementsAttrs(mostElements).assumeVerified());

  std::string text;
  StringRef rest = whole;
  for (size_t start = rest.find("array<"); start != StringRef::npos; start = rest.find("array<")) {
    const size_t end = rest.find('>', start);
    const size_t cut = std::min(end, rest.find(", ", start + longestTable));
    text += rest.take_front(cut);
    text += cut < end ? ", ..." : "";
    rest = rest.substr(end);
  }
  return text + rest.str() + "\n";
}

} // namespace ringsmith
