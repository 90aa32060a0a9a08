// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics --fhe-carry-state --fhe-infer-ranges | FileCheck %s

!x = tensor<!fhe.secret<!fhe.int>>

// Only the sum lies on the state's way. The old state leaves the loop too, and the total is bounded
// for all rounds.
// CHECK-LABEL: {total}
// CHECK:       %[[TWICE:.*]] = fhe.add
// CHECK:       %[[LOOP:.*]]:2 = rs.repeat 1 times {{.*}} {carried_rounds = 3 : i64}
// CHECK-NEXT:  ^bb0(%[[OLD:[a-z0-9]*]]:
// CHECK-NEXT:  %[[NEW:.*]] = fhe.add %[[OLD]], %[[TWICE]]
// CHECK-NEXT:  rs.yield %[[NEW]], %[[OLD]]
// CHECK:       fhe.add %[[LOOP]]#1, %[[LOOP]]#0
// CHECK-NEXT:  fhe.output "t" %[[LOOP]]#0 {magnitude = 54 : i64
rs.circuit attributes {total} {
  %t = fhe.input "t" {low = dense<0> : tensor<i64>, high = dense<0> : tensor<i64>} -> !x
  %x = fhe.input "x" {low = dense<0> : tensor<i64>, high = dense<9> : tensor<i64>} -> !x
  %0 = fhe.add %x, %x : (!x, !x) -> !x
  %1 = fhe.add %t, %0 : (!x, !x) -> !x
  %2 = fhe.add %t, %1 : (!x, !x) -> !x
  fhe.output "t" %1 {rounds = 3} : !x
  fhe.output "both" %2 : !x
}

// -----

!x = tensor<!fhe.secret<!fhe.bit>>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{needs a secret input of its name and shape}}
  fhe.output "t" %x {rounds = 3} : !x
}
