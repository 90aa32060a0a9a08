include "mlir/IR/OpBase.td"

class Rlwe_Interface<string name> : OpInterface<name> {
  let cppNamespace = "::ringsmith::rlwe";
}

def Rlwe_CiphertextOpInterface : Rlwe_Interface<"CiphertextOpInterface"> {
  let description = "Each op that gives ciphertexts: what the noise analysis and the search ask of it.";
  let methods = [
    InterfaceMethod<"Its bounds, or null.", "::mlir::DenseF64ArrayAttr", "getBoundsAttr">,
    InterfaceMethod<"Sets its bounds.", "void", "setBoundsAttr", (ins "::mlir::DenseF64ArrayAttr":$bounds)>,
    InterfaceMethod<"Says how it carries its operands' noise, and what it adds.", "void",
                    "describeNoise", (ins "NoiseTerms &":$noise)>,
    InterfaceMethod<"Counts its kernels' work and its plaintexts, once primes and keys are chosen.",
                    "void", "addWork", (ins "::ringsmith::rs::Work &":$work, "const Rules &":$rules)>,
  ];
  let verify = "return verifyCiphertexts($_op);";
  // That runs it after the op's own verifier, on whose tables it relies.
  let verifyWithRegions = 1;
}

def Rlwe_PlaintextOpInterface : Rlwe_Interface<"PlaintextOpInterface"> {
  let description = "Each op that gives plaintexts.";
  let methods = [
    InterfaceMethod<"Its bounds, or null.", "::mlir::DenseF64ArrayAttr", "getBoundsAttr">,
    InterfaceMethod<"The number of slots after which each repeats.", "uint32_t", "getPeriod">,
    InterfaceMethod<"Whether they are the same in each evaluation.", "bool", "isConstant">,
  ];
}

def Rlwe_KeySwitchOpInterface : Rlwe_Interface<"KeySwitchOpInterface"> {
  let description = "An op that switches keys. All its keys have one gadget.";
  let methods = [
    InterfaceMethod<"Counts its keys and switches. `Rules::useOf` remembers them.", "KeyUse", "getKeyUse">,
  ];
}

defvar SwitchesKeys = DeclareOpInterfaceMethods<Rlwe_KeySwitchOpInterface>;
