// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{must give elements of an fhe type}}
  %0 = fhe.conj %x : (tensor<2x!fhe.mod<7>>) -> tensor<2xf64>
}

// -----

rs.circuit {
  // expected-error @+1 {{must not give an empty array}}
  %0 = fhe.input "x" -> tensor<0x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.secret<!fhe.mod<7>>>
  // expected-error @+1 {{must give a secret}}
  %0 = fhe.conj %x : (tensor<2x!fhe.secret<!fhe.mod<7>>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{must keep its operand's shape}}
  %0 = fhe.conj %x : (tensor<2x!fhe.mod<7>>) -> tensor<3x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<3x!fhe.mod<7>>
  // expected-error @+1 {{does not broadcast to the result}}
  %0 = fhe.add %x, %y : (tensor<2x!fhe.mod<7>>, tensor<3x!fhe.mod<7>>) -> tensor<3x!fhe.mod<7>>
}

// -----

rs.circuit {
  // expected-error @+1 {{must have its value's shape}}
  %0 = fhe.constant dense<1.0> : tensor<2xf64> -> tensor<3x!fhe.mod<7>>
}

// -----

rs.circuit {
  // expected-error @+1 {{needs numbers of type f64}}
  %0 = fhe.constant dense<1.0> : tensor<2xf32> -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<?x!fhe.mod<7>>
  // expected-error @+1 {{cannot sum a dynamic axis}}
  %0 = fhe.sum %x {axes = array<i64: 0>} : (tensor<?x!fhe.mod<7>>) -> tensor<!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x3x!fhe.mod<7>>
  // expected-error @+1 {{must drop distinct axes}}
  %0 = fhe.sum %x {axes = array<i64: 0, 0>} : (tensor<2x3x!fhe.mod<7>>) -> tensor<3x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{cannot give bits}}
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (tensor<2x!fhe.mod<7>>, tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.bit>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs one label for each axis}}
  %0 = fhe.contract %x, %y {lhs_labels = array<i64>, rhs_labels = array<i64: 0>} : (tensor<2x!fhe.mod<7>>, tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{has a negative or repeated label}}
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0, 0>, rhs_labels = array<i64: 0>} : (tensor<2x2x!fhe.mod<7>>, tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<3x!fhe.mod<7>>
  // expected-error @+1 {{gives label 0 two extents}}
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (tensor<2x!fhe.mod<7>>, tensor<3x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs label 1 in both operands}}
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 1>} : (tensor<2x!fhe.mod<7>>, tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs label 1 in an operand}}
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (tensor<2x!fhe.mod<7>>, tensor<2x!fhe.mod<7>>) -> tensor<2x2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<?x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<?x!fhe.mod<7>>
  // expected-error @+1 {{cannot sum a dynamic axis}}
  %0 = fhe.contract %x, %y {lhs_labels = array<i64: 0>, rhs_labels = array<i64: 0>} : (tensor<?x!fhe.mod<7>>, tensor<?x!fhe.mod<7>>) -> tensor<!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs one carried entry}}
  %0 = fhe.gather %x {carried = array<i64>, indices = array<i64: 0>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  %y = fhe.input "y" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{from every operand or from none}}
  %0 = fhe.gather %x, %y {carried = array<i64: 0, -1>, indices = array<i64: 0>} : (tensor<2x!fhe.mod<7>>, tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{from a distinct axis of its extent}}
  %0 = fhe.gather %x {carried = array<i64: 0, 0>, indices = array<i64: 0>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<?x!fhe.mod<7>>
  // expected-error @+1 {{must carry a dynamic axis}}
  %0 = fhe.gather %x {carried = array<i64>, indices = array<i64: 0>} : (tensor<?x!fhe.mod<7>>) -> tensor<!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs one index for each active element}}
  %0 = fhe.gather %x {carried = array<i64: -1>, indices = array<i64: 0>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{has an index out of range}}
  %0 = fhe.gather %x {carried = array<i64: -1>, indices = array<i64: 0, 2>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs as many rows as columns and weights}}
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 0>, columns = array<i64: 0>, weights = array<i64: 1, 1>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{has a term out of range}}
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 2>, columns = array<i64: 0>, weights = array<i64: 1>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{must sort its terms}}
  %0 = fhe.linear %x {carried = array<i64: -1>, rows = array<i64: 1, 0>, columns = array<i64: 0, 0>, weights = array<i64: 1, 1>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs a list of coefficients}}
  %0 = fhe.polyval %x {coefficients = dense<1.0> : tensor<f64>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{needs both ends of the useful interval}}
  %0 = fhe.polyval %x {coefficients = dense<1.0> : tensor<2xf64>, useful = array<f64: 1.0>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{cannot have a negative degree}}
  %0 = fhe.approximate %x {function = "exp", degree = -1} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.bit>
  // expected-error @+1 {{needs a table of 2^k rows}}
  %0 = fhe.lookup %x {table = dense<1> : tensor<3xi64>} : (tensor<2x!fhe.bit>) -> tensor<!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.bit>
  // expected-error @+1 {{must have the table's further axes}}
  %0 = fhe.lookup %x {table = dense<1> : tensor<4x3xi64>} : (tensor<2x!fhe.bit>) -> tensor<!fhe.mod<7>>
}

