// RUN: ringsmith-opt %s --split-input-file --fhe-form-products --fhe-linearize | FileCheck %s

!real = !fhe.secret<!fhe.real>
!rows = tensor<?x2x!real>
!x = tensor<3x!real>

// (x - m) @ w is one linear op and one addend.
// CHECK-LABEL: {affine}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.linear %[[X]] {carried = array<i64: 0>, columns = array<i64: 0, 1>, rows = array<i64: 0, 0>, weights = array<f64: 5.000000e-01, 2.500000e-01>}
// CHECK-NEXT:  fhe.constant dense<-2.000000e+00>
// CHECK-NEXT:  fhe.add
// CHECK-NEXT:  fhe.output
rs.circuit attributes {affine} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !rows
  %m = fhe.constant dense<[[2.0, 4.0]]> : tensor<1x2xf64> -> tensor<1x2x!fhe.real>
  %w = fhe.constant dense<[0.5, 0.25]> : tensor<2xf64> -> tensor<2x!fhe.real>
  %0 = fhe.sub %x, %m : (!rows, tensor<1x2x!fhe.real>) -> !rows
  %1 = fhe.contract %0, %w {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 1>} : (!rows, tensor<2x!fhe.real>) -> tensor<?x!real>
  fhe.output "0" %1 : tensor<?x!real>
}

// CHECK-LABEL: {cancels}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.constant dense<0.000000e+00> : tensor<3xf64>
// CHECK-NEXT:  fhe.output
rs.circuit attributes {cancels} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.sub %x, %x : (!x, !x) -> !x
  %1 = fhe.mul %0, %x : (!x, !x) -> !x
  fhe.output "0" %1 : !x
}

// An axis that was active is found to be carried.
// CHECK-LABEL: {reversed_twice}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.output "0" %[[X]]
rs.circuit attributes {reversed_twice} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.gather %x {carried = array<i64: -1>, indices = array<i64: 2, 1, 0>} : (!x) -> !x
  %1 = fhe.gather %0 {carried = array<i64: -1>, indices = array<i64: 2, 1, 0>} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// CHECK-LABEL: {sum_of_products}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[Y:.*]] = fhe.input "y"
// CHECK-NEXT:  fhe.contract %[[X]], %[[Y]] {{.*}} -> tensor<!fhe.secret<!fhe.real>>
// CHECK-NEXT:  fhe.output
rs.circuit attributes {sum_of_products} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.mul %x, %y : (!x, !x) -> !x
  %1 = fhe.sum %0 {axes = array<i64: 0>} : (!x) -> tensor<!real>
  fhe.output "0" %1 : tensor<!real>
}

// A secret is broadcast by an op of its own.
// CHECK-LABEL: {secret_bias}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[B:.*]] = fhe.input "b"
// CHECK-NEXT:  %[[BIAS:.*]] = fhe.linear %[[B]] {carried = array<i64: -1, 1>
// CHECK-NEXT:  fhe.linear %[[X]], %[[BIAS]] {carried = array<i64: 0, 1, 0, 1>
rs.circuit attributes {secret_bias} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !rows
  %b = fhe.input "b" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> tensor<1x2x!real>
  %0 = fhe.add %x, %b : (!rows, tensor<1x2x!real>) -> !rows
  fhe.output "0" %0 : !rows
}

// Composed, this would be a dense matrix of a million terms.
// CHECK-LABEL: {no_blowup}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.linear %[[X]] {{.*}} -> tensor<1x!fhe.secret
// CHECK-NEXT:  fhe.linear {{.*}} -> tensor<1000x!fhe.secret
// CHECK-NEXT:  fhe.linear %[[X]], %{{.*}} weights = array<f64: 1.000000e+00, 1.000000e+00>
rs.circuit attributes {no_blowup} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> tensor<1000x!real>
  %0 = fhe.sum %x {axes = array<i64: 0>} : (tensor<1000x!real>) -> tensor<!real>
  %1 = fhe.gather %0 {carried = array<i64: -1>, indices = array<i64: 0>} : (tensor<!real>) -> tensor<1x!real>
  %2 = fhe.add %x, %1 : (tensor<1000x!real>, tensor<1x!real>) -> tensor<1000x!real>
  fhe.output "0" %2 : tensor<1000x!real>
}

