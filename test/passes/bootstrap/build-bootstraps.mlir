// RUN: ringsmith-opt %s --split-input-file --build-bootstraps --verify-diagnostics | FileCheck %s

// Two ciphertexts of reals share their matrices, and part for the sine. 512 slots take two stages.
// CHECK-LABEL:   {pair}
// CHECK-COUNT-4: rlwe.fourier
// CHECK-NEXT:    %[[PASS:.*]] = rs.procedure
// CHECK-COUNT-2: rlwe.linear_transform {{.*}} -> !rlwe.ct<1>
// CHECK-NEXT:    rlwe.switch_secret {{.*}} {to_sparse}
// CHECK-NEXT:    rlwe.mod_raise {{.*}} weight = 32
// CHECK-NEXT:    rlwe.switch_secret
// CHECK-NEXT:    rlwe.linear_transform
// CHECK-NEXT:    rlwe.linear_transform
// CHECK:         rlwe.polynomial {{.*}} -> !rlwe.ct<2>
// CHECK:         rlwe.bootstrap %{{.*}}, %[[PASS]] {{.*}} period = 1.280000e+02
!ct = !rlwe.ct<2>
!reals = tensor<2x512x!fhe.real, #rs.layout<[[], [0, 1, 2, 3, 4, 5, 6, 7, 8]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {pair} {
  %x = rlwe.input "x" {array = !reals, bounds = array<f64: 1.0, 1.0>} -> !ct
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
  rlwe.output "0" %0 {array = !reals, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A scalar takes one small stage each way, and a trace over its copies.
// CHECK-LABEL:   {scalar}
// CHECK:         rlwe.fourier {{.*}} slot_bits = 1
// CHECK:         rlwe.mod_raise
// CHECK-NEXT:    rlwe.switch_secret
// CHECK-COUNT-4: rlwe.rotate {{.*}} rows = array<i32: 0, 0, 0, 0>
// CHECK-NEXT:    rlwe.linear_transform
// CHECK-NEXT:    rlwe.rotate
// CHECK-NEXT:    rlwe.polynomial
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {scalar} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A large batch goes in fours, which share a procedure.
// CHECK-LABEL:   {batch}
// CHECK:         %[[FOUR:.*]] = rs.procedure
// CHECK:         %[[ONE:.*]] = rs.procedure
// CHECK-COUNT-2: rlwe.bootstrap %{{.*}}, %[[FOUR]] {
// CHECK:         rlwe.bootstrap %{{.*}}, %[[ONE]] {
!ct = !rlwe.ct<9>
!reals = tensor<9x512x!fhe.real, #rs.layout<[[], [0, 1, 2, 3, 4, 5, 6, 7, 8]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {batch} {
  %x = rlwe.input "x" {array = !reals, bounds = array<f64: 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0>} -> !ct
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
  rlwe.output "0" %0 {array = !reals, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// CHECK-LABEL: {precise}
// CHECK:       %[[FIRST:.*]] = rs.procedure
// CHECK:       %[[SECOND:.*]] = rs.procedure
// CHECK:       rlwe.bootstrap %{{.*}}, %[[FIRST]], %[[SECOND]] {{.*}} magnification
!ct = !rlwe.ct<1>
!reals = tensor<1x512x!fhe.real, #rs.layout<[[], [0, 1, 2, 3, 4, 5, 6, 7, 8]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {precise} {
  %x = rlwe.input "x" {array = !reals, bounds = array<f64: 1.0>} -> !ct
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
  rlwe.output "0" %0 {array = !reals, bound_bits = 1 : si32, tolerance = 1.0e-9} : !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {too_precise} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  // expected-error @+1 {{which is finer than any can be}}
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-15} : !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit options #rs.options<share_results = true> ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {shared} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  // expected-error @+1 {{share_results=True allows none}}
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
