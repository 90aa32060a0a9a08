include "dialects/fhe/Interfaces.td"
include "dialects/rs/Attributes.td"
include "dialects/rs/Interfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fhe_Dialect : Dialect {
  let name = "fhe";
  let cppNamespace = "::ringsmith::fhe";
  let summary = "Arrays of secret and public numbers";
  let description = [{
    The circuit as the user wrote it: one op for each array operation, whatever the array's size.
    Values are ranked tensors. A secret one wraps its element in `!fhe.secret`. One axis of a value
    may be dynamic: the free first axis of the inputs, along which only `fhe.pool` mixes rows.

    An op computes in the element type of its result, and its operands are promoted to that type.
    So `fhe.add` of two bits is their exclusive or if it gives a bit, and their sum if it gives an
    integer.

    Once ranges are inferred, each op of an approximate circuit has a `bound`, which broadcasts to its
    result: on the magnitude of each element, as computed with the fitted polynomials and no noise.
    Once the circuit has a packing, each secret tensor has a `#rs.layout` as its encoding.
  }];
  let dependentDialects = ["::ringsmith::rs::RsDialect"];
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
  let genVerifyDecl = 1;
}
def Fhe_PolynomialType : Fhe_Type<"Polynomial", "polynomial", "An element of Z_t[X]/(X^n + 1)"> {
  let parameters = (ins "uint64_t":$modulus, "uint32_t":$length);
  let assemblyFormat = "`<` $modulus `,` $length `>`";
  let genVerifyDecl = 1;
}
def Fhe_SecretType : Fhe_Type<"Secret", "secret", "An element that the server must not see"> {
  let parameters = (ins "::mlir::Type":$element);
  let assemblyFormat = "`<` $element `>`";
}

// An op that gives an array. It `overrides` those methods of ArrayOpInterface that it defines.
class Fhe_Op<string mnemonic, string opSummary, dag ownArguments, list<string> overrides = [],
             list<Trait> traits = [Pure]>
    : Op<Fhe_Dialect, mnemonic, traits # [DeclareOpInterfaceMethods<Fhe_ArrayOpInterface, overrides>]> {
  let summary = opSummary;
  let arguments = !con(ownArguments, (ins OptionalAttr<F64ElementsAttr>:$bound));
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Fhe_InputOp : Fhe_Op<"input", "An input, secret or public",
    (ins StrAttr:$name, OptionalAttr<ElementsAttr>:$low, OptionalAttr<ElementsAttr>:$high,
         OptionalAttr<StrArrayAttr>:$columns, OptionalAttr<TypeAttr>:$declared,
         OptionalAttr<Rs_LayoutAttr>:$pinned, OptionalAttr<Rs_PairsAttr>:$pairs, UnitAttr:$clip),
    ["inferRange", "carryErrors"], [Rs_InputOpInterface]> {
  let description = [{
    `low` and `high` have the input's rank and broadcast to it. They are `f64` for reals and `i64` for
    integers. A complex input has only `high`, and the other types have neither. `columns` names the
    entries along the last axis. `declared` is the user's element type, once the circuit has one
    arithmetic. `pinned` is the layout that an earlier manifest has given it. `pairs` asks for two reals in a
    slot. `fhe-pair-reals` then makes the result half as long as the array that the rest describes.
    With `clip`, values are clamped to the range before they enter.
  }];
  let assemblyFormat = "$name attr-dict `->` type($result)";
}

