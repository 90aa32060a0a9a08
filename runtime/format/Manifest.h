// What a client must know of a program: parameters, inputs, outputs and keys, but no constants.

#pragma once

#include "runtime/encoding/Layout.h"
#include "runtime/format/Parameters.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>

namespace ringsmith {

struct ValueType {
  enum class Kind : uint8_t { Real, Complex, Integer, Bit, Modular, Polynomial };

  Kind kind = Kind::Real;
  /// Of modular values and polynomials. It need not be the plaintext modulus: they may travel as
  /// integers, which decryption reduces.
  uint64_t modulus = 0;
  /// Of polynomials. Users' arrays hold the coefficients on one more axis than `Port::shape`.
  uint32_t length = 0;

  bool operator==(const ValueType &) const = default;
};

constexpr auto namesOf(ValueType::Kind /*tag*/) {
  return std::array{"real", "complex", "integer", "bit", "modular", "polynomial"};
}

/// An input or an output.
struct Port {
  std::string name;
  ValueType type;
  /// If `anyRows`, the first extent is that of one chunk. The last chunk is filled by repeating a
  /// row, since zeros may be out of range.
  Shape shape;
  bool anyRows = false;
  /// The rest describes ciphertexts, and so not a public input.
  Layout layout;
  Level level;

  /// Of a real input under CKKS: elements 2j and 2j + 1 along this axis, which is not free, are the
  /// real and the imaginary part of one slot. `layout` then places those pairs.
  std::optional<uint32_t> pairedAxis;

  /// The shape that `layout` places.
  Shape packedShape() const {
    Shape packed = shape;
    if (pairedAxis)
      packed[*pairedAxis] = (packed[*pairedAxis] + 1) / 2;
    return packed;
  }
  int64_t ciphertexts() const { return ciphertextCount(packedShape(), layout); }
  bool operator==(const Port &) const = default;
};

/// Some adjacent ciphertexts of an input, and the primes of theirs that the program reads.
struct SentRun {
  int64_t count = 0;
  Window primes;

  bool operator==(const SentRun &) const = default;
};

struct Input : Port {
  bool isPublic = false;
  /// The range of reals and integers, as arrays of `rangeShape`, which has the input's rank and
  /// broadcasts to it. For complex values, `high` bounds the modulus. A long double holds any
  /// int64.
  Shape rangeShape;
  std::vector<long double> low, high;
  /// If true, values outside the range are clamped to it, and not refused.
  std::optional<bool> clip;
  /// The names along the last axis, if it has any.
  std::vector<std::string> columns;
  /// Files hold only these rows, as when each round key of a cipher meets a lower level. The runs
  /// cover all its ciphertexts, or there are none and all rows are sent.
  std::vector<SentRun> sent;
  /// If true, only another program of the same key set reads it. Clients encrypt it all the same.
  std::optional<bool> unused;
};

/// The two public inputs of a program that pools rows, which the evaluator supplies itself. The
/// first is the number of all rows, and its range is what the program takes. The second has a bit
/// for each row of a chunk, which is 0 in those that only fill the chunk up.
inline constexpr std::string_view rowCountName = "#rows", rowMaskName = "#mask";

/// Each party's last chunk may be partly filled, and brings the noise of a full one.
inline constexpr int64_t mostParties = 1024;

/// The most chunks that so many rows may come in.
inline int64_t mostChunks(int64_t rows, int64_t chunkRows) {
  return std::min(rows, rows / chunkRows + mostParties);
}

/// The true values of a real result lie in [low, high], and decryption clamps them to it. Before
/// noise, the computed ones pass it by `overshoot` at most.
struct Limits {
  double low = 0, high = 0, overshoot = 0;
};

struct Output : Port {
  /// No value that decryption finds, before it reduces one, exceeds 2^boundBits in magnitude.
  int32_t boundBits = 0;
  /// The noise stays under 2^noiseBits: in a decoded slot if approximate, else in v (see `Scale`).
  int32_t noiseBits = 0;
  /// The deviation of the Gaussian noise that decryption adds to each slot, for `share_results`.
  double flooding = 0;
  std::optional<Limits> limits;
  /// The number of an assumption, if this is no result but its witness. Then no slot exceeds 1 in
  /// magnitude unless that is broken. Witnesses come after the results, and have no names.
  std::optional<uint32_t> witness;
  /// If it comes back as the input of its name: the most evaluations in a row.
  std::optional<int64_t> rounds;
  /// It counts in units of 2^32, and belongs to the output before it. No modulus holds all of
  /// int64.
  std::optional<bool> highWord;
};

/// The results among `outputs`.
inline std::span<const Output> resultsAmong(std::span<const Output> outputs) {
  return {outputs.begin(),
          std::ranges::find_if(outputs, [](const Output &own) { return own.witness.has_value(); })};
}

/// What stands behind the tolerance: a proof for every input, or measurements on samples.
enum class Guarantee : uint8_t { Proved, Calibrated };

constexpr auto namesOf(Guarantee /*tag*/) { return std::array{"proved", "calibrated"}; }

/// How a circuit returns its outputs.
enum class Structure : uint8_t { Value, Tuple, Dict };

constexpr auto namesOf(Structure /*tag*/) { return std::array{"value", "tuple", "dict"}; }

/// What format version 1 says beside the rest: the digits that all keys share, and a name for the
/// layouts, which only the first release reads.
struct Version1 {
  std::vector<uint32_t> digitEnds;
  std::string packing;
};

struct Manifest {
  Parameters parameters;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  Structure structure = Structure::Value;
  /// It is proved unless this says otherwise.
  std::optional<Guarantee> guarantee;
  std::vector<SwitchingKey> keys;
  /// From the bottom up. A later program that takes the same keys and ciphertexts keeps to these.
  std::vector<Level> levels;
  /// The clients of such a manifest make files of that version, which its executable can read.
  std::optional<Version1> version1;

  /// The rows of one chunk, or 0 if no input takes any number of rows.
  int64_t chunkRows() const {
    for (const Input &input : inputs)
      if (input.anyRows)
        return input.shape.front();
    return 0;
  }

  /// The position of an input, or the number of inputs if none has that name.
  size_t indexOf(std::string_view name) const {
    return std::ranges::find(inputs, name, &Input::name) - inputs.begin();
  }
  /// Whether it reduces over the free axis.
  bool pools() const { return indexOf(rowCountName) < inputs.size(); }
  /// The most evaluations in a row, or 0 if it carries no state.
  int64_t rounds() const {
    for (const Output &output : outputs)
      if (output.rounds)
        return *output.rounds;
    return 0;
  }
};

/// Deterministic JSON, in the manifest's own version. Throws an `Error` of kind `Format` if that is
/// version 1, and the manifest has levels, layouts or keys that version 1 cannot describe.
std::string writeManifest(const Manifest &manifest);

/// Trusts nothing: throws an `Error` of kind `Format` unless the manifest is sound, undamaged
/// and as secure as it claims.
Manifest readManifest(std::string_view json);

} // namespace ringsmith
