include "dialects/rlwe/Interfaces.td"
include "dialects/rs/Attributes.td"
include "dialects/rs/Interfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Rlwe_Dialect : Dialect {
  let name = "rlwe";
  let cppNamespace = "::ringsmith::rlwe";
  let summary = "Batches of ciphertexts, under any scheme";
  let description = [{
    A value is a batch of ciphertexts, and an op's tables say which of them meet. The circuit's
    `ring` names the scheme, and its `chain`, once that is chosen, the primes and the scale of each
    level, and the keys.

    Levels count down to 0, where results leave. A level has two scales: its own, and the *raised*
    one of a product. Ops that give a raised result take operands from higher levels as they are, and
    fold the ratio of the scales into their weights.

    Under CKKS, `bounds` has the largest magnitude in each ciphertext or plaintext of a result. Inputs,
    plaintexts and loops must have it. Another op may, where more is known than its operands tell.
  }];
  let dependentDialects = ["::ringsmith::rs::RsDialect", "::ringsmith::fhe::FheDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Rlwe_CiphertextType : TypeDef<Rlwe_Dialect, "Ciphertext"> {
  let mnemonic = "ct";
  let summary = "A batch of ciphertexts, of one degree in the secret and at one level";
  let parameters = (ins "int64_t":$batch, DefaultValuedParameter<"unsigned", "1">:$degree,
                        DefaultValuedParameter<"unsigned", "0">:$level,
                        DefaultValuedParameter<"bool", "false">:$raised);
  let assemblyFormat = "`<` $batch (`,` struct($degree, $level, $raised)^)? `>`";
  let builders = [TypeBuilder<(ins "int64_t":$batch), "return $_get($_ctxt, batch, 1, 0, false);">];
  let extraClassDeclaration = [{
    CiphertextType at(unsigned level, bool raised) const {
      return get(getContext(), getBatch(), getDegree(), level, raised);
    }
    CiphertextType withDegree(unsigned degree) const {
      return get(getContext(), getBatch(), degree, getLevel(), getRaised());
    }
    CiphertextType withBatch(int64_t batch) const {
      return get(getContext(), batch, getDegree(), getLevel(), getRaised());
    }
  }];
}

def Rlwe_PlaintextType : TypeDef<Rlwe_Dialect, "Plaintext"> {
  let mnemonic = "pt";
  let summary = "A batch of plaintexts, at the level and scale that their user needs";
  let parameters = (ins "int64_t":$batch);
  let assemblyFormat = "`<` $batch `>`";
}

defvar Weights = AnyAttrOf<[DenseF64ArrayAttr, DenseI64ArrayAttr]>;
defvar ArrayType = TypeAttrOf<AnyRankedTensor>;

class Rlwe_Op<string mnemonic, string opSummary, dag ownArguments, list<Trait> traits>
    : Op<Rlwe_Dialect, mnemonic, traits> {
  let summary = opSummary;
  let arguments = !con(ownArguments, (ins OptionalAttr<DenseF64ArrayAttr>:$bounds));
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

class Rlwe_CiphertextOp<string mnemonic, string opSummary, dag ownArguments, list<Trait> traits = [Pure]>
    : Rlwe_Op<mnemonic, opSummary, ownArguments,
              traits # [DeclareOpInterfaceMethods<Rlwe_CiphertextOpInterface>]> {
  let results = (outs Rlwe_CiphertextType:$result);
}

class Rlwe_PlaintextOp<string mnemonic, string opSummary, dag ownArguments>
    : Rlwe_Op<mnemonic, opSummary, ownArguments, [Pure, Rlwe_PlaintextOpInterface]> {
  let results = (outs Rlwe_PlaintextType:$result);
}

def Rlwe_InputOp : Rlwe_CiphertextOp<"input", "A secret input",
    (ins StrAttr:$name, ArrayType:$array, OptionalAttr<ElementsAttr>:$low,
         OptionalAttr<ElementsAttr>:$high, OptionalAttr<StrArrayAttr>:$columns,
         OptionalAttr<Rs_PairsAttr>:$pairs, UnitAttr:$clip,
         OptionalAttr<I64Attr>:$pinned_level), [Rs_InputOpInterface]> {
  let description = [{
    `array` has the user's shape and element type, and a layout. An earlier manifest may have pinned
    the level at which it enters. The rest is as in `fhe.input`.
  }];
  let assemblyFormat = "$name attr-dict `->` qualified(type($result))";
}

