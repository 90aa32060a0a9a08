// RUN: ringsmith-opt %s --split-input-file --place-relinearizations | FileCheck %s

// A sum of products is relinearized once.
// CHECK-LABEL: {sum_of_products}
// CHECK-NOT:   rlwe.relinearize
// CHECK:       rlwe.combine {{.*}} -> !rlwe.ct<1, degree = 2>
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.output
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {sum_of_products} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %y = rlwe.input "y" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %y, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.combine %0, %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  rlwe.output "0" %2 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A product is relinearized before it becomes many.
// CHECK-LABEL: {broadcast}
// CHECK:       rlwe.relinearize {{.*}} -> !rlwe.ct<1>
// CHECK-NEXT:  rlwe.combine
// CHECK-NEXT:  rlwe.output
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
!reals2 = tensor<2x!fhe.real, #rs.layout<[[]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {broadcast} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.combine %0 {rows = array<i32: 0, 1>, columns = array<i32: 0, 0>, weights = array<i64: 1, 2>} : (!ct) -> !rlwe.ct<2>
  rlwe.output "0" %1 {array = !reals2, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<2>
}

// -----

// LTV's degrees do not mix.
// CHECK-LABEL:   {ltv}
// CHECK-COUNT-2: rlwe.relinearize
// CHECK-NEXT:    rlwe.combine
!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ltv, degree = 1024, slot_bits = 0, modulus = 2> attributes {ltv} {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %y = rlwe.input "y" {array = !integer} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %y, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.combine %0, %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  rlwe.output "0" %2 {array = !integer, bound_bits = 1 : si32} : !ct
}

// -----

// Inside the loop it would be a key switch a round.
// CHECK-LABEL: {before_loop}
// CHECK:       rlwe.relinearize
// CHECK-NEXT:  rs.repeat
// CHECK-NOT:   rlwe.relinearize
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {before_loop} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %square = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %0 = rs.repeat 9 times from %x {bounds = [array<f64: 10.0>]} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %next = rlwe.combine %s, %square {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
    rs.yield %next : !ct
  }
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
