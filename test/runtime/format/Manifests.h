// Small manifests for tests, with one input and one output of the same form.

#pragma once

#include "runtime/encoding/Roots.h"
#include "runtime/format/Manifest.h"
#include "runtime/math/Error.h"
#include "runtime/math/Primes.h"

#include <gtest/gtest.h>

#include <bit>

namespace ringsmith::test {

using enum SchemeKind;

/// Tests run in the project's root.
inline constexpr const char *format1Samples = "test/client/format1";

/// Four primes in Q, in two digits, and two in P.
inline const Gadget wholeGadget{{0, 4}, {4, 6}, {2, 4}};

/// It has one key, with `wholeGadget`. The port is a vector of `extent` values.
inline Manifest manifestFor(SchemeKind scheme, Ring ring, PlainSpace plain, ValueType type,
                            int64_t extent) {
  ring.primes = transformPrimes(ring.length(), 6);
  const Port port{
      "x", type, {extent}, false, {Placement::field(0, plain.slotBits)}, {{0, 4}, {0x1p50, 1}}, {}};
  Input input{port, false, {}, {}, {}, {}, {}, {}, {}};
  if (type.kind <= ValueType::Kind::Integer)
    input = {port, false, {1}, {-100}, {100}, {}, {}, {}, {}};
  const Output output{port,
                      plain.exact() ? 63 : 7,
                      plain.exact() ? static_cast<int32_t>(std::bit_width(plain.modulus)) + 24
                                    : -30,
                      0,
                      {},
                      {},
                      {},
                      {}};
  return {{scheme, ring, 2, plain},
          {input},
          {output},
          Structure::Value,
          {},
          {{relinearizationKey, wholeGadget}},
          {},
          {}};
}

inline Manifest asVersion1(Manifest manifest) {
  manifest.version1 = {wholeGadget.digitEnds, "rows"};
  return manifest;
}

inline Manifest realManifest(int64_t extent = 5, uint32_t degree = 16) {
  const uint32_t slotBits = std::countr_zero(degree) - 1;
  return manifestFor(Ckks, {degree, 0, Transform::Ntt, {}}, {0, slotBits}, {}, extent);
}

inline Manifest integerManifest(int64_t extent = 5) {
  return manifestFor(Bfv, {16, 0, Transform::Ntt, {}}, {65537, 4}, {ValueType::Kind::Integer},
                     extent);
}

/// Whether `body` throws an error of this kind, whose message contains `text`.
inline testing::AssertionResult fails(Error::Kind kind, std::string_view text, auto body) {
  try {
    body();
  } catch (const Error &error) {
    if (error.kind == kind && std::string_view(error.what()).find(text) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "threw: " << error.what();
  }
  return testing::AssertionFailure() << "did not throw: " << text;
}

} // namespace ringsmith::test
