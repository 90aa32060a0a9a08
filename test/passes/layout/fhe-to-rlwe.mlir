// RUN: ringsmith-opt %s --split-input-file --assign-layouts=packing=direct --fhe-to-rlwe --verify-diagnostics | FileCheck %s

// A sum over the top slot bits takes a rotation for each, and no mask: padding is zero.
// CHECK-LABEL:   @sum
// CHECK-COUNT-2: rlwe.rotate
// CHECK-NEXT:    return
!v = tensor<3x!fhe.secret<!fhe.real>>
!s = tensor<!fhe.secret<!fhe.real>>
func.func @sum(%x: !v) -> !s {
  %0 = fhe.linear %x {carried = array<i64>, rows = array<i64: 0, 0, 0>, columns = array<i64: 0, 1, 2>, weights = array<f64: 1.0, 1.0, 1.0>} : (!v) -> !s
  return %0 : !s
}

// -----

// A sum over lower bits leaves partial sums between the results. A mask removes them.
// CHECK-LABEL: @interior_sum
// CHECK:       rlwe.dot %arg0, %arg0
// CHECK-NEXT:  rlwe.rotate
// CHECK-NEXT:  fhe.constant dense<{{\[\[}}1.000000e+00, 0.000000e+00]]>
// CHECK-NEXT:  rlwe.encode
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  return
!m = tensor<4x2x!fhe.secret<!fhe.real>>
!v = tensor<4x!fhe.secret<!fhe.real>>
func.func @interior_sum(%x: !m) -> !v {
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 0, 1>} : (!m, !m) -> !v
  return %0 : !v
}

// -----

// Rolling a power of two is one rotation, since the vector repeats.
// CHECK-LABEL: @roll
// CHECK-NEXT:  rlwe.rotate %arg0 {{.*}}galois = array<i32: 5>
// CHECK-NEXT:  return
!v = tensor<4x!fhe.secret<!fhe.real>>
func.func @roll(%x: !v) -> !v {
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3>, columns = array<i64: 1, 2, 3, 0>, weights = array<f64: 1.0, 1.0, 1.0, 1.0>} : (!v) -> !v
  return %0 : !v
}

// -----

// Any other length has two diagonals, each with a mask.
// CHECK-LABEL: @odd_roll
// CHECK:       rlwe.rotate %arg0
// CHECK:       rlwe.encode {{.*}} -> !rlwe.pt<2>
// CHECK:       rlwe.dot
!v = tensor<3x!fhe.secret<!fhe.real>>
func.func @odd_roll(%x: !v) -> !v {
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2>, columns = array<i64: 1, 2, 0>, weights = array<f64: 1.0, 1.0, 1.0>} : (!v) -> !v
  return %0 : !v
}

// -----

// With no slots a matrix is scalars. Those that spend a level are summed apart from those that don't.
// CHECK-LABEL: @scalars
// CHECK-NEXT:  %[[HALF:.*]] = rlwe.combine %arg0 {{.*}}weights = array<f64: 5.000000e-01, 5.000000e-01>
// CHECK-NEXT:  rlwe.combine %arg1, %[[HALF]] {{.*}}weights = array<i64: 3, 3, 1, 1>
!v = tensor<2x!fhe.secret<!fhe.real>>
module attributes {rlwe.parameters = {slot_bits = 0}} {
  func.func @scalars(%x: !v, %y: !v) -> !v {
    %0 = fhe.linear %x, %y {carried = array<i64: 0, 0>, rows = array<i64: 0, 0>, columns = array<i64: 0, 1>, weights = array<f64: 0.5, 3.0>} : (!v, !v) -> !v
    return %0 : !v
  }
}

// -----

// A broadcast addend is zero in the padding.
// CHECK-LABEL: @add_constant
// CHECK:       rlwe.encode {{.*}}layout = array<i32: 0, 2>{{.*}}shape = array<i64: 3>
!v = tensor<3x!fhe.secret<!fhe.real>>
func.func @add_constant(%x: !v) -> !v {
  %c = fhe.constant dense<1.0> : tensor<1xf64> -> tensor<1x!fhe.real>
  %0 = fhe.add %x, %c : (!v, tensor<1x!fhe.real>) -> !v
  return %0 : !v
}

// -----

// Exact slots lie in two rows, and the last step of a full sum swaps them: 2N - 1 is 15.
// CHECK-LABEL: @both_rows
// CHECK:       galois = array<i32: 1, 5>
// CHECK:       galois = array<i32: 1, 9>
// CHECK:       galois = array<i32: 1, 15>
!v = tensor<8x!fhe.secret<!fhe.int>>
!s = tensor<!fhe.secret<!fhe.int>>
module attributes {rlwe.parameters = {scheme = "bfv", degree = 8, modulus = 17, slot_bits = 3}} {
  func.func @both_rows(%x: !v) -> !s {
    %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!v, !v) -> !s
    return %0 : !s
  }
}

// -----

!v = tensor<2x!fhe.secret<!fhe.mod<2>>>
!s = tensor<!fhe.secret<!fhe.mod<2>>>
module attributes {rlwe.parameters = {scheme = "bfv", degree = 128, cyclotomic = 255, modulus = 2, slot_bits = 4}} {
  func.func @fixed_slots(%x: !v) -> !s {
    // expected-error @+1 {{the slots of this ring do not rotate}}
    %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!v, !v) -> !s
    return %0 : !s
  }
}

// -----

!v = tensor<2x!fhe.secret<!fhe.real>>
func.func @surface_op(%x: !v) -> !v {
  // expected-error @+1 {{is not in normal form}}
  %0 = fhe.mul %x, %x : (!v, !v) -> !v
  return %0 : !v
}
