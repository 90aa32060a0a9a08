// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a layout must place each axis}}
!few_axes = tensor<2x2x!fhe.bit, #rs.layout<[[0]]>>

// -----

// expected-error @+1 {{a layout must give its axes disjoint bits}}
!shared_bit = tensor<2x2x!fhe.bit, #rs.layout<[[0], [0]]>>

// -----

// expected-error @+1 {{a layout must give its axes disjoint bits}}
!beyond_any_ring = tensor<2x!fhe.bit, #rs.layout<[[17]]>>

// -----

// expected-error @+1 {{a ring's degree is a power of two}}
#odd_degree = #rs.ring<scheme = ckks, degree = 1000, slot_bits = 0>

// -----

// expected-error @+1 {{at least its number of slots}}
#many_slots = #rs.ring<scheme = ckks, degree = 8, slot_bits = 4>

// -----

// expected-error @+1 {{the exact schemes have a plaintext modulus}}
#no_modulus = #rs.ring<scheme = bfv, degree = 8, slot_bits = 0>

// -----

// expected-error @+1 {{CKKS has none}}
#modulus = #rs.ring<scheme = ckks, degree = 8, slot_bits = 0, modulus = 17>

// -----

// expected-error @+1 {{a key's digits must cut its primes in rising order}}
#no_digits = #rs.key<galois = 0, primes = 0:3, special = 3:4, digit_ends = []>

// -----

// expected-error @+1 {{a key's digits must cut its primes in rising order}}
#empty_first_digit = #rs.key<galois = 0, primes = 1:3, special = 3:4, digit_ends = [1, 3]>

// -----

// expected-error @+1 {{a key's digits must cut its primes in rising order}}
#digits_fall_short = #rs.key<galois = 0, primes = 0:3, special = 3:4, digit_ends = [2]>

// -----

// expected-error @+1 {{a key's digits must cut its primes in rising order}}
#digits_fall = #rs.key<galois = 0, primes = 0:3, special = 3:4, digit_ends = [2, 1, 3]>

// -----

// expected-error @+1 {{a key's special primes must come after its others}}
#overlapping = #rs.key<galois = 0, primes = 0:3, special = 2:4, digit_ends = [3]>

// -----

// expected-error @+1 {{a key's special primes must come after its others}}
#backwards = #rs.key<galois = 0, primes = 0:3, special = 4:3, digit_ends = [3]>

// -----

// expected-error @+1 {{a chain needs levels, each with primes of Q}}
#no_levels = #rs.chain<primes = [17, 97], levels = []>

// -----

// expected-error @+1 {{a chain needs levels, each with primes of Q}}
#empty_level = #rs.chain<primes = [17, 97], levels = [<primes = 1:1>]>

// -----

// expected-error @+1 {{a chain needs levels, each with primes of Q}}
#special_in_level = #rs.chain<primes = [17, 97], levels = [<primes = 0:2>], special_primes = 1>

// -----

// expected-error @+1 {{a key has primes that its chain lacks}}
#short = #rs.chain<primes = [17], levels = [<primes = 0:1>], keys = [<galois = 0, primes = 0:1, special = 1:2, digit_ends = [1]>]>

// -----

// expected-error @+2 {{unknown keyword tfhe}}
// expected-error @+1 {{failed to parse Rs_RingAttr parameter 'scheme'}}
#scheme = #rs.ring<scheme = tfhe, degree = 8, slot_bits = 0>
