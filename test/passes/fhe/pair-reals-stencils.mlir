// RUN: ringsmith-opt %s --fhe-pair-reals | FileCheck %s

// A stencil pairs its channels, though its pixels come last.
// CHECK:       %[[X:.*]] = fhe.input "x" {{.*}}pairs = #rs.pairs<axis = 0, extent = 2>} -> tensor<1x4x
// CHECK-NEXT:  %[[HALF:.*]] = fhe.stencil %[[X]] {{.*}}imaginary = array<f64: -1.250000e-01>{{.*}}weights = array<f64: 2.500000e-01>
// CHECK-NEXT:  fhe.conj %[[HALF]]
!x = tensor<2x4x!fhe.secret<!fhe.real>>
!y = tensor<3x!fhe.secret<!fhe.real>>
rs.circuit {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>, bound = dense<1.0> : tensor<1x1xf64>} -> !x
  %0 = fhe.stencil %x {carried = array<i64: -1>, taps = array<i64: 0, 0>, rows = array<i64: 0, 0>, columns = array<i64: 0, 4>, weights = array<f64: 0.5, 0.25>,
      place_taps = array<i64: 0, 0, 0>, place_rows = array<i64: 0, 1, 2>, place_columns = array<i64: 1, 2, 3>, bound = dense<0.75> : tensor<1xf64>} : (!x) -> !y
  fhe.output "0" %0 : !y
}
