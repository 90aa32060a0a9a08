// The rules that a manifest or a header obeys, so that nothing later need distrust it.

#pragma once

#include "runtime/format/Document.h"

namespace ringsmith {

/// These throw an `Error` of kind `Format` that names the broken rule.
void validate(const Manifest &manifest);
void validate(const Header &header);

} // namespace ringsmith
