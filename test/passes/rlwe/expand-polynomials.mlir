// RUN: ringsmith-opt %s --expand-polynomials | FileCheck %s

!ct = !rlwe.ct<1>
!two = !rlwe.ct<2>
!reals2 = tensor<2x!fhe.real, #rs.layout<[[]]>>

// Value i of the steps, for ciphertext c of 2, has the index 2 i + c.
// CHECK-LABEL: {batch}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NEXT:  %[[SQUARE:.*]] = rlwe.dot %[[X]], %[[X]] {lhs_indices = array<i32: 0, 1>, rhs_indices = array<i32: 0, 1>, rows = array<i32: 0, 1>}
// CHECK-NEXT:  %[[SUM:.*]] = rlwe.combine %[[X]], %[[SQUARE]] {bounds = array<f64: 8.000000e+00, 8.000000e+00>, columns = array<i32: 0, 1, 2, 3>, rows = array<i32: 0, 1, 0, 1>, weights = array<i64: 3, 3, 5, 5>} {{.*}} -> !rlwe.ct<2>
// CHECK-NEXT:  rlwe.output "0" %[[SUM]]
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {batch} {
  %x = rlwe.input "x" {array = !reals2, bounds = array<f64: 1.0, 1.0>} -> !two
  %0 = rlwe.polynomial %x {degree = 2, radius = 1.0, slope = 13.0} : (!two) -> !two {
  ^bb0(%s: !ct):
    %1 = rlwe.dot %s, %s {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.combine %s, %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 3, 5>, bounds = array<f64: 8.0>} : (!ct, !ct) -> !ct
    rs.yield %2 : !ct
  }
  rlwe.output "0" %0 {array = !reals2, bound_bits = 1 : si32, tolerance = 1.0e-3} : !two
}

// All ciphertexts share the steps' plaintexts.
// CHECK-LABEL: {plaintexts}
// CHECK:       rlwe.input "x"
// CHECK-NEXT:  rlwe.diagonals {{.*}} -> !rlwe.pt<2>
// CHECK-NEXT:  rlwe.dot {{.*}} {lhs_indices = array<i32: 0, 1>, rhs_indices = array<i32: 0, 0>,
// CHECK-NEXT:  rlwe.add_plain {{.*}} {indices = array<i32: 1, 1>}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {plaintexts} {
  %x = rlwe.input "x" {array = !reals2, bounds = array<f64: 1.0, 1.0>} -> !two
  %0 = rlwe.polynomial %x {degree = 1, radius = 1.0, slope = 1.0} : (!two) -> !two {
  ^bb0(%s: !ct):
    %p = rlwe.diagonals {digest = 0, period = 1 : i32, bounds = array<f64: 1.0, 1.0>} : () -> !rlwe.pt<2>
    %1 = rlwe.dot %s, %p {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !rlwe.pt<2>) -> !ct
    %2 = rlwe.add_plain %1, %p {indices = array<i32: 1>} : (!ct, !rlwe.pt<2>) -> !ct
    rs.yield %2 : !ct
  }
  rlwe.output "0" %0 {array = !reals2, bound_bits = 1 : si32, tolerance = 1.0e-3} : !two
}
