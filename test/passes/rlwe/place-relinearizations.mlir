// RUN: ringsmith-opt %s --split-input-file --place-relinearizations | FileCheck %s

// A sum of products is relinearized once.
// CHECK-LABEL: @sum_of_products
// CHECK-NOT:   rlwe.relinearize
// CHECK:       rlwe.combine {{.*}} -> !rlwe.ct<1, degree = 2>
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  return
!ct = !rlwe.ct<1>
module {
  func.func @sum_of_products(%x: !ct, %y: !ct) -> !ct {
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %1 = rlwe.dot %y, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.combine %0, %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
    return %2 : !ct
  }
}

// -----

// A product is relinearized before it becomes many.
// CHECK-LABEL: @broadcast
// CHECK:       rlwe.relinearize {{.*}} -> !rlwe.ct<1>
// CHECK-NEXT:  rlwe.combine
// CHECK-NEXT:  return
!ct = !rlwe.ct<1>
func.func @broadcast(%x: !ct) -> !rlwe.ct<2> {
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.combine %0 {rows = array<i32: 0, 1>, columns = array<i32: 0, 0>, weights = array<i64: 1, 2>} : (!ct) -> !rlwe.ct<2>
  return %1 : !rlwe.ct<2>
}

// -----

// LTV's degrees do not mix.
// CHECK-LABEL:   @ltv
// CHECK-COUNT-2: rlwe.relinearize
// CHECK-NEXT:    rlwe.combine
!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "ltv", modulus = 2}} {
  func.func @ltv(%x: !ct, %y: !ct) -> !ct {
    %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %1 = rlwe.dot %y, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.combine %0, %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
    return %2 : !ct
  }
}
