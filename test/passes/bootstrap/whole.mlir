// RUN: ringsmith-opt %s --build-bootstraps --place-rescales --place-relinearizations --select-parameters=secure=false --check-noise -o %t
// RUN: FileCheck %s --check-prefix=LEVELS < %t
// RUN: ringsmith-opt %t --expand-fourier --expand-polynomials --rlwe-to-poly --cse --expand-mod-down --assign-domains --emit-source -o /dev/null | FileCheck %s --check-prefix=PLAN
// RUN: sed 's/modulus = [0-9.e+]*/modulus = 3.0/' %t | not ringsmith-opt --check-noise 2>&1 | FileCheck %s --check-prefix=MODULUS
// RUN: not ringsmith-opt %s --place-rescales 2>&1 | FileCheck %s --check-prefix=STEPS
// RUN: not ringsmith-opt %s --build-bootstraps --place-rescales --place-relinearizations --select-parameters 2>&1 | FileCheck %s --check-prefix=SECURE

// The key under the sparse secret has the primes of level 0 alone. Both bootstraps take level 1, and
// give level 2.
// LEVELS:         levels = [<primes = [[BASE:[0-9]+:[0-9]+]],
// LEVELS-SAME:    <galois = 1, primes = [[BASE]], {{[^>]*}} to = sparse>
// LEVELS-SAME:    sparse_weight = 32
// LEVELS:         rlwe.mod_raise {{.*}} (!rlwe.ct<1>) ->
// LEVELS-COUNT-2: rlwe.bootstrap {{.*}} (!rlwe.ct<1, level = 1>, none) -> !rlwe.ct<1, level = 2>

// The steps are written once, and called twice.
// PLAN:         {Return, 0, 0},
// PLAN-NOT:     {Return,
// PLAN-COUNT-2: {Call, 0, 1},
// PLAN-NOT:     {Return,

// MODULUS: has an operand with another modulus or scale than it says
// STEPS:   needs its steps
// SECURE:  no sparse secret is known to give 128-bit security at ring degree 1024
!ct = !rlwe.ct<1>
!real = tensor<!fhe.real, #rs.layout<[]>>
rs.circuit ring #rs.ring<scheme = ckks, degree = 1024, slot_bits = 9> {
  %x = rlwe.input "x" {array = !real, bounds = array<f64: 0.5>} -> !ct
  %0 = rlwe.bootstrap %x {level = 2 : i32} : (!ct) -> !ct
  %1 = rlwe.dot %0, %0 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  %2 = rlwe.bootstrap %1 {level = 2 : i32} : (!ct) -> !ct
  %3 = rlwe.dot %2, %2 {rows = array<i32: 0>, lhs_indices = array<i32: 0>, rhs_indices = array<i32: 0>} : (!ct, !ct) -> !ct
  rlwe.output "0" %3 {array = !real, bound_bits = 1 : si32, tolerance = 1.0e-3} : !ct
}
