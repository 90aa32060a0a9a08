// RUN: ringsmith-opt %s --split-input-file --place-bootstraps=levels=3 --verify-diagnostics | FileCheck %s

// Here a bootstrap takes 1 level and gives 4. Each residual block spends 3, and one bootstrap after its
// sum serves both the branch and the shortcut of the next.
// CHECK-LABEL:   {residual_blocks}
// CHECK-NEXT:    rlwe.input
// CHECK-COUNT-3: rlwe.dot
// CHECK-NEXT:    %[[SUM:.*]] = rlwe.combine
// CHECK-NEXT:    %[[X:.*]] = rlwe.bootstrap %[[SUM]] {level = 4 : i32}
// CHECK-NEXT:    rlwe.dot %[[X]], %[[X]]
// CHECK-NEXT:    rlwe.dot
// CHECK-NEXT:    %[[BRANCH:.*]] = rlwe.dot
// CHECK-NEXT:    %[[SUM:.*]] = rlwe.combine %[[BRANCH]], %[[X]]
// CHECK-NEXT:    rlwe.bootstrap %[[SUM]]
// CHECK-NOT:     rlwe.bootstrap
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {residual_blocks} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %a1 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %b1 = rlwe.dot %a1, %a1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %c1 = rlwe.dot %b1, %b1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %y1 = rlwe.combine %c1, %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  %a2 = rlwe.dot %y1, %y1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %b2 = rlwe.dot %a2, %a2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %c2 = rlwe.dot %b2, %b2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %y2 = rlwe.combine %c2, %y1 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  %a3 = rlwe.dot %y2, %y2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %b3 = rlwe.dot %a3, %a3 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %c3 = rlwe.dot %b3, %b3 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %y3 = rlwe.combine %c3, %y2 {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
  rlwe.output "0" %y3 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// The last stretch may spend the level that a bootstrap would take.
// CHECK-LABEL: {last_stretch}
// CHECK-NOT:   rlwe.bootstrap
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {last_stretch} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %3 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A value is bootstrapped before it spreads to many ciphertexts, though it has levels left.
// CHECK-LABEL: {narrow}
// CHECK:       %[[SQUARE:.*]] = rlwe.dot
// CHECK-NEXT:  %[[FOURTH:.*]] = rlwe.dot
// CHECK-NEXT:  rlwe.bootstrap %[[FOURTH]]
// CHECK-NOT:   rlwe.bootstrap
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
!two = !rlwe.ct<2>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {narrow} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.combine %1 {rows = array<i32: 0, 1>, columns = array<i32: 0, 0>, weights = array<f64: 0.5, 0.25>} : (!ct) -> !two
  %3 = rlwe.dot %2, %2 {rows = array<i32: 0, 0>, lhs_indices = array<i32: 0, 1>, rhs_indices = array<i32: 0, 1>} : (!two, !two) -> !ct
  %4 = rlwe.dot %3, %3 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %4 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A loop takes three rounds to a bootstrap, and its last two rounds need none.
// CHECK-LABEL:   {loop}
// CHECK:         rs.repeat 66 times {{.*}} levels = array<i32: 4>
// CHECK-NEXT:    ^bb0
// CHECK-COUNT-3: rlwe.dot
// CHECK-NEXT:    rlwe.bootstrap
// CHECK-NEXT:    rs.yield
// CHECK-NEXT:    }
// CHECK-COUNT-2: rlwe.dot
// CHECK-NEXT:    rlwe.output
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {loop} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %0 = rs.repeat 200 times from %x {bounds = [array<f64: 0.5>]} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %next = rlwe.dot %s, %s {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    rs.yield %next : !ct
  }
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
// expected-error @below {{an op spends more levels than a bootstrap restores}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {deep_polynomial} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %y = rlwe.polynomial %x {degree = 16, radius = 1.0, slope = 16.0} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %0 = rlwe.dot %s, %s {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
    rs.yield %3 : !ct
  }
  rlwe.output "0" %y {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}

// -----

// A witness is never bootstrapped, so the value that it checks is, though only the witness needs that.
// CHECK-LABEL: {witness}
// CHECK:       rlwe.dot
// CHECK-NEXT:  %[[FOURTH:.*]] = rlwe.dot
// CHECK-NEXT:  rlwe.bootstrap %[[FOURTH]]
// CHECK-NOT:   rlwe.bootstrap
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {witness} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %4 = rlwe.dot %3, %3 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %1 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
  rlwe.output "" %4 {array = !real, bound_bits = 0 : si32, tolerance = 0.3, witness = 1 : i32} : !ct
}

// -----

// A bootstrap before an assumption has the bounds that it promises.
// CHECK-LABEL: {promised}
// CHECK:       %[[X:.*]] = rlwe.bootstrap {{.*}}bounds = array<f64: 1.000000e+00>
// CHECK-NEXT:  rlwe.assume %[[X]]
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {promised} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.5>} -> !ct
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.dot %1, %1 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>, bounds = array<f64: 26.0>} : (!ct, !ct) -> !ct
  %3 = rlwe.assume %2 {tolerance = 1.0e-3, bounds = array<f64: 1.0>} : (!ct) -> !ct
  %4 = rlwe.dot %3, %3 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %5 = rlwe.dot %4, %4 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %6 = rlwe.dot %5, %5 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %6 {array = !real, bound_bits = 0 : si32, tolerance = 1.0e-3} : !ct
}
