#include "passes/emit/StepWriter.h"

#include "llvm/ADT/STLExtras.h"

namespace ringsmith::emit {

using Job = RowGraph::Job;

void StepWriter::write(const Batch &batch) {
  const Kernel kernel = graph.jobs[batch.front()].kernel;
  const auto append = [&]<typename Written>(Written (StepWriter::*writeJob)(const Job &)) {
    std::vector<Written> jobs;
    jobs.reserve(batch.size());
    for (const uint32_t index : batch)
      jobs.push_back((this->*writeJob)(graph.jobs[index]));
    schedule.append(kernel, jobs);
  };
  switch (kernel) {
  case Kernel::Forward:
  case Kernel::Inverse:
    return append(&StepWriter::transform);
  case Kernel::Dot:
    return append(&StepWriter::dot);
  case Kernel::Combine:
    return append(&StepWriter::combine);
  case Kernel::Convert:
    return append(&StepWriter::convert);
  case Kernel::Reduce:
    return append(&StepWriter::reduce);
  case Kernel::Call:
  case Kernel::Return:
    llvm_unreachable("these have no jobs");
  }
}

Offset StepWriter::share(const std::vector<uint32_t> &list) {
  const auto [entry, isNew] = shared.try_emplace(list);
  if (isNew)
    entry->second = schedule.store(list);
  return entry->second;
}

Offset StepWriter::inputRows(const Job &job) {
  std::vector<Row> rows;
  rows.reserve(job.inputs.size());
  for (const Term &input : job.inputs)
    rows.push_back(place(input.a));
  return schedule.store(rows);
}

TransformJob StepWriter::transform(const Job &job) {
  const RowGraph::Output &output = job.outputs[0];
  return {.out = place(output.row),
          .in = place(job.inputs[0].a),
          .prime = job.prime,
          .scale = output.scale,
          .addend = place(output.addend.a),
          .addendScale = output.addend.scale};
}

ReduceJob StepWriter::reduce(const Job &job) {
  return {place(job.outputs[0].row), place(job.inputs[0].a), job.prime};
}

DotJob StepWriter::dot(const Job &job) {
  std::vector<Term> terms;
  terms.reserve(job.inputs.size());
  for (const Term &term : job.inputs)
    terms.push_back({place(term.a), place(term.b), term.scale, term.galois});
  return {place(job.outputs[0].row), job.prime, schedule.store(terms),
          static_cast<uint32_t>(terms.size())};
}

CombineJob StepWriter::combine(const Job &job) {
  const std::vector<long double> &weights = graph.matrices[job.table];
  std::vector<uint32_t> outputs, matrix;
  for (auto [j, output] : llvm::enumerate(job.outputs)) {
    if (output.row == none)
      continue;
    outputs.push_back(place(output.row));
    for (auto [i, input] : llvm::enumerate(job.inputs)) {
      const uint32_t weight = graph.residueOf(weights[j * job.inputs.size() + i], job.prime);
      matrix.push_back(
          graph.multiply(weight, graph.multiply(input.scale, output.scale, job.prime), job.prime));
    }
  }
  return {.prime = job.prime,
          .inputCount = static_cast<uint32_t>(job.inputs.size()),
          .outputCount = static_cast<uint32_t>(outputs.size()),
          .inputs = inputRows(job),
          .outputs = schedule.store(outputs),
          .matrix = share(matrix)};
}

ConvertJob StepWriter::convert(const Job &job) {
  const RowGraph::Bases &bases = graph.bases[job.table];
  std::vector<uint32_t> factors, outputs, primes, matrix, addends;
  for (auto [input, prime, factor] : llvm::zip(job.inputs, bases.from, bases.conversion.factors))
    factors.push_back(graph.multiply(factor, input.scale, prime));

  const size_t width = bases.from.size() + 1;
  bool adds = false;
  for (auto [j, output, prime] : llvm::enumerate(job.outputs, bases.to)) {
    if (output.row == none)
      continue;
    outputs.push_back(place(output.row));
    primes.push_back(prime);
    addends.insert(addends.end(), {place(output.addend.a), output.addend.scale});
    adds |= output.addend.a != none;
    for (const uint32_t entry : std::span(bases.conversion.matrix).subspan(j * width, width))
      matrix.push_back(output.scale == 1 ? entry : graph.multiply(entry, output.scale, prime));
  }
  return {.inputCount = static_cast<uint32_t>(job.inputs.size()),
          .outputCount = static_cast<uint32_t>(outputs.size()),
          .inputs = inputRows(job),
          .outputs = schedule.store(outputs),
          .inputPrimes = share(bases.from),
          .outputPrimes = share(primes),
          .factors = share(factors),
          .matrix = share(matrix),
          .addends = adds ? schedule.store(addends) : none};
}

} // namespace ringsmith::emit
