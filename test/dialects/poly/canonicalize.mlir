// RUN: ringsmith-opt %s --canonicalize | FileCheck %s

!four = !poly.rns<1, [1-4], any>
!three = !poly.rns<1, [1-3], any>
!two = !poly.rns<1, [1-2], any>

// CHECK-LABEL: {merged}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK-NEXT:  poly.mod_down %[[X]] {{.*}} -> !poly.rns<1, [1-2], any>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {merged} {
  %x = poly.input "x" -> !four
  %0 = poly.mod_down %x : (!four) -> !three
  %1 = poly.mod_down %0 : (!three) -> !two
  poly.output "0" %1 : !two
}

// A prime that is gained between two divisions is gained before both.
// CHECK-LABEL: {across_raise}
// CHECK:       %[[X:.*]] = poly.input "x"
// CHECK-NEXT:  poly.raise %[[X]] {{.*}} -> !poly.rns<1, [0-4], any>
// CHECK-NEXT:  poly.mod_down {{.*}} -> !poly.rns<1, [0-1], any>
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {across_raise} {
  %x = poly.input "x" -> !four
  %0 = poly.mod_down %x : (!four) -> !three
  %1 = poly.raise %0 : (!three) -> !poly.rns<1, [0-3], any>
  %2 = poly.mod_down %1 : (!poly.rns<1, [0-3], any>) -> !poly.rns<1, [0-1], any>
  poly.output "0" %2 : !poly.rns<1, [0-1], any>
}

// The first quotient is needed anyway.
// CHECK-LABEL: {shared}
// CHECK:       %[[FIRST:.*]] = poly.mod_down
// CHECK-NEXT:  poly.mod_down %[[FIRST]]
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {shared} {
  %x = poly.input "x" -> !four
  %0 = poly.mod_down %x : (!four) -> !three
  %1 = poly.mod_down %0 : (!three) -> !two
  poly.output "0" %0 : !three
  poly.output "1" %1 : !two
}
