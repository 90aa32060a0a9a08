// RUN: ringsmith-opt %s --split-input-file --place-rescales --verify-diagnostics | FileCheck %s

// A sum of products is rescaled once.
// CHECK-LABEL: {sum_of_products}
// CHECK-NOT:   rlwe.rescale
// CHECK:       rlwe.combine {{.*}} -> !rlwe.ct<1, level = 1, raised = true>
// CHECK-NEXT:  rlwe.rescale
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

// Each input enters as low as it can. An addend from above needs no rescale of its own.
// CHECK-LABEL:   {levels_differ}
// CHECK-NEXT:    %[[X:.*]] = rlwe.input "x" {{.*}} -> !rlwe.ct<1, level = 2>
// CHECK-NEXT:    rlwe.input "y" {{.*}} -> !rlwe.ct<1, level = 1>
// CHECK:         rlwe.rescale
// CHECK-NEXT:    %[[PRODUCT:.*]] = rlwe.dot
// CHECK-NEXT:    rlwe.combine %[[PRODUCT]], %[[X]]
// CHECK-NEXT:    rlwe.rescale
// CHECK-NEXT:    rlwe.output
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {levels_differ} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %y = rlwe.input "y" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.combine %1, %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  rlwe.output "0" %2 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A factor from above is raised by a weight and rescaled, to get the level's own scale.
// CHECK-LABEL: {cube}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK:       %[[RAISED:.*]] = rlwe.combine %[[X]] {{.*}} -> !rlwe.ct<1, level = 2, raised = true>
// CHECK-NEXT:  rlwe.rescale %[[RAISED]]
!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bgv, degree = 1024, slot_bits = 0, modulus = 17> attributes {cube} {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !integer, bound_bits = 1 : si32} : !ct
}

// -----

// BFV's scale follows the modulus, so it switches directly.
// CHECK-LABEL: {bfv_cube}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NOT:   rlwe.combine
// CHECK:       rlwe.rescale %[[X]] : (!rlwe.ct<1, level = 2>) -> !rlwe.ct<1, level = 1>
!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> attributes {bfv_cube} {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !integer, bound_bits = 1 : si32} : !ct
}

// -----

// A value is rescaled before it is copied.
// CHECK-LABEL: {broadcast}
// CHECK:       rlwe.rescale
// CHECK-NEXT:  rlwe.combine {{.*}} -> !rlwe.ct<2>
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

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {pinned_too_low} {
  // expected-error @+1 {{the circuit needs 1 levels of this input, but the manifest gives it 0}}
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>, pinned_level = 0} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// All of a loop lies at one level, and a product that it reads is rescaled once, outside.
// CHECK-LABEL: {loop}
// CHECK:       %[[SQUARE:.*]] = rlwe.rescale {{.*}} -> !rlwe.ct<1>
// CHECK-NEXT:  rs.repeat {{.*}} : (!rlwe.ct<1>) -> !rlwe.ct<1>
// CHECK-NEXT:  ^bb0(%[[S:.*]]: !rlwe.ct<1>):
// CHECK-NEXT:  rlwe.combine %[[S]], %[[SQUARE]] {{.*}} -> !rlwe.ct<1>
// CHECK-NEXT:  rs.yield
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {loop} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %y = rlwe.input "y" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %square = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %0 = rs.repeat 9 times from %y {bounds = [array<f64: 10.0>]} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %next = rlwe.combine %s, %square {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
    rs.yield %next : !ct
  }
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A product after a loop lifts the whole loop.
// CHECK-LABEL: {product_after_loop}
// CHECK:       rlwe.input "x"
// CHECK-NEXT:  rs.repeat {{.*}} -> !rlwe.ct<1, level = 1>
// CHECK:       rlwe.rotate {{.*}} -> !rlwe.ct<1, level = 1>
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {product_after_loop} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rs.repeat 9 times from %x {bounds = [array<f64: 1.0>]} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %next = rlwe.rotate %s {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!ct) -> !ct
    rs.yield %next : !ct
  }
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {product_in_loop} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rs.repeat 9 times from %x {bounds = [array<f64: 1.0>]} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    // expected-error @+1 {{in this layout each round of this loop would spend a level}}
    %next = rlwe.dot %s, %s {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    rs.yield %next : !ct
  }
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A polynomial's steps are placed as if they stood in its place, so the last rescale is outside.
// CHECK-LABEL: {polynomial}
// CHECK:       rlwe.input "x"
// CHECK-NEXT:  rlwe.polynomial {{.*}} : (!rlwe.ct<2, level = 2>) -> !rlwe.ct<2, level = 1, raised = true>
// CHECK-NEXT:  ^bb0(%{{.*}}: !rlwe.ct<1, level = 2>):
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rs.yield
// CHECK:       rlwe.rescale {{.*}} -> !rlwe.ct<2>
!ct = !rlwe.ct<1>
!reals2 = tensor<2x!fhe.real, #rs.layout<[[]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {polynomial} {
  %x = rlwe.input "x" {array = !reals2, bounds = array<f64: 1.0, 1.0>} -> !rlwe.ct<2>
  %0 = rlwe.polynomial %x {degree = 4, radius = 1.0, slope = 4.0} : (!rlwe.ct<2>) -> !rlwe.ct<2> {
  ^bb0(%s: !ct):
    %1 = rlwe.dot %s, %s {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    rs.yield %2 : !ct
  }
  rlwe.output "0" %0 {array = !reals2, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<2>
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
// expected-error @below {{a loop spends levels that no bootstrap restores}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {loop_without_bootstrap} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %0 = rs.repeat 9 times from %x {bounds = [array<f64: 1.0>], levels = array<i32: 4>} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %next = rlwe.dot %s, %s {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    rs.yield %next : !ct
  }
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
