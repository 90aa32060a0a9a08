// RUN: ringsmith-opt %s --split-input-file --fhe-fuse-linear | FileCheck %s

// A reversal, and then differences: one op that reads the input.
// CHECK-LABEL: {move_first}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.linear %[[X]] {{.*}}columns = array<i64: 1, 2, 0, 1>, rows = array<i64: 0, 0, 1, 1>, weights = array<f64: -5.000000e-01, 5.000000e-01, -2.500000e-01, 2.500000e-01>
// CHECK-NEXT:  fhe.output
!three = tensor<3x!fhe.secret<!fhe.real>>
!two = tensor<2x!fhe.secret<!fhe.real>>
rs.circuit attributes {move_first} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !three
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2>, columns = array<i64: 2, 1, 0>, weights = array<i64: 1, 1, 1>} : (!three) -> !three
  %1 = fhe.linear %0 {carried = array<i64: -1>, rows = array<i64: 0, 0, 1, 1>, columns = array<i64: 0, 1, 1, 2>, weights = array<f64: 0.5, -0.5, 0.25, -0.25>} : (!three) -> !two
  fhe.output "0" %1 : !two
}

// -----

// A move that another op reads too would still be made.
// CHECK-LABEL: {shared}
// CHECK:       %[[MOVED:.*]] = fhe.linear
// CHECK-NEXT:  fhe.linear %[[MOVED]]
!three = tensor<3x!fhe.secret<!fhe.real>>
!two = tensor<2x!fhe.secret<!fhe.real>>
rs.circuit returns #rs.structure<tuple> attributes {shared} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !three
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2>, columns = array<i64: 2, 1, 0>, weights = array<i64: 1, 1, 1>} : (!three) -> !three
  %1 = fhe.linear %0 {carried = array<i64: -1>, rows = array<i64: 0, 0, 1, 1>, columns = array<i64: 0, 1, 1, 2>, weights = array<f64: 0.5, -0.5, 0.25, -0.25>} : (!three) -> !two
  fhe.output "0" %1 : !two
  fhe.output "1" %0 : !three
}

// -----

// Eight pixels are reversed, and four channels mixed: 16 weights at 8 places, and not 128 terms.
// CHECK-LABEL: {stencil}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.stencil %[[X]] {carried = array<i64: -1, -1>, columns = array<i64: 0, 8, 16, 24, 0,
// CHECK-SAME:  place_columns = array<i64: 7, 6, 5, 4, 3, 2, 1, 0>, place_rows = array<i64: 0, 1, 2, 3, 4, 5, 6, 7>
// CHECK-SAME:  rows = array<i64: 0, 0, 0, 0, 8,
// CHECK-NEXT:  fhe.output
!x = tensor<4x8x!fhe.secret<!fhe.mod<17>>>
rs.circuit attributes {stencil} {
  %x = fhe.input "x" -> !x
  %0 = fhe.linear %x {carried = array<i64: 0, -1>, rows = array<i64: 0, 1, 2, 3, 4, 5, 6, 7>, columns = array<i64: 7, 6, 5, 4, 3, 2, 1, 0>, weights = array<i64: 1, 1, 1, 1, 1, 1, 1, 1>} : (!x) -> !x
  %1 = fhe.linear %0 {carried = array<i64: -1, 1>, rows = array<i64: 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3>,
      columns = array<i64: 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3>,
      weights = array<i64: 1, 2, 3, 4, 5, 6, 7, 8, 8, 7, 6, 5, 4, 3, 2, 2>} : (!x) -> !x
  fhe.output "0" %1 : !x
}
