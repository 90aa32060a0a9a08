include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Poly_Dialect : Dialect {
  let name = "poly";
  let cppNamespace = "::ringsmith::poly";
  let summary = "Batches of polynomials in a residue number system";
  let description = [{
    Here nothing is left of the scheme: key switches and products are spelled out, so that common
    parts are shared and transforms are placed with the whole program in view. A batch of
    ciphertexts is a batch of polynomials, in the order [ciphertext][part].
  }];
  let useDefaultTypePrinterParser = 1;
}

def Poly_RnsType : TypeDef<Poly_Dialect, "Rns"> {
  let mnemonic = "rns";
  let summary = "A batch of polynomials, each modulo a set of primes";
  let description = [{
    Primes are named by their positions, ascending, as in `!poly.rns<4, [0-2, 7], ntt>`. The domain
    is `coeff`, `ntt`, `dgt`, or `any` until it is assigned.
  }];
  let parameters = (ins "int64_t":$batch, ArrayRefParameter<"uint32_t">:$primes, "Domain":$domain);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The number of rows that it takes.
    int64_t getRows() const { return getBatch() * static_cast<int64_t>(getPrimes().size()); }
    RnsType in(Domain domain) const { return get(getContext(), getBatch(), getPrimes(), domain); }
  }];
}

class Poly_Op<string mnemonic, string opSummary> : Op<Poly_Dialect, mnemonic, [Pure]> {
  let summary = opSummary;
  let results = (outs Poly_RnsType:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

class Poly_UnaryOp<string mnemonic, string opSummary> : Poly_Op<mnemonic, opSummary> {
  let arguments = (ins Poly_RnsType:$input);
}

def Poly_EncodeOp : Poly_Op<"encode", "Encodes a public array on the host"> {
  let description = "As `rlwe.encode`, at a given scale, for adding or for multiplying.";
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$shape, DenseI32ArrayAttr:$layout,
                       F64Attr:$scale, UI64Attr:$factor, UnitAttr:$addend);
}

def Poly_KeysOp : Poly_Op<"keys", "The switching keys, as [key][digit][part]"> {
  let arguments = (ins DenseI32ArrayAttr:$galois);
  let assemblyFormat = "$galois attr-dict `:` qualified(type($result))";
  let hasVerifier = 0;
}

def Poly_CombineOp : Poly_Op<"combine", "A sparse matrix of integers times polynomials"> {
  let description = "As `rlwe.combine`.";
  let arguments = (ins Variadic<Poly_RnsType>:$inputs, DenseI32ArrayAttr:$rows,
                       DenseI32ArrayAttr:$columns,
                       AnyAttrOf<[DenseF64ArrayAttr, DenseI64ArrayAttr]>:$weights);
}

def Poly_DotOp : Poly_Op<"dot", "Sums of products, times a factor"> {
  let description = "`result[rows[k]] += factor * lhs[lhs_indices[k]] * rhs[rhs_indices[k]]`.";
  let arguments = (ins Poly_RnsType:$lhs, Poly_RnsType:$rhs, DenseI32ArrayAttr:$rows,
                       DenseI32ArrayAttr:$lhs_indices, DenseI32ArrayAttr:$rhs_indices,
                       DefaultValuedAttr<UI64Attr, "1">:$factor);
}

def Poly_AutomorphOp : Poly_Op<"automorph", "Galois automorphisms"> {
  let description = "`result[i] = input[indices[i]](X^galois[i])`.";
  let arguments = (ins Poly_RnsType:$input, DenseI32ArrayAttr:$indices, DenseI32ArrayAttr:$galois);
}

def Poly_LimbsOp : Poly_UnaryOp<"limbs", "Keeps some of the primes">;
def Poly_RaiseOp : Poly_UnaryOp<"raise", "Gains primes, and is multiplied by their product">;
def Poly_ConvertOp : Poly_UnaryOp<"convert", "The centred representative, modulo other primes">;
def Poly_ModDownOp : Poly_UnaryOp<"mod_down", "Loses primes, and is divided by them with rounding">;
def Poly_ReduceOp : Poly_UnaryOp<"reduce", "The remainder modulo the ring's cyclotomic polynomial">;
def Poly_ForwardOp : Poly_UnaryOp<"forward", "From coefficients to the NTT or the DGT">;
def Poly_InverseOp : Poly_UnaryOp<"inverse", "From the NTT or the DGT to coefficients">;

def Poly_DivideOp : Poly_Op<"divide", "Exact division by the product of other primes"> {
  let arguments = (ins Poly_RnsType:$input, DenseI32ArrayAttr:$primes);
}

def Poly_ModUpOp : Poly_Op<"mod_up", "Cuts polynomials into digits, and extends each to more primes"> {
  let description = [{
    Digit j is the centred residue modulo the input's primes from position `digit_ends[j - 1]` up to
    `digit_ends[j]`. The result is in the order [polynomial][digit].
  }];
  let arguments = (ins Poly_RnsType:$input, DenseI32ArrayAttr:$digit_ends);
}
