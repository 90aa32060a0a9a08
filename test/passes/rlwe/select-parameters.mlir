// RUN: ringsmith-opt %s --split-input-file --place-rescales --place-relinearizations --select-parameters --check-noise --verify-diagnostics | FileCheck %s

// A level has a scale, and P serves the relinearization.
// CHECK:       levels = array<i64: {{[0-9]+}}, {{[0-9]+}}>
// CHECK-SAME:  scales = array<f64: {{[^,]+}}, {{[^,]+}}>
// CHECK-SAME:  security = 128
// CHECK-SAME:  special_primes
// CHECK-LABEL: @square
!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {degree = 8192}} {
  func.func @square(%0: !ct) -> (!ct {fhe.noise_tolerance = 1.0e-3, fhe.magnitude = 1.0}) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %1 : !ct
  }
}

// -----

// Pinned sizes are filled with primes of up to 30 bits.
// CHECK:       digit_ends = array<i64: 4, 8, 12>
// CHECK-SAME:  special_primes = 2
// CHECK-LABEL: @pinned
!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {degree = 16384}, rs.options = {log_q = 360, log_p = 60, digits = 3}} {
  func.func @pinned(%0: !ct) -> (!ct {fhe.noise_tolerance = 1.0e-3, fhe.magnitude = 1.0}) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %1 : !ct
  }
}

// -----

!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {degree = 4096}} {
  func.func @too_deep(%0: !ct) -> (!ct {fhe.noise_tolerance = 1.0e-3, fhe.magnitude = 1.0}) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    // expected-error @below {{this product reaches depth 3; 128-bit security allows 1 at this tolerance}}
    // expected-note @below {{loosen tolerance=}}
    %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %3 : !ct
  }
}

// -----

!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "bfv", degree = 2048, modulus = 65537}, rs.options = {ring_degree = 2048}} {
  func.func @small_ring(%0: !ct) -> (!ct ) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    // expected-error @below {{bits of modulus; 128-bit security allows 53 at ring degree 2048}}
    // expected-note @below {{insecure=True}}
    // expected-note @below {{fewer products}}
    %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %2 : !ct
  }
}

// -----

!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "bgv", degree = 8192, modulus = 65537}, rs.options = {log_q = 60}} {
  func.func @small_modulus(%0: !ct) -> (!ct ) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    // expected-error @below {{bits of modulus; log_q=60 allows 60}}
    // expected-note @below {{leave parameters= to the compiler}}
    // expected-note @below {{fewer products}}
    %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %2 : !ct
  }
}

// -----

!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {degree = 16384}} {
  func.func @too_fine(%0: !ct) -> (!ct {fhe.noise_tolerance = 1.0e-15, fhe.magnitude = 1.0}) {
    // expected-error @below {{encoding in double precision alone may err by}}
    // expected-note @below {{loosen tolerance=}}
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %1 : !ct
  }
}

// -----

!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "bfv", degree = 16384, modulus = 17}, rs.options = {log_q = 300, log_p = 20, digits = 1}} {
  // expected-error @below {{no parameters keep this circuit's noise within bounds}}
  // expected-note @below {{raise log_p= or digits=}}
  func.func @small_special_modulus(%0: !ct) -> (!ct ) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %1 : !ct
  }
}
