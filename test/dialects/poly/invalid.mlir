// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics

rs.circuit attributes {gains} {
  %x = poly.input "x" -> !poly.rns<1, [0], any>
  // expected-error @+1 {{cannot gain primes}}
  %0 = poly.limbs %x : (!poly.rns<1, [0], any>) -> !poly.rns<1, [0-1], any>
}

// -----

rs.circuit attributes {loses} {
  %x = poly.input "x" -> !poly.rns<1, [0-1], any>
  // expected-error @+1 {{cannot lose primes}}
  %0 = poly.raise %x : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [1-2], any>
}

// -----

rs.circuit attributes {keeps} {
  %x = poly.input "x" -> !poly.rns<1, [0-1], any>
  // expected-error @+1 {{cannot keep primes}}
  %0 = poly.convert %x : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [1-2], any>
}

// -----

rs.circuit attributes {changes_domain} {
  %x = poly.input "x" -> !poly.rns<1, [0-1], ntt>
  // expected-error @+1 {{gives its result in the wrong domain}}
  %0 = poly.limbs %x : (!poly.rns<1, [0-1], ntt>) -> !poly.rns<1, [0], coeff>
}

// -----

rs.circuit attributes {converts_transformed} {
  %x = poly.input "x" -> !poly.rns<1, [0], dgt>
  // expected-error @+1 {{has an operand in the wrong domain}}
  %0 = poly.convert %x : (!poly.rns<1, [0], dgt>) -> !poly.rns<1, [1], dgt>
}

// -----

rs.circuit attributes {divides_by_own} {
  %x = poly.input "x" -> !poly.rns<1, [0-1], any>
  // expected-error @+1 {{cannot divide by one of its own primes}}
  %0 = poly.divide %x {primes = array<i32: 1>} : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [0-1], any>
}

// -----

rs.circuit attributes {digits_fall_short} {
  %x = poly.input "x" -> !poly.rns<1, [0-1], any>
  // expected-error @+1 {{needs digits that cover its operand's primes}}
  %0 = poly.mod_up %x {digit_ends = array<i32: 1>} : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [0-2], any>
}

// -----

rs.circuit attributes {one_result_a_digit} {
  %x = poly.input "x" -> !poly.rns<1, [0-1], any>
  // expected-error @+1 {{must give a batch of 2}}
  %0 = poly.mod_up %x {digit_ends = array<i32: 1, 2>} : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [0-2], any>
}

// -----

// expected-error @+1 {{primes must ascend}}
!descending = !poly.rns<1, [2, 1], any>

// -----

// expected-error @+1 {{unknown domain}}
!fourier = !poly.rns<1, [0], fft>

// -----

#key = #rs.key<galois = 5, primes = 0:1, special = 1:2, digit_ends = [1]>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  // expected-error @+1 {{needs keys of its circuit's chain}}
  %0 = poly.keys [#key] : !poly.rns<2, [0-1], any>
}

// -----

#key = #rs.key<galois = 5, primes = 0:1, special = 1:2, digit_ends = [1]>
#chain = #rs.chain<primes = [12289, 40961], levels = [<primes = 0:1>], special_primes = 1,
    keys = [<galois = 25, primes = 0:1, special = 1:2, digit_ends = [1]>]>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> chain #chain {
  // expected-error @+1 {{needs keys of its circuit's chain}}
  %0 = poly.keys [#key] : !poly.rns<2, [0-1], any>
}

// -----

rs.circuit {
  %w = fhe.input "w" -> tensor<!fhe.bit>
  // expected-error @+1 {{needs an array with a layout}}
  %0 = poly.encode %w {array = tensor<!fhe.bit>, scale = 1.0, factor = 1 : ui64} : (tensor<!fhe.bit>) -> !poly.rns<1, [0], any>
}

// -----

!x = !poly.rns<1, [0], ntt>
rs.circuit {
  %x = poly.input "x" -> !x
  // expected-error @+1 {{has an entry of 'columns' outside [0, 1)}}
  %0 = poly.combine %x {rows = array<i32: 0, 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!x) -> !x
}

// -----

!x = !poly.rns<1, [0], ntt>
rs.circuit {
  %x = poly.input "x" -> !x
  // expected-error @+1 {{needs 1 entries in 'lhs_indices'}}
  %0 = poly.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32>, rhs_indices = array<i32: 0>} : (!x, !x) -> !x
}

// -----

!x = !poly.rns<1, [0], ntt>
rs.circuit {
  %x = poly.input "x" -> !x
  // expected-error @+1 {{has an entry of 'indices' outside [0, 1)}}
  %0 = poly.automorph %x {indices = array<i32: 1>, galois = array<i32: 5>} : (!x) -> !x
}
