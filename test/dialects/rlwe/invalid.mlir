// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics

!reals2 = tensor<2x!fhe.real, #rs.layout<[[]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {short_table} {
  %x = rlwe.input "x" {array = !reals2, bounds = array<f64: 1.0, 1.0>} -> !rlwe.ct<2>
  // expected-error @+1 {{needs 2 entries in 'rows'}}
  %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!rlwe.ct<2>) -> !rlwe.ct<1>
}

// -----

!reals2 = tensor<2x!fhe.real, #rs.layout<[[]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {index_outside_batch} {
  %x = rlwe.input "x" {array = !reals2, bounds = array<f64: 1.0, 1.0>} -> !rlwe.ct<2>
  // expected-error @+1 {{has an entry of 'rhs_indices' outside [0, 2)}}
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 2>} : (!rlwe.ct<2>, !rlwe.ct<2>) -> !rlwe.ct<1, degree = 2>
}

// -----

!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {level_rises} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  // expected-error @+1 {{has an operand below the level of its result}}
  %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0>, weights = array<i64: 1>} : (!rlwe.ct<1>) -> !rlwe.ct<1, level = 1>
}

// -----

!reals2 = tensor<2x!fhe.real, #rs.layout<[[]]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {batch_changes} {
  %x = rlwe.input "x" {array = !reals2, bounds = array<f64: 1.0, 1.0>} -> !rlwe.ct<2>
  %p = rlwe.diagonals {digest = 0, period = 1 : i32, bounds = array<f64: 1.0>} : () -> !rlwe.pt<1>
  // expected-error @+1 {{must keep the size of its batch}}
  %0 = rlwe.add_plain %x, %p {indices = array<i32: 0>} : (!rlwe.ct<2>, !rlwe.pt<1>) -> !rlwe.ct<1>
}

// -----

!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {even_galois_element} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  // expected-error @+1 {{needs odd, positive Galois elements}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 4>} : (!rlwe.ct<1>) -> !rlwe.ct<1>
}

// -----

!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {already_linear} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  // expected-error @+1 {{must go from degree 2 to degree 1}}
  %0 = rlwe.relinearize %x : (!rlwe.ct<1>) -> !rlwe.ct<1>
}

// -----

