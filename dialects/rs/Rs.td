include "dialects/rs/Attributes.td"
include "dialects/rs/Interfaces.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Rs_Op<string mnemonic, string opSummary, list<Trait> traits = []>
    : Op<Rs_Dialect, mnemonic, traits> {
  let summary = opSummary;
}

def Rs_CircuitOp : Rs_Op<"circuit", "A whole program",
                         [IsolatedFromAbove, NoRegionArguments, NoTerminator, SingleBlock]> {
  let description = [{
    Its inputs and outputs are ops of its body. It gains a `ring` and a `packing` when its arrays get
    layouts, and a `chain` when its levels get primes. An op that needs one of these fails
    verification without it.

    A circuit that `joins` the programs of an earlier manifest keeps all of that one's keys and inputs
    in its own, so that one client serves them all.
  }];
  let arguments = (ins OptionalAttr<Rs_OptionsAttr>:$asked, OptionalAttr<Rs_StructureAttr>:$structure,
                       OptionalAttr<Rs_EarlierAttr>:$earlier, OptionalAttr<Rs_RingAttr>:$ring,
                       OptionalAttr<Rs_PackingAttr>:$packing, OptionalAttr<Rs_ChainAttr>:$chain,
                       OptionalAttr<TypedArrayAttrBase<Rs_FitAttr, "fits">>:$fits, UnitAttr:$joins);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    oilist(`options` qualified($asked) | `returns` qualified($structure) | `earlier` qualified($earlier)
           | `ring` qualified($ring) | `packing` qualified($packing) | `chain` qualified($chain)
           | `fits` $fits)
    attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Those that were asked for, and the defaults of the rest.
    OptionsAttr getOptions();
    /// The evaluations through which it carries state, or 1.
    uint64_t getCarriedRounds();
    /// For a pass, which may be run on any circuit: these fail with an error if it lacks that.
    ::mlir::LogicalResult requireRing();
    ::mlir::LogicalResult requirePacking();
    ::mlir::LogicalResult requireChain();
  }];
}

def Rs_RepeatOp : Rs_Op<"repeat", "A loop of a known number of rounds",
                        [RecursiveMemoryEffects, RecursivelySpeculatable, SingleBlock,
                         DeclareOpInterfaceMethods<LoopLikeOpInterface>]> {
  let description = [{
    The body's arguments are the *state*: the operands in the first round, and in each later one what
    the round before has yielded. The results are what the last round yields. A state keeps its type,
    and so its layout and its level; but an operand or a yielded array may still be public.

    In an approximate circuit, `bounds` has for each state a bound that holds in all rounds, in the
    form in which the ops of that stage have theirs. In the plan, the body is a procedure.

    A loop that bootstraps has `levels`: for each state, the most that a round may take it to have.

    A loop with `carried_rounds` stands for that many evaluations, and runs one round in each. Its count
    is 1, but ranges and errors are bounded for them all.
  }];
  let arguments = (ins Variadic<AnyType>:$firsts, ConfinedAttr<I64Attr, [IntPositive]>:$count,
                       OptionalAttr<ArrayAttr>:$bounds, OptionalAttr<DenseI32ArrayAttr>:$levels,
                       DefaultValuedAttr<I64Attr, "0">:$carried_rounds);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $count `times` `from` $firsts attr-dict `:` functional-type($firsts, $results) $region
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Block::BlockArgListType getStates() { return getBody()->getArguments(); }
    ::mlir::OperandRange getNexts() { return getBody()->getTerminator()->getOperands(); }
    bool isCarried() { return getCarriedRounds() != 0; }
    /// Sets the type of a state and of its result.
    void setStateType(unsigned number, ::mlir::Type type);
  }];
}

def Rs_ProcedureOp : Rs_Op<"procedure", "Steps that several places share",
                           [RecursiveMemoryEffects, SingleBlock, HasParent<"CircuitOp">]> {
  let description = [{
    Its result only names it, for the ops that run it. Its steps are placed, analysed and planned once
    for them all. Under CKKS that is done for arguments with no error, and with slots within `bound`.
  }];
  let arguments = (ins DefaultValuedAttr<DoubleAttr, "0.0">:$bound);
  let results = (outs NoneType:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def Rs_CallOp : Rs_Op<"call", "Runs a procedure", [Pure]> {
  let arguments = (ins NoneType:$procedure, Variadic<AnyType>:$arguments);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $procedure `(` $arguments `)` attr-dict `:` functional-type($arguments, $result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = "ProcedureOp getCallee();";
}

def Rs_YieldOp : Rs_Op<"yield", "Ends a region", [Pure, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
