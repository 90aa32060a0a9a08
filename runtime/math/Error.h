// The one exception of the runtime. Each kind is a Python class of the same name.

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ringsmith {

class Error : public std::runtime_error {
public:
  enum class Kind : uint8_t { Input = 1, Assumption, Decryption, KeyMismatch, Format, Resource };

  Error(Kind kind, const std::string &message) : std::runtime_error(message), kind(kind) {}

  Kind kind;
};

/// For what a file must hold to.
inline void requireFormat(bool holds, std::string_view fault) {
  if (!holds)
    throw Error(Error::Kind::Format, std::string(fault));
}

} // namespace ringsmith
