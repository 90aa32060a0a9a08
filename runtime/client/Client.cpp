#include "runtime/client/Client.h"

#include "runtime/client/Version1.h"
#include "runtime/kernels/Sampling.h"
#include "runtime/math/Error.h"

#include <algorithm>
#include <utility>

namespace ringsmith {

void requireKind(const Header &header, DocumentKind kind) {
  if (header.kind != kind)
    throw Error(Error::Kind::KeyMismatch,
                "expected " + nameOf(kind) + ", but got " + nameOf(header.kind));
}

Client::Client(Manifest manifest, bool insecure, std::optional<Target> target)
    : manifest(std::move(manifest)),
      encoder(this->manifest.parameters.ring, this->manifest.parameters.plain),
      workshop(this->manifest.parameters.ring, target) {
  if (this->manifest.parameters.security == 0 && !insecure)
    throw Error(Error::Kind::Format,
                "the manifest's parameters are insecure: the server could read the data. To use "
                "them all the same, pass insecure=True or --insecure");
}

Document Client::encrypt(const Document &key, std::vector<std::optional<Array>> arrays) const {
  const Parameters &parameters = manifest.parameters;
  const bool secret = key.header.kind == DocumentKind::SecretKey;
  requireKind(key.header, secret ? DocumentKind::SecretKey : DocumentKind::PublicKey);
  key.header.requireParameters(parameters);

  Document document{headerFor(DocumentKind::Inputs, key.header.keySet, manifest), {}};
  Header &header = document.header;
  header.seeded = secret && parameters.parts() == 2;
  std::vector<Array> values;
  int64_t rows = 0;
  for (size_t index = 0; index < arrays.size(); ++index) {
    std::optional<Array> &array = arrays[index];
    if (!array)
      continue;
    const Input &input = header.inputs.emplace_back(manifest.inputs[index]);
    rows = input.anyRows ? array->shape.front() : rows;
    values.push_back(
        intoSpace(std::move(*array), input.type, parameters.plain, parameters.plain.modulus));
  }

  Encryptor encryptor(workshop, encoder, key, header.inputs);
  const auto addChunk = [&](int64_t firstRow, int64_t chunkRows) {
    auto chunk = std::make_shared<Chunk>(header, chunkRows);
    auto block = chunk->blocks.begin();
    for (size_t index = 0; index < values.size(); ++index) {
      if (header.inputs[index].anyRows != (chunkRows != 0))
        continue;
      block->seed = freshSeed();
      encryptor.encrypt(header.inputs[index], values[index], firstRow, block->seed,
                        [&](Algebra &algebra, const Batch &tile, uint32_t first) {
                          algebra.store(tile, header, *block, first);
                        });
      ++block;
    }
    document.chunks.push_back(std::move(chunk));
  };
  addChunk(0, 0);
  for (int64_t first = 0; first < rows; first += header.chunkRows())
    addChunk(first, std::min(header.chunkRows(), rows - first));
  return document;
}

Decryptor::Result Client::decrypt(const Document &key, const Document &results) const {
  requireKind(key.header, DocumentKind::SecretKey);
  key.header.requireParameters(manifest.parameters);
  results.header.requireKeySet(key.header);
  requireKind(results.header, DocumentKind::Results);
  const std::span<const Output> expected = resultsAmong(manifest.outputs);
  if (!std::ranges::equal(resultsAmong(results.header.outputs), expected, std::equal_to<Port>()))
    throw Error(Error::Kind::KeyMismatch,
                "these are the results of another program; decrypt them with its manifest");
  if (manifest.version1)
    version1::requireSameFlooding(manifest, results.header);
  // A retrained program may have other limits and witnesses than the manifest that it followed.
  std::vector<Output> outputs = results.header.outputs;
  for (size_t index = 0; index < expected.size(); ++index)
    outputs[index].limits = std::exchange(outputs[index], expected[index]).limits;
  Decryptor decryptor(workshop, encoder, key, outputs);
  for (const SharedChunk &chunk : results.chunks)
    decryptor.decrypt(results.header, *chunk);
  return decryptor.finish();
}

} // namespace ringsmith
