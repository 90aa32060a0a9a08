#ifndef RINGSMITH_ATTRIBUTES
#define RINGSMITH_ATTRIBUTES

include "dialects/rs/Fields.td"
include "mlir/IR/TensorEncoding.td"

// An `F64Attr` that ops give and take as a `double`.
def DoubleAttr : FloatAttrBase<F64, "64-bit float attribute"> {
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
}

def Rs_Dialect : Dialect {
  let name = "rs";
  let cppNamespace = "::ringsmith::rs";
  let summary = "What all stages share: the circuit, its loops and its parameters";
  let useDefaultAttributePrinterParser = 1;
}

class Rs_Attr<string name, string attrMnemonic, string attrSummary, list<Trait> traits = []>
    : AttrDef<Rs_Dialect, name, traits> {
  let mnemonic = attrMnemonic;
  let summary = attrSummary;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Rs_OptionsAttr : Rs_Attr<"Options", "options", "What the user has asked for"> {
  let description = [{
    The options of `Circuit.compile`. One that is absent is left to the compiler. `bare_levels` is
    for measurements alone: each result is bootstrapped, so as to have that many levels of 40 bits to spend.
  }];
  let parameters = (ins OptionalField<"SchemeKind">:$scheme, OptionalField<"Transform">:$transform,
                        OptionalField<"AxisOrder">:$layout, Field<"uint32_t", "128">:$security,
                        Field<"bool", "false">:$insecure, Field<"bool", "false">:$share_results,
                        Field<"bool", "false">:$standard_ring,
                        OptionalField<"uint32_t">:$ring_degree, OptionalField<"uint32_t">:$log_q,
                        OptionalField<"uint32_t">:$log_p, OptionalField<"uint32_t">:$digits,
                        RealField<"1.25e8">:$bandwidth, Field<"int64_t", "100">:$evaluations,
                        OptionalField<"int64_t">:$rows, OptionalField<"int64_t">:$max_request_bytes,
                        OptionalField<"int64_t">:$max_key_bytes, OptionalField<"int64_t">:$max_peak_bytes,
                        Field<"bool", "true">:$bootstrap, Field<"bool", "true">:$guard,
                        Field<"bool", "false">:$calibrated, OptionalField<"uint32_t">:$bare_levels);
}

def Rs_LayoutAttr : Rs_Attr<"Layout", "layout", "Where the elements of a secret array lie",
                            [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let description = [{
    The encoding of a tensor. Each axis has a list, which sends the bits of its index, from the lowest
    up, to bits of the slot's number. A bit that is sent to -1, or that the list does not reach,
    numbers ciphertexts. So `tensor<8x3x…, #rs.layout<[[2, 3], [0, 1]]>>` takes two ciphertexts of
    four rows, each row in four adjacent slots. A dynamic axis has the extent that fills its bits.
  }];
  let parameters = (ins AttrOrTypeParameter<"::ringsmith::Layout", "", "const ::ringsmith::Layout &">:$axes);
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}

def Rs_RingAttr : Rs_Attr<"Ring", "ring", "The scheme, the ring and the plaintext space"> {
  let description = [{
    The ring is Z[X]/(X^degree + 1), or Z[X]/Phi_m if m is given as `cyclotomic`. An exact scheme has
    a plaintext `modulus`.
  }];
  let parameters = (ins Field<"SchemeKind">:$scheme, Field<"uint32_t">:$degree,
                        Field<"uint32_t">:$slot_bits, Field<"uint64_t", "0">:$modulus,
                        Field<"uint32_t", "0">:$polynomial_length, Field<"uint32_t", "0">:$cyclotomic,
                        Field<"Transform", "Transform::Ntt">:$transform);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool isExact() const { return getModulus() != 0; }
    /// Whether multiplying by this scalar spends a level.
    bool spendsLevel(long double weight) const;
  }];
}

def Rs_LevelAttr : Rs_Attr<"Level", "level", "A window of the chain's primes, and a scale"> {
  let description = "CKKS has a real `scale`, and an exact scheme a `factor` modulo t.";
  let parameters = (ins Field<"Window">:$primes, RealField<"1.0">:$scale,
                        Field<"uint64_t", "1">:$factor);
}

def Rs_KeyAttr : Rs_Attr<"Key", "key", "A switching key"> {
  let description = [{
    It takes a ciphertext from the secret `from`, under the automorphism `galois` or squared if that is
    0, to the secret `to`. It serves the levels whose windows lie within `primes`.
  }];
  let parameters = (ins Field<"uint32_t">:$galois, Field<"Window">:$primes, Field<"Window">:$special,
                        ListField<"uint32_t">:$digit_ends,
                        Field<"SecretKind", "SecretKind::Main">:$from,
                        Field<"SecretKind", "SecretKind::Main">:$to);
  let genVerifyDecl = 1;
}

def Rs_ChainAttr : Rs_Attr<"Chain", "chain", "The primes, the levels and the keys"> {
  let description = [{
    Levels count from 0, at the bottom. The last `special_primes` of `primes` belong to no level. The
    `auxiliary_primes` come after them, and belong to no key either, so they cost no security.
  }];
  let parameters = (ins ListField<"uint32_t">:$primes, ListField<"LevelAttr">:$levels,
                        OptionalListField<"KeyAttr">:$keys, Field<"uint32_t", "0">:$special_primes,
                        OptionalListField<"uint32_t">:$auxiliary_primes,
                        Field<"uint32_t", "0">:$sparse_weight, Field<"uint32_t", "0">:$security);
  let genVerifyDecl = 1;
}

def Rs_EarlierAttr : Rs_Attr<"Earlier", "earlier", "What the early passes need of a manifest"> {
  let description = "Under `manifest=`: its plaintext modulus, and its keys' Galois elements.";
  let parameters = (ins Field<"uint64_t">:$modulus, OptionalListField<"uint32_t">:$galois);
}

def Rs_PackingAttr : Rs_Attr<"Packing", "packing", "How the layouts were chosen"> {
  let description = [{
    `chunk_rows` is the extent that a dynamic axis has in one chunk. If it `converts`, inputs and outputs
    fill their ciphertexts, and the server moves them to and from the layouts in which it computes.
  }];
  let parameters = (ins Field<"AxisOrder">:$order, Field<"int64_t", "1">:$chunk_rows,
                        Field<"bool", "false">:$converts);
}

def Rs_PairsAttr : Rs_Attr<"Pairs", "pairs", "An input that travels with two reals in a slot"> {
  let description = "Along `axis`, of that `extent`, elements 2j and 2j + 1 are one complex number.";
  let parameters = (ins Field<"uint32_t">:$axis, Field<"int64_t">:$extent);
}

def Rs_FitAttr : Rs_Attr<"Fit", "fit", "A polynomial that stands for a function, for the report"> {
  let parameters = (ins Field<"::mlir::StringAttr">:$function, Field<"uint32_t">:$degree,
                        RealField<>:$low, RealField<>:$high, RealField<>:$error);
}

def Rs_StructureAttr : Rs_Attr<"Structure", "structure", "How the outputs are returned"> {
  let parameters = (ins Field<"Structure">:$value);
  let assemblyFormat = "`<` $value `>`";
}

#endif
