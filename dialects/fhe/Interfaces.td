include "mlir/IR/OpBase.td"

class Fhe_Interface<string name> : OpInterface<name> {
  let cppNamespace = "::ringsmith::fhe";
}

def Fhe_ArrayOpInterface : Fhe_Interface<"ArrayOpInterface"> {
  let description = "Each op that gives an array: what the analyses ask of it.";
  let methods = [
    InterfaceMethod<"Its bound, or null.", "::mlir::DenseElementsAttr", "getBoundAttr">,
    InterfaceMethod<"Sets its bound.", "void", "setBoundAttr", (ins "::mlir::DenseElementsAttr":$bound)>,
    InterfaceMethod<[{
        The range of each element, given the operands'; or an error at the user's line. The default
        serves a linear op.
      }], "::mlir::FailureOr<Table<Range>>", "inferRange", (ins "const Ranges &":$ranges), "",
      "return inferLinearRange($_op, ranges);">,
    InterfaceMethod<[{
        Says by how much its operands' errors grow. The default serves a linear op, and an elementwise
        one whose `inferRange` multiplies `Range::error` by its slope.
      }], "void", "carryErrors", (ins "Gains &":$gains), "", "carryErrorsByDefault($_op, gains);">,
  ];
  let verify = "return verifyArray($_op);";
}

def Fhe_LinearOpInterface : Fhe_Interface<"LinearOpInterface"> {
  let description = "An op that gives a sum of constant linear maps of its operands.";
  let methods = [
    InterfaceMethod<"Whether this one does.", "bool", "isLinear", (ins), "", "return true;">,
    InterfaceMethod<"The maps, which have the same active result axes.", "std::vector<Piece>", "getPieces">,
  ];
}

def Fhe_ExpandOpInterface : Fhe_Interface<"ExpandOpInterface"> {
  let description = "An op that stays whole while ranges and errors are found, and then takes steps.";
  let methods = [
    InterfaceMethod<"Builds its value in normal form, with bounds if it has one; or reports an error.",
                    "::mlir::FailureOr<::mlir::Value>", "expand">,
  ];
}

def Fhe_ClearOpInterface : Fhe_Interface<"ClearOpInterface"> {
  let description = "An op of the normal form, which the host's interpreter can run.";
  let methods = [
    InterfaceMethod<"Fills in all of its instruction but the shape and the operands.", "void",
                    "describeInClear", (ins "clear::Instruction &":$instruction)>,
  ];
}

def Fhe_OrderOpInterface : Fhe_Interface<"OrderOpInterface"> {
  let description = [{
    A comparison, a maximum or a quotient. The host computes one of public integers from their residues,
    so the plaintext modulus must cover its `reach`: the largest magnitude of an operand.
  }];
  let methods = [
    InterfaceMethod<"Its first operand.", "::mlir::Value", "getLhs">,
    InterfaceMethod<"Its second operand.", "::mlir::Value", "getRhs">,
    InterfaceMethod<"Its reach, if it has one.", "std::optional<uint64_t>", "getReach">,
    InterfaceMethod<"Sets its reach.", "void", "setReach", (ins "std::optional<uint64_t>":$reach)>,
  ];
}

defvar Linear = DeclareOpInterfaceMethods<Fhe_LinearOpInterface>;
defvar Expands = DeclareOpInterfaceMethods<Fhe_ExpandOpInterface>;
defvar RunsInClear = DeclareOpInterfaceMethods<Fhe_ClearOpInterface>;
