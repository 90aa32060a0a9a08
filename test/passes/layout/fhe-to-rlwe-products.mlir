// RUN: ringsmith-opt %s --fhe-infer-ranges --assign-layouts --fhe-to-rlwe | FileCheck %s

// The fourth slot becomes 1, and two rotations and products fold all four.
// CHECK:      %[[PADDED:.*]] = rlwe.add_plain {{.*}}bounds = array<f64: 1.000000e+00>
// CHECK-NEXT: %[[MOVED:.*]] = rlwe.rotate %[[PADDED]] {{.*}}galois = array<i32: 5>
// CHECK-NEXT: %[[PAIRS:.*]] = rlwe.dot %[[PADDED]], %[[MOVED]]
// CHECK-NEXT: %[[OTHERS:.*]] = rlwe.rotate %[[PAIRS]] {{.*}}galois = array<i32: 25>
// CHECK-NEXT: rlwe.dot %[[PAIRS]], %[[OTHERS]]
// CHECK-NEXT: rlwe.output
!three = tensor<3x!fhe.secret<!fhe.real>>
!one = tensor<!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = fhe.input "x" {low = dense<-0.5> : tensor<1xf64>, high = dense<0.5> : tensor<1xf64>} -> !three
  %0 = fhe.prod %x {axes = array<i64: 0>} : (!three) -> !one
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !one
}