def Fhe_OutputOp : Op<Fhe_Dialect, "output", [HasParent<"::ringsmith::rs::CircuitOp">]> {
  let summary = "A result of the circuit";
  let description = [{
    Outputs come last. A real one must be within `tolerance + rtol * abs(value)`. The passes add:

    - `declared`, the element type that the user gets;
    - `noise_tolerance`, the absolute error that fits and rounding leave to noise;
    - `magnitude`, the largest of an element: `f64` if approximate, `i64` if integer;
    - `limits`, the ends to which decryption clamps, and by how much the value may pass them.

    The `witness` of the assumption of that number is no result of the user's, and comes after them.
    Decryption fails if it passes its `threshold`. Number 0 is that of an index which a comparison of
    reals may have left undecided. It comes from the frontend, and stays within its bounds on any input.

    An output with `rounds` comes back as the input of its name, in that many evaluations at most. A
    `high_word` counts in units of 2^32, and the client adds it to the output before it.
  }];
  let arguments = (ins StrAttr:$name, AnyRankedTensor:$value,
                       DefaultValuedAttr<DoubleAttr, "1e-3">:$tolerance,
                       DefaultValuedAttr<DoubleAttr, "0.0">:$rtol, OptionalAttr<TypeAttr>:$declared,
                       OptionalAttr<DoubleAttr>:$noise_tolerance,
                       OptionalAttr<AnyAttrOf<[F64Attr, I64Attr]>>:$magnitude,
                       OptionalAttr<ConfinedAttr<DenseF64ArrayAttr, [DenseArrayCount<3>]>>:$limits,
                       OptionalAttr<I32Attr>:$witness, OptionalAttr<DoubleAttr>:$threshold,
                       OptionalAttr<I64Attr>:$rounds, UnitAttr:$high_word);
  let assemblyFormat = "$name $value attr-dict `:` type($value)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The least b for which no element, as decryption finds it, exceeds 2^b in magnitude.
    int32_t getBoundBits();
  }];
}

def Fhe_ConstantOp : Fhe_Op<"constant", "A public array known at compile time",
    (ins ElementsAttr:$value, OptionalAttr<ElementsAttr>:$errors),
    ["inferRange", "carryErrors"], [Pure, RunsInClear]> {
  let description = [{
    `value` has the result's shape, and elements of type `f64`, `complex<f64>` or `i64`. The
    coefficients of polynomials lie on one more axis. If the compiler has computed them, `errors`,
    which broadcasts to them, bounds what it lost to rounding.
  }];
  let assemblyFormat = "$value attr-dict `->` type($result)";
}

class Fhe_BinaryOp<string mnemonic, string opSummary, list<Trait> traits = []>
    : Fhe_Op<mnemonic, opSummary, (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs), [], [Pure] # traits> {
  let description = "Both operands have the result's rank, and axes of extent 1 are broadcast.";
}

def Fhe_AddOp : Fhe_BinaryOp<"add", "Elementwise sum", [Linear, RunsInClear]>;
def Fhe_SubOp : Fhe_BinaryOp<"sub", "Elementwise difference", [Linear]>;
let hasCanonicalizeMethod = 1 in {
  def Fhe_MulOp : Fhe_BinaryOp<"mul", "Elementwise product">;
  def Fhe_DivOp : Fhe_BinaryOp<"div", "Elementwise quotient by a constant">;
}

def Fhe_ConjOp : Fhe_Op<"conj", "Complex conjugate", (ins AnyRankedTensor:$input), ["inferRange"],
                        [Pure, RunsInClear]> {
  let hasFolder = 1;
}

def Fhe_SumOp : Fhe_Op<"sum", "Sum over axes, which the result lacks",
                       (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$axes), [], [Pure, Linear]> {
  let hasCanonicalizeMethod = 1;
}

def Fhe_ProdOp : Fhe_Op<"prod", "Product over axes, which the result lacks",
    (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$axes), ["inferRange", "carryErrors"],
    [Pure, SpendsLevels, RunsInClear]>;

def Fhe_PoolOp : Fhe_Op<"pool", "Sum or mean over the dynamic axis, which the result lacks",
    (ins AnyRankedTensor:$input, AnyRankedTensor:$mask, Optional<AnyRankedTensor>:$share,
         ConfinedAttr<I64Attr, [IntPositive]>:$max_rows, UnitAttr:$collects), ["inferRange", "carryErrors"],
    [Pure, SpendsLevels, RunsInClear]> {
  let description = [{
    It takes all rows of all chunks, up to `max_rows`. `mask` is the public input that tells the rows of
    a chunk from what fills it up. A mean has a `share`, which is 1 over the number of rows. The result
    is always secret, and nothing with a dynamic axis may depend on it.

    One that `collects` adds nothing up, and serves a maximum or the like. The dynamic axis comes first,
    and two static ones take its place: for the chunks, and for the rows of each. These hold every row,
    and copies of some where rows are lacking.
  }];
  let extraClassDeclaration = [{
    /// The dynamic axis of the input.
    int64_t getAxis();
  }];
}

