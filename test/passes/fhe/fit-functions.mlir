// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-fit-functions | FileCheck %s

!x = tensor<2x!fhe.secret<!fhe.real>>

// The least degree within half of the default tolerance; noise gets the rest.
// CHECK:       fits [#rs.fit<function = "sigmoid", degree = 17, low = -8.0{{.*}}, high = 8.0{{.*}}, error = 4.{{.*}}E-4>]
// CHECK-LABEL: {sigmoid}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       fhe.linear %[[X]] {{.*}} weights = array<f64: 1.250000e-01>
// CHECK:       fhe.polyval {{.*}} {chebyshev,
// CHECK:       fhe.output {{.*}}noise_tolerance = 5.{{.*}}E-4
rs.circuit attributes {sigmoid} {
  %x = fhe.input "x" {low = dense<-8.0> : tensor<1xf64>, high = dense<8.0> : tensor<1xf64>} -> !x
  %0 = fhe.approximate %x {function = "sigmoid"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// The error of a fit of a given degree does not count. Only its rounding does.
// CHECK:       fits [#rs.fit<function = "sigmoid", degree = 3,
// CHECK-LABEL: {given_degree}
// CHECK:       fhe.output {{.*}}noise_tolerance = 9.99999999{{[0-9]*}}E-4
rs.circuit attributes {given_degree} {
  %x = fhe.input "x" {low = dense<-8.0> : tensor<1xf64>, high = dense<8.0> : tensor<1xf64>} -> !x
  // expected-warning @+1 {{degree 3 misses this function by up to 0.11}}
  %0 = fhe.approximate %x {function = "sigmoid", degree = 3} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// The map to [-1, 1] goes before an assumption.
// CHECK-LABEL: {assumed}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       fhe.linear %[[X]]
// CHECK:       fhe.assume {{.*}} {high = dense<1.000000e+00> : tensor<1xf64>, low = dense<-1.000000e+00>
rs.circuit attributes {assumed} {
  %x = fhe.input "x" {low = dense<-99.0> : tensor<1xf64>, high = dense<99.0> : tensor<1xf64>} -> !x
  %0 = fhe.assume %x {low = dense<0.0> : tensor<1xf64>, high = dense<4.0> : tensor<1xf64>} : (!x) -> !x
  %1 = fhe.approximate %0 {function = "exp"} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// A constant would do, but the assumption must still be checked.
// CHECK-LABEL: {flat}
// CHECK:       fhe.assume
// CHECK:       fhe.polyval {{.*}} tensor<2xf64>
rs.circuit attributes {flat} {
  %x = fhe.input "x" {low = dense<-99.0> : tensor<1xf64>, high = dense<99.0> : tensor<1xf64>} -> !x
  %0 = fhe.assume %x {low = dense<20.0> : tensor<1xf64>, high = dense<30.0> : tensor<1xf64>} : (!x) -> !x
  %1 = fhe.approximate %0 {function = "sigmoid"} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// Columns on either side of the pole share one fit.
// CHECK:       function = "reciprocal", degree = {{[0-9]+}}, low = 5.000000e-01, high = 1.000000e+00,
// CHECK-LABEL: {columns}
rs.circuit attributes {columns} {
  %x = fhe.input "x" {low = dense<[1.0, -2000.0]> : tensor<2xf64>, high = dense<[2.0, -1000.0]> : tensor<2xf64>} -> !x
  %0 = fhe.approximate %x {function = "reciprocal"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.real>

// The host computes a function of a public value, so the circuit has no fits.
// CHECK-LABEL: rs.circuit attributes {public}
// CHECK-NEXT:  fhe.input
// CHECK-NEXT:  fhe.approximate
rs.circuit attributes {public} {
  %x = fhe.input "x" {low = dense<1.0> : tensor<1xf64>, high = dense<2.0> : tensor<1xf64>} -> !x
  %0 = fhe.approximate %x {function = "log"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<10.0> : tensor<1xf64>} -> !x
  // expected-error @+2 {{division has a pole at 0, and this divisor may lie anywhere in [-1, 10]}}
  // expected-note @+1 {{rs.assume}}
  %0 = fhe.approximate %x {function = "reciprocal"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+2 {{log has a pole at 0}}
  // expected-note @+1 {{rs.assume}}
  %0 = fhe.approximate %x {function = "log"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+2 {{sqrt needs an input of 0 or more}}
  // expected-note @+1 {{rs.assume}}
  %0 = fhe.approximate %x {function = "sqrt"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0e6> : tensor<1xf64>, high = dense<1.0e6> : tensor<1xf64>} -> !x
  // expected-error @+2 {{no polynomial of degree up to 8191 follows this function}}
  // expected-note @+1 {{loosen tolerance=}}
  %0 = fhe.approximate %x {function = "tanh"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1000.0> : tensor<1xf64>} -> !x
  // expected-error @+2 {{this value may overflow}}
  // expected-note @+1 {{narrow the ranges}}
  %0 = fhe.approximate %x {function = "exp", degree = 9} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{degree=9000 is above the limit}}
  %0 = fhe.approximate %x {function = "exp", degree = 9000} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{could not be sampled}}
  %0 = fhe.approximate %x {function = "f0"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{at 0 rtol= allows no error at all}}
  %0 = fhe.approximate %x {function = "tanh"} : (!x) -> !x
  fhe.output "0" %0 {tolerance = 0.0, rtol = 0.1} : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-5.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-warning @+1 {{follows its function only in [-2, 2]}}
  %0 = fhe.polyval %x {coefficients = dense<[0.5, 0.25]> : tensor<2xf64>, useful = array<f64: -2.0, 2.0>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+2 {{log1p has a pole at -1, and this input may lie anywhere in [-1, 1]}}
  // expected-note @+1 {{rs.assume}}
  %0 = fhe.approximate %x {function = "log1p"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// Unlike log, log1p takes 0.
// CHECK:       fits [#rs.fit<function = "log1p"
// CHECK-LABEL: {log1p}
rs.circuit attributes {log1p} {
  %x = fhe.input "x" {low = dense<-0.5> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.approximate %x {function = "log1p"} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0e15> : tensor<1xf64>} -> !x
  // expected-error @+2 {{rounding may move this result by}}
  // expected-note @+1 {{subtract them first}}
  %0 = fhe.linear %x {carried = array<i64: 0>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<f64: 0.3>, errors = array<f64: 1.0e-17>} : (!x) -> !x
  fhe.output "0" %0 : !x
}