// -----

rs.circuit {
  %x = fhe.input "x" -> tensor<2x!fhe.mod<7>>
  // expected-error @+1 {{has a range that does not broadcast}}
  %0 = fhe.assume %x {low = dense<0.0> : tensor<3xf64>, high = dense<1.0> : tensor<1xf64>} : (tensor<2x!fhe.mod<7>>) -> tensor<2x!fhe.mod<7>>
}

// -----

rs.circuit {
  // expected-error @+1 {{has a bound that does not broadcast to its result}}
  %x = fhe.input "x" {bound = dense<1.0> : tensor<3xf64>} -> tensor<2x!fhe.bit>
}

// -----

rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> packing #rs.packing<order = rows> {
  // expected-error @+1 {{needs a layout, since its circuit has a packing}}
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>, bound = dense<1.0> : tensor<f64>} -> tensor<!fhe.secret<!fhe.real>>
}

// -----

!x = tensor<!fhe.secret<!fhe.real>, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> packing #rs.packing<order = rows> {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>, bound = dense<1.0> : tensor<f64>} -> !x
  // expected-error @+1 {{needs a bound, since its circuit has a packing}}
  %0 = fhe.conj %x : (!x) -> !x
}

// -----

!x = tensor<!fhe.secret<!fhe.real>, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> packing #rs.packing<order = rows> {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>, bound = dense<1.0> : tensor<f64>} -> !x
  // expected-error @+1 {{needs a magnitude and, if approximate, a noise tolerance}}
  fhe.output "0" %x {magnitude = 1.0} : !x
}

// -----

!x = tensor<!fhe.secret<!fhe.real>, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> packing #rs.packing<order = rows> {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>, bound = dense<1.0> : tensor<f64>} -> !x
  // expected-error @+1 {{needs a magnitude and, if approximate, a noise tolerance}}
  fhe.output "0" %x {noise_tolerance = 1.0e-3} : !x
}

// -----

!x = tensor<2x!fhe.mod<7>>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{must come after all other ops}}
  fhe.output "0" %x : !x
  %y = fhe.input "y" -> !x
}

// -----

rs.circuit {
  // expected-error @+1 {{has a range that does not broadcast to it}}
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> tensor<2x!fhe.real>
}

// -----

rs.circuit {
  // expected-error @+1 {{needs a range}}
  %x = fhe.input "x" {high = dense<1> : tensor<i64>} -> tensor<!fhe.int>
}

// -----

rs.circuit {
  // expected-error @+1 {{needs a range}}
  %x = fhe.input "x" -> tensor<!fhe.complex>
}

// -----

rs.circuit {
  // expected-error @+1 {{needs one name for each column}}
  %x = fhe.input "x" {columns = ["age"]} -> tensor<2x!fhe.bit>
}

// -----

!x = tensor<2x!fhe.mod<7>>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{must divide by a constant}}
  %0 = fhe.div %x, %x : (!x, !x) -> !x
}

// -----

!x = tensor<2x!fhe.mod<7>>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{needs steps from one element to one}}
  %0 = fhe.polyval %x {coefficients = dense<1> : tensor<3xi64>} : (!x) -> !x {
  ^bb0(%a: !x, %b: !x):
    rs.yield %a : !x
  }
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>
rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{must drop distinct axes of its operand, and keep the others}}
  %0 = fhe.prod %x {axes = array<i64: 0>} : (!x) -> !x
}

