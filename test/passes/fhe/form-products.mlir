// RUN: ringsmith-opt %s --fhe-form-products | FileCheck %s

!real = !fhe.secret<!fhe.real>
!x = tensor<!real>
!c = tensor<!fhe.real>

// An operand lacks the axis that it would broadcast.
// CHECK-LABEL: @broadcast
// CHECK:       %[[ROW:.*]] = fhe.linear %arg1 {{.*}} -> tensor<3x
// CHECK:       fhe.contract %arg0, %[[ROW]] {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 1>}
func.func @broadcast(%x: tensor<?x3x!real>, %y: tensor<1x3x!real>) -> tensor<?x3x!real> {
  %0 = fhe.mul %x, %y : (tensor<?x3x!real>, tensor<1x3x!real>) -> tensor<?x3x!real>
  return %0 : tensor<?x3x!real>
}

// CHECK-LABEL: @fourth_power
// CHECK-NEXT:  %[[SQUARE:.*]] = fhe.contract %arg0, %arg0
// CHECK-NEXT:  fhe.contract %[[SQUARE]], %[[SQUARE]]
// CHECK-NEXT:  return
func.func @fourth_power(%x: !x) -> !x {
  %0 = fhe.mul %x, %x : (!x, !x) -> !x
  %1 = fhe.mul %0, %x : (!x, !x) -> !x
  %2 = fhe.mul %1, %x : (!x, !x) -> !x
  return %2 : !x
}

// The fraction goes to the shallow factor.
// CHECK-LABEL: @scaled_cube
// CHECK-DAG:   %[[HALF:.*]] = fhe.constant
// CHECK-DAG:   %[[SQUARE:.*]] = fhe.contract %arg0, %arg0
// CHECK-DAG:   %[[SCALED:.*]] = fhe.contract %arg0, %[[HALF]]
// CHECK:       fhe.contract %[[SQUARE]], %[[SCALED]]
func.func @scaled_cube(%x: !x) -> !x {
  %half = fhe.constant dense<0.5> : tensor<f64> -> !c
  %0 = fhe.mul %x, %x : (!x, !x) -> !x
  %1 = fhe.mul %0, %x : (!x, !x) -> !x
  %2 = fhe.mul %1, %half : (!x, !c) -> !x
  return %2 : !x
}
