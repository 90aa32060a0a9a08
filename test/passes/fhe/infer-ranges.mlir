// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-infer-ranges | FileCheck %s

!x = tensor<2x!fhe.secret<!fhe.real>>

// CHECK-LABEL: {linear}
// CHECK:       fhe.linear {{.*}}bound = dense<[9.000000e+00, 3.000000e+00]>
// CHECK-NEXT:  fhe.output {{.*}}magnitude = 9.000000e+00
rs.circuit attributes {linear} {
  %x = fhe.input "x" {low = dense<[0.0, 1.0]> : tensor<2xf64>, high = dense<[1.0, 9.0]> : tensor<2xf64>} -> !x
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 0, 1>, columns = array<i64: 0, 1, 0>, weights = array<f64: 2.0, -1.0, 3.0>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// A square is not negative, so x^2 - 2 lies in [-2, 2].
// CHECK-LABEL: {square}
// CHECK:       fhe.output {{.*}}magnitude = 2.000000e+00
rs.circuit attributes {square} {
  %x = fhe.input "x" {low = dense<-2.0> : tensor<1xf64>, high = dense<2.0> : tensor<1xf64>} -> !x
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  %1 = fhe.polyval %0 {coefficients = dense<[-2.0, 1.0]> : tensor<2xf64>} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// Term by term, x - x^2 could reach 1.
// CHECK-LABEL: {whole_polynomial}
// CHECK:       fhe.output {{.*}}magnitude = 0.2500
rs.circuit attributes {whole_polynomial} {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.polyval %x {coefficients = dense<[0.0, 1.0, -1.0]> : tensor<3xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

// CHECK-LABEL: {exact}
// CHECK:       fhe.output {{.*}}magnitude = 9223372030926249001 : i64
rs.circuit attributes {exact} {
  %x = fhe.input "x" {low = dense<-3037000499> : tensor<1xi64>, high = dense<5> : tensor<1xi64>} -> !x
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-3037000500> : tensor<1xi64>, high = dense<5> : tensor<1xi64>} -> !x
  // expected-error @+2 {{this output may lie anywhere in [0, 9.223e+18], which passes int64}}
  // expected-note @+1 {{rs.modular}}
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0> : tensor<1xi64>, high = dense<4294967296> : tensor<1xi64>} -> !x
  // expected-error @+2 {{before reduction, this output}}
  // expected-note @+1 {{a circuit of its own}}
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  fhe.output "0" %0 {declared = !fhe.mod<7>} : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0> : tensor<1xi64>, high = dense<4294967296> : tensor<1xi64>} -> !x
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  // expected-error @+2 {{this assumption cannot be checked}}
  // expected-note @+1 {{an earlier, smaller value}}
  %1 = fhe.assume %0 {low = dense<0> : tensor<1xi64>, high = dense<9> : tensor<1xi64>} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0e200> : tensor<1xf64>} -> !x
  // expected-error @+2 {{this value may overflow}}
  // expected-note @+1 {{narrow the ranges}}
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{can never hold: the value lies in [0, 1], outside [2, 3]}}
  %0 = fhe.assume %x {low = dense<2.0> : tensor<1xf64>, high = dense<3.0> : tensor<1xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{must be fitted first}}
  %0 = fhe.approximate %x {function = "f0"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{has no rule for its range, and must be simplified first}}
  %0 = fhe.mul %x, %x : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<4x!fhe.secret<!fhe.real>>

// Each round adds at most 1. A billion of them are not followed one by one.
// CHECK-LABEL: {growing_state}
// CHECK:       rs.repeat {{.*}} {bounds = [dense<100000{{[0-9][0-9][0-9][0-9]}}.
// CHECK:       fhe.output {{.*}}magnitude = 100000{{[0-9][0-9][0-9][0-9]}}.
rs.circuit attributes {growing_state} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 1000000000 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %1 = fhe.linear %s {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3>, columns = array<i64: 1, 2, 3, 0>, weights = array<f64: 1.0, 1.0, 1.0, 1.0>} : (!x) -> !x
    %next = fhe.add %1, %x : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// s / 2 + x settles at 2.
// CHECK-LABEL: {settling_state}
// CHECK:       fhe.output {{.*}}magnitude = 2.0{{[01]}}
rs.circuit attributes {settling_state} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 1000000000 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %1 = fhe.linear %s {carried = array<i64: 0>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<f64: 0.5>} : (!x) -> !x
    %next = fhe.add %1, %x : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<4x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 2000 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    // expected-error @+2 {{this value may overflow}}
    // expected-note @+1 {{narrow the ranges}}
    %next = fhe.add %s, %s : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// What a weight has lost to rounding is taken from the noise's share, and then forgotten.
// CHECK-LABEL: {rounded_weight}
// CHECK:       fhe.linear
// CHECK-NOT:   errors
// CHECK:       fhe.output {{.*}}noise_tolerance = 7.500000e-01
rs.circuit attributes {rounded_weight} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.linear %x {carried = array<i64: 0>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<f64: 3.0>, errors = array<f64: 0.25>} : (!x) -> !x
  fhe.output "0" %0 {noise_tolerance = 1.0} : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+2 {{rounding may move this result by 0.25, and the tolerance allows 0.5}}
  // expected-note @+1 {{subtract them first}}
  %0 = fhe.linear %x {carried = array<i64: 0>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<f64: 3.0>, errors = array<f64: 0.25>} : (!x) -> !x
  fhe.output "0" %0 {noise_tolerance = 0.5} : !x
}

// -----

!r = tensor<!fhe.real>
rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !r
  %0 = fhe.contract %x, %x {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!r, !r) -> !r
  // expected-error @+2 {{rounding moves these operands too far to tell their order}}
  // expected-note @+1 {{subtract large numbers first}}
  %1 = fhe.settle %0 {allowed = 1.0e-30} : (!r) -> !r
  fhe.output "0" %1 : !r
}