// -----

!x = tensor<2x!fhe.secret<!fhe.real>>
rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<1xf64>, high = dense<1.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{has a term out of range}}
  %0 = fhe.matrix %x {carried = array<i64: -1>, weights = dense<0.5> : tensor<2x3xf64>, row_strides = array<i64: 1, 0>, column_strides = array<i64: 0, 1>} : (!x) -> !x
}

// -----

!x = tensor<4x!fhe.secret<!fhe.mod<7>>>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{must keep its weights and its places on different axes}}
  %0 = fhe.stencil %x {carried = array<i64: -1>, taps = array<i64: 0>, rows = array<i64: 1>, columns = array<i64: 0>, weights = array<i64: 2>,
      place_taps = array<i64: 0>, place_rows = array<i64: 3>, place_columns = array<i64: 0>} : (!x) -> !x
}

// -----

!x = tensor<4x!fhe.secret<!fhe.real>>
rs.circuit {
  %x = fhe.input "x" {low = dense<-9.0> : tensor<1xf64>, high = dense<9.0> : tensor<1xf64>} -> !x
  // expected-error @+1 {{needs a threshold if it is a witness, and only then}}
  fhe.output "" %x {witness = 1 : i32} : !x
}

// -----

!x = tensor<4x!fhe.secret<!fhe.mod<7>>>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{needs a tap, a row and a column for each weight and each place}}
  %0 = fhe.stencil %x {carried = array<i64: -1>, taps = array<i64: 0>, rows = array<i64>, columns = array<i64: 0>, weights = array<i64: 2>,
      place_taps = array<i64: 0>, place_rows = array<i64: 3>, place_columns = array<i64: 0>} : (!x) -> !x
}

// -----

rs.circuit {
  // expected-error @+1 {{must have the extent of its paired axis, or half of that}}
  %0 = fhe.input "x" {high = dense<1.0> : tensor<1xf64>, pairs = #rs.pairs<axis = 0, extent = 8>} -> tensor<3x!fhe.secret<!fhe.complex>>
}

// -----

!rows = tensor<?x!fhe.secret<!fhe.mod<7>>>
rs.circuit {
  %x = fhe.input "x" -> !rows
  %mask = fhe.input "#mask" -> tensor<?x!fhe.bit>
  // expected-error @+1 {{must drop the dynamic axis of its operand}}
  %0 = fhe.pool %x, %mask {max_rows = 9} : (!rows, tensor<?x!fhe.bit>) -> !rows
}

// -----

!rows = tensor<?x!fhe.secret<!fhe.mod<7>>>
rs.circuit {
  %x = fhe.input "x" -> !rows
  // expected-error @+1 {{needs a public bit for each row}}
  %0 = fhe.pool %x, %x {max_rows = 9} : (!rows, !rows) -> tensor<!fhe.secret<!fhe.mod<7>>>
}

// -----

!rows = tensor<?x!fhe.secret<!fhe.bit>>
rs.circuit {
  %x = fhe.input "x" -> !rows
  %mask = fhe.input "#mask" -> tensor<?x!fhe.bit>
  // expected-error @+1 {{needs a place for each row}}
  %0 = fhe.pool %x, %mask {max_rows = 9, collects} : (!rows, tensor<?x!fhe.bit>) -> tensor<2x4x!fhe.secret<!fhe.bit>>
}

// -----

!r = tensor<!fhe.real>
rs.circuit {
  %x = fhe.input "x" {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>} -> !r
  // expected-error @+1 {{needs to allow more than its noise}}
  %0 = fhe.assume %x {low = dense<0.0> : tensor<f64>, high = dense<1.0> : tensor<f64>, allowed = 0.5, noise = 0.5} : (!r) -> !r
}

// -----

// expected-error @+1 {{a modulus must be 2 or more}}
!element = !fhe.mod<0>

// -----

// expected-error @+1 {{a modulus must be 2 or more}}
!element = !fhe.mod<1>

// -----

// expected-error @+1 {{a modulus must be 2 or more}}
!element = !fhe.polynomial<0, 4>

// -----

// expected-error @+1 {{length must be a power of two}}
!element = !fhe.polynomial<7, 0>
