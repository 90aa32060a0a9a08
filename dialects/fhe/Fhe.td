include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fhe_Dialect : Dialect {
  let name = "fhe";
  let cppNamespace = "::ringsmith::fhe";
  let summary = "Arrays of secret and public numbers";
  let description = [{
    The circuit as the user wrote it: one op for each array operation, whatever the array's size.
    Values are ranked tensors. A secret one wraps its element in `!fhe.secret`. One axis of a value
    may be dynamic: the free first axis of the inputs, along which rows never mix.

    An op computes in the element type of its result, and its operands are promoted to that type.
    So `fhe.add` of two bits is their exclusive or if it gives a bit, and their sum if it gives an
    integer.
  }];
  let useDefaultTypePrinterParser = 1;
}

class Fhe_Type<string name, string typeMnemonic, string typeSummary> : TypeDef<Fhe_Dialect, name> {
  let mnemonic = typeMnemonic;
  let summary = typeSummary;
}

def Fhe_RealType : Fhe_Type<"Real", "real", "A real number, within the tolerance">;
def Fhe_ComplexType : Fhe_Type<"Complex", "complex", "A complex number, within the tolerance">;
def Fhe_IntType : Fhe_Type<"Int", "int", "An integer that never wraps">;
def Fhe_BitType : Fhe_Type<"Bit", "bit", "0 or 1, with arithmetic modulo 2">;
def Fhe_ModType : Fhe_Type<"Mod", "mod", "An integer modulo t"> {
  let parameters = (ins "uint64_t":$modulus);
  let assemblyFormat = "`<` $modulus `>`";
}
def Fhe_PolynomialType : Fhe_Type<"Polynomial", "polynomial", "An element of Z_t[X]/(X^n + 1)"> {
  let parameters = (ins "uint64_t":$modulus, "uint32_t":$length);
  let assemblyFormat = "`<` $modulus `,` $length `>`";
}
def Fhe_SecretType : Fhe_Type<"Secret", "secret", "An element that the server must not see"> {
  let parameters = (ins "::mlir::Type":$element);
  let assemblyFormat = "`<` $element `>`";
}

class Fhe_Op<string mnemonic, string opSummary, list<Trait> traits = [Pure]>
    : Op<Fhe_Dialect, mnemonic, traits> {
  let summary = opSummary;
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Fhe_ConstantOp : Fhe_Op<"constant", "A public array known at compile time"> {
  let description = [{
    `value` has the result's shape, and elements of type `f64`, `complex<f64>` or `i64`. The
    coefficients of polynomials lie on one more axis. If the compiler has computed them, `errors`,
    which broadcasts to them, bounds what it lost to rounding.
  }];
  let arguments = (ins ElementsAttr:$value, OptionalAttr<ElementsAttr>:$errors);
  let assemblyFormat = "$value attr-dict `->` type($result)";
}

class Fhe_BinaryOp<string mnemonic, string opSummary> : Fhe_Op<mnemonic, opSummary> {
  let description = "Both operands have the result's rank, and axes of extent 1 are broadcast.";
  let arguments = (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs);
}

def Fhe_AddOp : Fhe_BinaryOp<"add", "Elementwise sum">;
def Fhe_SubOp : Fhe_BinaryOp<"sub", "Elementwise difference">;
def Fhe_MulOp : Fhe_BinaryOp<"mul", "Elementwise product">;

def Fhe_DivOp : Fhe_BinaryOp<"div", "Elementwise quotient by a constant">;

def Fhe_ConjOp : Fhe_Op<"conj", "Complex conjugate"> {
  let arguments = (ins AnyRankedTensor:$input);
}

def Fhe_SumOp : Fhe_Op<"sum", "Sum over axes, which the result lacks"> {
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$axes);
}