// CHECK-LABEL: {scaled_polynomial}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.polyval %[[X]] {coefficients = dense<[5.000000e-01, 1.000000e+00, 1.500000e+00]>
// CHECK-NEXT:  fhe.output
rs.circuit attributes {scaled_polynomial} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %half = fhe.constant dense<0.5> : tensor<1xf64> -> tensor<1x!fhe.real>
  %0 = fhe.polyval %x {coefficients = dense<[1.0, 2.0, 3.0]> : tensor<3xf64>} : (!x) -> !x
  %1 = fhe.mul %0, %half : (!x, tensor<1x!fhe.real>) -> !x
  fhe.output "0" %1 : !x
}

// CHECK-LABEL: {transposed_factor}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.contract %[[X]], %[[X]] {lhs_labels = array<i64: 1, 0>, rhs_labels = array<i64: 0, 1>}
// CHECK-NEXT:  fhe.output
rs.circuit attributes {transposed_factor} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> tensor<2x2x!real>
  %0 = fhe.gather %x {carried = array<i64: 1, 0>, indices = array<i64: 0>} : (tensor<2x2x!real>) -> tensor<2x2x!real>
  %1 = fhe.contract %x, %0 {lhs_labels = array<i64: 1, 0>, rhs_labels = array<i64: 1, 0>} : (tensor<2x2x!real>, tensor<2x2x!real>) -> tensor<2x2x!real>
  fhe.output "0" %1 : tensor<2x2x!real>
}

// -----

!x = tensor<!fhe.secret<!fhe.int>>

// Weights that would pass int64 stay apart.
// CHECK-LABEL:   {overflow}
// CHECK-COUNT-2: weights = array<i64: 1099511627776>
rs.circuit attributes {overflow} {
  %x = fhe.input "x" {low = dense<-1> : tensor<i64>, high = dense<1> : tensor<i64>} -> !x
  %c = fhe.constant dense<1099511627776> : tensor<i64> -> tensor<!fhe.int>
  %0 = fhe.mul %x, %c : (!x, tensor<!fhe.int>) -> !x
  %1 = fhe.mul %0, %c : (!x, tensor<!fhe.int>) -> !x
  fhe.output "0" %1 : !x
}

// -----

!x = tensor<!fhe.secret<!fhe.mod<7>>>

// CHECK-LABEL: {centred}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  weights = array<i64: -1>
rs.circuit attributes {centred} {
  %x = fhe.input "x" -> !x
  %c = fhe.constant dense<5> : tensor<i64> -> tensor<!fhe.mod<7>>
  %0 = fhe.mul %x, %c : (!x, tensor<!fhe.mod<7>>) -> !x
  %1 = fhe.add %0, %x : (!x, !x) -> !x
  fhe.output "0" %1 : !x
}

// -----

!x = tensor<4x!fhe.secret<!fhe.real>>

// A body is collected by itself: its state is not the value that it started from.
// CHECK-LABEL: {loop}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  rs.repeat 1000 times from %[[X]]
// CHECK-NEXT:  ^bb0(%[[S:.*]]: tensor
// CHECK-NEXT:  %[[NEXT:.*]] = fhe.linear %[[X]], %[[S]] {{.*}} weights = array<f64: -1.000000e+00, 2.000000e+00>
// CHECK-NEXT:  rs.yield %[[NEXT]]
rs.circuit attributes {loop} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 1000 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %1 = fhe.add %s, %s : (!x, !x) -> !x
    %next = fhe.sub %1, %x : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}
