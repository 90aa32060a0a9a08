include "mlir/Pass/PassBase.td"

def ChooseArithmetic : Pass<"fhe-choose-arithmetic", "::mlir::ModuleOp"> {
  let summary = "Gives the whole circuit one arithmetic";
  let description = [{
    A circuit with any real or complex value is approximate. One whose outputs are all bits, or
    residues, is modular; but a large one whose modulus has few slots computes over the integers if
    the unreduced outputs fit int64, and leaves the reduction to decryption. The rest are integer.

    Every value then gets the same element type, and arguments and results note their own in
    `fhe.type`. Unless the modulus is 2, an exclusive or becomes a + b - 2ab.
  }];
}

def FormProducts : Pass<"fhe-form-products", "::mlir::func::FuncOp"> {
  let summary = "Writes products as contracts, and balances their chains";
  let description = [{
    Each `fhe.mul` becomes a `fhe.contract`, whose operands lack the axes that they would broadcast.
    A chain of products is rebuilt as a tree where that is shallower, with its constant factors
    where they cost least.
  }];
}

def Linearize : Pass<"fhe-linearize", "::mlir::func::FuncOp"> {
  let summary = "Collects each linear region into one linear op and one public addend";
  let description = [{
    Gathers, sums, differences and products with constants become `fhe.linear`, and are composed
    unless the terms would multiply. Like terms are collected and constants are folded. A sum moves
    into the contract that feeds it, and a common factor into a polynomial or a public operand.
  }];
}

def Batch : Pass<"fhe-batch", "::mlir::func::FuncOp"> {
  let summary = "Stacks the like products of a Python loop into one op";
  let description = [{
    Contracts or polynomials are stacked on a new last axis if they are alike, lie at one depth, and
    read linear functions of the same values. `fhe-linearize` then simplifies the stacking.
  }];
}

def FitFunctions : Pass<"fhe-fit-functions", "::mlir::func::FuncOp"> {
  let summary = "Replaces functions by polynomials that meet the tolerance";
  let description = [{
    Each `fhe.approximate` becomes a map to [-1, 1] and a polynomial in the Chebyshev basis, of the
    least degree that keeps its share of half the tolerance. What the fits leave of each result's
    tolerance becomes `fhe.noise_tolerance`. A built-in function of a public value stays, for the
    host to compute.
  }];
}

def InferRanges : Pass<"fhe-infer-ranges", "::mlir::func::FuncOp"> {
  let summary = "Bounds every value, and refuses those that may overflow";
  let description = [{
    Attaches `fhe.magnitude` to the results, and `fhe.bound` to all values of an approximate circuit.
    Integer outputs and assumptions must fit int64.
  }];
}

def ExpandPolynomials : Pass<"fhe-expand-polynomials", "::mlir::func::FuncOp"> {
  let summary = "Evaluates polynomials by a stacked Paterson-Stockmeyer method";
  let description = [{
    A polynomial of degree d takes O(log d) ops, and a depth of at most ceil(log2(d + 1)) + 1. The
    new values get their `fhe.bound` if the polynomial has one.
  }];
}

def ExpandLookups : Pass<"fhe-expand-lookups", "::mlir::func::FuncOp"> {
  let summary = "Evaluates tables as polynomials in their bits";
  let description = [{
    A table of 2^k rows takes the monomials of each half of its bits, and one summed contract, at a
    depth of ceil(log2(k)). The new values get their `fhe.bound` if the lookup has one.
  }];
}

def HideResults : Pass<"fhe-hide-results", "::mlir::func::FuncOp"> {
  let summary = "Makes every result secret";
  let description = "A public result is added to a secret zero.";
}
