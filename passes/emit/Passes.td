include "mlir/Pass/PassBase.td"

def EmitSource : Pass<"emit-source", "::ringsmith::rs::CircuitOp"> {
  let summary = "Expands poly ops into rows; fuses, tiles and places them; and prints the source";
  let dependentDialects = ["::ringsmith::fhe::FheDialect"];
  let options = [
    Option<"fuse", "fuse", "bool", "true", "Fuse sums into the jobs around them">,
    Option<"printRows", "print-rows", "bool", "false", "Print the graphs of rows, and not the source">,
    Option<"tileBytes", "tile-bytes", "uint64_t", "::ringsmith::emit::defaultTileBytes",
           "About how much one tile writes">,
  ];
}
