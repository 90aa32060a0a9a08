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

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {procedure_of_two} {
  // expected-error @+1 {{must end by yielding one value}}
  %p = rs.procedure {
  ^bb0(%s: !ct):
    rs.yield %s, %s : !ct, !ct
  }
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {call_of_other_types} {
  %p = rs.procedure {
  ^bb0(%s: !ct):
    rs.yield %s : !ct
  }
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  // expected-error @+1 {{needs a procedure of its own types}}
  %0 = rs.call %p(%x) : (!ct) -> !rlwe.ct<2>
}

// -----

!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> attributes {too_many_levels} {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  // expected-error @+1 {{needs a level for each state}}
  %0 = rs.repeat 3 times from %x {bounds = [array<f64: 1.0>], levels = array<i32: 1, 1>} : (!ct) -> !ct {
  ^bb0(%s: !ct):
    rs.yield %s : !ct
  }
}

// -----

!x = tensor<2x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{needs arrays of f64 as its bounds}}
  %0 = rs.repeat 2 times from %x {bounds = ["wide"]} : (!x) -> !x {
  ^bb0(%s: !x):
    rs.yield %s : !x
  }
}

// -----

!x = tensor<2x!fhe.bit>
rs.circuit {
  %x = fhe.input "x" -> !x
  // expected-error @+1 {{must run once in an evaluation}}
  %0 = rs.repeat 2 times from %x {carried_rounds = 2} : (!x) -> !x {
  ^bb0(%s: !x):
    rs.yield %s : !x
  }
}
