// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --fhe-expand-steps | FileCheck %s

!x = tensor<2x!fhe.secret<!fhe.real>>

// 0.5 x + 0.25 x^3 takes depth 2.
// CHECK-LABEL: {cubic}
// CHECK:       fhe.polyval {{.*}} slope = 3.5
// CHECK-NEXT:  ^bb0(%[[X:.*]]: tensor<!fhe.secret<!fhe.real>>):
// CHECK-NEXT:  %[[SQUARE:.*]] = fhe.contract %[[X]], %[[X]] {bound = dense<4.0
// CHECK-NEXT:  %[[QUARTER:.*]] = fhe.linear %[[X]] {{.*}} weights = array<f64: 2.500000e-01>
// CHECK-NEXT:  %[[CUBE:.*]] = fhe.contract %[[SQUARE]], %[[QUARTER]]
// CHECK-NEXT:  %[[HALF:.*]] = fhe.linear %[[X]] {{.*}} weights = array<f64: 5.000000e-01>
// CHECK-NEXT:  fhe.linear %[[CUBE]], %[[HALF]]
// CHECK-NEXT:  rs.yield
rs.circuit attributes {cubic} {
  %x = fhe.input "x" {low = dense<-2.0> : tensor<1xf64>, high = dense<2.0> : tensor<1xf64>} -> !x
  %0 = fhe.polyval %x {coefficients = dense<[0.0, 0.5, 0.0, 0.25]> : tensor<4xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// T_4 needs only T_2, and both stay within 1.
// CHECK-LABEL: {sparse}
// CHECK:       ^bb0(%[[X:.*]]: tensor
// CHECK:       fhe.contract %[[X]], %[[X]]
// CHECK:       %[[T2:.*]] = fhe.add {{.*}} {bound = dense<1.000000e+00>
// CHECK-NEXT:  fhe.contract %[[T2]], %[[T2]] {bound = dense<1.000000e+00>
// CHECK-NOT:   fhe.contract
rs.circuit attributes {sparse} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.polyval %x {chebyshev, coefficients = dense<[0.0, 0.0, 0.0, 0.0, 1.0]> : tensor<5xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// Five rounds of doubling, and five summed contracts.
// CHECK-LABEL:    {degree_63}
// CHECK-COUNT-10: fhe.contract
// CHECK-NOT:      fhe.contract
rs.circuit attributes {degree_63} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.polyval %x {chebyshev, coefficients = dense<0.01> : tensor<64xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>

// The steps act on padding too, which must stay zero. So the constant term is added outside.
// CHECK-LABEL: {constant_term}
// CHECK:       %[[REST:.*]] = fhe.polyval {{.*}}coefficients = dense<[0.000000e+00, 0.000000e+00, 1.000000e+00]>
// CHECK:       rs.yield
// CHECK:       %[[THREE:.*]] = fhe.constant dense<3.000000e+00>
// CHECK-NEXT:  fhe.add %[[REST]], %[[THREE]] {bound = dense<4.0
rs.circuit attributes {constant_term} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.polyval %x {coefficients = dense<[3.0, 0.0, 1.0]> : tensor<3xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// -----

!w = tensor<2x!fhe.real>

// The host evaluates a public polynomial whole.
// CHECK-LABEL: {public}
// CHECK:       fhe.input "w"
// CHECK-NEXT:  fhe.polyval
// CHECK-NEXT:  fhe.output
rs.circuit attributes {public} {
  %w = fhe.input "w" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !w
  %0 = fhe.polyval %w {coefficients = dense<[3.0, 0.0, 1.0]> : tensor<3xf64>} : (!w) -> !w
  fhe.output "0" %0 : !w
}
