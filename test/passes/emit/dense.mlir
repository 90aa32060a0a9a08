// RUN: ringsmith-opt %s --emit-source -o /dev/null | FileCheck %s

// A dense matrix is one job, which writes straight to the results: the arena holds nothing else.
// CHECK:      The arena has 8 rows.
// CHECK:      steps[] = {
// CHECK-NEXT: {Combine, {{[0-9]+}}, 1},
// CHECK-NEXT: };
!rns = !poly.rns<4, [0], ntt>
#chain = #rs.chain<primes = [1073479681, 1073184769, 1073053697, 1072857089],
    levels = [<primes = 0:2, scale = 1.0e9>, <primes = 0:3, scale = 1.0e9>]>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain attributes {dense} {
  %x = poly.input "x" -> !rns
  %0 = poly.combine %x {
      rows = array<i32: 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3>,
      columns = array<i32: 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3>,
      weights = array<i64: 1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2>} : (!rns) -> !rns
  poly.output "0" %0 : !rns
}