def Rlwe_OutputOp : Op<Rlwe_Dialect, "output", [HasParent<"::ringsmith::rs::CircuitOp">]> {
  let summary = "A result of the circuit";
  let description = [{
    No element exceeds 2^`bound_bits` in magnitude. Under CKKS, noise may move it by `tolerance`.
    `array` is as in `rlwe.input`, and the other attributes as in `fhe.output`. A witness's
    threshold is 1. An output with `rounds` leaves at the level at which its input enters.
  }];
  let arguments = (ins StrAttr:$name, Rlwe_CiphertextType:$value, ArrayType:$array,
                       SI32Attr:$bound_bits, OptionalAttr<DoubleAttr>:$tolerance,
                       OptionalAttr<ConfinedAttr<DenseF64ArrayAttr, [DenseArrayCount<3>]>>:$limits,
                       OptionalAttr<I32Attr>:$witness, OptionalAttr<I64Attr>:$rounds,
                       UnitAttr:$high_word);
  let assemblyFormat = "$name $value attr-dict `:` qualified(type($value))";
  let hasVerifier = 1;
}

def Rlwe_AssumeOp : Rlwe_CiphertextOp<"assume", "Its operand, under bounds that a witness checks",
    (ins Rlwe_CiphertextType:$input, OptionalAttr<DoubleAttr>:$tolerance)> {
  let description = [{
    The operand keeps its own bounds, since the witness reads it. With a `tolerance` it is a cut: the
    operand's noise must stay within that, and the result counts as having none.
  }];
}

def Rlwe_PoolOp : Rlwe_CiphertextOp<"pool", "The sum of a batch over all chunks of rows",
    (ins Rlwe_CiphertextType:$input, ConfinedAttr<I64Attr, [IntPositive]>:$chunks, UnitAttr:$averaged,
         UnitAttr:$collects)> {
  let description = [{
    There are at most that many `chunks`. It is never raised. One that `collects` has a batch for each
    chunk, one after another, and adds none up.

    If it is `averaged`, its one user multiplies it by 1 / n, for n rows in k chunks. Since k is at
    most n, errors come out no larger than if both were `chunks`, and that plaintext's bound says so.
    That holds only while no noise is added between the two.
  }];
}

def Rlwe_EncodeOp : Rlwe_PlaintextOp<"encode", "Packs a public array into plaintexts",
                                     (ins AnyRankedTensor:$input, ArrayType:$array)> {
  let description = "The operand is broadcast to the shape of `array`, and packed by its layout.";
  let extraClassDeclaration = [{
    uint32_t getPeriod();
    bool isConstant();
  }];
}

def Rlwe_DiagonalsOp : Rlwe_PlaintextOp<"diagonals", "Constant plaintexts that are not spelled out",
                                        (ins I64Attr:$digest, I32Attr:$period)> {
  let description = [{
    The search needs only the number and the bounds of a matrix's diagonals, so it leaves their values
    to its winner. `digest` tells different ones apart. This op has no lowering.
  }];
  let extraClassDeclaration = "bool isConstant() { return true; }";
}

def Rlwe_CombineOp : Rlwe_CiphertextOp<"combine", "A sparse matrix of scalars times ciphertexts",
    (ins Variadic<Rlwe_CiphertextType>:$inputs, DenseI32ArrayAttr:$rows, DenseI32ArrayAttr:$columns,
         Weights:$weights), [Pure, SpendsLevels]> {
  let description = [{
    `result[rows[k]] += weights[k] * inputs[columns[k]]`, the inputs' ciphertexts being numbered one
    operand after another. It adds, subtracts, scales, selects and joins.
  }];
}

def Rlwe_AddPlainOp : Rlwe_CiphertextOp<"add_plain", "Adds a plaintext to each ciphertext",
    (ins Rlwe_CiphertextType:$input, Rlwe_PlaintextType:$plain, DenseI32ArrayAttr:$indices)> {
  let description = "`result[i] = input[i] + plain[indices[i]]`.";
}

