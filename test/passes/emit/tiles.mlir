// RUN: ringsmith-opt %s --emit-source=tile-bytes=20480 -o /dev/null | FileCheck %s

// A tile holds five rows. The first result has two, and the second four, which then get a tile of
// their own and share one step.
// CHECK:      steps[] = {
// CHECK-NEXT: {Forward, {{[0-9]+}}, 2},
// CHECK-NEXT: {Forward, {{[0-9]+}}, 4},
#chain = #rs.chain<primes = [12289, 40961], levels = [<primes = 0:2>]>
!few = !poly.rns<2, [0], ntt>
!many = !poly.rns<4, [0], ntt>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {tiles} {
  %x = poly.input "x" -> !poly.rns<2, [0], coeff>
  %y = poly.input "y" -> !poly.rns<4, [0], coeff>
  %0 = poly.forward %x : (!poly.rns<2, [0], coeff>) -> !few
  %1 = poly.forward %y : (!poly.rns<4, [0], coeff>) -> !many
  poly.output "0" %0 : !few
  poly.output "1" %1 : !many
}
