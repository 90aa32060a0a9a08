include "mlir/Pass/PassBase.td"

def RlweToPoly : Pass<"rlwe-to-poly", "::ringsmith::rs::CircuitOp"> {
  let summary = "Spells out the scheme's formulas and its key switches";
  let dependentDialects = ["::ringsmith::poly::PolyDialect"];
}

def ExpandModDown : Pass<"expand-mod-down", "::ringsmith::rs::CircuitOp"> {
  let summary = "Merges successive divisions, and turns each into a base conversion";
}

def AssignDomains : Pass<"assign-domains", "::ringsmith::rs::CircuitOp"> {
  let summary = "Transforms the fewest rows";
}

def SplitAtPools : Pass<"split-at-pools", "::ringsmith::rs::CircuitOp"> {
  let summary = "Puts the work for each chunk before all pools, and what needs their totals after them";
  let description = "A carried loop is first replaced by its one round.";
}
