include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Rlwe_Dialect : Dialect {
  let name = "rlwe";
  let cppNamespace = "::ringsmith::rlwe";
  let summary = "Batches of ciphertexts, under any scheme";
  let description = [{
    A value is a batch of ciphertexts, and an op's tables say which of them meet. The module's
    `rlwe.parameters` names the scheme and the ring and, once they are chosen, the primes and the
    scale of each level.

    Levels count down to 0, where results leave. A level has two scales: its own, and the *raised*
    one of a product. Ops that give a raised result take operands from higher levels as they are, and
    fold the ratio of the scales into their weights.

    In an approximate circuit an op may have `rlwe.bound`, the largest magnitude in each ciphertext
    of its result.
  }];
  let useDefaultTypePrinterParser = 1;
}

def Rlwe_CiphertextType : TypeDef<Rlwe_Dialect, "Ciphertext"> {
  let mnemonic = "ct";
  let summary = "A batch of ciphertexts, of one degree in the secret and at one level";
  let parameters = (ins "int64_t":$batch, DefaultValuedParameter<"unsigned", "1">:$degree,
                        DefaultValuedParameter<"unsigned", "0">:$level,
                        DefaultValuedParameter<"bool", "false">:$raised);
  let assemblyFormat = "`<` $batch (`,` struct($degree, $level, $raised)^)? `>`";
}

def Rlwe_PlaintextType : TypeDef<Rlwe_Dialect, "Plaintext"> {
  let mnemonic = "pt";
  let summary = "A batch of plaintexts, at the level and scale that their user needs";
  let parameters = (ins "int64_t":$batch);
  let assemblyFormat = "`<` $batch `>`";
}

class Rlwe_Op<string mnemonic, string opSummary> : Op<Rlwe_Dialect, mnemonic, [Pure]> {
  let summary = opSummary;
  let results = (outs Rlwe_CiphertextType:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Rlwe_EncodeOp : Rlwe_Op<"encode", "Packs a public array into plaintexts"> {
  let description = "The array is broadcast to `shape`, and packed by `layout`.";
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$shape, DenseI32ArrayAttr:$layout);
  let results = (outs Rlwe_PlaintextType:$result);
}

def Rlwe_CombineOp : Rlwe_Op<"combine", "A sparse matrix of scalars times ciphertexts"> {
  let description = [{
    `result[rows[k]] += weights[k] * inputs[columns[k]]`, the inputs' ciphertexts being numbered one
    operand after another. It adds, subtracts, scales, selects and joins.
  }];
  let arguments = (ins Variadic<Rlwe_CiphertextType>:$inputs, DenseI32ArrayAttr:$rows,
                       DenseI32ArrayAttr:$columns,
                       AnyAttrOf<[DenseF64ArrayAttr, DenseI64ArrayAttr]>:$weights);
}

def Rlwe_AddPlainOp : Rlwe_Op<"add_plain", "Adds a plaintext to each ciphertext"> {
  let description = "`result[i] = input[i] + plain[indices[i]]`.";
  let arguments = (ins Rlwe_CiphertextType:$input, Rlwe_PlaintextType:$plain,
                       DenseI32ArrayAttr:$indices);
}

def Rlwe_DotOp : Rlwe_Op<"dot", "Sums of slotwise products"> {
  let description = [{
    `result[rows[k]] += lhs[lhs_indices[k]] * rhs[rhs_indices[k]]`. The products themselves are never
    stored. Those of two ciphertexts have degree 2.

    The diagonals of a sparse matrix are mostly zero, so where their products are summed, here and
    in the rotations that follow, few meet in one slot. `rlwe.overlap` is then the most that the
    weights of a slot add up to, as a share of the sum of the plaintexts' bounds.
  }];
  let arguments = (ins Rlwe_CiphertextType:$lhs,
                       AnyTypeOf<[Rlwe_CiphertextType, Rlwe_PlaintextType]>:$rhs,
                       DenseI32ArrayAttr:$rows, DenseI32ArrayAttr:$lhs_indices,
                       DenseI32ArrayAttr:$rhs_indices);
}

def Rlwe_RotateOp : Rlwe_Op<"rotate", "Sums of rotations and conjugates"> {
  let description = [{
    `result[rows[k]] += input[columns[k]](X^galois[k])`. Rotations of one ciphertext share the first
    half of their key switches, and rotations in one sum share the second.
  }];
  let arguments = (ins Rlwe_CiphertextType:$input, DenseI32ArrayAttr:$rows,
                       DenseI32ArrayAttr:$columns, DenseI32ArrayAttr:$galois);
}

def Rlwe_RelinearizeOp : Rlwe_Op<"relinearize", "Switches degree 2 back to degree 1"> {
  let arguments = (ins Rlwe_CiphertextType:$input);
}

def Rlwe_RescaleOp : Rlwe_Op<"rescale", "Divides by the primes above the result's level"> {
  let description = "CKKS's rescale, and the modulus switch of the exact schemes.";
  let arguments = (ins Rlwe_CiphertextType:$input);
}
