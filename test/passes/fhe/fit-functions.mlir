// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-fit-functions | FileCheck %s

!x = tensor<2x!fhe.secret<!fhe.real>>

// The least degree within half of the default tolerance; noise gets the rest.
// CHECK:       fhe.fits = [{degree = 17 : i64, error = 4.{{.*}}E-4 : f64, function = "sigmoid", high = 8.0
// CHECK-LABEL: @sigmoid
// CHECK-SAME:  fhe.noise_tolerance = 5.{{.*}}E-4
// CHECK:       fhe.linear %arg0 {{.*}} weights = array<f64: 1.250000e-01>
// CHECK:       fhe.polyval {{.*}} {chebyshev,
func.func @sigmoid(%x: !x {fhe.low = dense<-8.0> : tensor<1xf64>, fhe.high = dense<8.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.approximate %x {function = "sigmoid"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// The error of a fit of a given degree does not count.
// CHECK:       fhe.fits = [{degree = 3
// CHECK-LABEL: @given_degree
// CHECK-SAME:  fhe.noise_tolerance = 1.000000e-03
func.func @given_degree(%x: !x {fhe.low = dense<-8.0> : tensor<1xf64>, fhe.high = dense<8.0> : tensor<1xf64>}) -> !x {
  // expected-warning @+1 {{degree 3 misses this function by up to 0.11}}
  %0 = fhe.approximate %x {function = "sigmoid", degree = 3} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// The map to [-1, 1] goes before an assumption.
// CHECK-LABEL: @assumed
// CHECK:       fhe.linear %arg0
// CHECK:       fhe.assume {{.*}} {high = dense<1.000000e+00> : tensor<1xf64>, low = dense<-1.000000e+00>
func.func @assumed(%x: !x {fhe.low = dense<-99.0> : tensor<1xf64>, fhe.high = dense<99.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.assume %x {low = dense<0.0> : tensor<1xf64>, high = dense<4.0> : tensor<1xf64>} : (!x) -> !x
  %1 = fhe.approximate %0 {function = "exp"} : (!x) -> !x
  return %1 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// A constant would do, but the assumption must still be checked.
// CHECK-LABEL: @flat
// CHECK:       fhe.assume
// CHECK:       fhe.polyval {{.*}} tensor<2xf64>
func.func @flat(%x: !x {fhe.low = dense<-99.0> : tensor<1xf64>, fhe.high = dense<99.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.assume %x {low = dense<20.0> : tensor<1xf64>, high = dense<30.0> : tensor<1xf64>} : (!x) -> !x
  %1 = fhe.approximate %0 {function = "sigmoid"} : (!x) -> !x
  return %1 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// Columns on either side of the pole share one fit.
// CHECK:       function = "reciprocal", high = 1.000000e+00 : f64, {{.*}} low = 5.000000e-01
// CHECK-LABEL: @columns
func.func @columns(%x: !x {fhe.low = dense<[1.0, -2000.0]> : tensor<2xf64>, fhe.high = dense<[2.0, -1000.0]> : tensor<2xf64>}) -> !x {
  %0 = fhe.approximate %x {function = "reciprocal"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.real>

// CHECK:       fhe.fits = []
// CHECK-LABEL: @public
// CHECK-NEXT:  fhe.approximate
func.func @public(%x: !x {fhe.low = dense<1.0> : tensor<1xf64>, fhe.high = dense<2.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.approximate %x {function = "log"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<-1.0> : tensor<1xf64>, fhe.high = dense<10.0> : tensor<1xf64>}) -> !x {
  // expected-error @+2 {{division has a pole at 0, and this divisor may lie anywhere in [-1, 10]}}
  // expected-note @+1 {{rs.assume}}
  %0 = fhe.approximate %x {function = "reciprocal"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-error @+2 {{log has a pole at 0}}
  // expected-note @+1 {{rs.assume}}
  %0 = fhe.approximate %x {function = "log"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<-1.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-error @+2 {{sqrt needs an input of 0 or more}}
  // expected-note @+1 {{rs.assume}}
  %0 = fhe.approximate %x {function = "sqrt"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<-1.0e6> : tensor<1xf64>, fhe.high = dense<1.0e6> : tensor<1xf64>}) -> !x {
  // expected-error @+2 {{no polynomial of degree up to 8191 follows this function}}
  // expected-note @+1 {{loosen tolerance=}}
  %0 = fhe.approximate %x {function = "tanh"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1000.0> : tensor<1xf64>}) -> !x {
  // expected-error @+2 {{this value may overflow}}
  // expected-note @+1 {{narrow the ranges}}
  %0 = fhe.approximate %x {function = "exp", degree = 9} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-error @+1 {{degree=9000 is above the limit}}
  %0 = fhe.approximate %x {function = "exp", degree = 9000} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-error @+1 {{could not be sampled}}
  %0 = fhe.approximate %x {function = "f0"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<-1.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> (!x {fhe.tolerance = 0.0, fhe.rtol = 0.1}) {
  // expected-error @+1 {{at 0 rtol= allows no error at all}}
  %0 = fhe.approximate %x {function = "tanh"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<-5.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-warning @+1 {{follows its function only in [-2, 2]}}
  %0 = fhe.polyval %x {coefficients = dense<[0.5, 0.25]> : tensor<2xf64>, useful = array<f64: -2.0, 2.0>} : (!x) -> !x
  return %0 : !x
}
