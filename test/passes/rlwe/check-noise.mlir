// RUN: ringsmith-opt %s --split-input-file --check-noise --verify-diagnostics

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {sound} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  rlwe.output "0" %x {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {noisy} {
  // expected-error @+1 {{bits more noise than its parameters allow}}
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  rlwe.output "0" %x {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-6} : !rlwe.ct<1>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {large} {
  // expected-error @+1 {{this result may overflow its modulus}}
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  rlwe.output "0" %x {array = !real, bound_bits = 30 : si32, tolerance = 1.0} : !rlwe.ct<1>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>], security = 128>
// expected-error @below {{the modulus is too large for 128-bit security}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {insecure} {
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {deep} {
  // expected-error @+1 {{is at a level that the chain lacks}}
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 2>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {unrelinearized} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, degree = 2>
  // expected-error @below {{has an operand of degree 2}}
  rlwe.output "0" %x {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1, degree = 2>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>],
    keys = [<galois = 5, primes = 0:3, special = 3:4, digit_ends = [1, 2, 3]>], special_primes = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {rotates_product} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, degree = 2>
  // expected-error @below {{has an operand of the wrong degree}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!rlwe.ct<1, degree = 2>) -> !rlwe.ct<1>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {rescales_fresh} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1>
  // expected-error @below {{has an operand that is not raised at the level above}}
  %0 = rlwe.rescale %x : (!rlwe.ct<1, level = 1>) -> !rlwe.ct<1>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>],
    keys = [<galois = 5, primes = 0:3, special = 3:4, digit_ends = [1, 2, 3]>], special_primes = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {loses_primes} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1>
  // expected-error @below {{has an operand with other primes than its result}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!rlwe.ct<1, level = 1>) -> !rlwe.ct<1>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {multiplies_raised} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1, raised = true>
  // expected-error @below {{has an operand at the wrong scale}}
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1, raised = true>, !rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {product_not_raised} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1>
  // expected-error @below {{has an operand whose product is raised and of degree 2}}
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, level = 1>
}

// -----

// expected-error @+1 {{needs a chain}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>], special_primes = 1,
    keys = [<galois = 25, primes = 0:3, special = 3:4, digit_ends = [2, 3]>]>
!high = !rlwe.ct<1, level = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {other_key} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !high
  // expected-error @+1 {{needs keys that the chain lacks}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!high) -> !high
}

// -----

// A key serves only the levels whose primes it has.
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>], special_primes = 1,
    keys = [<galois = 5, primes = 0:2, special = 3:4, digit_ends = [2]>]>
!high = !rlwe.ct<1, level = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {key_too_low} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !high
  // expected-error @+1 {{needs keys that the chain lacks}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!high) -> !high
}

// -----

#chain = #rs.chain<primes = [1073479681, 1073184769], levels = [<primes = 0:2, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {noisy_cut} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  // expected-error @+1 {{this value may have more noise than calibration allows it}}
  %0 = rlwe.assume %x {tolerance = 1.0e-6} : (!rlwe.ct<1>) -> !rlwe.ct<1>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-9} : !rlwe.ct<1>
}
