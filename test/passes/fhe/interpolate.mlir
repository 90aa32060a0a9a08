// RUN: ringsmith-opt %s --fhe-interpolate --split-input-file --verify-diagnostics | FileCheck %s

!n = tensor<!fhe.secret<!fhe.int>>

// 0, 0, 1 at -1, 0, 1 is (x + x^2) / 2, and 1 / 2 is -32768 modulo 65537.
// CHECK: fhe.polyval {{.*}}dense<[0, -32768, -32768]>{{.*}}!fhe.mod<65537>
rs.circuit {
  %x = fhe.input "x" {low = dense<-1> : tensor<i64>, high = dense<1> : tensor<i64>} -> !n
  %0 = fhe.tabulate %x {first = -1, values = array<i64: 0, 0, 1>} : (!n) -> !n
  fhe.output "0" %0 {magnitude = 1} : !n
}

// -----

!n = tensor<!fhe.secret<!fhe.int>>

// expected-error @+1 {{needs a prime plaintext modulus that covers magnitudes up to 3, which the manifest lacks}}
rs.circuit attributes {earlier = #rs.earlier<modulus = 256>} {
  %x = fhe.input "x" {low = dense<-1> : tensor<i64>, high = dense<1> : tensor<i64>} -> !n
  %0 = fhe.tabulate %x {first = -1, values = array<i64: 0, 0, 1>} : (!n) -> !n
  fhe.output "0" %0 {magnitude = 1} : !n
}
