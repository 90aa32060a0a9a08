include "mlir/Pass/PassBase.td"

def PlaceRescales : Pass<"place-rescales", "::mlir::ModuleOp"> {
  let summary = "Gives each value a level, and rescales after sums rather than before";
}

def PlaceRelinearizations : Pass<"place-relinearizations", "::mlir::ModuleOp"> {
  let summary = "Relinearizes the fewest ciphertexts";
}

def SelectParameters : Pass<"select-parameters", "::mlir::ModuleOp"> {
  let summary = "Chooses primes, scales and key-switching digits for the module's ring";
  let description = [{
    Takes the cheapest that meet the noise bound. If none do, the module's `rlwe.needed_bits` says
    about how large a modulus would.
  }];
  let options = [Option<"secure", "secure", "bool", "true", "Keep within the security table">];
}

def DropIdleRescales : Pass<"drop-idle-rescales", "::mlir::ModuleOp"> {
  let summary = "Removes the rescales that drop no prime";
}

def CheckNoise : Pass<"check-noise", "::mlir::ModuleOp"> {
  let summary = "Checks levels, degrees, noise and security on the final IR";
}
