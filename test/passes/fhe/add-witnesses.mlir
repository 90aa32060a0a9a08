// RUN: ringsmith-opt %s --fhe-add-witnesses | FileCheck %s

!x = tensor<4x!fhe.secret<!fhe.real>>

// Four elements take T_8: three squares, and a sum of squares. In range that is 16 at most.
// CHECK-LABEL:   {witness}
// CHECK-COUNT-3: fhe.contract {{.*}} -> tensor<4x!fhe.secret<!fhe.real>>
// CHECK:         %[[SUM:.*]] = fhe.contract {{.*}} -> tensor<!fhe.secret<!fhe.real>>
// CHECK:         fhe.output "0"
// CHECK-NEXT:    fhe.output "" %[[SUM]] {{.*}} noise_tolerance = 8.000000e+00 : f64, threshold = 2.400000e+01 : f64, witness = 1
rs.circuit attributes {witness} {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !x
  %0 = fhe.assume %x {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, margin = 0.125, number = 1 : i32} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// CHECK-LABEL: {proved_anyway}
// CHECK-NOT:   witness
rs.circuit attributes {proved_anyway} {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !x
  %0 = fhe.assume %x {low = dense<-9.0> : tensor<1xf64>, high = dense<10.0> : tensor<1xf64>, margin = 0.125, number = 1 : i32} : (!x) -> !x
  fhe.output "0" %0 : !x
}

// A loop gains a state, for the total of its rounds.
// CHECK-LABEL: {loop}
// CHECK:       %[[LOOP:.*]]:2 = rs.repeat 10 times
// CHECK:       fhe.output "" %[[LOOP]]#1 {{.*}} threshold = 2.400000e+02
rs.circuit attributes {loop} {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 10 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %next = fhe.assume %s {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, margin = 0.125, number = 1 : i32} : (!x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// Where rows are pooled, so is their witness, and its threshold counts them all.
// CHECK-LABEL: {pooled}
// CHECK:       %[[TOTAL:.*]] = fhe.pool
// CHECK:       fhe.pool
// CHECK:       fhe.output "" %[[TOTAL]] {{.*}} threshold = 6.000000e+02
!rows = tensor<?x!fhe.secret<!fhe.real>>
rs.circuit attributes {pooled} {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !rows
  %mask = fhe.input "#mask" {declared = !fhe.bit} -> tensor<?x!fhe.real>
  %0 = fhe.assume %x {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, margin = 0.125, number = 1 : i32} : (!rows) -> !rows
  %1 = fhe.pool %0, %mask {max_rows = 100} : (!rows, tensor<?x!fhe.real>) -> tensor<!fhe.secret<!fhe.real>>
  fhe.output "0" %1 : tensor<!fhe.secret<!fhe.real>>
}

// The evaluator adds up the witnesses of carried rounds, so each may have a tenth of the noise.
// CHECK-LABEL: {carried}
// CHECK:       fhe.output "" {{.*}} noise_tolerance = 8.000000e+00 : f64, threshold = 2.400000e+02
rs.circuit attributes {carried} {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 1 times from %x {carried_rounds = 10} : (!x) -> !x {
  ^bb0(%s: !x):
    %1 = fhe.assume %s {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>, margin = 0.125, number = 1 : i32} : (!x) -> !x
    rs.yield %1 : !x
  }
  fhe.output "x" %0 {rounds = 10} : !x
}
