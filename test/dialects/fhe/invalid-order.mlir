// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics

!n = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !n
  // expected-error @+1 {{needs a resolution above 0}}
  %0 = fhe.greater %x, %x {resolution = 0.0} : (!n, !n) -> !n
}

// -----

!n = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !n
  // expected-error @+1 {{needs a modulus of 2 or more}}
  %0 = fhe.equal %x, %x {modulus = 1} : (!n, !n) -> !n
}

// -----

!n = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !n
  // expected-error @+1 {{must divide by one positive integer}}
  %0 = fhe.quotient %x, %x : (!n, !n) -> !n
}

// -----

!n = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !n
  // expected-error @+1 {{needs values to lie among}}
  %0 = fhe.among %x : (!n) -> !n
}

// -----

!n = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !n
  // expected-error @+1 {{needs values}}
  %0 = fhe.tabulate %x {first = 0, values = array<i64>} : (!n) -> !n
}

// -----

!n = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !n
  // expected-error @+1 {{needs three numbers for what is undecided}}
  %0 = fhe.settle %x {allowed = 0.5, undecided = array<f64>} : (!n) -> !n
}

// -----

!n = tensor<!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !n
  // expected-error @+1 {{needs a constant to mask with}}
  %0 = fhe.mask %x, %x : (!n, !n) -> !n
}
