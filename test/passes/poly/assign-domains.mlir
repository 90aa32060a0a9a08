// RUN: ringsmith-opt %s --split-input-file --expand-mod-down --assign-domains | FileCheck %s

// A rescale takes only the lost prime to coefficients.
// CHECK-LABEL: {rescale}
// CHECK-NOT:   poly.forward
// CHECK:       poly.inverse {{.*}} -> !poly.rns<1, [3], coeff>
// CHECK-NEXT:  poly.convert
// CHECK-NEXT:  poly.forward {{.*}} -> !poly.rns<1, [0-2], ntt>
// CHECK-NOT:   poly.forward
// CHECK-NOT:   poly.inverse
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {rescale} {
  %x = poly.input "x" -> !poly.rns<1, [0-3], any>
  %0 = poly.mod_down %x : (!poly.rns<1, [0-3], any>) -> !poly.rns<1, [0-2], any>
  poly.output "0" %0 : !poly.rns<1, [0-2], any>
}

// -----

// A sum is taken before it is transformed, and a value that only conversions use stays coefficients.
// CHECK-LABEL: {sum_first}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK-NEXT:  poly.inverse %[[X]]
// CHECK-NEXT:  poly.convert
// CHECK-NEXT:  poly.convert
// CHECK-NEXT:  poly.combine
// CHECK-NEXT:  poly.forward {{.*}} -> !poly.rns<1, [2], dgt>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9, transform = dgt> attributes {sum_first} {
  %x = poly.input "x" -> !poly.rns<2, [0], any>
  %0 = poly.convert %x : (!poly.rns<2, [0], any>) -> !poly.rns<2, [1], any>
  %1 = poly.convert %0 : (!poly.rns<2, [1], any>) -> !poly.rns<2, [2], any>
  %2 = poly.combine %1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!poly.rns<2, [2], any>) -> !poly.rns<1, [2], any>
  poly.output "0" %2 : !poly.rns<1, [2], any>
}
