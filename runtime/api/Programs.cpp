// The client and the evaluator. Lists of arrays follow the manifest's inputs or outputs, with null
// for an absent input. Python has checked their shapes, given `rows` for a free axis.

#include "runtime/api/Objects.h"
#include "runtime/evaluator/Evaluator.h"
#include "runtime/format/File.h"

#include <algorithm>
#include <fstream>
#include <list>
#include <utility>

namespace ringsmith::api {
namespace {

template <typename Element>
std::vector<Element> importInputs(const Manifest &manifest, const void *const *data, int64_t rows) {
  std::vector<Element> arrays(manifest.inputs.size());
  for (size_t index = 0; index < arrays.size(); ++index)
    if (data[index] != nullptr)
      arrays[index] = importArray(data[index], manifest.inputs[index], rows);
  return arrays;
}

} // namespace

RINGSMITH_API int ringsmith_client(const char *json, int64_t size, int64_t insecure, int64_t target,
                                   Object **client) {
  return guard([&] {
    *client = new Handle<Client>(readManifest(std::string_view(json, size)), insecure != 0,
                                 targetOf(target));
  });
}

RINGSMITH_API int ringsmith_keygen(const Handle<Client> *client, Object **secret,
                                   Object **publicKey, Object **evaluation) {
  return guard([&] {
    KeySet keys = client->value.keygen();
    *secret = new Handle<Document>(std::move(keys.secret));
    *publicKey = new Handle<Document>(std::move(keys.publicKey));
    *evaluation = new Handle<Document>(std::move(keys.evaluation));
  });
}

RINGSMITH_API int ringsmith_encrypt(const Handle<Client> *client, const Handle<Document> *key,
                                    const void *const *inputs, int64_t rows, Object **ciphertext) {
  return guard([&] {
    auto arrays = importInputs<std::optional<Array>>(client->value.manifest, inputs, rows);
    *ciphertext = new Handle<Document>(client->value.encrypt(key->value, std::move(arrays)));
  });
}

RINGSMITH_API int ringsmith_decrypt(const Handle<Client> *client, const Handle<Document> *key,
                                    const Handle<Document> *results, void *const *outputs,
                                    double *noiseBits) {
  return guard([&] {
    const Decryptor::Result result = client->value.decrypt(key->value, results->value);
    exportArrays(result.outputs, outputs);
    std::ranges::copy(result.noiseBits, noiseBits);
  });
}

RINGSMITH_API int ringsmith_evaluator(const std::byte *steps, int64_t stepBytes,
                                      const uint8_t *plan, int64_t planBytes, int64_t target,
                                      Object **evaluator) {
  return guard([&] {
    std::vector<Step> list(stepBytes / sizeof(Step));
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(list));
    std::copy_n(steps, bytes.size(), bytes.begin());
    *evaluator =
        new Handle<Evaluator>(readPlan(list, std::span(plan, planBytes)), targetOf(target));
  });
}

RINGSMITH_API int ringsmith_manifest(const Handle<Evaluator> *evaluator, const char **json) {
  return guard([&] { *json = returnText(writeManifest(evaluator->value.manifest())); });
}

/// `goal` is an `Evaluator::Goal`.
RINGSMITH_API int ringsmith_evaluate(Handle<Evaluator> *evaluator, const Handle<Document> *key,
                                     const Handle<Document> *const *ciphertexts, int64_t count,
                                     const void *const *inputs, int64_t rows, int64_t goal,
                                     Object **results) {
  return guard([&] {
    std::vector<Source> sources;
    for (const Handle<Document> *ciphertext : std::span(ciphertexts, count))
      sources.push_back(ciphertext->value.source());
    Evaluator &program = evaluator->value;
    std::vector<SharedChunk> chunks(1);
    const auto keep = [&](const SharedChunk &chunk) {
      (chunk->rows == 0 ? chunks.front() : chunks.emplace_back()) = chunk;
    };
    Header header =
        program.evaluate(key->value, sources, importInputs<Array>(program.manifest(), inputs, rows),
                         keep, static_cast<Evaluator::Goal>(goal));
    *results = new Handle<Document>(Document{std::move(header), std::move(chunks)});
  });
}

RINGSMITH_API int ringsmith_run(Handle<Evaluator> *evaluator, const void *const *inputs,
                                int64_t rows, void *const *outputs, const char **warning) {
  return guard([&] {
    Evaluator &program = evaluator->value;
    std::string text;
    exportArrays(program.run(importInputs<Array>(program.manifest(), inputs, rows), &text),
                 outputs);
    *warning = returnText(std::move(text));
  });
}

RINGSMITH_API int ringsmith_simulate(const Handle<Evaluator> *evaluator, const void *const *inputs,
                                     int64_t rows, void *const *outputs, const char **warning) {
  return guard([&] {
    const Evaluator &program = evaluator->value;
    std::string text;
    exportArrays(program.simulate(importInputs<Array>(program.manifest(), inputs, rows), &text),
                 outputs);
    *warning = returnText(std::move(text));
  });
}

RINGSMITH_API int ringsmith_benchmark(Handle<Evaluator> *evaluator, int64_t repeats,
                                      double *seconds) {
  return guard([&] { std::ranges::copy(evaluator->value.benchmark(repeats), seconds); });
}

/// As `ringsmith_evaluate`, but from files and to a scratch file, a chunk at a time.
RINGSMITH_API int ringsmith_evaluate_files(Handle<Evaluator> *evaluator,
                                           const Handle<Document> *key, const char *const *paths,
                                           int64_t count, const void *const *inputs, int64_t rows,
                                           const char *results) {
  return guard([&] {
    std::list<ByteSource> files;
    std::list<DocumentReader> readers;
    std::vector<Source> sources;
    for (const char *path : std::span(paths, count))
      sources.push_back(readers.emplace_back(files.emplace_back(path)).source());
    Evaluator &program = evaluator->value;
    // It is empty, and ext4 would write a file that had been truncated out to the disk.
    std::ofstream file(results, std::ios::binary | std::ios::app);
    DocumentWriter writer(program.check(key->value.header, sources), [&](auto bytes) {
      if (!file.write(reinterpret_cast<const char *>(bytes.data()), std::ssize(bytes)).flush())
        throw Error(Error::Kind::Resource,
                    "cannot write the results: " + std::generic_category().message(errno));
    });
    // A file starts with the chunk that has no rows. Any that are found before it wait.
    std::vector<SharedChunk> waiting;
    bool isStarted = false;
    const auto write = [&](const SharedChunk &chunk) {
      if (!isStarted && chunk->rows != 0)
        return waiting.push_back(chunk);
      isStarted = true;
      writer.write(*chunk);
      for (const SharedChunk &early : std::exchange(waiting, {}))
        writer.write(*early);
    };
    program.evaluate(key->value, sources, importInputs<Array>(program.manifest(), inputs, rows),
                     write);
    writer.finish();
  });
}

} // namespace ringsmith::api
