// RUN: ringsmith-opt %s --split-input-file --rlwe-to-poly --cse | FileCheck %s

// A product, a key switch in two digits, and a rescale.
// CHECK-LABEL: {ckks}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK:       poly.dot %[[X]], %[[X]] {{.*}} -> !poly.rns<3, [0-2], any>
// CHECK:       poly.raise
// CHECK:       poly.mod_up {{.*}} -> !poly.rns<2, [0-3], any>
// CHECK:       poly.dot
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<2, [0-2], any>
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<2, [0-1], any>
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>],
    keys = [<galois = 0, primes = 0:3, special = 3:4, digit_ends = [2, 3]>], special_primes = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {ckks} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1>
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
  %1 = rlwe.relinearize %0 : (!rlwe.ct<1, degree = 2, level = 1, raised = true>) -> !rlwe.ct<1, level = 1, raised = true>
  %2 = rlwe.rescale %1 : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1>
  rlwe.output "0" %2 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1>
}

// -----

// BFV extends the basis, once for a square; multiplies by t; divides by Q; and comes back.
// CHECK-LABEL: {bfv}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK:       %[[WIDE:.*]] = poly.mod_up %[[X]] {{.*}} -> !poly.rns<2, [0-2, 4-7], any>
// CHECK-NEXT:  poly.dot %[[WIDE]], %[[WIDE]] {factor = 17
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<3, [4-7], any>
// CHECK-NEXT:  poly.convert {{.*}} -> !poly.rns<3, [0-2], any>
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2>, <primes = 0:3>],
    keys = [<galois = 0, primes = 0:3, special = 3:4, digit_ends = [2, 3]>], special_primes = 1,
    auxiliary_primes = [1072496641, 1071513601, 1071415297, 1071087617]>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> chain #chain attributes {bfv} {
  %x = rlwe.input "x" {array = !integer} -> !rlwe.ct<1, level = 1>
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
  %1 = rlwe.relinearize %0 : (!rlwe.ct<1, degree = 2, level = 1, raised = true>) -> !rlwe.ct<1, level = 1, raised = true>
  %2 = rlwe.rescale %1 : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1>
  rlwe.output "0" %2 {array = !integer, bound_bits = 1 : si32} : !rlwe.ct<1>
}

// -----

// An LTV ciphertext is one polynomial, and under Phi_m each product is reduced.
// CHECK-LABEL: {ltv}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK:       poly.dot %[[X]], %[[X]] {{.*}} -> !poly.rns<1, [0-2], any>
// CHECK-NEXT:  poly.reduce
// CHECK-NOT:   poly.raise
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2>, <primes = 0:3>],
    keys = [<galois = 0, primes = 0:3, special = 3:4, digit_ends = [2, 3]>], special_primes = 1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ltv, degree = 1024, slot_bits = 0, modulus = 17, cyclotomic = 1285> chain #chain attributes {ltv} {
  %x = rlwe.input "x" {array = !integer} -> !rlwe.ct<1, level = 1>
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
  %1 = rlwe.relinearize %0 : (!rlwe.ct<1, degree = 2, level = 1, raised = true>) -> !rlwe.ct<1, level = 1, raised = true>
  %2 = rlwe.rescale %1 : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1>
  rlwe.output "0" %2 {array = !integer, bound_bits = 1 : si32} : !rlwe.ct<1>
}

// -----

// A sum of rotations of one ciphertext takes one mod_up and one mod_down.
// CHECK-LABEL: {hoisted}
// CHECK:       %[[DIGITS:.*]] = poly.mod_up {{.*}} -> !poly.rns<1, [0-1, 3], any>
// CHECK-NEXT:  poly.automorph %[[DIGITS]] {galois = array<i32: 5, 25>
// CHECK-NEXT:  poly.keys [#rs.key<galois = 5, {{.*}}>, #rs.key<galois = 25, {{.*}}>]
// CHECK-NOT:   poly.mod_up
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<2, [0-1], any>
// CHECK-NEXT:  poly.output
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>],
    keys = [<galois = 5, primes = 0:3, special = 3:4, digit_ends = [2, 3]>,
            <galois = 25, primes = 0:3, special = 3:4, digit_ends = [2, 3]>], special_primes = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {hoisted} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  %0 = rlwe.rotate %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 0>, galois = array<i32: 5, 25>} : (!rlwe.ct<1>) -> !rlwe.ct<1>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1>
}

// -----

// A weight is encoded at the ratio of the scales.
// CHECK-LABEL: {weight}
// CHECK:       poly.combine {{.*}}weights = array<i64: 250000000, 250000000>
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {weight} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1>
  %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0>, weights = array<f64: 0.25>} : (!rlwe.ct<1, level = 1>) -> !rlwe.ct<1, level = 1, raised = true>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1, level = 1, raised = true>
}

// -----

// A level takes the smallest key that covers it.
// CHECK-LABEL: {small_key}
// CHECK:       poly.keys [#rs.key<galois = 5, primes = 0:2,
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>], special_primes = 1,
    keys = [<galois = 5, primes = 0:3, special = 3:4, digit_ends = [2, 3]>,
            <galois = 5, primes = 0:2, special = 3:4, digit_ends = [2]>]>
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {small_key} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!ct) -> !ct
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// CHECK-LABEL: {loop}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK-NEXT:  rs.repeat 1000 times from %[[X]] {{.*}} -> !poly.rns<2, [0-1], any>
// CHECK-NEXT:  ^bb0(%{{.*}}: !poly.rns<2, [0-1], any>):
// CHECK:       poly.mod_up
// CHECK:       rs.yield %{{.*}} : !poly.rns<2, [0-1], any>
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>], special_primes = 1,
    keys = [<galois = 5, primes = 0:2, special = 3:4, digit_ends = [2]>]>
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {loop} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rs.repeat 1000 times from %x {bounds = [array<f64: 1001.0>]} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %1 = rlwe.rotate %s {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!ct) -> !ct
    %next = rlwe.combine %1, %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
    rs.yield %next : !ct
  }
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
