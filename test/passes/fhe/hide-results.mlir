// RUN: ringsmith-opt %s --fhe-infer-ranges --fhe-hide-results | FileCheck %s

// CHECK-LABEL: @constant
// CHECK-SAME:  -> (tensor<!fhe.secret<!fhe.real>>
// CHECK-NEXT:  %[[VALUE:.*]] = fhe.constant
// CHECK-NEXT:  %[[ZERO:.*]] = fhe.linear {carried
// CHECK-NEXT:  fhe.add %[[ZERO]], %[[VALUE]] {fhe.bound = dense<5.000000e+01>
func.func @constant() -> tensor<!fhe.real> {
  %0 = fhe.constant dense<-50.0> : tensor<f64> -> tensor<!fhe.real>
  return %0 : tensor<!fhe.real>
}
