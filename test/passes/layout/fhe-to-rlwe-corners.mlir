// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=direct --fhe-to-rlwe | FileCheck %s

// Three elements leave a slot of padding, which the mask clears.
// CHECK-LABEL: {padded}
// CHECK:       %[[ONES:.*]] = rlwe.encode
// CHECK-NEXT:  rlwe.dot %{{.*}}, %[[ONES]]
!v = tensor<3x!fhe.secret<!fhe.real>>
!c = tensor<1x!fhe.real>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {padded} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %one = fhe.constant dense<1.0> : tensor<1xf64> -> !c
  %0 = fhe.mask %x, %one : (!v, !c) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// CHECK-LABEL: {full}
// CHECK-NOT:   rlwe.dot
// CHECK:       rlwe.output
!v = tensor<4x!fhe.secret<!fhe.real>>
!c = tensor<1x!fhe.real>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {full} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %one = fhe.constant dense<1.0> : tensor<1xf64> -> !c
  %0 = fhe.mask %x, %one : (!v, !c) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// Settling is a cut, and then the sum with the conjugate.
// CHECK-LABEL: {settled}
// CHECK:       %[[CUT:.*]] = rlwe.assume {{.*}}tolerance
// CHECK-NEXT:  rlwe.rotate %[[CUT]] {{.*}}1, 2047
!v = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {settled} {
  %x = fhe.input "x" {low = dense<-0.5> : tensor<1xf64>, high = dense<0.5> : tensor<1xf64>} -> !v
  %0 = fhe.settle %x {allowed = 0.25} : (!v) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// Noise takes its own part of what a cut allows.
// CHECK-LABEL: {cut}
// CHECK:       rlwe.assume {{.*}}tolerance = 1.250000e-01
!v = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {cut} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !v
  %0 = fhe.assume %x {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, allowed = 0.5, noise = 0.125} : (!v) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}
