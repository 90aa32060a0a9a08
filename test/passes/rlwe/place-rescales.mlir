// RUN: ringsmith-opt %s --split-input-file --place-rescales --verify-diagnostics | FileCheck %s

// A sum of products is rescaled once.
// CHECK-LABEL: @sum_of_products
// CHECK-NOT:   rlwe.rescale
// CHECK:       rlwe.combine {{.*}} -> !rlwe.ct<1, level = 1, raised = true>
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  return
!ct = !rlwe.ct<1>
func.func @sum_of_products(%x: !ct, %y: !ct) -> !ct {
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %y, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.combine %0, %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  return %2 : !ct
}

// -----

// Each input enters as low as it can. An addend from above needs no rescale of its own.
// CHECK-LABEL:   @levels_differ
// CHECK-SAME:    (%arg0: !rlwe.ct<1, level = 2>, %arg1: !rlwe.ct<1, level = 1>)
// CHECK:         rlwe.rescale
// CHECK-NEXT:    %[[PRODUCT:.*]] = rlwe.dot
// CHECK-NEXT:    rlwe.combine %[[PRODUCT]], %arg0
// CHECK-NEXT:    rlwe.rescale
// CHECK-NEXT:    return
!ct = !rlwe.ct<1>
func.func @levels_differ(%x: !ct, %y: !ct) -> !ct {
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.combine %1, %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  return %2 : !ct
}

// -----

// A factor from above is raised by a weight and rescaled, to get the level's own scale.
// CHECK-LABEL: @cube
// CHECK:       %[[RAISED:.*]] = rlwe.combine %arg0 {{.*}} -> !rlwe.ct<1, level = 2, raised = true>
// CHECK-NEXT:  rlwe.rescale %[[RAISED]]
!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "bgv", modulus = 17}} {
  func.func @cube(%x: !ct) -> !ct {
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %1 = rlwe.dot %0, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %1 : !ct
  }
}

// -----

// BFV's scale follows the modulus, so it switches directly.
// CHECK-LABEL: @bfv_cube
// CHECK-NOT:   rlwe.combine
// CHECK:       rlwe.rescale %arg0 : (!rlwe.ct<1, level = 2>) -> !rlwe.ct<1, level = 1>
!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "bfv", modulus = 17}} {
  func.func @bfv_cube(%x: !ct) -> !ct {
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %1 = rlwe.dot %0, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %1 : !ct
  }
}

// -----

// A value is rescaled before it is copied.
// CHECK-LABEL: @broadcast
// CHECK:       rlwe.rescale
// CHECK-NEXT:  rlwe.combine {{.*}} -> !rlwe.ct<2>
!ct = !rlwe.ct<1>
func.func @broadcast(%x: !ct) -> !rlwe.ct<2> {
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.combine %0 {rows = array<i32: 0, 1>, columns = array<i32: 0, 0>, weights = array<i64: 1, 2>} : (!ct) -> !rlwe.ct<2>
  return %1 : !rlwe.ct<2>
}

// -----

!ct = !rlwe.ct<1>
// expected-error @+1 {{the circuit needs 1 levels of this input, but the manifest gives it 0}}
func.func @pinned_too_low(%x: !ct {rlwe.level = 0}) -> !ct {
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  return %0 : !ct
}
