include "mlir/Pass/PassBase.td"

def AssignLayouts : Pass<"assign-layouts", "::ringsmith::rs::CircuitOp"> {
  let summary = "Decides which axes lie in the slots, and where";
  let description = [{
    Ties together the axes that meet in ops, and then gives slot bits to each such class, in the order
    that `order` names. An input that is pinned keeps its layout. Each secret tensor gets a layout as
    its encoding. The circuit must have a ring.
  }];
  let options = [Option<"order", "order", "::ringsmith::AxisOrder", "::ringsmith::AxisOrder::Packed",
                        "Which axes take slot bits first", [{::llvm::cl::values(
    clEnumValN(::ringsmith::AxisOrder::Rows, "rows", "Only those that never move"),
    clEnumValN(::ringsmith::AxisOrder::Packed, "packed", "Those, and then the others"),
    clEnumValN(::ringsmith::AxisOrder::Transposed, "transposed", "Only the inputs' first axes"),
    clEnumValN(::ringsmith::AxisOrder::Direct, "direct", "The inputs' last axes, and then the others"),
    clEnumValN(::ringsmith::AxisOrder::Tight, "tight", "As packed, but with little padding"),
    clEnumValN(::ringsmith::AxisOrder::Balanced, "balanced", "As packed, but a third of the bits each"))}]>,
    Option<"converts", "converts", "bool", "false", "Fill the ciphertexts of inputs and outputs">];
}

def FheToRlwe : Pass<"fhe-to-rlwe", "::ringsmith::rs::CircuitOp"> {
  let summary = "Lowers secret arrays to batches of ciphertexts";
  let dependentDialects = ["::ringsmith::rlwe::RlweDialect"];
  let options = [Option<"sketch", "sketch", "bool", "false",
                        "Leave the values of diagonals out, as `rlwe.diagonals`">];
}
