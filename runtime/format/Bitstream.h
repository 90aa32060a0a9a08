// Words of a few bits each, laid end to end from the lowest bit of the first byte.
//
// At 5 bits, the words 1, 31, 2, ... start with the bytes 0b111'00001 and 0b?'00010'11.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ringsmith {

/// Both functions work on whole vectors, and so may touch this many bytes past a stream's end.
inline constexpr size_t streamSlack = 32;

/// `words` are a multiple of 8 in number, and each is under 2^bits. `bits` is 1 to 30, or 32.
void packWords(std::span<const uint32_t> words, unsigned bits, std::byte *stream);

/// The inverse. It returns the largest word.
uint32_t unpackWords(const std::byte *stream, unsigned bits, std::span<uint32_t> words);

} // namespace ringsmith
