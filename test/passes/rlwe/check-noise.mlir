// RUN: ringsmith-opt %s --split-input-file --check-noise --verify-diagnostics

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @sound(%x: !rlwe.ct<1>) -> (!rlwe.ct<1> {fhe.noise_tolerance = 1.0e-3, fhe.magnitude = 1.0}) {
    return %x : !rlwe.ct<1>
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  // expected-error @below {{bits more noise than its parameters allow}}
  func.func @noisy(%x: !rlwe.ct<1>) -> (!rlwe.ct<1> {fhe.noise_tolerance = 1.0e-6, fhe.magnitude = 1.0}) {
    return %x : !rlwe.ct<1>
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  // expected-error @below {{this result may overflow its modulus}}
  func.func @large(%x: !rlwe.ct<1>) -> (!rlwe.ct<1> {fhe.noise_tolerance = 1.0, fhe.magnitude = 1.0e9}) {
    return %x : !rlwe.ct<1>
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>, security = 128}} {
  // expected-error @below {{the modulus is too large for 128-bit security}}
  func.func @insecure() {
    return
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  // expected-error @below {{the circuit has more levels than its parameters}}
  func.func @deep(%x: !rlwe.ct<1, level = 2>) {
    return
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @unrelinearized(%x: !rlwe.ct<1, degree = 2>) -> !rlwe.ct<1, degree = 2> {
    // expected-error @below {{has an operand of degree 2}}
    return %x : !rlwe.ct<1, degree = 2>
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @rotates_product(%x: !rlwe.ct<1, degree = 2>) {
    // expected-error @below {{has an operand of the wrong degree}}
    %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!rlwe.ct<1, degree = 2>) -> !rlwe.ct<1>
    return
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @rescales_fresh(%x: !rlwe.ct<1, level = 1>) {
    // expected-error @below {{has an operand that is not raised at the level above}}
    %0 = rlwe.rescale %x : (!rlwe.ct<1, level = 1>) -> !rlwe.ct<1>
    return
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @loses_primes(%x: !rlwe.ct<1, level = 1>) {
    // expected-error @below {{has an operand with other primes than its result}}
    %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!rlwe.ct<1, level = 1>) -> !rlwe.ct<1>
    return
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @multiplies_raised(%x: !rlwe.ct<1, level = 1, raised = true>) {
    // expected-error @below {{has an operand at the wrong scale}}
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1, raised = true>, !rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
    return
  }
}

// -----

module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @product_not_raised(%x: !rlwe.ct<1, level = 1>) {
    // expected-error @below {{has an operand whose product is raised and of degree 2}}
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, level = 1>
    return
  }
}
