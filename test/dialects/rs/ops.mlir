// RUN: ringsmith-opt %s | ringsmith-opt | FileCheck %s
// RUN: ringsmith-opt %s --mlir-print-op-generic | ringsmith-opt | FileCheck %s

// CHECK: rs.circuit options #rs.options<scheme = bgv, transform = dgt, layout = direct, security = 192, insecure = true, share_results = true, standard_ring = true, ring_degree = 4096, log_q = 90, log_p = 30, digits = 3> {
rs.circuit options #rs.options<scheme = bgv, transform = dgt, layout = direct, security = 192,
    insecure = true, share_results = true, standard_ring = true, ring_degree = 4096, log_q = 90,
    log_p = 30, digits = 3> {
}

// Defaults are not printed.
// CHECK: rs.circuit options #rs.options<> returns #rs.structure<dict> {
rs.circuit returns #rs.structure<dict> options #rs.options<security = 128, insecure = false> {
}

// CHECK:      rs.circuit earlier #rs.earlier<modulus = 2, galois = [0, 5]>
// CHECK-SAME: ring #rs.ring<scheme = ltv, degree = 128, slot_bits = 4, modulus = 2, polynomial_length = 8, cyclotomic = 255, transform = dgt>
// CHECK-SAME: packing #rs.packing<order = transposed, chunk_rows = 16>
rs.circuit earlier #rs.earlier<modulus = 2, galois = [0, 5]>
    ring #rs.ring<scheme = ltv, degree = 128, slot_bits = 4, modulus = 2, polynomial_length = 8, cyclotomic = 255, transform = dgt>
    packing #rs.packing<order = transposed, chunk_rows = 16> {
}

// A scale keeps all its digits.
// CHECK:      chain #rs.chain<primes = [17, 97, 113, 193],
// CHECK-SAME: levels = [<primes = 1:2, scale = 1024.0000000000002>, <primes = 0:3, factor = 3>],
// CHECK-SAME: keys = [<galois = 5, primes = 0:3, special = 3:4, digit_ends = [2, 3], from = sparse, to = sparse>],
// CHECK-SAME: special_primes = 1, auxiliary_primes = [241], sparse_weight = 4, security = 128>
rs.circuit ring #rs.ring<scheme = ckks, degree = 8, slot_bits = 2>
    chain #rs.chain<primes = [17, 97, 113, 193],
      levels = [<primes = 1:2, scale = 1024.0000000000002>, <primes = 0:3, factor = 3>],
      keys = [<galois = 5, primes = 0:3, special = 3:4, digit_ends = [2, 3], from = sparse, to = sparse>],
      special_primes = 1, auxiliary_primes = [241], sparse_weight = 4, security = 128> {
}

// CHECK: fits [#rs.fit<function = "exp", degree = 7, low = -1.000000e+00, high = 2.000000e+00, error = 1.250000e-01>]
rs.circuit fits [#rs.fit<function = "exp", degree = 7, low = -1.0, high = 2.0, error = 0.125>] {
}

// CHECK: tensor<?x8x3x!fhe.bit, #rs.layout<{{\[}}[2, 3], [-1, 0], []]>>
rs.circuit {
  %x = fhe.input "x" -> tensor<?x8x3x!fhe.bit, #rs.layout<[[2, 3], [-1, 0], []]>>
}

// A secret state may start from a public array, and be given one.
// CHECK:      %[[LOOP:.*]]:2 = rs.repeat 1000 times from %[[X:.*]], %[[PUBLIC:.*]] : (
// CHECK-NEXT: ^bb0(%[[A:.*]]: tensor<{{.*}}>, %{{.*}}: tensor<!fhe.secret<!fhe.bit>>):
// CHECK-NEXT: rs.yield %[[PUBLIC]], %[[A]] :
// CHECK:      fhe.output "0" %[[LOOP]]#1
!secret = tensor<!fhe.secret<!fhe.bit>>
!public = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !secret
  %y = fhe.input "y" -> !public
  %0:2 = rs.repeat 1000 times from %x, %y : (!secret, !public) -> (!secret, !secret) {
  ^bb0(%a: !secret, %b: !secret):
    rs.yield %y, %a : !public, !secret
  }
  fhe.output "0" %0#1 : !secret
}