def Fhe_ContractOp : Fhe_Op<"contract", "Product of two arrays, summed as by einsum",
    (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs, DenseI64ArrayAttr:$lhs_labels,
         DenseI64ArrayAttr:$rhs_labels, DefaultValuedAttr<I64Attr, "0">:$stacked),
    ["inferRange", "carryErrors"],
    [Pure, DeclareOpInterfaceMethods<Fhe_LinearOpInterface, ["isLinear"]>, SpendsLevels, RunsInClear]> {
  let description = [{
    Each axis has a label, and no label stands twice in one list. Labels below the result's rank
    name the result's axes, each of which some operand has. The others are summed, and both operands
    have them. Axes with one label have one extent.

    The result's first `stacked` axes hold the steps of an algorithm, such as the powers of x, and
    are kept out of the slots.
  }];
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = [{
    /// Whether it sums no axis.
    bool isElementwise();
    void swapFactors();
  }];
}

def Fhe_GatherOp : Fhe_Op<"gather", "Rearranges the elements of some arrays",
    (ins Variadic<AnyRankedTensor>:$inputs, DenseI64ArrayAttr:$carried, DenseI64ArrayAttr:$indices),
    [], [Pure, Linear]> {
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
}

def Fhe_LinearOp : Fhe_Op<"linear", "A sparse constant matrix times the active axes of some arrays",
    (ins Variadic<AnyRankedTensor>:$inputs, DenseI64ArrayAttr:$carried, DenseI64ArrayAttr:$rows,
         DenseI64ArrayAttr:$columns, AnyAttrOf<[DenseF64ArrayAttr, DenseI64ArrayAttr]>:$weights,
         OptionalAttr<DenseF64ArrayAttr>:$imaginary, OptionalAttr<DenseF64ArrayAttr>:$errors,
         DefaultValuedAttr<I64Attr, "0">:$stacked),
    [], [Pure, Linear, SpendsLevels, RunsInClear]> {
  let description = [{
    Axes are carried or active as in `fhe.gather`, and `stacked` as in `fhe.contract`. Term k adds
    `weights[k]` times active element `columns[k]` of the operands to active element `rows[k]` of the
    result. Terms are sorted by row, then column, and none repeats. Weights are `f64` or `i64`, with
    `imaginary` parts if any is complex. `errors` bounds what each has lost to rounding while the
    compiler collected it, and only a weight with an error may be zero. With no operands the result
    is zero.
  }];
  let hasCanonicalizeMethod = 1;
}

def Fhe_MatrixOp : Fhe_Op<"matrix", "A dense constant matrix times the active axes of an array",
    (ins AnyRankedTensor:$inputs, DenseI64ArrayAttr:$carried, ElementsAttr:$weights,
         DenseI64ArrayAttr:$row_strides, DenseI64ArrayAttr:$column_strides), [], [Pure, SpendsLevels]> {
  let description = [{
    A `fhe.linear` that is too large to list its terms. Each element of `weights` is one term, whose row
    and column are its index times the strides. Only `fhe-fuse-linear` makes it, after the analyses.
  }];
}

def Fhe_StencilOp : Fhe_Op<"stencil", "Constant weights, each of which applies at many places",
    (ins AnyRankedTensor:$inputs, DenseI64ArrayAttr:$carried, DenseI64ArrayAttr:$taps,
         DenseI64ArrayAttr:$rows, DenseI64ArrayAttr:$columns,
         AnyAttrOf<[DenseF64ArrayAttr, DenseI64ArrayAttr]>:$weights,
         OptionalAttr<DenseF64ArrayAttr>:$imaginary, DenseI64ArrayAttr:$place_taps,
         DenseI64ArrayAttr:$place_rows, DenseI64ArrayAttr:$place_columns), [], [Pure, SpendsLevels]> {
  let description = [{
    A `fhe.linear`, such as a convolution, that lists its weights and its places but not their products.
    Weight k and place j make a term if `taps[k]` is `place_taps[j]`. Its row is `rows[k] + place_rows[j]`,
    and its column is `columns[k] + place_columns[j]`.

    Weights and places vary along different axes, such as the channels and the pixels. No place stands
    twice, and no weight twice in one tap. Only `fhe-fuse-linear` makes it, after the analyses.
  }];
}

