include "mlir/Pass/PassBase.td"

def SlotBits : Option<"slotBits", "slot-bits", "unsigned", "0",
                      "log2 of the longest period that is bootstrapped, or 0 for any">;

def PlaceBootstraps : Pass<"place-bootstraps", "::ringsmith::rs::CircuitOp"> {
  let summary = "Bootstraps the fewest ciphertexts, so that no path spends more than `levels`";
  let description = [{
    A loop that spends levels takes as many rounds at a time as suit its bootstraps.
  }];
  let options = [Option<"levels", "levels", "unsigned", "1",
                        "The levels to spend between two bootstraps">,
                 SlotBits];
}

def BuildBootstraps : Pass<"build-bootstraps", "::ringsmith::rs::CircuitOp"> {
  let summary = "Chooses the bootstraps' recipe by the tolerance, and builds their steps";
  let dependentDialects = ["::ringsmith::fhe::FheDialect"];
  let options = [Option<"isComplex", "complex", "bool", "false", "Keep the slots' imaginary parts">,
                 Option<"modulus", "modulus", "double", "0",
                        "Level 0's modulus over its scale, if a manifest has fixed that">,
                 SlotBits];
}

def ExpandFourier : Pass<"expand-fourier", "::ringsmith::rs::CircuitOp"> {
  let summary = "Spells out the diagonals of the bootstraps' matrices";
  let dependentDialects = ["::ringsmith::fhe::FheDialect"];
}
