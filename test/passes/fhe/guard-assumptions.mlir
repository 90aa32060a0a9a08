// RUN: ringsmith-opt %s --fhe-guard-assumptions | FileCheck %s

!x = tensor<4x!fhe.secret<!fhe.real>>
!n = tensor<!fhe.secret<!fhe.int>>

// CHECK-LABEL: {numbers}
// CHECK:       fhe.assume {{.*}} margin = 1.250000e-01 : f64, number = 1
// CHECK-NEXT:  fhe.assume {{.*}} margin = 1.250000e-01 : f64, number = 2
rs.circuit attributes {numbers} {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !x
  %0 = fhe.assume %x {low = dense<-2.0> : tensor<1xf64>, high = dense<2.0> : tensor<1xf64>} : (!x) -> !x
  %1 = fhe.assume %0 {low = dense<0.125> : tensor<1xf64>, high = dense<1.125> : tensor<1xf64>} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// The margin takes a quarter of the way to the pole: 1/32, of a half width of 1/2.
// CHECK-LABEL: {pole}
// CHECK:       fhe.assume {{.*}} margin = 6.250000e-02
rs.circuit attributes {pole} {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !x
  %0 = fhe.assume %x {low = dense<0.125> : tensor<1xf64>, high = dense<1.125> : tensor<1xf64>} : (!x) -> !x
  %1 = fhe.approximate %0 {function = "log"} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// CHECK-LABEL: {integers}
// CHECK:       fhe.assume {{.*}} unused
rs.circuit attributes {integers} {
  %x = fhe.input "x" {low = dense<0> : tensor<i64>, high = dense<999> : tensor<i64>} -> !n
  %0 = fhe.assume %x {low = dense<0> : tensor<i64>, high = dense<9> : tensor<i64>} : (!n) -> !n
  fhe.output "0" %0 : !n
}
