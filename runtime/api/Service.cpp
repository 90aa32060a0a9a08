// What a service and its clients need beyond `Programs.cpp`: the most that a manifest allows.

#include "runtime/api/Objects.h"
#include "runtime/client/Client.h"
#include "runtime/format/File.h"

#include <algorithm>

namespace ringsmith::api {

/// The size of a file of this kind that has no seeds, all of the manifest's entries with all their
/// residues, and `rows` rows.
RINGSMITH_API int ringsmith_largest_file(const Handle<Client> *client, int64_t kind, int64_t rows,
                                         int64_t *size) {
  return guard([&] {
    const Manifest &manifest = client->value.manifest;
    Header header = headerFor(static_cast<DocumentKind>(kind), {}, manifest);
    if (header.kind == DocumentKind::EvaluationKey)
      header.keys = manifest.keys;
    if (header.kind == DocumentKind::Results)
      header.outputs = manifest.outputs;
    for (const Input &input : manifest.inputs)
      if (header.kind == DocumentKind::Inputs && !input.isPublic)
        header.inputs.emplace_back(input).sent.clear();
    const int64_t chunk = header.chunkRows();
    *size = static_cast<int64_t>(fileSize(header, chunk != 0 ? (rows + chunk - 1) / chunk : 0));
  });
}

/// Checks that an evaluation key suits the manifest, and leaves out the switching keys that only
/// other programs need. If there are none, the result shares the memory of `key`.
RINGSMITH_API int ringsmith_needed_keys(const Handle<Client> *client, const Handle<Document> *key,
                                        Object **needed) {
  return guard([&] {
    const Manifest &manifest = client->value.manifest;
    const Header &given = key->value.header;
    requireKind(given, DocumentKind::EvaluationKey);
    given.requireParameters(manifest.parameters);
    Document document = key->value;
    if (given.keys != manifest.keys) {
      document.header.keys = manifest.keys;
      auto chunk = std::make_shared<Chunk>(document.header, 0);
      for (size_t index = 0; index < manifest.keys.size(); ++index) {
        const auto held = std::ranges::find(given.keys, manifest.keys[index]);
        if (held == given.keys.end())
          throw Error(Error::Kind::KeyMismatch,
                      given.describe() + " lacks a key that this program needs; make new keys "
                                         "from its manifest");
        const Block &block = key->value.block(held - given.keys.begin());
        chunk->blocks[index].seed = block.seed;
        std::ranges::copy(block.words(), chunk->blocks[index].words().begin());
      }
      document.chunks = {std::move(chunk)};
    }
    *needed = new Handle<Document>(std::move(document));
  });
}

} // namespace ringsmith::api
