// RUN: ringsmith-opt %s --fhe-infer-ranges --fhe-expand-steps --assign-layouts=order=direct --fhe-to-rlwe | FileCheck %s --check-prefixes=CHECK,FULL
// RUN: ringsmith-opt %s --fhe-infer-ranges --fhe-expand-steps --assign-layouts=order=direct --fhe-to-rlwe=sketch | FileCheck %s --check-prefixes=CHECK,SKETCH

!x = tensor<4x!fhe.secret<!fhe.real>>
!many = tensor<1024x!fhe.secret<!fhe.real>>

// Baby steps, products and giant steps are one op. A sketch has the diagonals' bounds, and no values.
// CHECK-LABEL: {matrix}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// FULL-NEXT:   fhe.constant
// FULL-NEXT:   %[[PLAIN:.*]] = rlwe.encode {{.*}}bounds = array<f64: 6.5{{.*}} -> !rlwe.pt<4>
// SKETCH-NEXT: %[[PLAIN:.*]] = rlwe.diagonals {bounds = array<f64: 6.5{{.*}}period = 4 {{.*}} -> !rlwe.pt<4>
// CHECK-NEXT:  rlwe.linear_transform %[[X]], %[[PLAIN]] {babies = array<i32: 1, 5, 25, 1229>, {{.*}} diagonals = array<i32: 0, 1, 2, 3>
// CHECK-NEXT:  rlwe.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {matrix} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 0, 0, 0, 1, 2, 3>, columns = array<i64: 0, 1, 2, 3, 1, 2, 3>,
      weights = array<f64: 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5>} : (!x) -> !x
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !x
}

// The steps are for one ciphertext, however large the batch.
// CHECK-LABEL: {polynomial}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NEXT:  rlwe.polynomial %[[X]] {{.*}}degree = 2 : i64, radius = 2.000000e+00 : f64, slope = 4.0{{.*}} -> !rlwe.ct<2> {
// CHECK-NEXT:  ^bb0(%[[S:.*]]: !rlwe.ct<1>):
// CHECK-NEXT:  rlwe.dot %[[S]], %[[S]]
// CHECK:       rs.yield %{{.*}} : !rlwe.ct<1>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {polynomial} {
  %x = fhe.input "x" {low = dense<-2.0> : tensor<1xf64>, high = dense<2.0> : tensor<1xf64>} -> !many
  %0 = fhe.polyval %x {coefficients = dense<[0.0, 0.0, 1.0]> : tensor<3xf64>} : (!many) -> !many
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !many
}

// A loop's bounds become those of its ciphertexts.
// CHECK-LABEL: {loop}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NEXT:  rs.repeat 1000 times from %[[X]] {bounds = [array<f64: 1.000000e+00>]} : (!rlwe.ct<1>) -> !rlwe.ct<1>
// CHECK-NEXT:  ^bb0(%[[S:.*]]: !rlwe.ct<1>):
// CHECK-NEXT:  %[[NEXT:.*]] = rlwe.rotate %[[S]]
// CHECK-NEXT:  rs.yield %[[NEXT]]
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {loop} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 1000 times from %x {bounds = [dense<1.0> : tensor<1xf64>]} : (!x) -> !x {
  ^bb0(%s: !x):
    %next = fhe.linear %s {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3>, columns = array<i64: 1, 2, 3, 0>, weights = array<f64: 1.0, 1.0, 1.0, 1.0>} : (!x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !x
}
