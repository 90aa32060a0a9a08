// Prices a request as its user does: the server's time, and that of its files on the wire.

#pragma once

#include "dialects/rlwe/Rules.h"

namespace ringsmith::rlwe {

/// Of the usual request: `rows=` rows, or else one chunk. Sizes leave the files' headers out.
struct Price {
  /// What the compiler minimizes: first how far it is over the user's limits, and then its time.
  std::pair<double, double> rank() const { return {std::max(excess, 1.0), seconds / rows}; }

  /// 1 if the circuit has no free axis.
  double rows = 1;
  double requestBytes = 0, responseBytes = 0, keyBytes = 0;
  /// `seconds` counts the kernels, the transfers, and a request's share of the keys.
  double kernelSeconds = 0, seconds = 0;
  /// The largest ratio of a size to its limit.
  double excess = 0;
};

Price priceOf(rs::CircuitOp circuit, const Rules &rules);

/// The chunks of the usual request.
int64_t chunksOf(rs::CircuitOp circuit);

/// In a file, where a seed stands for its second part.
double bytesOf(const SwitchingKey &key, const rs::Setting &setting);

/// Bytes a second to the card. The cost table counts that time.
inline constexpr double busBandwidth = 1e10;

/// What the link adds to a byte's way to the card. Files stream, so a link as fast as the bus adds
/// nothing.
double secondsPerByte(rs::OptionsAttr options);

/// The time of one request's share of what `work` keeps, and of the upload of `keyBytes`.
double sharedSeconds(const rs::Work &work, double keyBytes, rs::OptionsAttr options);

} // namespace ringsmith::rlwe
