// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --split-at-pools | FileCheck %s

!two = !poly.rns<2, [0-1], ntt>
!one = !poly.rns<2, [0], ntt>

// What needs the first total waits until the second pool has its share. The carried loop is gone.
// CHECK-LABEL: {order}
// CHECK-NEXT:  %[[X:.*]] = poly.input "x"
// CHECK-NEXT:  %[[LOW:.*]] = poly.limbs %[[X]]
// CHECK-NEXT:  %[[FIRST:.*]] = poly.pool %[[X]]
// CHECK-NEXT:  poly.pool %[[LOW]]
// CHECK-NEXT:  poly.limbs %[[FIRST]]
// CHECK-NEXT:  poly.output
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {order} {
  %x = poly.input "x" -> !two
  %0 = rs.repeat 1 times from %x {carried_rounds = 5, bounds = [array<f64: 1.0>]} : (!two) -> !two {
  ^bb0(%s: !two):
    %total = poly.pool %s : (!two) -> !two
    rs.yield %total : !two
  }
  %1 = poly.limbs %0 : (!two) -> !one
  %2 = poly.limbs %x : (!two) -> !one
  %3 = poly.pool %2 : (!one) -> !one
  poly.output "0" %1 : !one
  poly.output "1" %3 : !one
}

// -----

!ct = !poly.rns<2, [0], ntt>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = poly.input "x" -> !ct
  %0 = poly.pool %x : (!ct) -> !ct
  // expected-error @+1 {{may not feed back into the rows}}
  poly.output "0" %0 {by_row} : !ct
}
