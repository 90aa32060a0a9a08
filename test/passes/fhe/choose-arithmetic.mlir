// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-choose-arithmetic | FileCheck %s

!bit = tensor<!fhe.secret<!fhe.bit>>

// In a circuit of bits, an exclusive or is a sum.
// CHECK:       fhe.arithmetic = "modular", fhe.modulus = 2
// CHECK-LABEL: @bits
// CHECK-SAME:  {fhe.type = !fhe.bit}
// CHECK-NEXT:  fhe.add
// CHECK-NEXT:  return
func.func @bits(%a: !bit, %b: !bit) -> !bit {
  %0 = fhe.add %a, %b : (!bit, !bit) -> !bit
  return %0 : !bit
}

// -----

!bit = tensor<!fhe.secret<!fhe.bit>>
!int = tensor<!fhe.secret<!fhe.int>>

// Among integers it is a + b - 2ab, and still a bit.
// CHECK:       fhe.arithmetic = "integer"
// CHECK-LABEL: @count
// CHECK:       fhe.mul
// CHECK:       weights = array<i64: -2>
// CHECK:       fhe.assume {{.*}} proved
func.func @count(%a: !bit, %b: !bit) -> !int {
  %0 = fhe.add %a, %b : (!bit, !bit) -> !bit
  %1 = fhe.add %0, %b : (!bit, !bit) -> !int
  return %1 : !int
}

// -----

!bytes = tensor<100x!fhe.secret<!fhe.mod<256>>>

// An even modulus has one slot, so decryption reduces instead.
// CHECK:       fhe.arithmetic = "integer"
// CHECK-LABEL: @few_slots
// CHECK-SAME:  -> (tensor<100x!fhe.secret<!fhe.int>> {fhe.type = !fhe.mod<256>})
func.func @few_slots(%x: !bytes) -> !bytes {
  %0 = fhe.mul %x, %x : (!bytes, !bytes) -> !bytes
  return %0 : !bytes
}

// -----

!words = tensor<100x!fhe.secret<!fhe.mod<4294967296>>>

// CHECK:       fhe.modulus = 4294967296
// CHECK-LABEL: @too_wide_unreduced
func.func @too_wide_unreduced(%x: !words) -> !words {
  %0 = fhe.mul %x, %x : (!words, !words) -> !words
  return %0 : !words
}

// -----

!residues = tensor<100x!fhe.secret<!fhe.mod<65537>>>

// CHECK:       fhe.modulus = 65537
// CHECK-LABEL: @enough_slots
func.func @enough_slots(%x: !residues) -> !residues {
  return %x : !residues
}

// -----

// expected-error @+1 {{the circuit also has reals}}
func.func @f(%x: tensor<!fhe.real>, %y: tensor<!fhe.mod<7>>) {
  return
}

// -----

module attributes {rs.options = {scheme = "ckks"}} {
  // expected-error @+1 {{scheme="ckks" is approximate}}
  func.func @f(%y: tensor<!fhe.mod<7>>) {
    return
  }
}

// -----

module attributes {rs.options = {scheme = "bfv"}} {
  // expected-error @+1 {{scheme="bfv" computes only exact values}}
  func.func @f(%x: tensor<!fhe.real>) {
    return
  }
}

// -----

// expected-error @+1 {{must all have one modulus and length}}
func.func @f(%x: tensor<!fhe.polynomial<7, 2>>, %y: tensor<!fhe.polynomial<7, 4>>) {
  return
}

// -----

// expected-error @+1 {{can give only values of their modulus}}
func.func @f(%x: tensor<!fhe.polynomial<7, 2>>, %y: tensor<!fhe.int>) -> tensor<!fhe.int> {
  return %y : tensor<!fhe.int>
}

// -----

// expected-error @+1 {{must hold one circuit}}
module {
}
