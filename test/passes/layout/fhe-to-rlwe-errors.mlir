// RUN: ringsmith-opt %s --fhe-to-rlwe --verify-diagnostics

// expected-error @+1 {{needs a packing}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
}
