// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=direct --fhe-to-rlwe --verify-diagnostics | FileCheck %s

// A sum over the top slot bits takes a rotation for each, and no mask: padding is zero.
// CHECK-LABEL:   {sum}
// CHECK-COUNT-2: rlwe.rotate
// CHECK-NEXT:    rlwe.output
!v = tensor<3x!fhe.secret<!fhe.real>>
!s = tensor<!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {sum} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %0 = fhe.linear %x {carried = array<i64>, rows = array<i64: 0, 0, 0>, columns = array<i64: 0, 1, 2>, weights = array<f64: 1.0, 1.0, 1.0>} : (!v) -> !s
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !s
}

// -----

// A sum over lower bits leaves partial sums between the results. A mask removes them.
// CHECK-LABEL: {interior_sum}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK:       rlwe.dot %[[X]], %[[X]]
// CHECK-NEXT:  rlwe.rotate
// CHECK-NEXT:  fhe.constant dense<{{\[\[}}1.000000e+00, 0.000000e+00]]>
// CHECK-NEXT:  rlwe.encode
// CHECK-NEXT:  rlwe.dot
// CHECK-NEXT:  rlwe.output
!m = tensor<4x2x!fhe.secret<!fhe.real>>
!v = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {interior_sum} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 0, 1>} : (!m, !m) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// Rolling a power of two is one rotation, since the vector repeats.
// CHECK-LABEL: {roll}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NEXT:  rlwe.rotate %[[X]] {{.*}}galois = array<i32: 5>
// CHECK-NEXT:  rlwe.output
!v = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {roll} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3>, columns = array<i64: 1, 2, 3, 0>, weights = array<f64: 1.0, 1.0, 1.0, 1.0>} : (!v) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// Any other length has two diagonals, each with a mask.
// CHECK-LABEL: {odd_roll}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK:       %[[MASKS:.*]] = rlwe.encode {{.*}} -> !rlwe.pt<2>
// CHECK-NEXT:  rlwe.linear_transform %[[X]], %[[MASKS]] {{.*}}diagonals = array<i32: 0, 1>
!v = tensor<3x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {odd_roll} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2>, columns = array<i64: 1, 2, 0>, weights = array<f64: 1.0, 1.0, 1.0>} : (!v) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// With no slots a matrix is scalars. Those that spend a level are summed apart from those that don't.
// CHECK-LABEL: {scalars}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK:       %[[Y:.*]] = rlwe.input "y"
// CHECK-NEXT:  %[[HALF:.*]] = rlwe.combine %[[X]] {{.*}}weights = array<f64: 5.000000e-01, 5.000000e-01>
// CHECK-NEXT:  rlwe.combine %[[Y]], %[[HALF]] {{.*}}weights = array<i64: 3, 3, 1, 1>
!v = tensor<2x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 0> attributes {scalars} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %0 = fhe.linear %x, %y {carried = array<i64: 0, 0>, rows = array<i64: 0, 0>, columns = array<i64: 0, 1>, weights = array<f64: 0.5, 3.0>} : (!v, !v) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// A broadcast addend is zero in the padding.
// CHECK-LABEL: {add_constant}
// CHECK:       rlwe.encode {{.*}}array = tensor<3x!fhe.real, #rs.layout<{{\[}}[0, 1]]>>
!v = tensor<3x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {add_constant} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %c = fhe.constant dense<1.0> : tensor<1xf64> -> tensor<1x!fhe.real>
  %0 = fhe.add %x, %c : (!v, tensor<1x!fhe.real>) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// Exact slots lie in two rows, and the last step of a full sum swaps them: 2N - 1 is 15.
// CHECK-LABEL: {both_rows}
// CHECK:       galois = array<i32: 1, 5>
// CHECK:       galois = array<i32: 1, 9>
// CHECK:       galois = array<i32: 1, 15>
!v = tensor<8x!fhe.secret<!fhe.int>>
!s = tensor<!fhe.secret<!fhe.int>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 8, slot_bits = 3, modulus = 17> attributes {both_rows} {
  %x = fhe.input "x" {low = dense<-1> : tensor<1xi64>, high = dense<1> : tensor<1xi64>} -> !v
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!v, !v) -> !s
  fhe.output "0" %0 : !s
}

// -----

!v = tensor<2x!fhe.secret<!fhe.mod<2>>>
!s = tensor<!fhe.secret<!fhe.mod<2>>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 128, slot_bits = 4, modulus = 2, cyclotomic = 255> attributes {fixed_slots} {
  %x = fhe.input "x" -> !v
  // expected-error @+1 {{the slots of this ring do not rotate}}
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!v, !v) -> !s
  fhe.output "0" %0 : !s
}

// -----

!v = tensor<2x!fhe.secret<!fhe.mod<17>>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> attributes {surface_op} {
  %x = fhe.input "x" -> !v
  // expected-error @+1 {{failed to legalize operation 'fhe.mul'}}
  %0 = fhe.mul %x, %x : (!v, !v) -> !v
  fhe.output "0" %0 : !v
}

// -----

!x = tensor<4x!fhe.secret<!fhe.mod<17>>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> attributes {no_steps} {
  %x = fhe.input "x" -> !x
  // expected-error @+2 {{needs its steps}}
  // expected-error @+1 {{failed to legalize}}
  %0 = fhe.polyval %x {coefficients = dense<[0, 0, 1]> : tensor<3xi64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}
