// RUN: ringsmith-opt %s --split-input-file --fhe-form-products --fhe-linearize | FileCheck %s

!real = !fhe.secret<!fhe.real>
!rows = tensor<?x2x!real>
!x = tensor<3x!real>

// (x - m) @ w is one linear op and one addend.
// CHECK-LABEL: @affine
// CHECK-NEXT:  fhe.linear %arg0 {carried = array<i64: 0>, columns = array<i64: 0, 1>, rows = array<i64: 0, 0>, weights = array<f64: 5.000000e-01, 2.500000e-01>}
// CHECK-NEXT:  fhe.constant dense<-2.000000e+00>
// CHECK-NEXT:  fhe.add
// CHECK-NEXT:  return
func.func @affine(%x: !rows) -> tensor<?x!real> {
  %m = fhe.constant dense<[[2.0, 4.0]]> : tensor<1x2xf64> -> tensor<1x2x!fhe.real>
  %w = fhe.constant dense<[0.5, 0.25]> : tensor<2xf64> -> tensor<2x!fhe.real>
  %0 = fhe.sub %x, %m : (!rows, tensor<1x2x!fhe.real>) -> !rows
  %1 = fhe.contract %0, %w {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 1>} : (!rows, tensor<2x!fhe.real>) -> tensor<?x!real>
  return %1 : tensor<?x!real>
}

// CHECK-LABEL: @cancels
// CHECK-NEXT:  fhe.constant dense<0.000000e+00> : tensor<3xf64>
// CHECK-NEXT:  return
func.func @cancels(%x: !x) -> !x {
  %0 = fhe.sub %x, %x : (!x, !x) -> !x
  %1 = fhe.mul %0, %x : (!x, !x) -> !x
  return %1 : !x
}

// An axis that was active is found to be carried.
// CHECK-LABEL: @reversed_twice
// CHECK-NEXT:  return %arg0
func.func @reversed_twice(%x: !x) -> !x {
  %0 = fhe.gather %x {carried = array<i64: -1>, indices = array<i64: 2, 1, 0>} : (!x) -> !x
  %1 = fhe.gather %0 {carried = array<i64: -1>, indices = array<i64: 2, 1, 0>} : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @sum_of_products
// CHECK-NEXT:  fhe.contract %arg0, %arg1 {{.*}} -> tensor<!fhe.secret<!fhe.real>>
// CHECK-NEXT:  return
func.func @sum_of_products(%x: !x, %y: !x) -> tensor<!real> {
  %0 = fhe.mul %x, %y : (!x, !x) -> !x
  %1 = fhe.sum %0 {axes = array<i64: 0>} : (!x) -> tensor<!real>
  return %1 : tensor<!real>
}

// A secret is broadcast by an op of its own.
// CHECK-LABEL: @secret_bias
// CHECK-NEXT:  %[[BIAS:.*]] = fhe.linear %arg1 {carried = array<i64: -1, 1>
// CHECK-NEXT:  fhe.linear %arg0, %[[BIAS]] {carried = array<i64: 0, 1, 0, 1>
func.func @secret_bias(%x: !rows, %b: tensor<1x2x!real>) -> !rows {
  %0 = fhe.add %x, %b : (!rows, tensor<1x2x!real>) -> !rows
  return %0 : !rows
}

// Composed, this would be a dense matrix of a million terms.
// CHECK-LABEL: @no_blowup
// CHECK-NEXT:  fhe.linear %arg0 {{.*}} -> tensor<1x!fhe.secret
// CHECK-NEXT:  fhe.linear {{.*}} -> tensor<1000x!fhe.secret
// CHECK-NEXT:  fhe.linear %arg0, %{{.*}} weights = array<f64: 1.000000e+00, 1.000000e+00>
func.func @no_blowup(%x: tensor<1000x!real>) -> tensor<1000x!real> {
  %0 = fhe.sum %x {axes = array<i64: 0>} : (tensor<1000x!real>) -> tensor<!real>
  %1 = fhe.gather %0 {carried = array<i64: -1>, indices = array<i64: 0>} : (tensor<!real>) -> tensor<1x!real>
  %2 = fhe.add %x, %1 : (tensor<1000x!real>, tensor<1x!real>) -> tensor<1000x!real>
  return %2 : tensor<1000x!real>
}

// CHECK-LABEL: @scaled_polynomial
// CHECK-NEXT:  fhe.polyval %arg0 {coefficients = dense<[5.000000e-01, 1.000000e+00, 1.500000e+00]>
// CHECK-NEXT:  return
func.func @scaled_polynomial(%x: !x) -> !x {
  %half = fhe.constant dense<0.5> : tensor<1xf64> -> tensor<1x!fhe.real>
  %0 = fhe.polyval %x {coefficients = dense<[1.0, 2.0, 3.0]> : tensor<3xf64>} : (!x) -> !x
  %1 = fhe.mul %0, %half : (!x, tensor<1x!fhe.real>) -> !x
  return %1 : !x
}

// CHECK-LABEL: @transposed_factor
// CHECK-NEXT:  fhe.contract %arg0, %arg0 {lhs_labels = array<i64: 1, 0>, rhs_labels = array<i64: 0, 1>}
// CHECK-NEXT:  return
func.func @transposed_factor(%x: tensor<2x2x!real>) -> tensor<2x2x!real> {
  %0 = fhe.gather %x {carried = array<i64: 1, 0>, indices = array<i64: 0>} : (tensor<2x2x!real>) -> tensor<2x2x!real>
  %1 = fhe.contract %x, %0 {lhs_labels = array<i64: 1, 0>, rhs_labels = array<i64: 1, 0>} : (tensor<2x2x!real>, tensor<2x2x!real>) -> tensor<2x2x!real>
  return %1 : tensor<2x2x!real>
}

// -----

!x = tensor<!fhe.secret<!fhe.int>>

// Weights that would pass int64 stay apart.
// CHECK-LABEL:   @overflow
// CHECK-COUNT-2: weights = array<i64: 1099511627776>
module attributes {fhe.arithmetic = "integer"} {
  func.func @overflow(%x: !x) -> !x {
    %c = fhe.constant dense<1099511627776> : tensor<i64> -> tensor<!fhe.int>
    %0 = fhe.mul %x, %c : (!x, tensor<!fhe.int>) -> !x
    %1 = fhe.mul %0, %c : (!x, tensor<!fhe.int>) -> !x
    return %1 : !x
  }
}

// -----

!x = tensor<!fhe.secret<!fhe.mod<7>>>

// CHECK-LABEL: @centred
// CHECK-NEXT:  weights = array<i64: -1>
module attributes {fhe.arithmetic = "modular", fhe.modulus = 7} {
  func.func @centred(%x: !x) -> !x {
    %c = fhe.constant dense<5> : tensor<i64> -> tensor<!fhe.mod<7>>
    %0 = fhe.mul %x, %c : (!x, tensor<!fhe.mod<7>>) -> !x
    %1 = fhe.add %0, %x : (!x, !x) -> !x
    return %1 : !x
  }
}
