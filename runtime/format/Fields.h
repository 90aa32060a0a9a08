// Between records and JSON. A record lists its fields once, for both the reader and the writer, in
// a function `fields(record, field)` that calls `field(name, member)` for each.

#pragma once

#include "runtime/format/Manifest.h"
#include "runtime/math/Error.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

namespace ringsmith::json {

using Json = nlohmann::json;

/// Marks a field that is left out while it is empty. A release may add one without a new version
/// of the format: earlier releases still read the files that lack it, and refuse the others.
struct IfAny {};

template <typename T>
constexpr bool isList = false;
template <typename T>
constexpr bool isList<std::vector<T>> = true;

template <typename T>
constexpr bool isOptional = false;
template <typename T>
constexpr bool isOptional<std::optional<T>> = true;

inline bool isWhole(long double value) {
  return value >= -0x1p63L && value < 0x1p63L && value == std::floor(value);
}

template <typename T>
Json write(const T &value);
template <typename T>
void read(const Json &json, T &value, const char *name);

struct FieldWriter {
  void operator()(const char *name, const auto &member) { object[name] = write(member); }
  void operator()(const char *name, const auto &member, IfAny /*tag*/) {
    if constexpr (isOptional<std::remove_cvref_t<decltype(member)>>) {
      if (member)
        (*this)(name, *member);
    } else if (!member.empty()) {
      (*this)(name, member);
    }
  }

  Json object = Json::object();
};

struct FieldReader {
  void operator()(const char *name, auto &member) {
    if (!object.contains(name))
      throw Error(Error::Kind::Format, "'" + std::string(name) + "' is missing");
    read(object[name], member, name);
    known.emplace_back(name);
  }
  void operator()(const char *name, auto &member, IfAny /*tag*/) {
    if (object.contains(name))
      (*this)(name, member);
  }

  /// A field that this release does not know may change what the others mean.
  void refuseOthers() const {
    for (const auto &item : object.items())
      if (std::ranges::count(known, item.key()) == 0)
        throw Error(Error::Kind::Format,
                    "the field " + Json(item.key()).dump(-1, ' ', true).substr(0, 64) +
                        " is unknown: it is damaged, or needs a newer release of Ringsmith");
  }

  const Json &object;
  std::vector<std::string_view> known = {};
};

template <typename T>
Json write(const T &value) {
  if constexpr (std::same_as<T, long double>) {
    return isWhole(value) ? Json(static_cast<int64_t>(value)) : Json(static_cast<double>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return nameOf(value);
  } else if constexpr (std::same_as<T, Placement>) {
    return write(value.bits);
  } else if constexpr (isList<T>) {
    Json list = Json::array();
    for (const auto &element : value)
      list.push_back(write(element));
    return list;
  } else {
    FieldWriter field;
    fields(value, field);
    return std::move(field.object);
  }
}

/// Unlike the library's conversions, this never wraps or truncates a number.
template <typename T>
void read(const Json &json, T &value, const char *name) {
  const auto expect = [&](bool holds) {
    if (!holds)
      throw Error(Error::Kind::Format, "'" + std::string(name) + "' has an invalid value");
  };
  if constexpr (std::same_as<T, bool>) {
    expect(json.is_boolean());
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    expect(json.is_number_unsigned()
               ? std::in_range<T>(json.get<uint64_t>())
               : json.is_number_integer() && std::in_range<T>(json.get<int64_t>()));
    value = json.get<T>();
  } else if constexpr (std::is_floating_point_v<T>) {
    expect(json.is_number());
    value = json.get<T>();
  } else if constexpr (std::same_as<T, std::string>) {
    expect(json.is_string());
    value = json.get<std::string>();
  } else if constexpr (std::is_enum_v<T>) {
    std::string text;
    read(json, text, name);
    const auto choices = namesOf(value);
    const auto choice = std::ranges::find(choices, text);
    expect(choice != choices.end());
    value = static_cast<T>(choice - choices.begin());
  } else if constexpr (std::same_as<T, Placement>) {
    read(json, value.bits, name);
  } else if constexpr (isOptional<T>) {
    read(json, value.emplace(), name);
  } else if constexpr (isList<T>) {
    expect(json.is_array());
    for (const Json &element : json)
      read(element, value.emplace_back(), name);
  } else {
    expect(json.is_object());
    FieldReader field{json};
    fields(value, field);
    field.refuseOthers();
  }
}

/// Reads a field, and removes it.
template <typename T>
T take(Json &object, const char *name) {
  T value{};
  FieldReader{object}(name, value);
  object.erase(name);
  return value;
}

} // namespace ringsmith::json
