// RUN: ringsmith-opt %s --fhe-form-products | FileCheck %s

!real = !fhe.secret<!fhe.real>
!x = tensor<!real>
!c = tensor<!fhe.real>

// An operand lacks the axis that it would broadcast.
// CHECK-LABEL: {broadcast}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[Y:.*]] = fhe.input "y"
// CHECK:       %[[ROW:.*]] = fhe.linear %[[Y]] {{.*}} -> tensor<3x
// CHECK:       fhe.contract %[[X]], %[[ROW]] {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 1>}
rs.circuit attributes {broadcast} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> tensor<?x3x!real>
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> tensor<1x3x!real>
  %0 = fhe.mul %x, %y : (tensor<?x3x!real>, tensor<1x3x!real>) -> tensor<?x3x!real>
  fhe.output "0" %0 : tensor<?x3x!real>
}

// CHECK-LABEL: {fourth_power}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  %[[SQUARE:.*]] = fhe.contract %[[X]], %[[X]]
// CHECK-NEXT:  fhe.contract %[[SQUARE]], %[[SQUARE]]
// CHECK-NEXT:  fhe.output
rs.circuit attributes {fourth_power} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %0 = fhe.mul %x, %x : (!x, !x) -> !x
  %1 = fhe.mul %0, %x : (!x, !x) -> !x
  %2 = fhe.mul %1, %x : (!x, !x) -> !x
  fhe.output "0" %2 : !x
}

// The fraction goes to the shallow factor.
// CHECK-LABEL: {scaled_cube}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-DAG:   %[[HALF:.*]] = fhe.constant
// CHECK-DAG:   %[[SQUARE:.*]] = fhe.contract %[[X]], %[[X]]
// CHECK-DAG:   %[[SCALED:.*]] = fhe.contract %[[X]], %[[HALF]]
// CHECK:       fhe.contract %[[SQUARE]], %[[SCALED]]
rs.circuit attributes {scaled_cube} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %half = fhe.constant dense<0.5> : tensor<f64> -> !c
  %0 = fhe.mul %x, %x : (!x, !x) -> !x
  %1 = fhe.mul %0, %x : (!x, !x) -> !x
  %2 = fhe.mul %1, %half : (!x, !c) -> !x
  fhe.output "0" %2 : !x
}
