// RUN: ringsmith-opt %s --split-input-file --assign-layouts --verify-diagnostics

// expected-error @+1 {{needs a ring}}
rs.circuit {
}

// -----

// An outer product needs both axes at once.
!x = tensor<4x!fhe.secret<!fhe.mod<17>>>
!outer = tensor<4x4x!fhe.secret<!fhe.mod<17>>>
// expected-error @+1 {{this circuit joins axes to which the manifest gives the same slots}}
rs.circuit ring #rs.ring<scheme = bfv, degree = 8, slot_bits = 3, modulus = 17> {
  %x = fhe.input "x" {pinned = #rs.layout<[[0, 1]]>} -> !x
  %y = fhe.input "y" {pinned = #rs.layout<[[1, 2]]>} -> !x
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 1>} : (!x, !x) -> !outer
  fhe.output "0" %0 : !outer
}
