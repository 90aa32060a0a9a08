// RUN: ringsmith-opt %s | ringsmith-opt | FileCheck %s

!real = !fhe.secret<!fhe.real>
!bit = !fhe.secret<!fhe.bit>
!ring = !fhe.polynomial<257, 2>

// CHECK-LABEL: {reals}
// CHECK:       fhe.gather %{{.*}} {carried = array<i64: 0, -1>, indices = array<i64: 1, -1, 0>}
// CHECK:       fhe.contract {{.*}} -> tensor<?x!fhe.secret<!fhe.real>>
// CHECK:       fhe.approximate {{.*}} {degree = 7 : i64, function = "tanh"}
rs.circuit attributes {reals} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> tensor<?x2x!real>
  %0 = fhe.gather %x {carried = array<i64: 0, -1>, indices = array<i64: 1, -1, 0>} : (tensor<?x2x!real>) -> tensor<?x3x!real>
  %w = fhe.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf64> -> tensor<3x!fhe.real>
  %1 = fhe.contract %0, %w {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 1>} : (tensor<?x3x!real>, tensor<3x!fhe.real>) -> tensor<?x!real>
  %2 = fhe.assume %1 {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} : (tensor<?x!real>) -> tensor<?x!real>
  %3 = fhe.approximate %2 {function = "tanh", degree = 7} : (tensor<?x!real>) -> tensor<?x!real>
  fhe.output "0" %3 : tensor<?x!real>
}

// CHECK-LABEL: {exact}
// CHECK:       fhe.lookup {{.*}} -> tensor<!fhe.secret<!fhe.mod<7>>>
// CHECK:       fhe.constant dense<[3, 4]> : tensor<2xi64> -> tensor<!fhe.polynomial<257, 2>>
rs.circuit attributes {exact} {
  %b = fhe.input "b" -> tensor<2x!bit>
  %0 = fhe.lookup %b {table = dense<[3, 1, 4, 1]> : tensor<4xi64>} : (tensor<2x!bit>) -> tensor<!fhe.secret<!fhe.mod<7>>>
  %1 = fhe.constant dense<[3, 4]> : tensor<2xi64> -> tensor<!ring>
  fhe.output "0" %0 : tensor<!fhe.secret<!fhe.mod<7>>>
  fhe.output "1" %1 : tensor<!ring>
}
