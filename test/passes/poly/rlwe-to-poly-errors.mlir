// RUN: ringsmith-opt %s --split-input-file --rlwe-to-poly --verify-diagnostics

// expected-error @+1 {{needs a chain}}
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> chain #rs.chain<primes = [12289], levels = [<primes = 0:1>]> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  // expected-error @+1 {{needs keys that the chain lacks}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 5>} : (!ct) -> !ct
}
