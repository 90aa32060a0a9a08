// RUN: ringsmith-opt %s --rlwe-to-poly | FileCheck %s --check-prefixes=CHECK,APART
// RUN: ringsmith-opt %s --rlwe-to-poly --canonicalize | FileCheck %s --check-prefixes=CHECK,MERGED

// Level 1 has the primes 1 to 3, and level 0 the primes 0 and 1.
#chain = #rs.chain<primes = [1179649, 1073479681, 1073184769, 1073053697, 1072857089], special_primes = 1,
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 1:4, scale = 1.0e12>],
    keys = [<galois = 0, primes = 0:4, special = 4:5, digit_ends = [1, 3, 4]>]>
!ct = !rlwe.ct<1>
!high = !rlwe.ct<1, level = 1>
!raised = !rlwe.ct<1, level = 1, raised = true>
!product = !rlwe.ct<1, degree = 2, level = 1, raised = true>
!real = tensor<!fhe.real, #rs.layout<[]>>

// A rescale multiplies by the prime that it gains, and divides by the two that it loses.
// CHECK-LABEL: {gains_prime}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK-NEXT:  poly.raise %[[X]] : (!poly.rns<2, [1-3], any>) -> !poly.rns<2, [0-3], any>
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<2, [0-1], any>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {gains_prime} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !raised
  %0 = rlwe.rescale %x : (!raised) -> !ct
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// Dropping primes cannot give an operand prime 0. So it is multiplied by about 2^60 / 2^20, which a
// rescale takes off again, and only then by its weight.
// CHECK-LABEL: {descends}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK-NEXT:  poly.combine %[[X]] {{.*}}weights = array<i64: 976{{[0-9]+}}, 976{{[0-9]+}}>} {{.*}} -> !poly.rns<2, [1-3], any>
// CHECK-NEXT:  poly.raise {{.*}} -> !poly.rns<2, [0-3], any>
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<2, [0-1], any>
// CHECK-NEXT:  poly.combine {{.*}}weights = array<i64: 500000, 500000>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {descends} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !high
  %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0>, weights = array<f64: 0.5>} : (!high) -> !rlwe.ct<1, raised = true>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1, raised = true>
}

// A key switch takes the digits that meet its window. Its division by P merges with the rescale's.
// CHECK-LABEL: {key_switch}
// CHECK:       poly.mod_up {{.*}} {digit_ends = array<i32: 2, 3>} {{.*}} -> !poly.rns<2, [1-4], any>
// APART:       poly.mod_down {{.*}} -> !poly.rns<2, [1-3], any>
// APART-NEXT:  poly.raise {{.*}} -> !poly.rns<2, [0-3], any>
// MERGED-NOT:  poly.mod_down
// MERGED:      poly.raise {{.*}} -> !poly.rns<2, [0-4], any>
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<2, [0-1], any>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {key_switch} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !product
  %0 = rlwe.relinearize %x : (!product) -> !raised
  %1 = rlwe.rescale %0 : (!raised) -> !ct
  rlwe.output "0" %1 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
