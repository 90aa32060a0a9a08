// The indices are too many to write out here.
// RUN: seq -s, 16383 -1 0 | sed 's/.*/#reversed = array<i64: &>/' > %t
// RUN: cat %s >> %t
// RUN: ringsmith-opt %t --fhe-linearize --fhe-infer-ranges --assign-layouts=order=direct --fhe-to-rlwe --verify-diagnostics

// A reversal of 2^14 slots has 2^13 diagonals.
!x = tensor<16384x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 32768, slot_bits = 14> attributes {reversal} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+3 {{this rearrangement needs too many plaintexts in this layout}}
  // expected-note @+2 {{leave layout= to the compiler}}
  // expected-error @+1 {{failed to legalize}}
  %0 = fhe.gather %x {carried = array<i64: -1>, indices = #reversed} : (!x) -> !x
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !x
}
