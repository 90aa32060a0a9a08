// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-expand-steps | FileCheck %s

!bit = !fhe.secret<!fhe.mod<2>>

// Modulo 2, parity has no products.
// CHECK-LABEL: {parity}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.linear %[[X]] {carried = array<i64: 0>, columns = array<i64: 0, 1>, rows = array<i64: 0, 0>, weights = array<i64: 1, 1>}
// CHECK-NEXT:  fhe.output
rs.circuit attributes {parity} {
  %x = fhe.input "x" -> tensor<?x2x!bit>
  %0 = fhe.lookup %x {table = dense<[0, 1, 1, 0]> : tensor<4xi64>} : (tensor<?x2x!bit>) -> tensor<?x!bit>
  fhe.output "0" %0 : tensor<?x!bit>
}

// One contract makes each half's pair, and one sums over the three high monomials.
// CHECK-LABEL: {is_zero}
// CHECK:       fhe.contract {{.*}} stacked = 1 {{.*}} -> tensor<2x?x
// CHECK:       fhe.contract {{.*}} : (tensor<3x?x{{.*}}>, tensor<3x?x{{.*}}>) -> tensor<?x
// CHECK-NOT:   fhe.contract
rs.circuit attributes {is_zero} {
  %x = fhe.input "x" -> tensor<?x4x!bit>
  %0 = fhe.lookup %x {table = dense<[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]> : tensor<16xi64>} : (tensor<?x4x!bit>) -> tensor<?x!bit>
  fhe.output "0" %0 : tensor<?x!bit>
}

// -----

!int = !fhe.secret<!fhe.int>

rs.circuit {
  %x = fhe.input "x" {low = dense<-1> : tensor<1xi64>, high = dense<1> : tensor<1xi64>} -> tensor<1x!int>
  // expected-error @+1 {{the differences between this table's entries overflow}}
  %0 = fhe.lookup %x {table = dense<[-9000000000000000000, 9000000000000000000]> : tensor<2xi64>} : (tensor<1x!int>) -> tensor<!int>
  fhe.output "0" %0 : tensor<!int>
}
