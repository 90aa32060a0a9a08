// RUN: ringsmith-opt %s --fhe-infer-ranges --assign-layouts=order=direct --fhe-to-rlwe | FileCheck %s

!x = tensor<4x!fhe.secret<!fhe.real>>
!eight = tensor<8x!fhe.secret<!fhe.real>>
#ring = #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9>

// A rotation by 3 is 5^3. With keys for 1 and 2 it takes two steps.
// CHECK-LABEL: {routed}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NEXT:  %[[HALFWAY:.*]] = rlwe.rotate %[[X]] {{.*}}galois = array<i32: 25>
// CHECK-NEXT:  rlwe.rotate %[[HALFWAY]] {{.*}}galois = array<i32: 5>
// CHECK-NEXT:  rlwe.output
rs.circuit earlier #rs.earlier<modulus = 0, galois = [0, 5, 25]> ring #ring attributes {routed} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !eight
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3, 4, 5, 6, 7>, columns = array<i64: 3, 4, 5, 6, 7, 0, 1, 2>,
      weights = array<f64: 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0>} : (!eight) -> !eight
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !eight
}

// CHECK-LABEL: {own_key}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NEXT:  rlwe.rotate %[[X]] {{.*}}galois = array<i32: 125>
// CHECK-NEXT:  rlwe.output
rs.circuit earlier #rs.earlier<modulus = 0, galois = [5, 125]> ring #ring attributes {own_key} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !eight
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3, 4, 5, 6, 7>, columns = array<i64: 3, 4, 5, 6, 7, 0, 1, 2>,
      weights = array<f64: 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0>} : (!eight) -> !eight
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !eight
}

// No route leads there, so the rotation stays for a later check of the keys to refuse.
// CHECK-LABEL: {no_route}
// CHECK:       %[[X:.*]] = rlwe.input "x"
// CHECK-NEXT:  rlwe.rotate %[[X]] {{.*}}galois = array<i32: 125>
// CHECK-NEXT:  rlwe.output
rs.circuit earlier #rs.earlier<modulus = 0, galois = [25]> ring #ring attributes {no_route} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !eight
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3, 4, 5, 6, 7>, columns = array<i64: 3, 4, 5, 6, 7, 0, 1, 2>,
      weights = array<f64: 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0>} : (!eight) -> !eight
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !eight
}

// A step that takes two keys cannot be part of a whole transform.
// CHECK-LABEL: {matrix}
// CHECK-NOT:   {{rlwe.linear_transform|galois = array<i32: [0-9, ]*25}}
// CHECK:       rlwe.dot
// CHECK-NOT:   {{rlwe.linear_transform|galois = array<i32: [0-9, ]*25}}
rs.circuit earlier #rs.earlier<modulus = 0, galois = [5]> ring #ring attributes {matrix} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 0, 0, 0, 1, 2, 3>, columns = array<i64: 0, 1, 2, 3, 1, 2, 3>,
      weights = array<f64: 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5>} : (!x) -> !x
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !x
}