def Rlwe_DotOp : Rlwe_CiphertextOp<"dot", "Sums of slotwise products",
    (ins Rlwe_CiphertextType:$lhs, AnyTypeOf<[Rlwe_CiphertextType, Rlwe_PlaintextType]>:$rhs,
         DenseI32ArrayAttr:$rows, DenseI32ArrayAttr:$lhs_indices, DenseI32ArrayAttr:$rhs_indices,
         DefaultValuedAttr<DoubleAttr, "1.0">:$overlap), [Pure, SpendsLevels]> {
  let description = [{
    `result[rows[k]] += lhs[lhs_indices[k]] * rhs[rhs_indices[k]]`. The products themselves are never
    stored. Those of two ciphertexts have degree 2.

    The diagonals of a sparse matrix are mostly zero, so where their products are summed, here and
    in the rotations that follow, few meet in one slot. `overlap` is then the most that the weights of
    a slot add up to, as a share of the sum of the plaintexts' bounds.
  }];
}

def Rlwe_RotateOp : Rlwe_CiphertextOp<"rotate", "Sums of rotations and conjugates",
    (ins Rlwe_CiphertextType:$input, DenseI32ArrayAttr:$rows, DenseI32ArrayAttr:$columns,
         DenseI32ArrayAttr:$galois), [Pure, SwitchesKeys]> {
  let description = [{
    `result[rows[k]] += input[columns[k]](X^galois[k])`. Rotations of one ciphertext share the first
    half of their key switches, and rotations in one sum share the second.
  }];
}

def Rlwe_RelinearizeOp : Rlwe_CiphertextOp<"relinearize", "Switches degree 2 back to degree 1",
                                           (ins Rlwe_CiphertextType:$input), [Pure, SwitchesKeys]>;

def Rlwe_RescaleOp : Rlwe_CiphertextOp<"rescale", "Moves to the primes of a lower level",
                                       (ins Rlwe_CiphertextType:$input)> {
  let description = [{
    Multiplies by the primes that it gains, and divides by those that it loses: CKKS's rescale, and the
    modulus switch of the exact schemes.
  }];
}

def Rlwe_LinearTransformOp : Rlwe_CiphertextOp<"linear_transform",
    "Matrices times slots, by baby and giant steps",
    (ins Variadic<Rlwe_CiphertextType>:$inputs, Variadic<Rlwe_PlaintextType>:$plains,
         DenseI32ArrayAttr:$rows, DenseI32ArrayAttr:$giants, DenseI32ArrayAttr:$sources,
         DenseI32ArrayAttr:$columns, DenseI32ArrayAttr:$babies, DenseI32ArrayAttr:$diagonals,
         Weights:$weights, DenseF64ArrayAttr:$overlaps, OptionalAttr<DoubleAttr>:$norm),
    [Pure, SameVariadicOperandSize, SpendsLevels, SwitchesKeys]> {
  let description = [{
    With s = `sources[k]`, term k adds to `result[rows[k]]`

    `(d * inputs[s][columns[k]](X^babies[k]))(X^giants[k])`

    where d is `plains[s][diagonals[k]]`, or the next of the scalar `weights` if that index is -1. Each
    input has an overlap, as in `rlwe.dot`.

    Under *double hoisting* the baby steps keep the special primes through their products, so that
    each giant step takes one ModDown and the baby steps none. It is used where the cost table finds
    it faster.

    With a `norm`, it takes each ciphertext of one input to the same of the result, by that multiple
    of a unitary matrix. It then stands in a bootstrap, where all errors are random and independent.
    Those grow by the norm, and not by the sum of a row's weights.
  }];
  let extraClassDeclaration = [{
    std::vector<TransformTerm> getTerms();
    bool hoistsTwice(const Rules &rules);
  }];
}

