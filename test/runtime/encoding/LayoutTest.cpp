#include "runtime/encoding/Packing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>
#include <random>

namespace ringsmith {
namespace {

constexpr int32_t none = Placement::none;
constexpr uint32_t slotBits = 5;

struct Place {
  int64_t ciphertext = 0;
  uint32_t slot = 0;
};

/// Deals out the bits of an index one by one.
Place placeOf(const Placement &placement, int64_t index) {
  Place place;
  for (size_t bit = 0, spare = 0; bit < 16; ++bit) {
    const int64_t value = index >> bit & 1;
    if (bit < placement.bits.size() && placement.bits[bit] != none)
      place.slot |= value << placement.bits[bit];
    else
      place.ciphertext |= value << spare++;
  }
  return place;
}

Layout randomLayout(std::mt19937 &random) {
  std::vector<int32_t> bits{0, 1, 2, 3, 4, none, none, none};
  std::ranges::shuffle(bits, random);
  return {{{bits.begin(), bits.begin() + random() % 5}}, {{bits.end() - random() % 5, bits.end()}}};
}

TEST(Layout, FollowsItsExample) {
  const Placement placement{{3, none, 0}};
  EXPECT_EQ(placement.slot(0b1101), 0b1001U);
  EXPECT_EQ(placement.ciphertext(0b1101), 0b10);
  EXPECT_EQ(placement.index(0b10, 0b1111), 0b1101);
  EXPECT_EQ(placement.mask(), 0b1001U);
}

TEST(Layout, PlacesEachIndexAndCountsCiphertexts) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Placement placement = randomLayout(random).front();
    int64_t ciphertexts = 0;
    for (int64_t index = 0; index < 70; ++index) {
      const Place place = placeOf(placement, index);
      ASSERT_EQ(placement.slot(index), place.slot);
      ASSERT_EQ(placement.ciphertext(index), place.ciphertext);
      ASSERT_EQ(placement.index(place.ciphertext, place.slot), index);
      ciphertexts = std::max(ciphertexts, place.ciphertext + 1);
      ASSERT_EQ(placement.ciphertexts(index + 1), ciphertexts);
      ASSERT_EQ(placement.pads(index + 1),
                ciphertexts << std::popcount(placement.mask()) > index + 1);
    }
  }
}

TEST(Layout, PackingPutsEachElementInItsSlotsAndPadsTheRest) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const Layout layout = randomLayout(random);
    ASSERT_TRUE(isSound(layout, slotBits));
    const Shape shape{1 + static_cast<int64_t>(random() % 20),
                      1 + static_cast<int64_t>(random() % 20)};
    std::map<std::pair<int64_t, uint32_t>, int64_t> elements;
    for (int64_t element = 0; element < shape[0] * shape[1]; ++element) {
      const Place row = placeOf(layout[0], element / shape[1]);
      const Place column = placeOf(layout[1], element % shape[1]);
      elements[{row.ciphertext * layout[1].ciphertexts(shape[1]) + column.ciphertext,
                row.slot | column.slot}] = element;
    }
    for (int64_t ciphertext = 0; ciphertext < ciphertextCount(shape, layout); ++ciphertext) {
      const std::vector<int64_t> positions = Packing{shape, layout, shape}.positions(ciphertext);
      for (uint32_t slot = 0; slot < 1U << slotBits; ++slot) {
        const auto found = elements.find({ciphertext, slot & slotMask(layout)});
        ASSERT_EQ(positions[slot % positions.size()],
                  found == elements.end() ? Packing::padding : found->second);
      }
    }
  }
}

TEST(Layout, IsUnsoundWithASharedOrAnAbsentBit) {
  EXPECT_FALSE(isSound(Layout{{{0, 1}}, {{1}}}, slotBits));
  EXPECT_FALSE(isSound(Layout{{{5}}}, slotBits));
  EXPECT_FALSE(isSound(Layout{{{-2}}}, slotBits));
}

} // namespace
} // namespace ringsmith
