// Parameters of attributes, which Fields.h parses and prints.

#ifndef RINGSMITH_FIELDS
#define RINGSMITH_FIELDS

include "mlir/IR/AttrTypeBase.td"

// A field that has a `fallback` may be left out.
class Field<string type, string fallback = "", string description = "">
    : AttrOrTypeParameter<type, description> {
  let parser = "::ringsmith::rs::parseField<" # type # ">($_parser)";
  let printer = "::ringsmith::rs::printField($_printer, $_self)";
  let defaultValue = fallback;
}

class OptionalField<string type> : Field<"std::optional<" # type # ">", "std::nullopt">;
class RealField<string fallback = ""> : Field<"::ringsmith::rs::Real", fallback>;

class ListField<string type, string fallback = ""> : Field<"::llvm::ArrayRef<" # type # ">", fallback> {
  let allocator = "$_dst = $_allocator.copyInto($_self);";
  let cppStorageType = "::std::vector<" # type # ">";
  let parser = "::ringsmith::rs::parseField<::std::vector<" # type # ">>($_parser)";
}
class OptionalListField<string type> : ListField<type, "::llvm::ArrayRef<" # type # ">()">;

#endif
