// RUN: ringsmith-opt %s --split-input-file --place-rescales --place-relinearizations --select-parameters --drop-idle-rescales --check-noise | FileCheck %s

// With t = 2 a BFV product adds about half a prime of noise, so only some are followed by a switch.
// CHECK-LABEL: @bfv
// CHECK:       rlwe.relinearize
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  return
!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "bfv", degree = 8192, modulus = 2}} {
  func.func @bfv(%0: !ct) -> (!ct ) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %3 : !ct
  }
}

// -----

// BGV squares its noise, and switches once after each product.
// CHECK-LABEL: @bgv
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.relinearize
// CHECK-NEXT:  rlwe.rescale
// CHECK-NEXT:  return
!ct = !rlwe.ct<1>
module attributes {rlwe.parameters = {scheme = "bgv", degree = 8192, modulus = 257}} {
  func.func @bgv(%0: !ct) -> (!ct ) {
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    return %2 : !ct
  }
}
