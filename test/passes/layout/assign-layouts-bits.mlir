// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=packed | FileCheck %s --check-prefixes=CHECK,PACKED
// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=tight | FileCheck %s --check-prefixes=CHECK,TIGHT
// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts=order=balanced | FileCheck %s --check-prefixes=BALANCED
// RUN: ringsmith-opt %s --split-input-file --fhe-infer-ranges --assign-layouts='order=balanced converts=true' | FileCheck %s --check-prefixes=CONVERTED

// x[::2] stays where it is: its bit 0 lies like the operand's bit 1.
// CHECK-LABEL: {stride}
// CHECK-NEXT:  fhe.input {{.*}} #rs.layout<{{\[}}[0, 1, 2]]>>{{$}}
// CHECK-NEXT:  fhe.linear {{.*}} #rs.layout<{{\[}}[1, 2]]>>{{$}}
!eight = tensor<8x!fhe.secret<!fhe.real>>
!four = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {stride} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !eight
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0, 1, 2, 3>, columns = array<i64: 0, 2, 4, 6>, weights = array<i64: 1, 1, 1, 1>} : (!eight) -> !four
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !four
}

// -----

// 300 rows are padded to 512, or to 5 * 64.
// CHECK-LABEL: {padding}
// PACKED-NEXT: fhe.input {{.*}} #rs.layout<{{\[}}[0, 1, 2, 3, 4, 5, 6, 7, 8], []]>
// TIGHT-NEXT:  fhe.input {{.*}} #rs.layout<{{\[}}[0, 1, 2, 3, 4, 5], [6, 7, 8]]>
!m = tensor<300x8x!fhe.secret<!fhe.real>>
!v = tensor<300x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {padding} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 0, 1>} : (!m, !m) -> !v
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !v
}

// -----

// A matrix that meets its transpose lies in tiles.
// CHECK-LABEL: {tiles}
// CHECK-NEXT:  fhe.input {{.*}} #rs.layout<{{\[}}[{{(., ){3,4}.}}], [{{(., ){3,4}.}}]]>
!m = tensor<128x128x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {tiles} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %0 = fhe.contract %x, %x {lhs_labels = array<i64: 0, 1>, rhs_labels = array<i64: 1, 0>} : (!m, !m) -> !m
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !m
}

// -----

// Each label of a product takes three bits, so each factor uses six. Converted, it uses all nine.
// BALANCED-LABEL:  {product}
// BALANCED-COUNT-2: fhe.input {{.*}} #rs.layout<{{\[}}[{{., ., .}}], [{{., ., .}}]]>
// BALANCED-NEXT:   fhe.contract
// CONVERTED-LABEL: {product}
// CONVERTED-NEXT:  fhe.input "x" {{.*}} #rs.layout<{{\[}}[{{., ., .}}], [{{(., ){5}.}}]]>
// CONVERTED-NEXT:  fhe.linear {{.*}} #rs.layout<{{\[}}[{{., ., .}}], [{{., ., .}}]]>>{{$}}
// CONVERTED:       fhe.contract
// CONVERTED-NEXT:  fhe.linear
!m = tensor<64x64x!fhe.secret<!fhe.real>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {product} {
  %x = fhe.input "x" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %y = fhe.input "y" {low = dense<-1.0> : tensor<1x1xf64>, high = dense<1.0> : tensor<1x1xf64>} -> !m
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0, 2>, rhs_labels = array<i64: 2, 1>} : (!m, !m) -> !m
  fhe.output "0" %0 {noise_tolerance = 1.0e-3} : !m
}
