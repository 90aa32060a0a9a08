// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=rows | FileCheck %s --check-prefixes=CHECK,ROWS
// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=packed | FileCheck %s --check-prefixes=CHECK,PACKED
// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=transposed | FileCheck %s --check-prefixes=CHECK,ROWS
// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=direct | FileCheck %s --check-prefixes=CHECK,DIRECT

// A layout lists the slot bits of each axis. This ring has 512 slots.
// CHECK-LABEL: {row_products}
// ROWS-NEXT:   fhe.input {{.*}} #rs.layout<{{\[}}[0, 1, 2, 3, 4], []]>
// PACKED-NEXT: fhe.input {{.*}} #rs.layout<{{\[}}[0, 1, 2, 3, 4], [5, 6, 7, 8]]>
// DIRECT-NEXT: fhe.input {{.*}} #rs.layout<{{\[}}[6, 7, 8], [0, 1, 2, 3, 4, 5]]>
!m = tensor<20x50x!fhe.secret<!fhe.real>>
!v = tensor<20x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {row_products} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 0, 1>} : (!m, !m) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// One axis cannot lie in two places, so an outer product with itself moves a copy.
// CHECK-LABEL: {outer_square}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[MOVED:.*]] = fhe.linear %[[X]]
// CHECK:       fhe.contract %[[X]], %[[MOVED]]
!v = tensor<4x!fhe.secret<!fhe.real>>
!m = tensor<4x4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {outer_square} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 1>} : (!v, !v) -> !m
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !m
}

// -----

// A free first axis takes all the slots that it can, and that sets the size of a chunk.
// CHECK:       chunk_rows = 512
// CHECK-LABEL: {any_rows}
!v = tensor<?x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {any_rows} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  fhe.output "0" %x {noise_tolerance = 1.0e-3} : !v
}

// -----

// The steps of an algorithm stay out of the slots.
// CHECK-LABEL: {stack}
// CHECK:       fhe.linear {{.*}} -> tensor<2x4x{{.*}}, #rs.layout<{{\[}}[], [0, 1]]>
!v = tensor<4x!fhe.secret<!fhe.real>>
!s = tensor<2x4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {stack} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %0 = fhe.linear %x {carried = array<i64: -1, 0>, rows = array<i64: 0, 1>, columns = array<i64: 0, 0>, weights = array<f64: 1.0, 2.0>, stacked = 1} : (!v) -> !s
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !s
}

// -----

// In x @ w the summed axis is the first of w, but a transposed x keeps it out of the slots.
// CHECK-LABEL: {encrypted_model}
// ROWS:        fhe.input "w" {{.*}} #rs.layout<{{\[}}[], []]>
!x = tensor<8x64x!fhe.secret<!fhe.real>>
!w = tensor<64x1x!fhe.secret<!fhe.real>>
!y = tensor<8x1x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {encrypted_model} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !x
  %w = fhe.input "w" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !w
  %0 = fhe.contract %x, %w {lhs_labels = array<i64: 0, 2>, rhs_labels = array<i64: 2, 1>} : (!x, !w) -> !y
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !y
}

// -----

// A pinned input keeps its slot bits in every order, and what meets it follows.
// CHECK-LABEL: {pinned}
// CHECK-NEXT:  fhe.input "x" {{.*}} -> tensor<4x{{.*}}, #rs.layout<{{\[}}[3, 4]]>>
// CHECK-NEXT:  fhe.input "y" {{.*}} -> tensor<4x{{.*}}, #rs.layout<{{\[}}[3, 4]]>>
// CHECK-NEXT:  fhe.contract
!x = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {pinned} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, pinned = #rs.layout<[[3, 4]]>} -> !x
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !x
}

// -----

// Factors that are pinned apart meet through a copy.
// CHECK-LABEL: {pinned_apart}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK:       %[[Y:.*]] = fhe.input "y"
// CHECK:       %[[MOVED:.*]] = fhe.linear %[[Y]] {{.*}} -> tensor<4x{{.*}}, #rs.layout<{{\[}}[0, 1]]>>
// CHECK-NEXT:  fhe.contract %[[X]], %[[MOVED]]
!x = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {pinned_apart} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, pinned = #rs.layout<[[0, 1]]>} -> !x
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, pinned = #rs.layout<[[2, 3]]>} -> !x
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (!x, !x) -> !x
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !x
}

// -----

// A state has one layout before, in and after its loop.
// CHECK-LABEL: {loop}
// CHECK:       rs.repeat {{.*}} : ([[STATE:tensor<4x.*#rs.layout<.*>>]]) -> [[STATE]] {
// CHECK-NEXT:  ^bb0(%{{.*}}: [[STATE]]):
// CHECK:       rs.yield %{{.*}} : [[STATE]]
!x = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {loop} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 1000 times from %x {bounds = [dense<1.0> : tensor<1xf64>]} : (!x) -> !x {
  ^bb0(%s: !x):
    %next = fhe.linear %s {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3>, columns = array<i64: 1, 2, 3, 0>, weights = array<f64: 1.0, 1.0, 1.0, 1.0>} : (!x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !x
}
