// RUN: ringsmith-opt %s --canonicalize | FileCheck %s

!x = tensor<2x!fhe.secret<!fhe.real>>
!s = tensor<!fhe.secret<!fhe.real>>
!m = tensor<2x2x!fhe.secret<!fhe.real>>
!w = tensor<2x!fhe.real>
!z = tensor<2x!fhe.secret<!fhe.complex>>
!residues = tensor<2x!fhe.secret<!fhe.mod<7>>>

// CHECK-LABEL: {real_conjugate}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.output "0" %[[X]]
rs.circuit attributes {real_conjugate} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.conj %x : (!x) -> !x
  fhe.output "0" %0 : !x
}

// CHECK-LABEL: {complex_conjugate}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.conj
rs.circuit attributes {complex_conjugate} {
  %x = fhe.input "x" {high = dense<1.0> : tensor<1xf64>} -> !z
  %0 = fhe.conj %x : (!z) -> !z
  fhe.output "0" %0 : !z
}

// No modular result depends on a range.
// CHECK-LABEL: {modular_assumption}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.output "0" %[[X]]
rs.circuit attributes {modular_assumption} {
  %x = fhe.input "x" -> !residues
  %0 = fhe.assume %x {low = dense<0> : tensor<1xi64>, high = dense<3> : tensor<1xi64>} : (!residues) -> !residues
  fhe.output "0" %0 : !residues
}

// CHECK-LABEL: {real_assumption}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.assume
rs.circuit attributes {real_assumption} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.assume %x {low = dense<0.0> : tensor<1xf64>, high = dense<0.5> : tensor<1xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// CHECK-LABEL: {product}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[Y:.*]] = fhe.input "y"
// CHECK-NEXT:  fhe.contract %[[X]], %[[Y]] {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>}
// CHECK-NEXT:  fhe.output
rs.circuit attributes {product} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.mul %x, %y : (!x, !x) -> !x
  fhe.output "0" %0 : !x
}

// The reciprocal of a power of two is exact.
// CHECK-LABEL: {exact_quotient}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  %[[W:.*]] = fhe.constant dense<[5.000000e-01, 2.500000e-01]> : tensor<2xf64> ->
// CHECK-NEXT:  fhe.contract %[[X]], %[[W]]
rs.circuit attributes {exact_quotient} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %w = fhe.constant dense<[2.0, 4.0]> : tensor<2xf64> -> !w
  %0 = fhe.div %x, %w : (!x, !w) -> !x
  fhe.output "0" %0 : !x
}

// A third is not, and the constant says by how much.
// CHECK-LABEL: {rounded_quotient}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.constant dense<[0.3333{{.*}}, 2.500000e-01]> : tensor<2xf64> {errors = dense<[1.{{.*}}E-17, 0.000000e+00]>
rs.circuit attributes {rounded_quotient} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %w = fhe.constant dense<[3.0, 4.0]> : tensor<2xf64> -> !w
  %0 = fhe.div %x, %w : (!x, !w) -> !x
  fhe.output "0" %0 : !x
}

// One axis at a time takes 200 terms, and not 10,000.
// CHECK-LABEL: {large_sum}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.sum %[[X]] {axes = array<i64: 1>}
// CHECK-NEXT:  fhe.sum {{.*}} {axes = array<i64: 0>}
rs.circuit attributes {large_sum} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> tensor<100x100x!fhe.secret<!fhe.real>>
  %0 = fhe.sum %x {axes = array<i64: 0, 1>} : (tensor<100x100x!fhe.secret<!fhe.real>>) -> !s
  fhe.output "0" %0 : !s
}

// CHECK-LABEL: {small_sum}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.sum %[[X]] {axes = array<i64: 0, 1>}
rs.circuit attributes {small_sum} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %0 = fhe.sum %x {axes = array<i64: 0, 1>} : (!m) -> !s
  fhe.output "0" %0 : !s
}

// Labels can say what a transpose does.
// CHECK-LABEL: {transposed_factor}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[Y:.*]] = fhe.input "y"
// CHECK-NEXT:  fhe.contract %[[X]], %[[Y]] {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 1, 0>}
rs.circuit attributes {transposed_factor} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %0 = fhe.linear %y {carried = array<i64: 1, 0>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<f64: 1.0>} : (!m) -> !m
  %1 = fhe.contract %x, %0 {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 0, 1>} : (!m, !m) -> !m
  fhe.output "0" %1 : !m
}

// CHECK-LABEL: {sum_sinks}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.contract %[[X]], %[[X]] {{.*}} -> tensor<!fhe.secret<!fhe.real>>
// CHECK-NEXT:  fhe.output
rs.circuit attributes {sum_sinks} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  %1 = fhe.linear %0 {carried = array<i64>, rows = array<i64: 0, 0>, columns = array<i64: 0, 1>, weights = array<f64: 1.0, 1.0>} : (!x) -> !s
  fhe.output "0" %1 : !s
}

// Another user needs the products one by one.
// CHECK-LABEL: {shared_products}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.contract {{.*}} -> tensor<2x
// CHECK-NEXT:  fhe.linear
rs.circuit attributes {shared_products} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  %1 = fhe.linear %0 {carried = array<i64>, rows = array<i64: 0, 0>, columns = array<i64: 0, 1>, weights = array<f64: 1.0, 1.0>} : (!x) -> !s
  fhe.output "0" %0 : !x
  fhe.output "1" %1 : !s
}

// The host scales the public factor, which saves a level.
// CHECK-LABEL: {fraction_sinks}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[W:.*]] = fhe.input "w"
// CHECK-NEXT:  %[[HALF:.*]] = fhe.linear %[[W]] {{.*}} weights = array<f64: 5.000000e-01>
// CHECK-NEXT:  fhe.contract %[[X]], %[[HALF]]
// CHECK-NEXT:  fhe.output
rs.circuit attributes {fraction_sinks} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %w = fhe.input "w" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !w
  %0 = fhe.contract %x, %w {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !w) -> !x
  %1 = fhe.linear %0 {carried = array<i64: 0>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<f64: 0.5>} : (!x) -> !x
  fhe.output "0" %1 : !x
}

// CHECK-LABEL: {degree_one}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.linear %[[X]] {{.*}} weights = array<f64: 2.000000e+00>
// CHECK-NEXT:  fhe.constant dense<3.000000e+00>
// CHECK-NEXT:  fhe.add
rs.circuit attributes {degree_one} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.polyval %x {coefficients = dense<[3.0, 2.0, 0.0]> : tensor<3xf64>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// A Taylor polynomial stays until its range is checked.
// CHECK-LABEL: {taylor}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.polyval
rs.circuit attributes {taylor} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.polyval %x {coefficients = dense<[3.0, 2.0]> : tensor<2xf64>, useful = array<f64: -1.0, 1.0>} : (!x) -> !x
  fhe.output "0" %0 : !x
}
