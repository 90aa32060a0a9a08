// RUN: ringsmith-opt %s --fhe-unroll-loops | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: ringsmith-opt %s --fhe-unroll-loops=all | FileCheck %s --check-prefixes=CHECK,ALL --implicit-check-not=rs.repeat

!x = tensor<4x!fhe.secret<!fhe.real>>
!w = tensor<4x!fhe.real>

// A rotation and a sum spend no level.
// CHECK-LABEL: {free}
// KEPT:        rs.repeat 3 times
// ALL-COUNT-3: fhe.add
// CHECK:       fhe.output
rs.circuit attributes {free} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 3 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %1 = fhe.linear %s {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3>, columns = array<i64: 1, 2, 3, 0>, weights = array<f64: 1.0, 1.0, 1.0, 1.0>} : (!x) -> !x
    %next = fhe.add %1, %x : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// CHECK-LABEL:   {squares}
// CHECK:         fhe.input "x"
// CHECK-NEXT:    fhe.contract
// CHECK-NEXT:    fhe.contract
// CHECK-NEXT:    fhe.output
rs.circuit attributes {squares} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 2 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %next = fhe.mul %s, %s : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// A fraction is linear, but spends a level.
// CHECK-LABEL: {halves}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.linear
// CHECK-NEXT:  fhe.linear
// CHECK-NEXT:  fhe.output
rs.circuit attributes {halves} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 2 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %next = fhe.linear %s {carried = array<i64: 0>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<f64: 0.5>} : (!x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// A product that never changes moves out, and the loop stays.
// CHECK-LABEL: {invariant}
// CHECK:       %[[X:.*]] = fhe.input "x"
// CHECK-NEXT:  fhe.contract %[[X]], %[[X]]
// KEPT-NEXT:   rs.repeat 3 times
// CHECK-NOT:   fhe.contract
rs.circuit attributes {invariant} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 3 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %1 = fhe.mul %x, %x : (!x, !x) -> !x
    %next = fhe.add %s, %1 : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// The host's interpreter has no loops.
// CHECK-LABEL: {public}
// CHECK:       fhe.input "x"
// CHECK-NEXT:  fhe.add
// CHECK-NEXT:  fhe.add
// CHECK-NEXT:  fhe.output
rs.circuit attributes {public} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !w
  %0 = rs.repeat 2 times from %x : (!w) -> !w {
  ^bb0(%s: !w):
    %next = fhe.add %s, %x : (!w, !w) -> !w
    rs.yield %next : !w
  }
  fhe.output "0" %0 : !w
}

// The outer loop is written out, and each copy keeps the inner one.
// CHECK-LABEL:  {nested}
// KEPT-COUNT-2: rs.repeat 5 times
// CHECK-NOT:    rs.repeat
rs.circuit attributes {nested} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 2 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %1 = rs.repeat 5 times from %s : (!x) -> !x {
    ^bb0(%t: !x):
      %2 = fhe.add %t, %x : (!x, !x) -> !x
      rs.yield %2 : !x
    }
    %next = fhe.mul %1, %1 : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}

// No chain of 200 bits has twelve levels, so this loop will bootstrap.
// CHECK-LABEL:  {deep}
// KEPT:         rs.repeat 12 times
// ALL-COUNT-12: fhe.contract
// CHECK:        fhe.output
rs.circuit options #rs.options<log_q = 200> attributes {deep} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  %0 = rs.repeat 12 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    %next = fhe.mul %s, %s : (!x, !x) -> !x
    rs.yield %next : !x
  }
  fhe.output "0" %0 : !x
}
