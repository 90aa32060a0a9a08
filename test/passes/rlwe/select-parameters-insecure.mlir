// RUN: ringsmith-opt %s --place-rescales --place-relinearizations --select-parameters=secure=false --check-noise | FileCheck %s

// A ring this small has no secure chain for a product, and the chain claims no security.
// CHECK:     chain #rs.chain<
// CHECK-NOT: security
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
