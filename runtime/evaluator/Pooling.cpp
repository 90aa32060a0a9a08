#include "runtime/evaluator/Pooling.h"

#include "runtime/client/Values.h"
#include "runtime/math/Error.h"

namespace ringsmith {

void checkTally(const Plan &plan, Tally tally, bool isFinal) {
  const Manifest &manifest = plan.manifest;
  if (!manifest.pools())
    return;
  const Input &count = manifest.inputs[manifest.indexOf(rowCountName)];
  const auto least = static_cast<int64_t>(count.low.front());
  const auto most = static_cast<int64_t>(count.high.front());
  if (tally.rows > most)
    throw Error(Error::Kind::Input, "there are more rows than max_rows=" + std::to_string(most) +
                                        "; compile the circuit for more");
  int64_t chunks = mostChunks(most, manifest.chunkRows());
  for (const Pool &pool : plan.pools)
    chunks = pool.places != 0 ? std::min(chunks, pool.places) : chunks;
  if (tally.chunks > chunks)
    throw Error(Error::Kind::Input, "the rows come in too many ciphertexts: this program takes " +
                                        std::to_string(chunks) + " chunks of up to " +
                                        std::to_string(manifest.chunkRows()) +
                                        " rows, and each ciphertext starts a new one");
  if (isFinal && tally.rows < least)
    throw Error(Error::Kind::Input,
                "there are " + std::to_string(tally.rows) +
                    " rows, and what this circuit makes of them needs at least " +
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
    total.shape = {pool.ciphertextsInTotal()};
    total.layout.resize(1);
    total.level.primes = pool.primes;
  }
  std::ranges::copy_if(plan.manifest.outputs, std::back_inserter(outputs), &Port::anyRows);
  return outputs;
}

} // namespace ringsmith
