// RUN: ringsmith-opt %s --fhe-infer-ranges --assign-layouts --fhe-to-rlwe | FileCheck %s

// A chunk of 4 rows is masked and pooled. Only the total is divided, and folded. With 8 rows there
// are 8 chunks at most, and the mean lies where the rows do.
// CHECK:      %[[MASKED:.*]] = rlwe.dot
// CHECK-NEXT: %[[TOTAL:.*]] = rlwe.pool %[[MASKED]] {averaged, chunks = 8 : i64}
// CHECK-NEXT: %[[SHARE:.*]] = rlwe.encode {{.*}}bounds = array<f64: 1.250000e-01>
// CHECK-NEXT: rlwe.dot %[[TOTAL]], %[[SHARE]]
// CHECK-NEXT: rlwe.rotate
// CHECK-NEXT: rlwe.rotate {{.*}}bounds = array<f64: 3.000000e+00>
// CHECK-NEXT: rlwe.output
!rows = tensor<?x!fhe.secret<!fhe.real>>
!one = tensor<!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 8, slot_bits = 2> {
  %x = fhe.input "x" {low = dense<1.0> : tensor<1xf64>, high = dense<3.0> : tensor<1xf64>} -> !rows
  %mask = fhe.input "#mask" {declared = !fhe.bit} -> tensor<?x!fhe.real>
  %share = fhe.input "share" {low = dense<0.125> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> tensor<!fhe.real>
  %0 = fhe.pool %x, %mask, %share {max_rows = 8} : (!rows, tensor<?x!fhe.real>, tensor<!fhe.real>) -> !one
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !one
}
