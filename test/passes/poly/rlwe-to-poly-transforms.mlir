// RUN: ringsmith-opt %s --rlwe-to-poly | FileCheck %s

#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>], special_primes = 1,
    keys = [<galois = 5, primes = 0:3, special = 3:4, digit_ends = [2, 3]>,
            <galois = 25, primes = 0:3, special = 3:4, digit_ends = [2, 3]>,
            <galois = 125, primes = 0:3, special = 3:4, digit_ends = [2, 3]>]>
!high = !rlwe.ct<1, level = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
!reals3 = tensor<3x!fhe.real, #rs.layout<[[]]>>

// Three baby steps into one sum keep the special prime through their products, and share one ModDown.
// CHECK-LABEL: {double_hoisting}
// CHECK:       poly.mod_up
// CHECK-NOT:   {{poly.mod_up|poly.mod_down}}
// CHECK:       poly.encode {{.*}} -> !poly.rns<3, [0-3], any>
// CHECK-NOT:   {{poly.mod_up|poly.mod_down}}
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<2, [0-2], any>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {double_hoisting} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !high
  %w = fhe.constant dense<0.5> : tensor<3xf64> -> tensor<3x!fhe.real>
  %p = rlwe.encode %w {array = tensor<3x!fhe.real, #rs.layout<[[]]>>, bounds = array<f64: 0.5, 0.5, 0.5>} : (tensor<3x!fhe.real>) -> !rlwe.pt<3>
  %0 = rlwe.linear_transform %x, %p {babies = array<i32: 5, 25, 125>, giants = array<i32: 1, 1, 1>,
      rows = array<i32: 0, 0, 0>, sources = array<i32: 0, 0, 0>, columns = array<i32: 0, 0, 0>,
      diagonals = array<i32: 0, 1, 2>, weights = array<i64>, overlaps = array<f64: 1.0>}
      : (!high, !rlwe.pt<3>) -> !rlwe.ct<1, level = 1, raised = true>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1, level = 1, raised = true>
}

// One baby step into three results takes its ModDown first, and plaintexts without the special prime.
// CHECK-LABEL: {single_hoisting}
// CHECK:       poly.mod_up
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<2, [0-2], any>
// CHECK-NEXT:  poly.encode {{.*}} -> !poly.rns<3, [0-2], any>
// CHECK-NOT:   poly.mod_down
// CHECK:       poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {single_hoisting} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !high
  %w = fhe.constant dense<0.5> : tensor<3xf64> -> tensor<3x!fhe.real>
  %p = rlwe.encode %w {array = tensor<3x!fhe.real, #rs.layout<[[]]>>, bounds = array<f64: 0.5, 0.5, 0.5>} : (tensor<3x!fhe.real>) -> !rlwe.pt<3>
  %0 = rlwe.linear_transform %x, %p {babies = array<i32: 5, 5, 5>, giants = array<i32: 1, 1, 1>,
      rows = array<i32: 0, 1, 2>, sources = array<i32: 0, 0, 0>, columns = array<i32: 0, 0, 0>,
      diagonals = array<i32: 0, 1, 2>, weights = array<i64>, overlaps = array<f64: 1.0>}
      : (!high, !rlwe.pt<3>) -> !rlwe.ct<3, level = 1, raised = true>
  rlwe.output "0" %0 {array = !reals3, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<3, level = 1, raised = true>
}

// Under double hoisting, only the part that a giant step switches loses the special prime before it.
// CHECK-LABEL: {giant_step}
// CHECK:       poly.encode {{.*}} -> !poly.rns<4, [0-3], any>
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<1, [0-2], any>
// CHECK-NEXT:  poly.mod_up
// CHECK:       poly.mod_down {{.*}} -> !poly.rns<2, [0-2], any>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {giant_step} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !high
  %w = fhe.constant dense<0.5> : tensor<4xf64> -> tensor<4x!fhe.real>
  %p = rlwe.encode %w {array = tensor<4x!fhe.real, #rs.layout<[[]]>>, bounds = array<f64: 0.5, 0.5, 0.5, 0.5>} : (tensor<4x!fhe.real>) -> !rlwe.pt<4>
  %0 = rlwe.linear_transform %x, %p {babies = array<i32: 1, 5, 25, 5>, giants = array<i32: 1, 1, 1, 125>,
      rows = array<i32: 0, 0, 0, 0>, sources = array<i32: 0, 0, 0, 0>, columns = array<i32: 0, 0, 0, 0>,
      diagonals = array<i32: 0, 1, 2, 3>, weights = array<i64>, overlaps = array<f64: 1.0>}
      : (!high, !rlwe.pt<4>) -> !rlwe.ct<1, level = 1, raised = true>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1, level = 1, raised = true>
}

// Only the terms with no diagonal have weights, and take them in order.
// CHECK-LABEL: {scalars}
// CHECK:       poly.combine {{.*}}weights = array<i64: 2000000000, 2000000000, 3000000000, 3000000000, 1, 1>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {scalars} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !high
  %w = fhe.constant dense<0.5> : tensor<f64> -> tensor<!fhe.real>
  %p = rlwe.encode %w {array = !real, bounds = array<f64: 0.5>} : (tensor<!fhe.real>) -> !rlwe.pt<1>
  %0 = rlwe.linear_transform %x, %p {babies = array<i32: 5, 25, 125>, giants = array<i32: 1, 1, 1>,
      rows = array<i32: 0, 0, 0>, sources = array<i32: 0, 0, 0>, columns = array<i32: 0, 0, 0>,
      diagonals = array<i32: -1, 0, -1>, weights = array<i64: 2, 3>, overlaps = array<f64: 1.0>}
      : (!high, !rlwe.pt<1>) -> !rlwe.ct<1, level = 1, raised = true>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1, level = 1, raised = true>
}
