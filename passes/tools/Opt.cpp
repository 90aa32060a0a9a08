// ringsmith-opt: runs any of the compiler's passes on MLIR text.

#include "passes/bootstrap/Passes.h"
#include "passes/driver/Compile.h"
#include "passes/emit/Passes.h"
#include "passes/layout/Passes.h"
#include "passes/poly/Passes.h"
#include "passes/rlwe/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  ringsmith::registerDialects(registry);
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  ringsmith::fhe::registerPasses();
  ringsmith::layout::registerPasses();
  ringsmith::rlwe::registerPasses();
  ringsmith::bootstrap::registerPasses();
  ringsmith::poly::registerPasses();
  ringsmith::emit::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Ringsmith's passes\n", registry));
}
