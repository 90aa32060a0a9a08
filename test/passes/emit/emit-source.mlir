// RUN: ringsmith-opt %s --rlwe-to-poly --expand-mod-down --assign-domains -o %t
// RUN: ringsmith-opt %t --emit-source -o /dev/null | FileCheck %s
// RUN: ringsmith-opt %t --emit-source=fuse=false -o /dev/null | FileCheck %s --check-prefix=UNFUSED
// RUN: ringsmith-opt %t --emit-source=tile-bytes=1 -o /dev/null | FileCheck %s --check-prefix=TILED

// A product with its key switch and rescale is eight steps. Two of its three parts are never stored,
// a digit's own primes are not transformed again, and the last transform also divides.
// CHECK:      steps[] = {
// CHECK-NEXT: {Dot, {{[0-9]+}}, 3},
// CHECK-NEXT: {Inverse, {{[0-9]+}}, 3},
// CHECK-NEXT: {Convert, {{[0-9]+}}, 2},
// CHECK-NEXT: {Forward, {{[0-9]+}}, 5},
// CHECK-NEXT: {Dot, {{[0-9]+}}, 8},
// CHECK-NEXT: {Inverse, {{[0-9]+}}, 4},
// CHECK-NEXT: {Convert, {{[0-9]+}}, 2},
// CHECK-NEXT: {Forward, {{[0-9]+}}, 4},
// CHECK-NEXT: };

// UNFUSED:      steps[] = {
// UNFUSED-NEXT: {Dot, {{[0-9]+}}, 9},

// The smallest tile is one ciphertext, so its parts still share their steps.
// TILED:         {Dot, {{[0-9]+}}, 8},
// TILED:         {Forward, {{[0-9]+}}, 4},
// TILED-NEXT:    };
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>],
    keys = [<galois = 0, primes = 0:3, special = 3:4, digit_ends = [2, 3]>], special_primes = 1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {square} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1>
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rlwe.ct<1, level = 1>, !rlwe.ct<1, level = 1>) -> !rlwe.ct<1, degree = 2, level = 1, raised = true>
  %1 = rlwe.relinearize %0 : (!rlwe.ct<1, degree = 2, level = 1, raised = true>) -> !rlwe.ct<1, level = 1, raised = true>
  %2 = rlwe.rescale %1 : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1>
  rlwe.output "0" %2 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1>
}
