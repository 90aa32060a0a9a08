// RUN: ringsmith-opt %s --split-input-file --place-rescales --place-relinearizations --select-parameters --drop-idle-rescales --check-noise | FileCheck %s

// With t = 2 a BFV product adds about half a prime of noise, so only some are followed by a switch.
// CHECK-LABEL: {bfv}
// CHECK:       rlwe.relinearize
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.output
!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 8192, slot_bits = 0, modulus = 2> attributes {bfv} {
  %0 = rlwe.input "x" {array = !integer} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %3 {array = !integer, bound_bits = 1 : si32} : !ct
}

// -----

// BGV squares its noise, and switches once after each product.
// CHECK-LABEL: {bgv}
// CHECK:       rlwe.input "x"
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  rlwe.output
!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bgv, degree = 8192, slot_bits = 0, modulus = 257> attributes {bgv} {
  %0 = rlwe.input "x" {array = !integer} -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %2 {array = !integer, bound_bits = 1 : si32} : !ct
}
