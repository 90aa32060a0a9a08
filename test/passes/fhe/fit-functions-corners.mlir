// RUN: ringsmith-opt %s --fhe-fit-functions --split-input-file --verify-diagnostics | FileCheck %s

!x = tensor<!fhe.secret<!fhe.real>>

// Noise settles before each polynomial of a sign, and the padding is cleared after the last.
// CHECK-LABEL: {greater}
// CHECK:       fhe.settle {{.*}}undecided
// CHECK-NEXT:  fhe.polyval
// CHECK-NEXT:  fhe.settle
// CHECK:       fhe.mask
rs.circuit attributes {greater} {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %y = fhe.input "y" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %0 = fhe.greater %x, %y {resolution = 0.01} : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// A rough maximum is one polynomial, and forgets no noise.
// CHECK-LABEL: {rough}
// CHECK-NOT:   fhe.settle
// CHECK:       fhe.polyval
// CHECK-NOT:   fhe.polyval
rs.circuit attributes {rough} {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<9.0> : tensor<f64>} -> !x
  %y = fhe.input "y" {low = dense<0.0> : tensor<f64>, high = dense<9.0> : tensor<f64>} -> !x
  %0 = fhe.maximum %x, %y {rough = 0.25} : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// CHECK-LABEL: {iteration}
// CHECK-NOT:   fhe.polyval
// CHECK:       fhe.output
rs.circuit attributes {iteration} {
  %x = fhe.input "x" {low = dense<1.0> : tensor<f64>, high = dense<1.0e6> : tensor<f64>} -> !x
  %0 = fhe.approximate %x {function = "reciprocal"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0e12> : tensor<f64>} -> !x
  %y = fhe.input "y" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  // expected-error @+2 {{too wide to tell their order}}
  // expected-note @+1 {{loosen resolution= or tolerance=}}
  %0 = fhe.greater %x, %y {resolution = 0.01} : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0e12> : tensor<f64>} -> !x
  %y = fhe.input "y" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  // expected-error @+2 {{too wide to find the greater within}}
  // expected-note @+1 {{loosen tolerance=}}
  %0 = fhe.maximum %x, %y : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !x
  %c = fhe.constant dense<0.5> : tensor<f64> {errors = dense<0.005> : tensor<f64>} -> tensor<!fhe.real>
  // expected-error @+1 {{too far to tell a difference of 0.01}}
  %0 = fhe.greater %x, %c {resolution = 0.01} : (!x, tensor<!fhe.real>) -> !x
  fhe.output "0" %0 : !x
}
