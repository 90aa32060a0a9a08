// RUN: ringsmith-opt %s --split-input-file --assign-layouts=packing=rows | FileCheck %s --check-prefixes=CHECK,ROWS
// RUN: ringsmith-opt %s --split-input-file --assign-layouts=packing=packed | FileCheck %s --check-prefixes=CHECK,PACKED
// RUN: ringsmith-opt %s --split-input-file --assign-layouts=packing=transposed | FileCheck %s --check-prefixes=CHECK,ROWS
// RUN: ringsmith-opt %s --split-input-file --assign-layouts=packing=direct | FileCheck %s --check-prefixes=CHECK,DIRECT

// A layout is a shift and a number of bits for each axis. The default ring has 512 slots.
// CHECK-LABEL: @row_products
// ROWS-SAME:   fhe.layout = array<i32: 0, 5, 0, 0>
// PACKED-SAME: fhe.layout = array<i32: 0, 5, 5, 4>
// DIRECT-SAME: fhe.layout = array<i32: 6, 3, 0, 6>
!m = tensor<20x50x!fhe.secret<!fhe.real>>
!v = tensor<20x!fhe.secret<!fhe.real>>
func.func @row_products(%x: !m) -> !v {
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 0, 1>} : (!m, !m) -> !v
  return %0 : !v
}

// -----

// One axis cannot lie in two places, so an outer product with itself moves a copy.
// CHECK-LABEL: @outer_square
// CHECK:       %[[MOVED:.*]] = fhe.linear %arg0
// CHECK:       fhe.contract %arg0, %[[MOVED]]
!v = tensor<4x!fhe.secret<!fhe.real>>
!m = tensor<4x4x!fhe.secret<!fhe.real>>
func.func @outer_square(%x: !v) -> !m {
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 1>} : (!v, !v) -> !m
  return %0 : !m
}

// -----

// A free first axis takes all the slots that it can, and that sets the size of a chunk.
// CHECK:       rlwe.chunk_rows = 512
// CHECK-LABEL: @any_rows
!v = tensor<?x!fhe.secret<!fhe.real>>
func.func @any_rows(%x: !v) -> !v {
  return %x : !v
}

// -----

// The steps of an algorithm stay out of the slots.
// CHECK-LABEL: @stack
// CHECK:       fhe.linear {{.*}}fhe.layout = array<i32: 0, 0, 0, 2>
!v = tensor<4x!fhe.secret<!fhe.real>>
!s = tensor<2x4x!fhe.secret<!fhe.real>>
func.func @stack(%x: !v) -> !s {
  %0 = fhe.linear %x {carried = array<i64: -1, 0>, rows = array<i64: 0, 1>, columns = array<i64: 0, 0>, weights = array<f64: 1.0, 2.0>, fhe.stacked = array<i64: 0>} : (!v) -> !s
  return %0 : !s
}

// -----

// In x @ w the summed axis is the first of w, but a transposed x keeps it out of the slots.
// CHECK-LABEL: @encrypted_model
// ROWS-SAME:   %arg1: {{.*}}fhe.layout = array<i32: 0, 0, 0, 0>
!x = tensor<8x64x!fhe.secret<!fhe.real>>
!w = tensor<64x1x!fhe.secret<!fhe.real>>
!y = tensor<8x1x!fhe.secret<!fhe.real>>
func.func @encrypted_model(%x: !x, %w: !w) -> !y {
  %0 = fhe.contract %x, %w {lhs_labels = array<i64: 0, 2>, rhs_labels = array<i64: 2, 1>} : (!x, !w) -> !y
  return %0 : !y
}
