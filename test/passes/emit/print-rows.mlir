// RUN: ringsmith-opt %s --emit-source=print-rows -o /dev/null | FileCheck %s

// An automorphism, a product and a difference fuse into one job for each prime. Rows 0 and 1 are x,
// and -1 is p - 1.
// CHECK:      r4 = Dot mod p0 (r0(X^5)*r2, 12288*r0)
// CHECK-NEXT: r5 = Dot mod p1 (r1(X^5)*r3, 40960*r1)
// CHECK-NOT:  {{.}}
#chain = #rs.chain<primes = [12289, 40961], levels = [<primes = 0:2>]>
!rns = !poly.rns<1, [0-1], ntt>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {rows} {
  %x = poly.input "x" -> !rns
  %y = poly.input "y" -> !rns
  %0 = poly.automorph %x {indices = array<i32: 0>, galois = array<i32: 5>} : (!rns) -> !rns
  %1 = poly.dot %0, %y {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!rns, !rns) -> !rns
  %2 = poly.combine %1, %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, -1>} : (!rns, !rns) -> !rns
  poly.output "0" %2 : !rns
}
