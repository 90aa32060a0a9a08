// Feeds libFuzzer's bytes to each reader. Anything but an `Error` is a fault.

#include "runtime/client/Client.h"
#include "runtime/evaluator/Npy.h"
#include "runtime/format/File.h"
#include "runtime/format/Json.h"

#include <algorithm>

namespace ringsmith {
namespace {

bool isSmall(const Port &port) { return elementCount(port.shape) <= 256; }

/// A manifest that passes must also be safe to use.
void useManifest(std::string_view text) {
  const Manifest manifest = readManifest(text);
  writeManifest(manifest);
  if (manifest.parameters.ring.degree > 128 || !std::ranges::all_of(manifest.inputs, isSmall) ||
      !std::ranges::all_of(manifest.outputs, isSmall))
    return;
  const Client client(manifest, true, Target::Cpu);
  const KeySet keys = client.keygen();
  std::vector<std::optional<Array>> arrays;
  for (const Input &input : manifest.inputs)
    arrays.push_back(input.isPublic ? std::nullopt : std::optional(randomValues(input)));
  client.encrypt(keys.publicKey, arrays);
  client.encrypt(keys.secret, arrays);

  Document zeros{keys.secret.header, {}};
  zeros.header.kind = DocumentKind::Results;
  zeros.header.outputs = manifest.outputs;
  for (int64_t rows = 0; rows <= std::min<int64_t>(zeros.header.chunkRows(), 1); ++rows) {
    auto chunk = std::make_shared<Chunk>(zeros.header, rows);
    for (Block &block : chunk->blocks)
      std::ranges::fill(block.words(), 0);
    zeros.chunks.push_back(chunk);
  }
  client.decrypt(keys.secret, zeros);
}

void readNpy(ByteSource &bytes) {
  const Port port{"w", {ValueType::Kind::Integer}, {4, 2}, true, {}, {}};
  readPublicInput(bytes, {port, true, {1, 1}, {-9}, {9}, {}});
}

/// No mutation gets past a checksum, so headers are also read alone.
void readAnyHeader(std::string_view text) {
  const Header header =
      readHeader(1 + text.size() % 2, static_cast<DocumentKind>(text.size() % 5), {}, text);
  writeHeader(header);
  header.blocks(false);
  header.blocks(true);
}

void attempt(const std::function<void()> &read) {
  try {
    read();
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): a refusal is the right outcome.
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const std::string_view text(reinterpret_cast<const char *>(data), size);
  ByteSource document(std::as_bytes(std::span(text)));
  ByteSource array(std::as_bytes(std::span(text)));
  attempt([&] { useManifest(text); });
  attempt([&] { readAnyHeader(text); });
  attempt([&] { DocumentReader(document).readAll(); });
  attempt([&] { readNpy(array); });
  return 0;
}

} // namespace ringsmith
