// RUN: ringsmith-opt %s --split-input-file --place-rescales --place-relinearizations --select-parameters --check-noise --verify-diagnostics | FileCheck %s

// A level has a scale, and P serves the relinearization.
// CHECK:       levels = [<primes = 0:{{[0-9]+}}, scale = {{[^>]+}}>, <primes = 0:{{[0-9]+}}, scale = {{[^>]+}}>]
// CHECK-SAME:  keys = [<galois = 0,
// CHECK-SAME:  special_primes
// CHECK-SAME:  security = 128
// CHECK-LABEL: {square}
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 8192, slot_bits = 12> attributes {square} {
  %0 = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// Pinned sizes are filled with primes of up to 30 bits.
// CHECK:       digit_ends = [4, 8, 12]
// CHECK-SAME:  special_primes = 2
// CHECK-LABEL: {pinned}
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit options #rs.options<log_q = 360, log_p = 60, digits = 3> ring #rs.ring<scheme = ckks, degree = 16384, slot_bits = 13> attributes {pinned} {
  %0 = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 4096, slot_bits = 11> attributes {too_deep} {
  %0 = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  // expected-error @below {{this product reaches depth 3; 128-bit security allows 1 at this tolerance}}
  // expected-note @below {{loosen tolerance=}}
  %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %3 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit options #rs.options<ring_degree = 2048> ring #rs.ring<scheme = bfv, degree = 2048, slot_bits = 0, modulus = 65537> attributes {small_ring} {
  %0 = rlwe.input "x" {array = !integer} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  // expected-error @below {{bits of modulus; 128-bit security allows 53 at ring degree 2048}}
  // expected-note @below {{insecure=True}}
  // expected-note @below {{fewer products}}
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %2 {array = !integer, bound_bits = 1 : si32} : !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit options #rs.options<log_q = 60> ring #rs.ring<scheme = bgv, degree = 8192, slot_bits = 0, modulus = 65537> attributes {small_modulus} {
  %0 = rlwe.input "x" {array = !integer} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  // expected-error @below {{bits of modulus; log_q=60 allows 60}}
  // expected-note @below {{leave parameters= to the compiler}}
  // expected-note @below {{fewer products}}
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %2 {array = !integer, bound_bits = 1 : si32} : !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 16384, slot_bits = 13> attributes {too_fine} {
  %0 = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  // expected-error @below {{encoding in double precision alone may err by}}
  // expected-note @below {{loosen tolerance=}}
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-15} : !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
// expected-error @below {{no parameters keep this circuit's noise within bounds}}
// expected-note @below {{raise log_p= or digits=}}
rs.circuit options #rs.options<log_q = 300, log_p = 20, digits = 1> ring #rs.ring<scheme = bfv, degree = 16384, slot_bits = 0, modulus = 17> attributes {small_special_modulus} {
  %0 = rlwe.input "x" {array = !integer} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !integer, bound_bits = 1 : si32} : !ct
}
