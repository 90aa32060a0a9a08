include "mlir/Pass/PassBase.td"

def RlweToPoly : Pass<"rlwe-to-poly", "::mlir::ModuleOp"> {
  let summary = "Spells out the scheme's formulas and its key switches";
  let dependentDialects = ["::ringsmith::poly::PolyDialect"];
}

def ExpandModDown : Pass<"expand-mod-down", "::mlir::ModuleOp"> {
  let summary = "Merges successive divisions, and turns each into a base conversion";
}

def AssignDomains : Pass<"assign-domains", "::mlir::ModuleOp"> {
  let summary = "Transforms the fewest rows";
}