!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {rescale_stays} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1, level = 1, raised = true>
  // expected-error @+1 {{must end at a lower level, and not raised}}
  %0 = rlwe.rescale %x : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1, level = 1>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {layout_of_other_rank} {
  %w = fhe.input "w" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> tensor<8x!fhe.real>
  // expected-error @+1 {{needs an array of its operand's rank}}
  %0 = rlwe.encode %w {array = tensor<!fhe.real, #rs.layout<[]>>} : (tensor<8x!fhe.real>) -> !rlwe.pt<1>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {wrong_count} {
  %w = fhe.input "w" {low = dense<-1.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> tensor<8x!fhe.real>
  // expected-error @+1 {{has a layout for a batch of 2}}
  %0 = rlwe.encode %w {array = tensor<8x!fhe.real, #rs.layout<[[0, 1]]>>} : (tensor<8x!fhe.real>) -> !rlwe.pt<1>
}

// -----

rs.circuit {
  // expected-error @+1 {{needs a circuit with a ring}}
  %x = rlwe.input "x" {array = tensor<!fhe.real, #rs.layout<[]>>} -> !rlwe.ct<1>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  // expected-error @+1 {{needs an array with a layout}}
  %x = rlwe.input "x" {array = tensor<!fhe.real>, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  // expected-error @+1 {{needs bounds under CKKS, one for each of its batch}}
  %x = rlwe.input "x" {array = tensor<!fhe.real, #rs.layout<[]>>} -> !rlwe.ct<1>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  // expected-error @+1 {{has a layout for a batch of 2}}
  %x = rlwe.input "x" {array = tensor<2x!fhe.real, #rs.layout<[[]]>>, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %w = fhe.input "w" -> tensor<!fhe.bit>
  // expected-error @+1 {{needs bounds under CKKS, one for each of its batch}}
  %0 = rlwe.encode %w {array = tensor<!fhe.real, #rs.layout<[]>>} : (tensor<!fhe.bit>) -> !rlwe.pt<1>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  // expected-error @+1 {{needs bounds under CKKS, one for each of its batch}}
  %0 = rlwe.diagonals {digest = 0, period = 1 : i32, bounds = array<f64: 1.0>} : () -> !rlwe.pt<2>
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  // expected-error @+1 {{needs a bound for each ciphertext}}
  %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0>, weights = array<i64: 1>, bounds = array<f64: 1.0, 1.0>} : (!ct) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  // expected-error @+1 {{needs a tolerance under CKKS}}
  rlwe.output "0" %x {array = !real, bound_bits = 1 : si32} : !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  // expected-error @+1 {{needs an array with a layout}}
  rlwe.output "0" %x {array = tensor<!fhe.int>, bound_bits = 1 : si32} : !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  // expected-error @+1 {{must move something}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 1>} : (!ct) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{needs an entry of each table for each term}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 1>, sources = array<i32: 0>, columns = array<i32: 0>,
      babies = array<i32: 5>, diagonals = array<i32: 0, 0>, weights = array<i64>, overlaps = array<f64: 1.0>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{needs a weight for each term that has no diagonal}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 1>, sources = array<i32: 0>, columns = array<i32: 0>,
      babies = array<i32: 5>, diagonals = array<i32: -1>, weights = array<i64>, overlaps = array<f64: 1.0>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{and an overlap for each input}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 1>, sources = array<i32: 0>, columns = array<i32: 0>,
      babies = array<i32: 5>, diagonals = array<i32: 0>, weights = array<i64>, overlaps = array<f64>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{needs odd, positive Galois elements}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 2>, sources = array<i32: 0>, columns = array<i32: 0>,
      babies = array<i32: 5>, diagonals = array<i32: 0>, weights = array<i64>, overlaps = array<f64: 1.0>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{has an entry of 'sources' outside [0, 1)}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 1>, sources = array<i32: 1>, columns = array<i32: 0>,
      babies = array<i32: 5>, diagonals = array<i32: 0>, weights = array<i64>, overlaps = array<f64: 1.0>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{must move something}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 1>, sources = array<i32: 0>, columns = array<i32: 0>,
      babies = array<i32: 1>, diagonals = array<i32: 0>, weights = array<i64>, overlaps = array<f64: 1.0>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{has a term whose column or diagonal is out of range}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 1>, sources = array<i32: 0>, columns = array<i32: 1>,
      babies = array<i32: 5>, diagonals = array<i32: 0>, weights = array<i64>, overlaps = array<f64: 1.0>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  %p = rlwe.diagonals {digest = 0, period = 1 : i32} : () -> !rlwe.pt<1>
  // expected-error @+1 {{has a term whose column or diagonal is out of range}}
  %0 = rlwe.linear_transform %x, %p {rows = array<i32: 0>, giants = array<i32: 1>, sources = array<i32: 0>, columns = array<i32: 0>,
      babies = array<i32: 5>, diagonals = array<i32: 1>, weights = array<i64>, overlaps = array<f64: 1.0>} : (!ct, !rlwe.pt<1>) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!integer = tensor<!fhe.int, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 0, modulus = 17> {
  %x = rlwe.input "x" {array = !integer} -> !ct
  // expected-error @+1 {{needs steps from one ciphertext to one}}
  %0 = rlwe.polynomial %x {degree = 2} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    rs.yield %s, %s : !ct, !ct
  }
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  // expected-error @+1 {{needs a radius and a slope under CKKS}}
  %0 = rlwe.polynomial %x {degree = 2, radius = 1.0} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    rs.yield %s : !ct
  }
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !ct
  // expected-error @+1 {{needs a radius and a slope under CKKS}}
  %0 = rlwe.polynomial %x {degree = 2, slope = 1.0} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    rs.yield %s : !ct
  }
}

// -----

!ct = !rlwe.ct<1>
rs.circuit ring #rs.ring<scheme = bfv, degree = 1024, slot_bits = 10, modulus = 65537> attributes {exact_bootstrap} {
  %x = rlwe.input "x" {array = tensor<!fhe.int, #rs.layout<[]>>} -> !ct
  // expected-error @+1 {{needs CKKS}}
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {unbounded_pass} {
  %p = rs.procedure {
  ^bb0(%s: !ct):
    rs.yield %s : !ct
  }
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  // expected-error @+1 {{needs a period, and one or two bounded passes on its own batch}}
  %0 = rlwe.bootstrap %x, %p {period = 64.0} : (!ct, none) -> !ct
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {too_many_bits} {
  // expected-error @+1 {{needs some of the bits of the ring's slots}}
  %0 = rlwe.fourier {slot_bits = 10 : i32, low = 0 : i32, high = 1 : i32, norm = 1.0} : () -> !rlwe.pt<3>
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {norm_across_ciphertexts} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %d = rlwe.diagonals {digest = 0, period = 2 : i32, bounds = array<f64: 1.0>} : () -> !rlwe.pt<1>
  // expected-error @+1 {{has a norm, and so must keep the ciphertexts of one input apart}}
  %0 = rlwe.linear_transform %x, %d {rows = array<i32: 1>, giants = array<i32: 1>, sources = array<i32: 0>, columns = array<i32: 0>, babies = array<i32: 5>, diagonals = array<i32: 0>, weights = array<i64>, overlaps = array<f64: 1.0>, norm = 1.0} : (!ct, !rlwe.pt<1>) -> !rlwe.ct<2>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  // expected-error @+1 {{has a layout with more slots than its ring}}
  %x = rlwe.input "x" {array = tensor<2x!fhe.real, #rs.layout<[[9]]>>, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
}

// -----

!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  // expected-error @+1 {{must go straight into a product at its own level}}
  %0 = rlwe.pool %x {averaged, chunks = 8} : (!rlwe.ct<1>) -> !rlwe.ct<1>
  rlwe.output "0" %0 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !rlwe.ct<1>
}

// -----

!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 1.0>} -> !rlwe.ct<1>
  // expected-error @+1 {{must have a batch for each chunk that it collects}}
  %0 = rlwe.pool %x {collects, chunks = 8} : (!rlwe.ct<1>) -> !rlwe.ct<1>
}
