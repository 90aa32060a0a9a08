// RUN: ringsmith-opt %s --emit-source --verify-diagnostics

// expected-error @+1 {{needs a chain}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
}
