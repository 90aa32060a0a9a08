// RUN: ringsmith-opt %s --expand-mod-down | FileCheck %s

// Two divisions are one conversion.
// CHECK-LABEL: {twice}
// CHECK:       poly.convert {{.*}} : (!poly.rns<1, [2-3], any>) -> !poly.rns<1, [0-1], any>
// CHECK-NEXT:  poly.combine {{.*}}weights = array<i64: 1, -1>
// CHECK-NEXT:  poly.divide {{.*}}primes = array<i32: 2, 3>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {twice} {
  %x = poly.input "x" -> !poly.rns<1, [0-3], any>
  %0 = poly.mod_down %x : (!poly.rns<1, [0-3], any>) -> !poly.rns<1, [0-2], any>
  %1 = poly.mod_down %0 : (!poly.rns<1, [0-2], any>) -> !poly.rns<1, [0-1], any>
  poly.output "0" %1 : !poly.rns<1, [0-1], any>
}
