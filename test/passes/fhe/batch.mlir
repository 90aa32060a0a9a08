// RUN: ringsmith-opt %s --fhe-batch --fhe-linearize | FileCheck %s

!x = tensor<!fhe.secret<!fhe.real>>
!vector = tensor<4x!fhe.secret<!fhe.real>>

// sum(x[i] * y[i] for i in range(4)) is x @ y.
// CHECK-LABEL: {loop}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[Y:.*]] = fhe.input "y"
// CHECK-NEXT:  fhe.contract %[[X]], %[[Y]] {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>}
// CHECK-NEXT:  fhe.output
rs.circuit attributes {loop} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !vector
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !vector
  %x0 = fhe.gather %x {carried = array<i64>, indices = array<i64: 0>} : (!vector) -> !x
  %y0 = fhe.gather %y {carried = array<i64>, indices = array<i64: 0>} : (!vector) -> !x
  %p0 = fhe.contract %x0, %y0 {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %x1 = fhe.gather %x {carried = array<i64>, indices = array<i64: 1>} : (!vector) -> !x
  %y1 = fhe.gather %y {carried = array<i64>, indices = array<i64: 1>} : (!vector) -> !x
  %p1 = fhe.contract %x1, %y1 {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %x2 = fhe.gather %x {carried = array<i64>, indices = array<i64: 2>} : (!vector) -> !x
  %y2 = fhe.gather %y {carried = array<i64>, indices = array<i64: 2>} : (!vector) -> !x
  %p2 = fhe.contract %x2, %y2 {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %x3 = fhe.gather %x {carried = array<i64>, indices = array<i64: 3>} : (!vector) -> !x
  %y3 = fhe.gather %y {carried = array<i64>, indices = array<i64: 3>} : (!vector) -> !x
  %p3 = fhe.contract %x3, %y3 {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %0 = fhe.add %p0, %p1 : (!x, !x) -> !x
  %1 = fhe.add %0, %p2 : (!x, !x) -> !x
  %2 = fhe.add %1, %p3 : (!x, !x) -> !x
  fhe.output "0" %2 : !x
}

// Unrelated operands would have to be packed together first.
// CHECK-LABEL:   {unrelated}
// CHECK-COUNT-4: fhe.contract
rs.circuit attributes {unrelated} {
  %a = fhe.input "a" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %b = fhe.input "b" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %c = fhe.input "c" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %d = fhe.input "d" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %0 = fhe.contract %a, %a {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %1 = fhe.contract %b, %b {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %2 = fhe.contract %c, %c {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %3 = fhe.contract %d, %d {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  fhe.output "0" %0 : !x
  fhe.output "1" %1 : !x
  fhe.output "2" %2 : !x
  fhe.output "3" %3 : !x
}
