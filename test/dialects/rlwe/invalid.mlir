// RUN: ringsmith-opt %s --split-input-file --verify-diagnostics

func.func @short_table(%x: !rlwe.ct<2>) {
  // expected-error @+1 {{needs 2 entries in 'rows'}}
  %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0, 1>, weights = array<i64: 1, 1>} : (!rlwe.ct<2>) -> !rlwe.ct<1>
  return
}

// -----

func.func @index_outside_batch(%x: !rlwe.ct<2>) {
  // expected-error @+1 {{has an entry of 'rhs_indices' outside [0, 2)}}
  %0 = rlwe.dot %x, %x {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 2>} : (!rlwe.ct<2>, !rlwe.ct<2>) -> !rlwe.ct<1, degree = 2>
  return
}

// -----

func.func @level_rises(%x: !rlwe.ct<1>) {
  // expected-error @+1 {{has an operand below the level of its result}}
  %0 = rlwe.combine %x {rows = array<i32: 0>, columns = array<i32: 0>, weights = array<i64: 1>} : (!rlwe.ct<1>) -> !rlwe.ct<1, level = 1>
  return
}

// -----

func.func @batch_changes(%x: !rlwe.ct<2>, %p: !rlwe.pt<1>) {
  // expected-error @+1 {{must keep the size of its batch}}
  %0 = rlwe.add_plain %x, %p {indices = array<i32: 0>} : (!rlwe.ct<2>, !rlwe.pt<1>) -> !rlwe.ct<1>
  return
}

// -----

func.func @even_galois_element(%x: !rlwe.ct<1>) {
  // expected-error @+1 {{needs odd, positive Galois elements}}
  %0 = rlwe.rotate %x {rows = array<i32: 0>, columns = array<i32: 0>, galois = array<i32: 4>} : (!rlwe.ct<1>) -> !rlwe.ct<1>
  return
}

// -----

func.func @already_linear(%x: !rlwe.ct<1>) {
  // expected-error @+1 {{must go from degree 2 to degree 1}}
  %0 = rlwe.relinearize %x : (!rlwe.ct<1>) -> !rlwe.ct<1>
  return
}

// -----

func.func @rescale_stays(%x: !rlwe.ct<1, level = 1, raised = true>) {
  // expected-error @+1 {{must end at a lower level, and not raised}}
  %0 = rlwe.rescale %x : (!rlwe.ct<1, level = 1, raised = true>) -> !rlwe.ct<1, level = 1>
  return
}

// -----

func.func @layout_of_other_rank(%w: tensor<8x!fhe.real>) {
  // expected-error @+1 {{needs a shape and a layout of its operand's rank}}
  %0 = rlwe.encode %w {shape = array<i64: 8>, layout = array<i32>} : (tensor<8x!fhe.real>) -> !rlwe.pt<1>
  return
}

// -----

func.func @wrong_count(%w: tensor<8x!fhe.real>) {
  // expected-error @+1 {{gives 2 plaintexts}}
  %0 = rlwe.encode %w {shape = array<i64: 8>, layout = array<i32: 0, 2>} : (tensor<8x!fhe.real>) -> !rlwe.pt<1>
  return
}
