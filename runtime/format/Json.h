// The JSON inside files. That of manifests is declared beside them.

#pragma once

#include "runtime/format/Document.h"

namespace ringsmith {

/// Longer manifests and headers are refused.
inline constexpr size_t maxJsonBytes = size_t{1} << 26;

/// The version of new manifests, keys and ciphertexts.
inline constexpr uint32_t formatVersion = 2;

using Digest = std::array<uint8_t, 32>;

/// BLAKE2b-256 of the header's `parameters`, as `writeHeader` spells them.
Digest digestOfParameters(const Header &header);

/// All of a header but its version, its kind and its key set.
std::string writeHeader(const Header &header);
Header readHeader(uint32_t version, DocumentKind kind, const KeySetId &keySet,
                  std::string_view json);

} // namespace ringsmith
