// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-choose-arithmetic | FileCheck %s

!bit = tensor<!fhe.secret<!fhe.bit>>

// In a circuit of bits, an exclusive or is a sum.
// CHECK-LABEL: {bits}
// CHECK:       fhe.input "b" {declared = !fhe.bit} -> tensor<!fhe.secret<!fhe.mod<2>>>
// CHECK-NEXT:  fhe.add
// CHECK-NEXT:  fhe.output {{.*}} {declared = !fhe.bit} : tensor<!fhe.secret<!fhe.mod<2>>>
rs.circuit attributes {bits} {
  %a = fhe.input "a" -> !bit
  %b = fhe.input "b" -> !bit
  %0 = fhe.add %a, %b : (!bit, !bit) -> !bit
  fhe.output "0" %0 : !bit
}

// -----

!bit = tensor<!fhe.secret<!fhe.bit>>
!int = tensor<!fhe.secret<!fhe.int>>

// Among integers it is a + b - 2ab, and still a bit.
// CHECK-LABEL: {count}
// CHECK:       fhe.mul
// CHECK:       weights = array<i64: -2>
// CHECK:       fhe.assume {{.*}} proved
// CHECK:       fhe.output {{.*}} : tensor<!fhe.secret<!fhe.int>>
rs.circuit attributes {count} {
  %a = fhe.input "a" -> !bit
  %b = fhe.input "b" -> !bit
  %0 = fhe.add %a, %b : (!bit, !bit) -> !bit
  %1 = fhe.add %0, %b : (!bit, !bit) -> !int
  fhe.output "0" %1 : !int
}

// -----

!bytes = tensor<100x!fhe.secret<!fhe.mod<256>>>

// An even modulus has one slot, so decryption reduces instead.
// CHECK-LABEL: {few_slots}
// CHECK:       fhe.output {{.*}} {declared = !fhe.mod<256>} : tensor<100x!fhe.secret<!fhe.int>>
rs.circuit attributes {few_slots} {
  %x = fhe.input "x" -> !bytes
  %0 = fhe.mul %x, %x : (!bytes, !bytes) -> !bytes
  fhe.output "0" %0 : !bytes
}

// -----

!words = tensor<100x!fhe.secret<!fhe.mod<4294967296>>>

// CHECK-LABEL: {too_wide_unreduced}
// CHECK:       fhe.output {{.*}} : tensor<100x!fhe.secret<!fhe.mod<4294967296>>>
rs.circuit attributes {too_wide_unreduced} {
  %x = fhe.input "x" -> !words
  %0 = fhe.mul %x, %x : (!words, !words) -> !words
  fhe.output "0" %0 : !words
}

// -----

!residues = tensor<100x!fhe.secret<!fhe.mod<65537>>>

// CHECK-LABEL: {enough_slots}
// CHECK:       fhe.output {{.*}} : tensor<100x!fhe.secret<!fhe.mod<65537>>>
rs.circuit attributes {enough_slots} {
  %x = fhe.input "x" -> !residues
  fhe.output "0" %x : !residues
}

// -----

rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> tensor<!fhe.real>
  // expected-error @+1 {{the circuit also has reals}}
  %y = fhe.input "y" -> tensor<!fhe.mod<7>>
}

// -----

rs.circuit options #rs.options<scheme = ckks> {
  // expected-error @+1 {{scheme="ckks" is approximate}}
  %y = fhe.input "y" -> tensor<!fhe.mod<7>>
}

// -----

rs.circuit options #rs.options<scheme = bfv> {
  // expected-error @+1 {{scheme="bfv" computes only exact values}}
  %x = fhe.input "x" {low = dense<-1.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> tensor<!fhe.real>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<!fhe.polynomial<7, 2>>
  // expected-error @+1 {{must all have one modulus and length}}
  %y = fhe.input "y" -> tensor<!fhe.polynomial<7, 4>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<!fhe.polynomial<7, 2>>
  // expected-error @+1 {{can give only values of their modulus}}
  %y = fhe.input "y" {low = dense<-1> : tensor<i64>, high = dense<1> : tensor<i64>} -> tensor<!fhe.int>
  fhe.output "0" %y : tensor<!fhe.int>
}

// -----

!n = tensor<!fhe.secret<!fhe.int>>
!p = tensor<!fhe.secret<!fhe.polynomial<7, 4>>>

rs.circuit {
  %n = fhe.input "n" {low = dense<0> : tensor<i64>, high = dense<3> : tensor<i64>} -> !n
  %p = fhe.input "p" -> !p
  // expected-error @+1 {{a circuit with polynomials cannot compare}}
  %0 = fhe.greater %n, %n : (!n, !n) -> tensor<!fhe.secret<!fhe.bit>>
  %1 = fhe.mul %p, %0 : (!p, tensor<!fhe.secret<!fhe.bit>>) -> !p
  fhe.output "0" %1 : !p
}