def Fhe_PolyvalOp : Fhe_Op<"polyval", "A polynomial of each element",
    (ins AnyRankedTensor:$input, ElementsAttr:$coefficients, OptionalAttr<DenseF64ArrayAttr>:$useful,
         UnitAttr:$chebyshev, OptionalAttr<DoubleAttr>:$slope),
    ["inferRange"], [Pure, SpendsLevels, Expands, RunsInClear]> {
  let description = [{
    `coefficients` has rank 1, lowest power first, and elements as in `fhe.constant`. A Taylor
    polynomial gives the interval in which it is `useful`, and an input that may leave it is warned
    of. A fit is in the `chebyshev` basis, and its input is known to lie in [-1, 1].

    In normal form a secret polynomial is 0 at 0, and has `steps` that compute it for one element.
    If it is approximate, `slope` bounds its derivative on its domain.
  }];
  let regions = (region MaxSizedRegion<1>:$steps);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results) ($steps^)?";
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = [{
    Polynomial getPolynomial();
    /// Where the input lies, by its bound.
    Range getDomain();
  }];
}

def Fhe_ApproximateOp : Fhe_Op<"approximate", "A real function, to be fitted by a polynomial",
    (ins AnyRankedTensor:$input, StrAttr:$function, OptionalAttr<I64Attr>:$degree),
    ["inferRange", "carryErrors"], [Pure, SpendsLevels, RunsInClear]> {
  let description = [{
    `function` is `sigmoid`, `tanh`, `exp`, `expm1`, `log`, `log1p`, `sqrt`, `rsqrt` or `reciprocal`.
    Any other name is a function of the user's, which the frontend samples on request.
  }];
  let extraClassDeclaration = [{
    /// Refuses `x` if it leaves the domain of a built-in function.
    ::mlir::LogicalResult checkDomain(const Range &x);
  }];
}

def Fhe_LookupOp : Fhe_Op<"lookup", "A row of a constant table, indexed by bits",
    (ins AnyRankedTensor:$input, ElementsAttr:$table),
    ["inferRange", "carryErrors"], [Pure, SpendsLevels, Expands]> {
  let description = [{
    The last axis of `input` holds k bits, most significant first. `table` has 2^k rows, and the
    result has the table's further axes in place of the bits'.
  }];
}

def Fhe_AssumeOp : Fhe_Op<"assume", "A range that the user promises, or that samples have shown",
    (ins AnyRankedTensor:$input, ElementsAttr:$low, ElementsAttr:$high, UnitAttr:$proved,
         OptionalAttr<DoubleAttr>:$allowed, OptionalAttr<DoubleAttr>:$worth, OptionalAttr<I32Attr>:$number,
         OptionalAttr<DoubleAttr>:$margin, UnitAttr:$unused, OptionalAttr<DoubleAttr>:$noise),
    ["inferRange", "carryErrors"], [Pure, RunsInClear]> {
  let description = [{
    `low` and `high` have the input's rank, and broadcast to it. A `proved` range is the compiler's
    own note of what intervals cannot see, and is never checked.

    Calibration makes *cuts*: assumptions that also have an `allowed` error. It has measured what such
    an error does to the results. So errors must stay within it up to here, and start anew from here.
    Of that, `noise` is for the noise of encryption, or else half is, and fits have the rest. A cut with a
    `worth` narrows only a range that is more than that many times as wide as its own, or that would
    take a function to 0.

    A guarded assumption has a `number`, and a `margin`: the share of its half width by which a value
    may leave it unnoticed. An `unused` one is checked in the clear, but narrows nothing.
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$input, "::mlir::ElementsAttr":$low,
                                 "::mlir::ElementsAttr":$high, "bool":$proved), [{
    build($_builder, $_state, input.getType(), input, low, high, proved, {}, {}, {}, {}, false, {},
          {});
  }]>];
  let hasFolder = 1;
  let extraClassDeclaration = [{
    /// A margin this small counts as an error of the value, and leaves its range as it is.
    static constexpr double negligibleMargin = 0x1p-24;

    Table<Range> getPromise();
    /// The two parts of a cut's allowed error.
    double getAllowedToNoise();
    double getAllowedToFits();
    /// Whether its promise is of use, for an operand in `inputs`.
    bool narrows(const Table<Range> &inputs);
    /// The ends must be real.
    void setPromise(const Table<Range> &ends);
  }];
}

