// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-infer-ranges | FileCheck %s

!x = tensor<2x!fhe.secret<!fhe.real>>

// CHECK-LABEL: @linear
// CHECK-SAME:  fhe.magnitude = 9.000000e+00
// CHECK-NEXT:  fhe.bound = dense<[9.000000e+00, 3.000000e+00]>
func.func @linear(%x: !x {fhe.low = dense<[0.0, 1.0]> : tensor<2xf64>, fhe.high = dense<[1.0, 9.0]> : tensor<2xf64>}) -> !x {
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 0, 1>, columns = array<i64: 0, 1, 0>, weights = array<f64: 2.0, -1.0, 3.0>} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// A square is not negative, so x^2 - 2 lies in [-2, 2].
// CHECK-LABEL: @square
// CHECK-SAME:  fhe.magnitude = 2.000000e+00
func.func @square(%x: !x {fhe.low = dense<-2.0> : tensor<1xf64>, fhe.high = dense<2.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  %1 = fhe.polyval %0 {coefficients = dense<[-2.0, 1.0]> : tensor<2xf64>} : (!x) -> !x
  return %1 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// Term by term, x - x^2 could reach 1.
// CHECK-LABEL: @whole_polynomial
// CHECK-SAME:  fhe.magnitude = 0.2500
func.func @whole_polynomial(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.polyval %x {coefficients = dense<[0.0, 1.0, -1.0]> : tensor<3xf64>} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

// CHECK-LABEL: @exact
// CHECK-SAME:  fhe.magnitude = 9223372030926249001 : i64
module attributes {fhe.arithmetic = "integer"} {
  func.func @exact(%x: !x {fhe.low = dense<-3037000499> : tensor<1xi64>, fhe.high = dense<5> : tensor<1xi64>}) -> !x {
    %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

module attributes {fhe.arithmetic = "integer"} {
  func.func @f(%x: !x {fhe.low = dense<-3037000500> : tensor<1xi64>, fhe.high = dense<5> : tensor<1xi64>}) -> !x {
    // expected-error @+2 {{this output may lie anywhere in [0, 9.223e+18], which passes int64}}
    // expected-note @+1 {{rs.modular}}
    %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

module attributes {fhe.arithmetic = "integer"} {
  func.func @f(%x: !x {fhe.low = dense<0> : tensor<1xi64>, fhe.high = dense<4294967296> : tensor<1xi64>}) -> (!x {fhe.type = !fhe.mod<7>}) {
    // expected-error @+2 {{before reduction, this output}}
    // expected-note @+1 {{a circuit of its own}}
    %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<2x!fhe.secret<!fhe.int>>

module attributes {fhe.arithmetic = "integer"} {
  func.func @f(%x: !x {fhe.low = dense<0> : tensor<1xi64>, fhe.high = dense<4294967296> : tensor<1xi64>}) -> !x {
    %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
    // expected-error @+2 {{this assumption cannot be checked}}
    // expected-note @+1 {{an earlier, smaller value}}
    %1 = fhe.assume %0 {low = dense<0> : tensor<1xi64>, high = dense<9> : tensor<1xi64>} : (!x) -> !x
    return %1 : !x
  }
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0e200> : tensor<1xf64>}) -> !x {
  // expected-error @+2 {{this value may overflow}}
  // expected-note @+1 {{narrow the ranges}}
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-error @+1 {{can never hold: the value lies in [0, 1], outside [2, 3]}}
  %0 = fhe.assume %x {low = dense<2.0> : tensor<1xf64>, high = dense<3.0> : tensor<1xf64>} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-error @+1 {{must be fitted first}}
  %0 = fhe.approximate %x {function = "f0"} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

func.func @f(%x: !x {fhe.low = dense<0.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  // expected-error @+1 {{must become a contract first}}
  %0 = fhe.mul %x, %x : (!x, !x) -> !x
  return %0 : !x
}
