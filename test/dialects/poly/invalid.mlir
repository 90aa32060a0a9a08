// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics

func.func @gains(%x: !poly.rns<1, [0], any>) {
  // expected-error @+1 {{cannot gain primes}}
  %0 = poly.limbs %x : (!poly.rns<1, [0], any>) -> !poly.rns<1, [0-1], any>
  return
}

// -----

func.func @loses(%x: !poly.rns<1, [0-1], any>) {
  // expected-error @+1 {{cannot lose primes}}
  %0 = poly.raise %x : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [1-2], any>
  return
}

// -----

func.func @keeps(%x: !poly.rns<1, [0-1], any>) {
  // expected-error @+1 {{cannot keep primes}}
  %0 = poly.convert %x : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [1-2], any>
  return
}

// -----

func.func @changes_domain(%x: !poly.rns<1, [0-1], ntt>) {
  // expected-error @+1 {{gives its result in the wrong domain}}
  %0 = poly.limbs %x : (!poly.rns<1, [0-1], ntt>) -> !poly.rns<1, [0], coeff>
  return
}

// -----

func.func @converts_transformed(%x: !poly.rns<1, [0], dgt>) {
  // expected-error @+1 {{has an operand in the wrong domain}}
  %0 = poly.convert %x : (!poly.rns<1, [0], dgt>) -> !poly.rns<1, [1], dgt>
  return
}

// -----

func.func @divides_by_own(%x: !poly.rns<1, [0-1], any>) {
  // expected-error @+1 {{cannot divide by one of its own primes}}
  %0 = poly.divide %x {primes = array<i32: 1>} : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [0-1], any>
  return
}

// -----

func.func @digits_fall_short(%x: !poly.rns<1, [0-1], any>) {
  // expected-error @+1 {{needs digits that cover its operand's primes}}
  %0 = poly.mod_up %x {digit_ends = array<i32: 1>} : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [0-2], any>
  return
}

// -----

func.func @one_result_a_digit(%x: !poly.rns<1, [0-1], any>) {
  // expected-error @+1 {{must give a batch of 2}}
  %0 = poly.mod_up %x {digit_ends = array<i32: 1, 2>} : (!poly.rns<1, [0-1], any>) -> !poly.rns<1, [0-2], any>
  return
}

// -----

// expected-error @+1 {{primes must ascend}}
func.func private @descending(!poly.rns<1, [2, 1], any>)

// -----

// expected-error @+1 {{unknown domain}}
func.func private @fourier(!poly.rns<1, [0], fft>)
