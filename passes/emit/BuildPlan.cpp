// Writes the plan.
//
// Loops and calls cut the circuit into straight runs, and each run is a graph of rows of its own.
// Runs hand values on in fixed rows, and share the rest of the arena. A loop's body becomes a
// procedure, which ends by copying the next state over the state:
//
//   body, copy, Return,  before the loop, Call(0, count), after the loop
//
// The steps after the last pool are those that finish it.

#include "passes/emit/BuildRows.h"
#include "passes/emit/Passes.h"
#include "passes/fhe/Passes.h"

using namespace mlir;

namespace ringsmith::emit {

#define GEN_PASS_DEF_EMITSOURCE
#include "passes/emit/Passes.h.inc"

namespace {

/// Plaintexts that depend on no input are encoded once, and the others for each evaluation.
void addHostWork(rs::CircuitOp circuit, const FixedRows &fixed, Plan &plan) {
  DenseSet<Value> varying;
  circuit.walk([&](Operation *op) {
    if (isa<fhe::InputOp>(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) { return varying.contains(operand); }))
      varying.insert_range(op->getResults());
  });

  for (HostWork *work : {&plan.constants, &plan.publicInputs}) {
    SmallVector<Value> arrays;
    for (poly::EncodeOp op : rs::opsOf<poly::EncodeOp>(circuit)) {
      if (varying.contains(op) != (work == &plan.publicInputs))
        continue;
      arrays.push_back(op.getInput());
      const rs::Packing packing(op.getArray());
      work->encodings.push_back({.shape = packing.shape,
                                 .layout = packing.layout,
                                 .scale = {op.getScale(), op.getFactor()},
                                 .addend = op.getAddend(),
                                 .primes = op.getType().getPrimes(),
                                 .transformed = op.getType().getDomain() != poly::Domain::Coeff,
                                 .first = fixed.values.at(op)});
    }
    work->program = fhe::emitClearProgram(circuit, arrays);
  }
}

class Scheduler {
public:
  Scheduler(rs::CircuitOp circuit, const FixedRows &fixed, const EmitSourceOptions &options,
            Plan &plan, llvm::BitVector &reads)
      : setting(circuit), fixed(fixed), options(options), plan(plan), reads(reads) {}

  /// The steps of a block. Those of the loops in it go to the plan, as procedures.
  std::vector<Step> stepsOf(Block &block) {
    std::vector<Step> steps;
    std::vector<Operation *> run;
    std::vector<Store> stores;
    const auto storeOperands = [&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (fixed.uses.contains(&use))
          stores.push_back({use.get(), fixed.uses.at(&use)});
    };
    std::optional<size_t> chunkSteps;
    for (Operation &op : block) {
      if (auto output = dyn_cast<poly::OutputOp>(op); !output || !output.getByRow() || !chunkSteps)
        storeOperands(&op);
      // Results by row cannot wait for the totals.
      if (isa<poly::PoolOp>(op) && !chunkSteps)
        for (poly::OutputOp output : block.getOps<poly::OutputOp>())
          if (output.getByRow())
            storeOperands(output);
      if (isa<rs::RepeatOp, rs::CallOp, poly::PoolOp>(op))
        addRun(std::exchange(run, {}), std::exchange(stores, {}), steps);
      if (auto pool = dyn_cast<poly::PoolOp>(op)) {
        addPool(pool);
        chunkSteps = steps.size();
      }
      if (auto loop = dyn_cast<rs::RepeatOp>(op))
        steps.push_back(callOf(loop));
      else if (auto call = dyn_cast<rs::CallOp>(op))
        steps.push_back({Kernel::Call, procedures.at(call.getProcedure()), 1});
      else if (auto procedure = dyn_cast<rs::ProcedureOp>(op))
        addProcedure(procedure);

      if (isa<poly::DomainOpInterface, rs::CallOp>(op) &&
          !isa<poly::InputOp, poly::OutputOp, poly::EncodeOp, poly::KeysOp, poly::PoolOp>(op)) {
        run.push_back(&op);
        if (fixed.values.contains(op.getResult(0)))
          stores.push_back({op.getResult(0), fixed.values.at(op.getResult(0))});
      }
    }
    addRun(run, stores, steps);
    if (chunkSteps)
      plan.finishingSteps = steps.size() - *chunkSteps;
    return steps;
  }

private:
  void addPool(poly::PoolOp op) {
    const ArrayRef<uint32_t> primes = op.getType().getPrimes();
    plan.pools.push_back({.ciphertexts = op.getInput().getType().getBatch() / setting.parts(),
                          .places = static_cast<int64_t>(op.getPlaces()),
                          .primes = {primes.front(), primes.back() + 1},
                          .share = fixed.uses.at(&op.getInputMutable()),
                          .total = fixed.values.at(op)});
  }

