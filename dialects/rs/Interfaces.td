#ifndef RINGSMITH_INTERFACES
#define RINGSMITH_INTERFACES

include "mlir/IR/OpBase.td"

def Rs_DepthOpInterface : OpInterface<"DepthOpInterface"> {
  let cppNamespace = "::ringsmith::rs";
  let description = "An op that may spend levels. One that lacks this interface spends none.";
  let methods = [
    InterfaceMethod<"The levels between its deepest operand and its result.", "unsigned", "getDepth">,
    InterfaceMethod<"Whether its result has all its levels again.", "bool", "refreshes", (ins), "",
                    "return false;">
  ];
}

def Rs_InputOpInterface : OpInterface<"InputOpInterface"> {
  let cppNamespace = "::ringsmith::rs";
  let description = "An input of the circuit, at any stage. Inputs are numbered in their order.";
}

defvar SpendsLevels = DeclareOpInterfaceMethods<Rs_DepthOpInterface>;
defvar Refreshes = DeclareOpInterfaceMethods<Rs_DepthOpInterface, ["refreshes"]>;

#endif
