// RUN: ringsmith-opt %s --split-input-file --rlwe-to-poly --cse | FileCheck %s

// A product, a key switch in two digits, and a rescale.
// CHECK-LABEL: @ckks
// CHECK:       poly.dot %arg0, %arg0 {{.*}} -> !poly.rns<3, [0-2], any>
// CHECK:       poly.mod_up {{.*}} -> !poly.rns<2, [0-3], any>
// CHECK:       poly.dot
// CHECK:       poly.raise
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<2, [0-2], any>
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<2, [0-1], any>
module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, special_primes = 1, digit_ends = array<i64: 2, 3>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @ckks(%x: !rlwe.ct<1, level = 1>) -> !rlwe.ct<1> {
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
    %1 = rlwe.relinearize %0 : (!rlwe.ct<1, degree = 2, level = 1, raised = true>) -> !rlwe.ct<1, level = 1, raised = true>
    %2 = rlwe.rescale %1 : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1>
    return %2 : !rlwe.ct<1>
  }
}

// -----

// BFV extends the basis, once for a square; multiplies by t; divides by Q; and comes back.
// CHECK-LABEL: @bfv
// CHECK:       %[[WIDE:.*]] = poly.mod_up %arg0 {{.*}} -> !poly.rns<2, [0-2, 4-7], any>
// CHECK-NEXT:  poly.dot %[[WIDE]], %[[WIDE]] {factor = 17
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<3, [4-7], any>
// CHECK-NEXT:  poly.convert {{.*}} -> !poly.rns<3, [0-2], any>
module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, special_primes = 1, digit_ends = array<i64: 2, 3>, scheme = "bfv", auxiliary_primes = array<i64: 1072496641, 1071513601, 1071415297, 1071087617>, modulus = 17, levels = array<i64: 2, 3>, factors = array<i64: 1, 1>}} {
  func.func @bfv(%x: !rlwe.ct<1, level = 1>) -> !rlwe.ct<1> {
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
    %1 = rlwe.relinearize %0 : (!rlwe.ct<1, degree = 2, level = 1, raised = true>) -> !rlwe.ct<1, level = 1, raised = true>
    %2 = rlwe.rescale %1 : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1>
    return %2 : !rlwe.ct<1>
  }
}

// -----

// An LTV ciphertext is one polynomial, and under Phi_m each product is reduced.
// CHECK-LABEL: @ltv
// CHECK:       poly.dot %arg0, %arg0 {{.*}} -> !poly.rns<1, [0-2], any>
// CHECK-NEXT:  poly.reduce
// CHECK-NOT:   poly.raise
module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, special_primes = 1, digit_ends = array<i64: 2, 3>, scheme = "ltv", cyclotomic = 1285, modulus = 17, levels = array<i64: 2, 3>, factors = array<i64: 1, 1>}} {
  func.func @ltv(%x: !rlwe.ct<1, level = 1>) -> !rlwe.ct<1> {
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
    %1 = rlwe.relinearize %0 : (!rlwe.ct<1, degree = 2, level = 1, raised = true>) -> !rlwe.ct<1, level = 1, raised = true>
    %2 = rlwe.rescale %1 : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1>
    return %2 : !rlwe.ct<1>
  }
}

// -----

// A sum of rotations of one ciphertext takes one mod_up and one mod_down.
// CHECK-LABEL: @hoisted
// CHECK:       poly.keys [5, 25]
// CHECK:       %[[DIGITS:.*]] = poly.mod_up {{.*}} -> !poly.rns<1, [0-1, 3], any>
// CHECK-NEXT:  poly.automorph %[[DIGITS]] {galois = array<i32: 5, 25>
// CHECK-NOT:   poly.mod_up
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<2, [0-1], any>
// CHECK-NEXT:  return
module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, special_primes = 1, digit_ends = array<i64: 2, 3>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @hoisted(%x: !rlwe.ct<1>) -> !rlwe.ct<1> {
    %0 = rlwe.rotate %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 0>, galois = array<i32: 5, 25>} : (!rlwe.ct<1>) -> !rlwe.ct<1>
    return %0 : !rlwe.ct<1>
  }
}

// -----

// A weight is encoded at the ratio of the scales.
// CHECK-LABEL: @weight
// CHECK:       poly.combine {{.*}}weights = array<i64: 250000000, 250000000>
module attributes {rlwe.parameters = {degree = 1024, primes = array<i64: 1073479681, 1073184769, 1073053697, 1072857089>, levels = array<i64: 2, 3>, scales = array<f64: 1.0e9, 1.0e9>}} {
  func.func @weight(%x: !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, level = 1, raised = true> {
    %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0>, weights = array<f64: 0.25>} : (!rlwe.ct<1, level = 1>) -> !rlwe.ct<1, level = 1, raised = true>
    return %0 : !rlwe.ct<1, level = 1, raised = true>
  }
}
