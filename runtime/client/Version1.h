// A manifest of format version 1 has no digest, but results repeat its outputs.

#pragma once

#include "runtime/format/Document.h"
#include "runtime/math/Error.h"

#include <cmath>

namespace ringsmith::version1 {

/// Flooding is the one field whose damage would change a result without failing another check.
inline void requireSameFlooding(const Manifest &manifest, const Header &results) {
  for (size_t index = 0; index < manifest.outputs.size(); ++index) {
    const Output &output = manifest.outputs[index];
    // A retrained program may flood otherwise. Then the manifest vouches for itself, since its
    // compiler bounded the noise by sixteen deviations of the flooding.
    const bool vouched = output.flooding == std::ldexp(1.0 / 16, output.noiseBits);
    if (!vouched && output.flooding != results.outputs[index].flooding)
      throw Error(Error::Kind::Format,
                  "the manifest and the results differ in the flooding of output '" + output.name +
                      "': the manifest is damaged, or its program had another share_results");
  }
}

} // namespace ringsmith::version1
