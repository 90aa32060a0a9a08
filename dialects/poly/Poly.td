include "dialects/poly/Interfaces.td"
include "dialects/rs/Attributes.td"
include "dialects/rs/Interfaces.td"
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
  let dependentDialects = ["::ringsmith::rs::RsDialect"];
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

// An op that `needs` its operands in that domain: `Either`, `Coefficients` or `Transformed`.
class Poly_Op<string mnemonic, string opSummary, string needs = "Either", list<Trait> traits = [Pure]>
    : Op<Poly_Dialect, mnemonic, traits # [Poly_DomainOpInterface]> {
  let summary = opSummary;
  let results = (outs Poly_RnsType:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
  let extraClassDeclaration = "Needs getNeeds() { return Needs::" # needs # "; }";
}

class Poly_UnaryOp<string mnemonic, string opSummary, string needs = "Either">
    : Poly_Op<mnemonic, opSummary, needs> {
  let arguments = (ins Poly_RnsType:$input);
}

def Poly_InputOp : Poly_Op<"input", "A secret input", "Transformed", [Rs_InputOpInterface]> {
  let arguments = (ins StrAttr:$name);
  let assemblyFormat = "$name attr-dict `->` qualified(type($result))";
  let hasVerifier = 0;
}

def Poly_OutputOp : Poly_Op<"output", "A result of the circuit", "Transformed", []> {
  let arguments = (ins StrAttr:$name, Poly_RnsType:$value, UnitAttr:$by_row);
  let results = (outs);
  let assemblyFormat = "$name $value attr-dict `:` qualified(type($value))";
  let hasVerifier = 0;
}

def Poly_EncodeOp : Poly_Op<"encode", "Encodes a public array on the host"> {
  let description = "As `rlwe.encode`, at a given scale, for adding or for multiplying.";
  let arguments = (ins AnyRankedTensor:$input, TypeAttrOf<AnyRankedTensor>:$array, DoubleAttr:$scale,
                       UI64Attr:$factor, UnitAttr:$addend);
}

def Poly_KeysOp : Poly_Op<"keys", "Some of the chain's switching keys", "Transformed"> {
  let description = [{
    They have one gadget. The result has some of its primes, and the digits that hold any of those, in
    the order [key][digit][part].
  }];
  let arguments = (ins TypedArrayAttrBase<Rs_KeyAttr, "keys">:$keys);
  let assemblyFormat = "$keys attr-dict `:` qualified(type($result))";
}

def Poly_CombineOp : Poly_Op<"combine", "A sparse matrix of integers times polynomials"> {
  let description = "As `rlwe.combine`.";
  let arguments = (ins Variadic<Poly_RnsType>:$inputs, DenseI32ArrayAttr:$rows,
                       DenseI32ArrayAttr:$columns,
                       AnyAttrOf<[DenseF64ArrayAttr, DenseI64ArrayAttr]>:$weights);
}

def Poly_DotOp : Poly_Op<"dot", "Sums of products, times a factor", "Transformed"> {
  let description = "`result[rows[k]] += factor * lhs[lhs_indices[k]] * rhs[rhs_indices[k]]`.";
  let arguments = (ins Poly_RnsType:$lhs, Poly_RnsType:$rhs, DenseI32ArrayAttr:$rows,
                       DenseI32ArrayAttr:$lhs_indices, DenseI32ArrayAttr:$rhs_indices,
                       DefaultValuedAttr<UI64Attr, "1">:$factor);
}

def Poly_AutomorphOp : Poly_Op<"automorph", "Galois automorphisms", "Transformed"> {
  let description = "`result[i] = input[indices[i]](X^galois[i])`.";
  let arguments = (ins Poly_RnsType:$input, DenseI32ArrayAttr:$indices, DenseI32ArrayAttr:$galois);
}

def Poly_LimbsOp : Poly_UnaryOp<"limbs", "Keeps some of the primes">;
def Poly_RaiseOp : Poly_UnaryOp<"raise", "Gains primes, and is multiplied by their product">;
def Poly_ConvertOp : Poly_UnaryOp<"convert", "The centred representative, modulo other primes", "Coefficients">;
def Poly_ModDownOp : Poly_UnaryOp<"mod_down", "Loses primes, and is divided by them with rounding"> {
  let hasCanonicalizeMethod = 1;
}
def Poly_ReduceOp : Poly_UnaryOp<"reduce", "The remainder modulo the ring's cyclotomic polynomial", "Coefficients">;
def Poly_ForwardOp : Poly_UnaryOp<"forward", "From coefficients to the NTT or the DGT", "Coefficients">;
def Poly_InverseOp : Poly_UnaryOp<"inverse", "From the NTT or the DGT to coefficients", "Transformed">;

def Poly_PoolOp : Poly_Op<"pool", "The sum over all chunks of rows, which the evaluator keeps", "Transformed"> {
  let description = "With `places`, it keeps that many chunks' batches one after another, and adds none up.";
  let arguments = (ins Poly_RnsType:$input, DefaultValuedAttr<I64Attr, "0">:$places);
}

def Poly_DivideOp : Poly_Op<"divide", "Exact division by the product of other primes"> {
  let arguments = (ins Poly_RnsType:$input, DenseI32ArrayAttr:$primes);
}

def Poly_ModUpOp : Poly_Op<"mod_up", "Cuts polynomials into digits, and extends each to more primes", "Coefficients"> {
  let description = [{
    Digit j is the centred residue modulo the input's primes from position `digit_ends[j - 1]` up to
    `digit_ends[j]`. The result is in the order [polynomial][digit].
  }];
  let arguments = (ins Poly_RnsType:$input, DenseI32ArrayAttr:$digit_ends);
}