  void addRun(ArrayRef<Operation *> ops, ArrayRef<Store> stores, std::vector<Step> &steps) {
    RowGraph graph = buildRows(ops, stores, setting, fixed);
    if (options.fuse)
      fuseJobs(graph);
    graph.removeDeadRows();
    reads.resize(graph.fixedRows);
    for (const RowGraph::Job &job : graph.jobs)
      if (!job.outputs.empty())
        job.forEachRead([&](Row row) {
          if (row < graph.fixedRows)
            reads.set(row);
        });
    if (options.printRows)
      graph.print(llvm::outs());
    const size_t tileRows = options.tileBytes / sizeof(uint32_t) / setting.ring.length();
    // The steps are written among the plan's tables, but take their place later.
    std::swap(steps, plan.schedule.steps);
    plan.rows = std::max(plan.rows, planMemory(graph, tileJobs(graph, tileRows), plan.schedule));
    std::swap(steps, plan.schedule.steps);
  }

  /// Gives the plan the steps of `body`, and returns where they start.
  Offset addBody(Block &body) {
    const std::vector<Step> steps = stepsOf(body);
    const auto first = static_cast<Offset>(plan.schedule.steps.size());
    llvm::append_range(plan.schedule.steps, steps);
    return first;
  }

  void addProcedure(rs::ProcedureOp procedure) {
    procedures[procedure] = addBody(*procedure.getBody());
    plan.schedule.steps.push_back({Kernel::Return, 0, 0});
  }

  Step callOf(rs::RepeatOp loop) {
    const Offset first = addBody(*loop.getBody());

    std::vector<DotJob> copies;
    for (auto [state, next] : llvm::zip(loop.getStates(), loop.getBody()->back().getOpOperands())) {
      const ArrayRef<uint32_t> primes = poly::typeOf(state).getPrimes();
      for (Row row = 0; row < poly::typeOf(state).getRows(); ++row)
        copies.push_back({fixed.values.at(state) + row, primes[row % primes.size()],
                          plan.schedule.store(std::vector{Term{fixed.uses.at(&next) + row}}), 1});
    }
    plan.schedule.append(Kernel::Dot, copies);
    plan.schedule.steps.push_back({Kernel::Return, 0, 0});
    return {Kernel::Call, first, static_cast<uint32_t>(loop.getCount())};
  }

  rs::Setting setting;
  const FixedRows &fixed;
  const EmitSourceOptions &options;
  Plan &plan;
  llvm::BitVector &reads;
  DenseMap<Value, Offset> procedures;
};

struct EmitSource : impl::EmitSourceBase<EmitSource> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(getOperation().requireChain()))
      return signalPassFailure();
    llvm::BitVector reads;
    const Plan plan = buildPlan(getOperation(), {fuse, printRows, tileBytes}, reads);
    if (!printRows)
      printSource(plan, llvm::outs());
  }
};

} // namespace

Plan buildPlan(rs::CircuitOp circuit, const EmitSourceOptions &options, llvm::BitVector &reads) {
  const FixedRows fixed(circuit);
  Plan plan;
  plan.auxiliaryPrimes = circuit.getChainAttr().getAuxiliaryPrimes();
  for (const rs::InputOpInterface input : circuit.getOps<rs::InputOpInterface>())
    plan.inputs.push_back(fixed.values.lookup_or(input->getResult(0), none));
  for (const poly::OutputOp output : circuit.getOps<poly::OutputOp>())
    plan.outputs.push_back(fixed.uses.at(&output->getOpOperand(0)));
  llvm::append_range(plan.keys, fixed.keys.values());
  addHostWork(circuit, fixed, plan);

  const std::vector<Step> main =
      Scheduler(circuit, fixed, options, plan, reads).stepsOf(*circuit.getBody());
  llvm::append_range(plan.schedule.steps, main);
  return plan;
}

} // namespace ringsmith::emit