// An op that looks at the order of its operands. A secret one never reaches the normal form.
class Fhe_OrderOp<string mnemonic, string opSummary, dag ownArguments>
    : Fhe_Op<mnemonic, opSummary,
             !con((ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs), ownArguments,
                  (ins OptionalAttr<I64Attr>:$reach)),
             ["inferRange", "carryErrors"], [Pure, SpendsLevels, RunsInClear, Fhe_OrderOpInterface]>;

def Fhe_GreaterOp : Fhe_OrderOp<"greater", "1 where the first operand is the greater, and else 0",
    (ins OptionalAttr<DoubleAttr>:$resolution, OptionalAttr<DoubleAttr>:$slack)> {
  let description = [{
    The operands broadcast, and are integers unless there is a `resolution`. Reals that differ by less
    than that, but do differ, give something between 0 and 1. The host takes public operands for equal
    if they lie within `slack`, which covers their rounding.
  }];
  let extraClassDeclaration = [{
    /// The least difference that it must tell from a tie.
    double getGap() { return getResolution().value_or(1); }
  }];
}

def Fhe_EqualOp : Fhe_OrderOp<"equal", "1 where two integers are equal, and else 0",
    (ins OptionalAttr<I64Attr>:$modulus)> {
  let description = "The operands broadcast. With a `modulus` they are compared as residues.";
}

def Fhe_MaximumOp : Fhe_OrderOp<"maximum", "The greater of two reals or integers",
    (ins OptionalAttr<DoubleAttr>:$rough)> {
  let description = [{
    The operands broadcast. A `rough` one may miss by that much, and its users do not mind which value
    they get: a softmax is the same whatever is taken off its inputs.
  }];
}

def Fhe_QuotientOp : Fhe_OrderOp<"quotient", "An integer over a positive constant, rounded down", (ins)> {
  let extraClassDeclaration = [{
    int64_t getDivisor();
  }];
}

def Fhe_AmongOp : Fhe_Op<"among", "A value that is known to lie between the least and the greatest of others",
    (ins AnyRankedTensor:$input, Variadic<AnyRankedTensor>:$others, OptionalAttr<DoubleAttr>:$spread,
         UnitAttr:$index),
    ["inferRange"]> {
  let description = [{
    Intervals cannot see that an element picked by a secret index is one of the array's. With `spread`,
    the value is a variance instead: at most that factor times the square of the others' width. An
    `index` is not known to lie there but must, and is refused if its range does not show that.
    `fhe-expand-comparisons` makes it a proved `fhe.assume`.
  }];
}

def Fhe_TabulateOp : Fhe_Op<"tabulate", "A function of a small integer, by its values",
    (ins AnyRankedTensor:$input, I64Attr:$first, DenseI64ArrayAttr:$values), ["inferRange"],
    [Pure, SpendsLevels, RunsInClear]> {
  let description = "Each element x is known to have an entry, which is `values[x - first]`.";
}

def Fhe_SettleOp : Fhe_Op<"settle", "Twice the real part, whose noise is then forgotten",
    (ins AnyRankedTensor:$input, DoubleAttr:$allowed, OptionalAttr<DenseF64ArrayAttr>:$undecided),
    ["inferRange"], [Pure, RunsInClear]> {
  let description = [{
    Stands before each polynomial of a comparison, which has been made to bear an input that is off by
    twice `allowed`. So the noise must stay within `allowed` up to here, and starts anew from here. That
    holds only along the real axis, so the imaginary part goes. The result lies in [-1, 1].

    `simulate` warns of a result between the first two numbers of `undecided`. One between the third
    and its negative would come out as neither 0 nor 1, so there it becomes the negative.
  }];
  let extraClassDeclaration = [{
    /// The share of `allowed` that is for rounding. Noise has the rest.
    static constexpr double roundingInAllowed = 0.125;
  }];
}

def Fhe_MaskOp : Fhe_Op<"mask", "The operand, with its padding cleared",
    (ins AnyRankedTensor:$input, AnyRankedTensor:$one), ["inferRange"], [Pure, RunsInClear]> {
  let description = "A sign's polynomials blow up the noise that stands there. `one` is the constant 1.";
}
