// RUN: ringsmith-opt %s --rlwe-to-poly --expand-mod-down --assign-domains --emit-source -o /dev/null | FileCheck %s

// The body is a procedure, written once: a rotation, a sum, and the copy of the next state.
// Before the call the state is set, and after it the result is stored.
// CHECK:       steps[] = {
// CHECK-NEXT:  {Inverse, {{[0-9]+}}, 2},
// CHECK-NEXT:  {Convert,
// CHECK-NEXT:  {Forward,
// CHECK-NEXT:  {Dot,
// CHECK-NEXT:  {Inverse,
// CHECK-NEXT:  {Convert,
// CHECK-NEXT:  {Forward,
// CHECK-NEXT:  {Dot, {{[0-9]+}}, 4},
// CHECK-NEXT:  {Dot, {{[0-9]+}}, 4},
// CHECK-NEXT:  {Return, 0, 0},
// CHECK-NEXT:  {Dot, {{[0-9]+}}, 4},
// CHECK-NEXT:  {Call, 0, 1000},
// CHECK-NEXT:  {Dot, {{[0-9]+}}, 4},
// CHECK-NEXT:  };
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>], special_primes = 1,
    keys = [<galois = 5, primes = 0:2, special = 3:4, digit_ends = [2]>]>
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {loop} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  %0 = rs.repeat 1000 times from %x {bounds = [array<f64: 1001.0>]} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    %1 = rlwe.rotate %s {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!ct) -> !ct
    %next = rlwe.combine %1, %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!ct, !ct) -> !ct
    rs.yield %next : !ct
  }
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
