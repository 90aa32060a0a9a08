// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --fhe-hide-results | FileCheck %s

// CHECK-LABEL: {constant}
// CHECK-NEXT:  %[[VALUE:.*]] = fhe.constant
// CHECK-NEXT:  %[[ZERO:.*]] = fhe.linear {bound = dense<0.0
// CHECK-NEXT:  fhe.add %[[ZERO]], %[[VALUE]] {bound = dense<5.000000e+01>
// CHECK-NEXT:  fhe.output {{.*}} : tensor<!fhe.secret<!fhe.real>>
rs.circuit attributes {constant} {
  %0 = fhe.constant dense<-50.0> : tensor<f64> -> tensor<!fhe.real>
  fhe.output "0" %0 : tensor<!fhe.real>
}

// -----

!x = tensor<4x!fhe.secret<!fhe.real>>
!w = tensor<4x!fhe.real>

// A state is a ciphertext from the first round on.
// CHECK-LABEL: {public_start}
// CHECK:       %[[W:.*]] = fhe.input "w"
// CHECK:       %[[FIRST:.*]] = fhe.add {{.*}}, %[[W]]
// CHECK-NEXT:  rs.repeat 3 times from %[[FIRST]]
rs.circuit attributes {public_start} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %w = fhe.input "w" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !w
  %0 = rs.repeat 3 times from %w : (!w) -> !x {
  ^bb0(%s: !x):
    %next = fhe.add %s, %x : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}
