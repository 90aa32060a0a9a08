// RUN: ringsmith-opt %s --place-rescales --place-relinearizations --select-parameters --check-noise | FileCheck %s

// At this tolerance each of sixteen levels needs 40 bits, which is no prime under 2^30. Two primes near
// 2^20 stand in front. A level gains both, or loses one of them and gains two large primes.
// CHECK:      chain #rs.chain<primes = [786433, 1179649,
// CHECK-SAME: levels = [<primes = 2:4, scale = {{[^>]*}}>, <primes = 0:4, scale = {{[^>]*}}>,
// CHECK-SAME: <primes = 1:6, scale = {{[^>]*}}>, <primes = 2:8, scale = {{[^>]*}}>,
// CHECK-SAME: <primes = 1:25, scale = {{[^>]*}}>],

// The top level's key has 49 primes, and that of level 0 under a tenth as many.
// CHECK-SAME: keys = [<galois = 5, primes = 0:25, special = 25:49, digit_ends = [25]>,
// CHECK-SAME: <galois = 25, primes = 2:4, special = 25:27, digit_ends = [4]>]
// CHECK-SAME: security = 128
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
#zero = array<i32: 0>
#fraction = array<f64: 0.99>
rs.circuit ring #rs.ring<scheme = ckks, degree = 65536, slot_bits = 15> attributes {sixteen_levels} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!ct) -> !ct
  %1 = rlwe.combine %0 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %2 = rlwe.combine %1 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %3 = rlwe.combine %2 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %4 = rlwe.combine %3 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %5 = rlwe.combine %4 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %6 = rlwe.combine %5 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %7 = rlwe.combine %6 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %8 = rlwe.combine %7 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %9 = rlwe.combine %8 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %10 = rlwe.combine %9 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %11 = rlwe.combine %10 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %12 = rlwe.combine %11 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %13 = rlwe.combine %12 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %14 = rlwe.combine %13 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %15 = rlwe.combine %14 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %16 = rlwe.combine %15 {rows = #zero, columns = #zero, weights = #fraction} : (!ct) -> !ct
  %17 = rlwe.rotate %16 {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 25>} : (!ct) -> !ct
  rlwe.output "0" %16 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-5} : !ct
  rlwe.output "1" %17 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-5} : !ct
}
