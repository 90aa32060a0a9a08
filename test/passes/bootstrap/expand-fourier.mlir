// RUN: ringsmith-opt %s --expand-fourier | FileCheck %s

// For two slots, with z = exp(2 pi i / 8), the matrix is [[1, z], [1, -z]] over sqrt(2). Its norm here
// is sqrt(2), so its diagonals are (1, -z) and (z, 1).
// CHECK:      fhe.constant {{.*}}{{\[\[}}(1.000000e+00,{{-?}}0.000000e+00), (-0.7071{{[0-9]*}},-0.7071{{[0-9]*}})], [(0.7071{{[0-9]*}},0.7071{{[0-9]*}}), (1.000000e+00,{{-?}}0.000000e+00)]]
// CHECK-NEXT: rlwe.encode
// CHECK-NOT:  rlwe.fourier
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %0 = rlwe.fourier {slot_bits = 1 : i32, low = 0 : i32, high = 1 : i32, norm = 1.4142135623730951, bounds = array<f64: 1.0, 1.0>} : () -> !rlwe.pt<2>
}
