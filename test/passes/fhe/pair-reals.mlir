// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --fhe-pair-reals | FileCheck %s

// Three reals take two slots. The weights of the odd ones become imaginary, and all are halved.
// CHECK-LABEL: {matrix}
// CHECK:       %[[X:.*]] = fhe.input "x" {{.*}}pairs = #rs.pairs<axis = 0, extent = 3>} -> tensor<2x
// CHECK-NEXT:  %[[HALF:.*]] = fhe.linear %[[X]] {{.*}}imaginary = array<f64: -1.250000e-01, 0.000000e+00>{{.*}}weights = array<f64: 2.500000e-01, 7.500000e-01>
// CHECK-NEXT:  %[[CONJUGATE:.*]] = fhe.conj %[[HALF]]
// CHECK-NEXT:  fhe.linear %[[HALF]], %[[CONJUGATE]]
!three = tensor<3x!fhe.secret<!fhe.real>>
!one = tensor<!fhe.secret<!fhe.real>>
rs.circuit attributes {matrix} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !three
  %0 = fhe.linear %x {carried = array<i64>, rows = array<i64: 0, 0, 0>, columns = array<i64: 0, 1, 2>, weights = array<f64: 0.5, 0.25, 1.5>} : (!three) -> !one
  fhe.output "0" %0 : !one
}

// -----

// A product would first have to part them.
// CHECK-LABEL: {square}
// CHECK-NOT:   pairs
!three = tensor<3x!fhe.secret<!fhe.real>>
rs.circuit attributes {square} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !three
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!three, !three) -> !three
  fhe.output "0" %0 : !three
}

// -----

// It does so if an earlier manifest has paired them.
// CHECK-LABEL: {earlier_pairs}
// CHECK:       fhe.input "x" {{.*}} -> tensor<2x
// CHECK:       fhe.conj
// CHECK-NEXT:  %[[PARTED:.*]] = fhe.linear {{.*}} -> tensor<3x
// CHECK-NEXT:  fhe.contract %[[PARTED]], %[[PARTED]]
!three = tensor<3x!fhe.secret<!fhe.real>>
rs.circuit attributes {earlier_pairs} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, pairs = #rs.pairs<axis = 0, extent = 3>} -> !three
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!three, !three) -> !three
  fhe.output "0" %0 : !three
}
