include "mlir/Pass/PassBase.td"

def CarryState : Pass<"fhe-carry-state", "::ringsmith::rs::CircuitOp"> {
  let summary = "Makes a loop of the way from the carried inputs to the outputs of their names";
  let description = [{
    The loop runs one round in each evaluation. So the state keeps its layout and its level, and its
    range and its errors are bounded for all rounds, as in any loop.
  }];
}

def ChooseArithmetic : Pass<"fhe-choose-arithmetic", "::ringsmith::rs::CircuitOp"> {
  let summary = "Gives the whole circuit one arithmetic";
  let description = [{
    A circuit with any real or complex value is approximate. One whose outputs are all bits, or
    residues, is modular; but a large one whose modulus has few slots computes over the integers if
    the unreduced outputs fit int64, and leaves the reduction to decryption. The rest are integer,
    as is one that compares anything but residues of its own prime.

    Every value then gets the same element type, and inputs and outputs note their own as
    `declared`. Unless the modulus is 2, an exclusive or becomes a + b - 2ab.
  }];
  let dependentDialects = ["::ringsmith::fhe::FheDialect"];
  let options = [Option<"bitsAsIntegers", "bits-as-integers", "bool", "false",
                        "Compute a circuit of bits over the integers, whose slots rotate">,
                 Option<"integersAsReals", "integers-as-reals", "bool", "false",
                        "Compute integers approximately, and round them on decryption">];
}

def UnrollLoops : Pass<"fhe-unroll-loops", "::ringsmith::rs::CircuitOp"> {
  let summary = "Writes out the rounds of the loops that cannot stay loops";
  let description = [{
    A loop's state keeps its level, so a loop stays only if its body is linear and spends none, or if
    it is so deep that it must bootstrap.
  }];
  let options = [Option<"all", "all", "bool", "false", "Unroll every loop">];
}

def FormProducts : Pass<"fhe-form-products", "::ringsmith::rs::CircuitOp"> {
  let summary = "Writes products as contracts, and balances their chains";
  let description = [{
    Each `fhe.mul` becomes a `fhe.contract`, whose operands lack the axes that they would broadcast.
    A chain of products is rebuilt as a tree where that is shallower, with its constant factors
    where they cost least.
  }];
}

def Linearize : Pass<"fhe-linearize", "::ringsmith::rs::CircuitOp"> {
  let summary = "Collects each linear region into one linear op and one public addend";
  let description = [{
    Gathers, sums, differences and products with constants become `fhe.linear`, and are composed
    unless the terms would multiply. Like terms are collected and constants are folded. A sum moves
    into the contract that feeds it, and a common factor into a polynomial or a public operand.
  }];
}

def Batch : Pass<"fhe-batch", "::ringsmith::rs::CircuitOp"> {
  let summary = "Stacks the like products of a Python loop into one op";
  let description = [{
    Contracts or polynomials are stacked on a new last axis if they are alike, lie at one depth, and
    read linear functions of the same values. `fhe-linearize` then simplifies the stacking.
  }];
}

def ExpandComparisons : Pass<"fhe-expand-comparisons", "::ringsmith::rs::CircuitOp"> {
  let summary = "Brings comparisons and quotients of secret integers down to small ones";
  let description = [{
    The quotient of an input becomes an input, which the client makes. Wide inputs compare by digits,
    which are differences of such quotients. What is left becomes a `fhe.tabulate` in an exact circuit,
    and `fhe.greater` or `fhe.maximum` in an approximate one.
  }];
}

def Interpolate : Pass<"fhe-interpolate", "::ringsmith::rs::CircuitOp"> {
  let summary = "Makes tables polynomials modulo a prime";
  let description = [{
    An integer circuit that compares gets its plaintext modulus here, since the coefficients depend on
    it. The result computes modulo that prime.
  }];
}

def FitFunctions : Pass<"fhe-fit-functions", "::ringsmith::rs::CircuitOp"> {
  let summary = "Replaces functions by polynomials that meet the tolerance";
  let description = [{
    Each `fhe.approximate` becomes a map to [-1, 1] and a polynomial in the Chebyshev basis, of the
    least degree that keeps its share of half the tolerance. What the fits leave of each result's
    tolerance becomes its `noise_tolerance`. A built-in function of a public value stays, for the
    host to compute. A reciprocal or a root over a very wide range becomes an iteration, and a
    `fhe.greater` or a `fhe.maximum` a chain of polynomials.
  }];
}

def InferRanges : Pass<"fhe-infer-ranges", "::ringsmith::rs::CircuitOp"> {
  let summary = "Bounds every value, and refuses those that may overflow";
  let description = [{
    Gives each output its `magnitude`, and a `bound` to all values of an approximate circuit.
    Integer outputs and assumptions must fit int64.
  }];
}

def ExpandSteps : Pass<"fhe-expand-steps", "::ringsmith::rs::CircuitOp"> {
  let summary = "Spells out the ops that have stayed whole for the analyses";
  let description = [{
    A table of 2^k rows takes the monomials of each half of its bits, and one summed contract, at a
    depth of ceil(log2(k)). A secret polynomial of degree d stays one op, and gains the steps for one
    element, by Paterson and Stockmeyer's method: O(log d) ops at a depth of at most
    ceil(log2(d + 1)) + 1. The new values get bounds if the op has one.
  }];
}

def HideResults : Pass<"fhe-hide-results", "::ringsmith::rs::CircuitOp"> {
  let summary = "Makes every output, and every state of a loop, secret";
  let description = "A public value is added to a secret zero.";
}

def FuseLinear : Pass<"fhe-fuse-linear", "::ringsmith::rs::CircuitOp"> {
  let summary = "Gives a move and the matrix beside it one level";
  let description = [{
    Each would spend a level on its masks or its diagonals. So the windows of a convolution and its
    weights become one op: a `fhe.stencil` where the weights repeat from place to place, and otherwise a
    `fhe.linear`. A contract with a large constant becomes a `fhe.matrix`, so that it too is lowered by
    its diagonals.
  }];
}

def PairReals : Pass<"fhe-pair-reals", "::ringsmith::rs::CircuitOp"> {
  let summary = "Sends two reals in each slot of the inputs that go straight into a matrix";
  let description = "An input that already has `pairs`, but its whole shape, is paired whatever reads it.";
  let options = [Option<"choose", "choose", "bool", "true", "Pair also the inputs that do not ask for it">];
}

def GuardAssumptions : Pass<"fhe-guard-assumptions", "::ringsmith::rs::CircuitOp"> {
  let summary = "Numbers the assumptions, and leaves room around each for its witness";
  let description = [{
    No witness is sharp, so all that follows an assumption must hold a little outside it too. Integers
    need no witness: their assumptions are left unused.
  }];
  let options = [Option<"margin", "margin", "double", "0.125", "As a share of the half width">];
}

def AddWitnesses : Pass<"fhe-add-witnesses", "::ringsmith::rs::CircuitOp"> {
  let summary = "Adds an output for each guarded assumption, which is large if that is broken";
}