def Fhe_ContractOp : Fhe_Op<"contract", "Product of two arrays, summed as by einsum"> {
  let description = [{
    Each axis has a label, and no label stands twice in one list. Labels below the result's rank
    name the result's axes, each of which some operand has. The others are summed, and both operands
    have them. Axes with one label have one extent.
  }];
  let arguments = (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs,
                       DenseI64ArrayAttr:$lhs_labels, DenseI64ArrayAttr:$rhs_labels);
}

def Fhe_GatherOp : Fhe_Op<"gather", "Rearranges the elements of some arrays"> {
  let description = [{
    Indexing, reshaping, transposing, broadcasting, rolling, padding and joining.

    `carried` has, for each operand in turn, one entry for each axis of the result: the operand's
    axis that passes through unchanged, or -1. A result axis is carried by every operand or by none.
    The other axes are *active*. The result's active elements are numbered in row-major order, and
    so are the operands', one operand after another. Element i of the result is element `indices[i]`
    of the operands, or zero if that is -1.

    A dynamic axis of the result that is not carried is not active either: the result repeats along
    it.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs, DenseI64ArrayAttr:$carried,
                       DenseI64ArrayAttr:$indices);
}

def Fhe_LinearOp : Fhe_Op<"linear", "A sparse constant matrix times the active axes of some arrays"> {
  let description = [{
    Axes are carried or active as in `fhe.gather`. Term k adds `weights[k]` times active element
    `columns[k]` of the operands to active element `rows[k]` of the result. Terms are sorted by row,
    then column, and none repeats. Weights are `f64` or `i64`, with `imaginary` parts if any is
    complex. `errors` bounds what each has lost to rounding while the compiler collected it, and
    only a weight with an error may be zero. With no operands the result is zero.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs, DenseI64ArrayAttr:$carried,
                       DenseI64ArrayAttr:$rows, DenseI64ArrayAttr:$columns,
                       AnyAttrOf<[DenseF64ArrayAttr, DenseI64ArrayAttr]>:$weights,
                       OptionalAttr<DenseF64ArrayAttr>:$imaginary,
                       OptionalAttr<DenseF64ArrayAttr>:$errors);
}

def Fhe_PolyvalOp : Fhe_Op<"polyval", "A polynomial of each element"> {
  let description = [{
    `coefficients` has rank 1, lowest power first, and elements as in `fhe.constant`. A Taylor
    polynomial gives the interval in which it is `useful`, and an input that may leave it is warned
    of. A fit is in the `chebyshev` basis, and its input is known to lie in [-1, 1].
  }];
  let arguments = (ins AnyRankedTensor:$input, ElementsAttr:$coefficients,
                       OptionalAttr<DenseF64ArrayAttr>:$useful, UnitAttr:$chebyshev);
}

def Fhe_ApproximateOp : Fhe_Op<"approximate", "A real function, to be fitted by a polynomial"> {
  let description = [{
    `function` is `sigmoid`, `tanh`, `exp`, `expm1`, `log`, `log1p`, `sqrt` or `reciprocal`. Any
    other name is a function of the user's, which the frontend samples on request.
  }];
  let arguments = (ins AnyRankedTensor:$input, StrAttr:$function, OptionalAttr<I64Attr>:$degree);
}

def Fhe_LookupOp : Fhe_Op<"lookup", "A row of a constant table, indexed by bits"> {
  let description = [{
    The last axis of `input` holds k bits, most significant first. `table` has 2^k rows, and the
    result has the table's further axes in place of the bits'.
  }];
  let arguments = (ins AnyRankedTensor:$input, ElementsAttr:$table);
}

def Fhe_AssumeOp : Fhe_Op<"assume", "The user's promise of a range"> {
  let description = [{
    `low` and `high` have the input's rank, and broadcast to it. A `proved` range is the compiler's
    own note of what intervals cannot see, and is never checked.
  }];
  let arguments = (ins AnyRankedTensor:$input, ElementsAttr:$low, ElementsAttr:$high,
                       UnitAttr:$proved);
}
