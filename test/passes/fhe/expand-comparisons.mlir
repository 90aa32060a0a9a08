// RUN: ringsmith-opt %s --fhe-expand-comparisons --split-input-file --verify-diagnostics | FileCheck %s

!n = tensor<!fhe.secret<!fhe.int>>

// A narrow difference is looked up.
// CHECK-LABEL: {table}
// CHECK:       fhe.tabulate {{.*}}first = -2 : i64, values = array<i64: 0, 0, 0, 1, 1>
rs.circuit attributes {table} {
  %x = fhe.input "x" {low = dense<0> : tensor<i64>, high = dense<2> : tensor<i64>} -> !n
  %y = fhe.input "y" {low = dense<0> : tensor<i64>, high = dense<2> : tensor<i64>} -> !n
  %0 = fhe.greater %x, %y : (!n, !n) -> !n
  fhe.output "0" %0 : !n
}

// -----

!n = tensor<!fhe.secret<!fhe.int>>

// The client divides its own input.
// CHECK-LABEL: {quotient}
// CHECK:       %[[Q:.*]] = fhe.input "x//10" {{.*}}high = dense<9>{{.*}}low = dense<-1>
// CHECK-NEXT:  fhe.output "0" %[[Q]]
rs.circuit attributes {quotient} {
  %x = fhe.input "x" {low = dense<-1> : tensor<i64>, high = dense<99> : tensor<i64>} -> !n
  %c = fhe.constant dense<10> : tensor<i64> -> tensor<!fhe.int>
  %0 = fhe.quotient %x, %c : (!n, tensor<!fhe.int>) -> !n
  fhe.output "0" %0 : !n
}

// -----

!n = tensor<!fhe.secret<!fhe.int>>

// Twelve bits are three digits.
// CHECK-LABEL:   {digits}
// CHECK-DAG:     fhe.input "x//16"
// CHECK-DAG:     fhe.input "x//256"
// CHECK-COUNT-3: fhe.tabulate
// CHECK-NOT:     fhe.tabulate
rs.circuit attributes {digits} {
  %x = fhe.input "x" {low = dense<0> : tensor<i64>, high = dense<4095> : tensor<i64>} -> !n
  %c = fhe.constant dense<1234> : tensor<i64> -> tensor<!fhe.int>
  %0 = fhe.equal %x, %c : (!n, tensor<!fhe.int>) -> !n
  fhe.output "0" %0 : !n
}

// -----

!x = tensor<!fhe.secret<!fhe.real>>

// Under CKKS a quotient of up to 3 takes two steps of long division.
// CHECK-LABEL:   {division}
// CHECK-COUNT-2: fhe.greater
// CHECK-NOT:     fhe.greater
rs.circuit attributes {division} {
  %x = fhe.input "x" {low = dense<0> : tensor<i64>, high = dense<6> : tensor<i64>} -> !x
  %0 = fhe.contract %x, %x {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!x, !x) -> !x
  %c = fhe.constant dense<10> : tensor<i64> -> tensor<!fhe.real>
  %1 = fhe.quotient %0, %c : (!x, tensor<!fhe.real>) -> !x
  fhe.output "0" %1 : !x
}

// -----

!n = tensor<!fhe.secret<!fhe.int>>

rs.circuit {
  %x = fhe.input "x" {low = dense<0> : tensor<i64>, high = dense<99> : tensor<i64>} -> !n
  %0 = fhe.contract %x, %x {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!n, !n) -> !n
  // expected-error @+2 {{this needs a table over [-99, 9801]}}
  // expected-note @+1 {{compare or divide before any arithmetic}}
  %1 = fhe.greater %0, %x : (!n, !n) -> !n
  fhe.output "0" %1 : !n
}

// -----

!p = tensor<!fhe.int>

rs.circuit {
  %x = fhe.input "x" {low = dense<0> : tensor<i64>, high = dense<9999999999> : tensor<i64>} -> !p
  %0 = fhe.contract %x, %x {lhs_labels = array<i64>, rhs_labels = array<i64>} : (!p, !p) -> !p
  // expected-error @+1 {{which passes int64}}
  %1 = fhe.greater %0, %x : (!p, !p) -> !p
  fhe.output "0" %1 : !p
}

// -----

!n = tensor<!fhe.secret<!fhe.int>>

// All of int64 leaves as two words.
// CHECK-LABEL: {words}
// CHECK:       %[[HIGH:.*]] = fhe.input "x//4294967296"
// CHECK:       fhe.output "0"
// CHECK-NEXT:  fhe.output "0//4294967296" %[[HIGH]] {high_word
rs.circuit attributes {words} {
  %x = fhe.input "x" {low = dense<-9223372036854775808> : tensor<i64>, high = dense<9223372036854775807> : tensor<i64>} -> !n
  fhe.output "0" %x : !n
}
