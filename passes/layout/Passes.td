include "mlir/Pass/PassBase.td"

def AssignLayouts : Pass<"assign-layouts", "::mlir::ModuleOp"> {
  let summary = "Decides which axes lie in the slots, and where";
  let description = [{
    Ties together the axes that meet in ops, and then gives slot bits to each such class, in the order
    that `packing` names. Each secret value gets a `fhe.layout`.
  }];
  let options = [Option<"packing", "packing", "std::string", "\"packed\"",
                        "rows, packed, transposed or direct">];
}

def FheToRlwe : Pass<"fhe-to-rlwe", "::mlir::ModuleOp"> {
  let summary = "Lowers secret arrays to batches of ciphertexts";
  let dependentDialects = ["::ringsmith::rlwe::RlweDialect"];
}
