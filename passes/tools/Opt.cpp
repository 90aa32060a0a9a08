// ringsmith-opt: runs any of the compiler's passes on MLIR text.

#include "passes/fhe/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registry.insert<mlir::func::FuncDialect, ringsmith::fhe::FheDialect>();
  mlir::registerCSEPass();
  ringsmith::fhe::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Ringsmith's passes\n", registry));
}
