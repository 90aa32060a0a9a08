// The JSON inside files. That of manifests is declared beside them.

#pragma once

#include "runtime/format/Document.h"

namespace ringsmith {

/// Longer manifests and headers are refused.
inline constexpr size_t maxJsonBytes = size_t{1} << 26;

/// Equal parameters give equal text.
std::string writeParameters(const Parameters &parameters);

/// All of a header but its kind and key set.
std::string writeHeader(const Header &header);
Header readHeader(DocumentKind kind, const KeySetId &keySet, std::string_view json);

} // namespace ringsmith
