include "mlir/Pass/PassBase.td"

def PlaceRescales : Pass<"place-rescales", "::ringsmith::rs::CircuitOp"> {
  let summary = "Gives each value a level, and rescales after sums rather than before";
}

def PlaceRelinearizations : Pass<"place-relinearizations", "::ringsmith::rs::CircuitOp"> {
  let summary = "Relinearizes the fewest ciphertexts";
}

def SelectParameters : Pass<"select-parameters", "::ringsmith::rs::CircuitOp"> {
  let summary = "Chooses the chain for the circuit's ring: primes, scales and keys";
  let description = "Takes the cheapest that meets the noise bound.";
  let options = [Option<"secure", "secure", "bool", "true", "Keep within the security table">];
}

def DropIdleRescales : Pass<"drop-idle-rescales", "::ringsmith::rs::CircuitOp"> {
  let summary = "Removes the rescales that drop no prime";
}

def ExpandPolynomials : Pass<"expand-polynomials", "::ringsmith::rs::CircuitOp"> {
  let summary = "Replaces each polynomial by its steps, on the whole batch";
}

def CheckNoise : Pass<"check-noise", "::ringsmith::rs::CircuitOp"> {
  let summary = "Checks levels, degrees, noise and security, once all is chosen";
}
