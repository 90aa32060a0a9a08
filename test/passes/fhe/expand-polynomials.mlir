// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --fhe-expand-polynomials | FileCheck %s

!x = tensor<2x!fhe.secret<!fhe.real>>

// 0.5 x + 0.25 x^3 takes depth 2.
// CHECK-LABEL: @cubic
// CHECK-NEXT:  %[[SQUARE:.*]] = fhe.contract %arg0, %arg0 {fhe.bound = dense<4.0
// CHECK-NEXT:  %[[QUARTER:.*]] = fhe.linear %arg0 {{.*}} weights = array<f64: 2.500000e-01>
// CHECK-NEXT:  %[[CUBE:.*]] = fhe.contract %[[SQUARE]], %[[QUARTER]]
// CHECK-NEXT:  %[[HALF:.*]] = fhe.linear %arg0 {{.*}} weights = array<f64: 5.000000e-01>
// CHECK-NEXT:  fhe.linear %[[CUBE]], %[[HALF]]
// CHECK-NEXT:  return
func.func @cubic(%x: !x {fhe.low = dense<-2.0> : tensor<1xf64>, fhe.high = dense<2.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.polyval %x {coefficients = dense<[0.0, 0.5, 0.0, 0.25]> : tensor<4xf64>} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// T_4 needs only T_2, and both stay within 1.
// CHECK-LABEL: @sparse
// CHECK:       fhe.contract %arg0, %arg0
// CHECK:       %[[T2:.*]] = fhe.add {{.*}} {fhe.bound = dense<1.000000e+00>
// CHECK-NEXT:  fhe.contract %[[T2]], %[[T2]] {fhe.bound = dense<1.000000e+00>
// CHECK-NOT:   fhe.contract
func.func @sparse(%x: !x {fhe.low = dense<-1.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.polyval %x {chebyshev, coefficients = dense<[0.0, 0.0, 0.0, 0.0, 1.0]> : tensor<5xf64>} : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// Five rounds of doubling, and five summed contracts.
// CHECK-LABEL:    @degree_63
// CHECK-COUNT-10: fhe.contract
// CHECK-NOT:      fhe.contract
func.func @degree_63(%x: !x {fhe.low = dense<-1.0> : tensor<1xf64>, fhe.high = dense<1.0> : tensor<1xf64>}) -> !x {
  %0 = fhe.polyval %x {chebyshev, coefficients = dense<0.01> : tensor<64xf64>} : (!x) -> !x
  return %0 : !x
}
