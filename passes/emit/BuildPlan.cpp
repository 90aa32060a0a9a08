#include "passes/emit/BuildRows.h"
#include "passes/emit/Passes.h"
#include "passes/fhe/Passes.h"

using namespace mlir;

namespace ringsmith::emit {

#define GEN_PASS_DEF_EMITSOURCE
#include "passes/emit/Passes.h.inc"

namespace {

/// Plaintexts that depend on no input are encoded once, and the others for each evaluation.
void addHostWork(func::FuncOp circuit, const FixedRows &fixed, Plan &plan) {
  DenseSet<Value> varying(circuit.args_begin(), circuit.args_end());
  for (Operation &op : circuit.front())
    if (llvm::any_of(op.getOperands(), [&](Value operand) { return varying.contains(operand); }))
      varying.insert_range(op.getResults());

  for (HostWork *work : {&plan.constants, &plan.publicInputs}) {
    SmallVector<Value> arrays;
    for (poly::EncodeOp op : circuit.getOps<poly::EncodeOp>()) {
      if (varying.contains(op) != (work == &plan.publicInputs))
        continue;
      arrays.push_back(op.getInput());
      work->encodings.push_back({.shape = op.getShape().vec(),
                                 .layout = readLayout(op.getLayoutAttr()),
                                 .scale = {op.getScale().convertToDouble(), op.getFactor()},
                                 .addend = op.getAddend(),
                                 .primes = static_cast<uint32_t>(op.getType().getPrimes().size()),
                                 .transformed = op.getType().getDomain() != poly::Domain::Coeff,
                                 .first = fixed.values.at(op)});
    }
    work->program = fhe::emitClearProgram(circuit, arrays);
  }
}

struct EmitSource : impl::EmitSourceBase<EmitSource> {
  using Base::Base;

  void runOnOperation() override {
    printSource(buildPlan(getOperation(), {fuse, tileBytes}), llvm::outs());
  }
};

} // namespace

Plan buildPlan(ModuleOp module, const EmitSourceOptions &options) {
  func::FuncOp circuit = circuitOf(module);
  const Setting setting(module);
  const FixedRows fixed(circuit);

  Plan plan;
  plan.auxiliaryPrimes = setting.auxiliaryPrimes;
  for (const Value argument : circuit.getArguments())
    plan.inputs.push_back(fixed.values.lookup_or(argument, none));
  plan.outputs = fixed.results;
  for (poly::KeysOp keys : circuit.getOps<poly::KeysOp>())
    plan.keys = fixed.values.at(keys);
  addHostWork(circuit, fixed, plan);

  RowGraph graph = buildRows(circuit, setting, fixed);
  if (options.fuse)
    fuseJobs(graph);
  graph.removeDeadRows();
  const size_t tileRows = options.tileBytes / sizeof(uint32_t) / setting.ring.length();
  plan.rows = planMemory(graph, tileJobs(graph, tileRows), plan.schedule);
  return plan;
}

} // namespace ringsmith::emit
