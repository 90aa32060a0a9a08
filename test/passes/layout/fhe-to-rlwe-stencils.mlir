// RUN: ringsmith-opt %s --assign-layouts=order=direct --fhe-to-rlwe | FileCheck %s

// Each of two channels takes its own weight, at the first three of four pixels, from the next pixel.
// That is one diagonal.
// CHECK-LABEL: {one_diagonal}
// CHECK:       fhe.constant dense<{{\[\[}}5, 5, 5, 0, 7, 7, 7, 0]]>
// CHECK:       rlwe.linear_transform {{.*}}babies = array<i32: 5>{{.*}}diagonals = array<i32: 0>
!x = tensor<2x4x!fhe.secret<!fhe.mod<65537>>>
rs.circuit ring #rs.ring<scheme = bgv, degree = 1024, slot_bits = 10, modulus = 65537> attributes {one_diagonal} {
  %x = fhe.input "x" -> !x
  %0 = fhe.stencil %x {carried = array<i64: -1, -1>, taps = array<i64: 0, 0>, rows = array<i64: 0, 4>, columns = array<i64: 0, 4>, weights = array<i64: 5, 7>,
      place_taps = array<i64: 0, 0, 0>, place_rows = array<i64: 0, 1, 2>, place_columns = array<i64: 1, 2, 3>} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// Where the plaintexts are long, the program has only a table and the weights.
// CHECK-LABEL: {recipe}
// CHECK:       %[[TABLE:.*]] = fhe.constant
// CHECK-NEXT:  %[[ARRAY:.*]] = fhe.linear %[[TABLE]] {carried = array<i64: -1, -1, 1>
// CHECK-NEXT:  rlwe.encode %[[ARRAY]]
!long = tensor<2x4096x!fhe.secret<!fhe.mod<65537>>>
rs.circuit ring #rs.ring<scheme = bgv, degree = 16384, slot_bits = 14, modulus = 65537> attributes {recipe} {
  %x = fhe.input "x" -> !long
  %0 = fhe.stencil %x {carried = array<i64: -1, -1>, taps = array<i64: 0, 0>, rows = array<i64: 0, 4096>, columns = array<i64: 0, 4096>, weights = array<i64: 5, 7>,
      place_taps = array<i64: 0, 0, 0>, place_rows = array<i64: 0, 1, 2>, place_columns = array<i64: 1, 2, 3>} : (!long) -> !long
  fhe.output "0" %0 : !long
}
