include "mlir/Pass/PassBase.td"

def EmitSource : Pass<"emit-source", "::mlir::ModuleOp"> {
  let summary = "Expands poly ops into rows; fuses, tiles and places them; and prints the source";
  let options = [
    Option<"fuse", "fuse", "bool", "true", "Fuse sums into the jobs around them">,
    Option<"tileBytes", "tile-bytes", "uint64_t", "::ringsmith::emit::defaultTileBytes",
           "About how much one tile writes">,
  ];
}
