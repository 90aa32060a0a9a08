#include "runtime/format/Bitstream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace ringsmith {
namespace {

// Short rows take the portable code, and long ones the vector code.
TEST(Bitstream, MatchesABitByBitCopy) {
  std::mt19937 random(1);
  for (unsigned bits = 1; bits <= 32; bits += bits == 30 ? 2 : 1)
    for (const size_t count : {8, 128, 1024}) {
      std::vector<uint32_t> words(count);
      std::vector<std::byte> expected(count * bits / 8);
      for (size_t i = 0; i < count; ++i) {
        words[i] = random() >> (32 - bits);
        for (size_t bit = 0, at = i * bits; bit < bits; ++bit, ++at)
          expected[at / 8] |= std::byte((words[i] >> bit & 1) << at % 8);
      }

      std::vector<std::byte> stream(expected.size() + streamSlack, std::byte{0xFF});
      packWords(words, bits, stream.data());
      ASSERT_TRUE(std::ranges::equal(std::span(stream).first(expected.size()), expected)) << bits;
      std::ranges::fill(std::span(stream).last(streamSlack), std::byte{0xFF});
      std::vector<uint32_t> found(count);
      EXPECT_EQ(unpackWords(stream.data(), bits, found), std::ranges::max(words));
      ASSERT_EQ(found, words) << bits;
    }
}

} // namespace
} // namespace ringsmith
