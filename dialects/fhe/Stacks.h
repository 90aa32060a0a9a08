// Arrays that stack the steps of an elementwise algorithm, so that one op takes many steps.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// The axes of `value` are `leading` stacked ones, then those of the algorithm's elements, then any
/// others. Its layers are numbered in row-major order over the first and the last kind.
struct Stack {
  mlir::Value value;
  size_t leading = 0;
};

struct Layer {
  Stack stack;
  int64_t number = 0;
};

/// A constant plus multiples of layers, and a bound on its magnitude.
struct Form {
  std::vector<std::pair<Layer, Scalar>> terms;
  Scalar constant = 0;
  double bound = 1;
};

/// Builds stacks in normal form, for the value `whole`, and with bounds if that has one.
class StackBuilder {
public:
  StackBuilder(const Builder &builder, mlir::Value whole, llvm::ArrayRef<int64_t> elements);

  /// The leading axes of a stack of `count` layers: none for one.
  static Axes axesFor(size_t count) { return count == 1 ? Axes() : Axes(1, count); }

  /// The stack whose layers are `forms`.
  Stack combine(llvm::ArrayRef<int64_t> leading, llvm::ArrayRef<Form> forms,
                llvm::ArrayRef<int64_t> trailing = {});

  /// `a` times `b`, whose leading axes are the last of a's, and are summed if `sum`. There is one
  /// of `bounds` for each layer of the result, or one for all.
  Stack multiply(Stack a, Stack b, bool sum, llvm::ArrayRef<double> bounds);

  /// `result`, with the bound of the whole.
  mlir::Value finish(Stack result);

  const Arithmetic &arithmetic() const { return builder.arithmetic; }

private:
  /// The shape of `stack`, with 1 along the axes of the elements.
  Axes layersOf(mlir::Value value, size_t leading) const;
  void annotate(mlir::Value value, size_t leading, llvm::ArrayRef<double> bounds);

  mlir::Value whole;
  Builder builder;
  Axes elements;
  /// The ops that were built here.
  llvm::DenseSet<mlir::Operation *> built;
};

} // namespace ringsmith::fhe
