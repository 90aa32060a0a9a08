// RUN: ringsmith-opt %s | ringsmith-opt | FileCheck %s

// Runs of primes print as ranges.
// CHECK: !poly.rns<4, [0-2, 7, 9-10], ntt>
rs.circuit {
  %x = poly.input "x" -> !poly.rns<4, [0, 1, 2, 7, 9-10], ntt>
}
