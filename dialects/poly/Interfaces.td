include "mlir/IR/OpBase.td"

def Poly_DomainOpInterface : OpInterface<"DomainOpInterface"> {
  let cppNamespace = "::ringsmith::poly";
  let methods = [InterfaceMethod<"The domain in which it takes its operands, and gives its result "
                                 "unless it is a transform.", "Needs", "getNeeds">];
}
