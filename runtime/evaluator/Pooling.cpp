#include "runtime/evaluator/Pooling.h"

#include "runtime/client/Values.h"
#include "runtime/math/Error.h"

namespace ringsmith {

void checkTally(const Manifest &manifest, Tally tally, bool isFinal) {
  if (!manifest.pools())
    return;
  const Input &count = manifest.inputs[manifest.indexOf(rowCountName)];
  const auto least = static_cast<int64_t>(count.low.front());
  const auto most = static_cast<int64_t>(count.high.front());
  if (tally.rows > most)
    throw Error(Error::Kind::Input, "there are more rows than max_rows=" + std::to_string(most) +
                                        "; compile the circuit for more");
  if (tally.chunks > mostChunks(most, manifest.chunkRows()))
    throw Error(Error::Kind::Input, "the rows come in too many ciphertexts: " +
                                        std::to_string(mostParties) + " can always be pooled");
  if (isFinal && tally.rows < least)
    throw Error(Error::Kind::Input, "a mean or a variance of " + std::to_string(tally.rows) +
                                        " rows has no value: this circuit needs at least " +
                                        std::to_string(least));
}

void supplyRows(const Manifest &manifest, std::optional<int64_t> count, int64_t rows,
                int64_t length, uint64_t modulus, std::vector<Array> &arrays) {
  if (!manifest.pools())
    return;
  const auto supply = [&](std::string_view name, Shape shape, std::vector<int64_t> values) {
    const size_t index = manifest.indexOf(name);
    arrays[index] = intoSpace({std::move(shape), {}, {}, std::move(values)},
                              manifest.inputs[index].type, manifest.parameters.plain, modulus);
  };
  const long double most = manifest.inputs[manifest.indexOf(rowCountName)].high.front();
  supply(rowCountName, {}, {count.value_or(static_cast<int64_t>(most))});
  std::vector<int64_t> mask(rows, 1);
  mask.resize(length);
  supply(rowMaskName, {length}, std::move(mask));
}

std::vector<Output> outputsOfSubtotal(const Plan &plan) {
  std::vector<Output> outputs;
  for (const Pool &pool : plan.pools) {
    Output &total = outputs.emplace_back();
    total.name = "#total " + std::to_string(outputs.size());
    total.type.kind = ValueType::Kind::Integer;
    total.shape = {pool.ciphertexts};
    total.layout.resize(1);
    total.level.primes = pool.primes;
  }
  std::ranges::copy_if(plan.manifest.outputs, std::back_inserter(outputs), &Port::anyRows);
  return outputs;
}

} // namespace ringsmith
