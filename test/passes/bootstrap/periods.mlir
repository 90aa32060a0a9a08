// RUN: ringsmith-opt %s --split-input-file --place-bootstraps="levels=3 slot-bits=1" --verify-diagnostics | FileCheck %s

// The input has the period 8. Folds over bits 1 and 2 leave the period 2, so only their sum may be
// bootstrapped, and it must be before it meets the input again.
// CHECK-LABEL: {folded}
// CHECK-NOT:   rlwe.bootstrap
// CHECK:       %[[SUM:.*]] = rlwe.rotate {{.*}} galois = array<i32: 1, 625>
// CHECK-NEXT:  rlwe.bootstrap %[[SUM]]
// CHECK-NOT:   rlwe.bootstrap
!ct = !rlwe.ct<1>
!reals = tensor<8x!fhe.real, #rs.layout<[[0, 1, 2]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {folded} {
  %x = rlwe.input "x" {array = !reals, bounds = array<f64: 0.5>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.rotate %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 0>, galois = array<i32: 1, 25>} : (!ct) -> !ct
  %3 = rlwe.rotate %2 {rows = array<i32: 0, 0>, columns = array<i32: 0, 0>, galois = array<i32: 1, 625>} : (!ct) -> !ct
  %4 = rlwe.dot %3, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %5 = rlwe.dot %4, %4 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %6 = rlwe.dot %5, %5 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %6 {array = !reals, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// Folds over bits 0 and 1 leave the period 8, so nothing may be bootstrapped.
!ct = !rlwe.ct<1>
!reals = tensor<8x!fhe.real, #rs.layout<[[0, 1, 2]]>>
// expected-error @below {{an op spends more levels than a bootstrap restores}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !reals, bounds = array<f64: 0.5>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.rotate %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 0>, galois = array<i32: 1, 5>} : (!ct) -> !ct
  %3 = rlwe.rotate %2 {rows = array<i32: 0, 0>, columns = array<i32: 0, 0>, galois = array<i32: 1, 25>} : (!ct) -> !ct
  %4 = rlwe.dot %3, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %5 = rlwe.dot %4, %4 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %6 = rlwe.dot %5, %5 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %6 {array = !reals, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