def Rlwe_PolynomialOp : Rlwe_CiphertextOp<"polynomial", "A polynomial of each slot",
    (ins Rlwe_CiphertextType:$input, I64Attr:$degree, DefaultValuedAttr<DoubleAttr, "0.0">:$radius,
         OptionalAttr<DoubleAttr>:$slope), [Pure, SingleBlock]> {
  let description = [{
    `steps` computes it for one ciphertext, and is placed, costed and bounded once for the whole batch.

    Under CKKS the slots lie within `radius` of 0, where the derivative is at most `slope`. Their
    errors grow by that, and not by the product of the steps' gains, which may be thousands of times
    as much.
  }];
  let regions = (region SizedRegion<1>:$steps);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results) $steps";
  let extraClassDeclaration = [{
    /// The error of an input up to which the polynomial is less than twice as steep as in its range.
    long double getHarmlessError();
  }];
}

def Rlwe_BootstrapOp : Rlwe_CiphertextOp<"bootstrap", "Gives ciphertexts their levels back",
    (ins Rlwe_CiphertextType:$input, Variadic<NoneType>:$passes,
         DefaultValuedAttr<DoubleAttr, "0.0">:$period, DefaultValuedAttr<DoubleAttr, "0.0">:$fit_error,
         DefaultValuedAttr<DoubleAttr, "1.0">:$magnification,
         DefaultValuedAttr<DoubleAttr, "1.0">:$parts, DefaultValuedAttr<I32Attr, "0">:$level),
    [Pure, Refreshes]> {
  let description = [{
    Its result is at `level` or above. Its `passes` are procedures, and it has none until its recipe
    is chosen. A pass takes the real and the imaginary part x of each slot to
    `period / 2π * sin(2π x / period)`, within `fit_error` and the noise of its steps.

    Of two passes, the first gives h, which is that over `parts`. The second takes x and h. It multiplies
    `x - parts * h` by `magnification`, bootstraps that, and so corrects the first.

    Its `bounds` are those that an `rlwe.assume` promises of its operand. They count only if the operand
    surely stays within a quarter of the period. The sine rises all that way, so a slot that breaks the
    promise still breaks it afterwards, and the witness sees that.
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$input), [{
    $_state.addOperands(input);
    $_state.addTypes(input.getType());
  }]>];
  let extraClassDeclaration = [{
    /// What a bootstrap with no recipe adds to each error. It is so small that no square of it counts.
    static constexpr long double nominalError = 0x1p-100L;

    rs::ProcedureOp getPass(unsigned number) {
      return getPasses()[number].getDefiningOp<rs::ProcedureOp>();
    }
    /// The error that the steps of the first of two passes may have.
    long double getHarmlessError();
  }];
}

def Rlwe_ModRaiseOp : Rlwe_CiphertextOp<"mod_raise", "Takes the residues of level 0 for integers",
    (ins Rlwe_CiphertextType:$input, DoubleAttr:$modulus, I32Attr:$weight), [Pure, Refreshes]> {
  let description = [{
    The result is at the top level, whose scale is that of level 0. Each coefficient of its message has
    gained a whole multiple of `modulus`, which is level 0's modulus over its scale. Those multiples
    are small, since the secret has only `weight` coefficients that are not 0. Its `bounds` have the
    root mean square of the slots.
  }];
}

def Rlwe_SwitchSecretOp : Rlwe_CiphertextOp<"switch_secret", "Switches to the sparse secret, or back",
    (ins Rlwe_CiphertextType:$input, UnitAttr:$to_sparse), [Pure, SwitchesKeys]>;

def Rlwe_TimesIOp : Rlwe_CiphertextOp<"times_i", "Multiplies each slot by i",
                                      (ins Rlwe_CiphertextType:$input)> {
  let description = "That is a product with X^(N/2), which is exact and spends no level.";
}

def Rlwe_FourierOp : Rlwe_PlaintextOp<"fourier", "The diagonals of some butterflies of the encoding",
    (ins I32Attr:$slot_bits, I32Attr:$low, I32Attr:$high, UnitAttr:$inverse, DoubleAttr:$norm)> {
  let description = [{
    The butterflies pair those slots, of 2^`slot_bits`, whose numbers differ in a bit from `low` up to
    `high`. Their matrix is scaled to `norm`. `expand-fourier` spells the values out.
  }];
  let extraClassDeclaration = [{
    uint32_t getPeriod() { return 1U << getHigh(); }
    bool isConstant() { return true; }
  }];
}
