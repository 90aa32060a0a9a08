// RUN: ringsmith-opt %s --split-input-file --allow-unregistered-dialect --verify-diagnostics

// expected-error @+1 {{needs a ring before a packing or a chain}}
rs.circuit packing #rs.packing<order = rows> {
}

// -----

// expected-error @+1 {{needs a ring before a packing or a chain}}
rs.circuit chain #rs.chain<primes = [17], levels = [<primes = 0:1>]> {
}

// -----

!x = tensor<2x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{attribute 'count' failed to satisfy constraint}}
  %0 = rs.repeat 0 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    rs.yield %s : !x
  }
}

// -----

!x = tensor<2x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{must end with a yield}}
  %0 = rs.repeat 2 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    "other.end"(%s) : (!x) -> ()
  }
}

// -----

!x = tensor<2x!fhe.bit>
!longer = tensor<3x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !longer
  // expected-error @+1 {{must keep the types of its state}}
  %0 = rs.repeat 2 times from %x : (!longer) -> !x {
  ^bb0(%s: !x):
    rs.yield %s : !x
  }
}

// -----

!x = tensor<2x!fhe.bit>
!longer = tensor<3x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{must keep the types of its state}}
  %0 = rs.repeat 2 times from %x : (!x) -> !longer {
  ^bb0(%s: !x):
    rs.yield %s : !x
  }
}

// -----

!x = tensor<2x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{must keep the types of its state}}
  %0 = rs.repeat 2 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    rs.yield %s, %s : !x, !x
  }
}

// -----

!x = tensor<2x!fhe.bit>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{needs a bound for each state}}
  %0 = rs.repeat 2 times from %x : (!x) -> !x {
  ^bb0(%s: !x):
    rs.yield %s : !x
  }
}

// -----

!x = tensor<2x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{needs a bound for each state}}
  %0 = rs.repeat 2 times from %x {bounds = []} : (!x) -> !x {
  ^bb0(%s: !x):
    rs.yield %s : !x
  }
}
