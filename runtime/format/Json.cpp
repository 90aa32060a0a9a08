// Each record lists its fields once, in `fields`, for both the reader and the writer.

#include "runtime/format/Json.h"

#include "runtime/format/Validate.h"
#include "runtime/math/Error.h"

#include <nlohmann/json.hpp>

#include <utility>

namespace ringsmith {
namespace {

using Json = nlohmann::json;

constexpr uint32_t manifestVersion = 1;
constexpr std::string_view manifestFormat = "ringsmith-manifest";

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

std::vector<std::string_view> names(Transform /*tag*/) { return {"ntt", "dgt"}; }
std::vector<std::string_view> names(ValueType::Kind /*tag*/) {
  return {"real", "complex", "integer", "bit", "modular", "polynomial"};
}

void fields(Is<Parameters> auto &parameters, auto &field) {
  field("scheme", parameters.scheme);
  field("ring_degree", parameters.ring.degree);
  field("cyclotomic", parameters.ring.cyclotomic);
  field("transform", parameters.ring.transform);
  field("primes", parameters.ring.primes);
  field("special_primes", parameters.specialPrimes);
  field("digit_ends", parameters.digitEnds);
  field("plain_modulus", parameters.plain.modulus);
  field("slot_bits", parameters.plain.slotBits);
  field("polynomial_length", parameters.plain.polynomialLength);
  field("security", parameters.security);
}

void fields(Is<ValueType> auto &type, auto &field) {
  field("kind", type.kind);
  field("modulus", type.modulus);
  field("length", type.length);
}

void fields(Is<Placement> auto &placement, auto &field) {
  field("shift", placement.shift);
  field("bits", placement.bits);
}

void levelFields(auto &level, auto &field) {
  field("primes", level.primes);
  field("scale", level.scale.real);
  field("factor", level.scale.factor);
}

void portFields(auto &port, auto &field) {
  field("name", port.name);
  field("type", port.type);
  field("shape", port.shape);
  field("any_rows", port.anyRows);
  field("layout", port.layout);
  levelFields(port, field);
}

void fields(Is<Level> auto &level, auto &field) { levelFields(level, field); }

void fields(Is<Input> auto &input, auto &field) {
  portFields(input, field);
  field("public", input.isPublic);
  field("range_shape", input.rangeShape);
  field("low", input.low);
  field("high", input.high);
}

void fields(Is<Limits> auto &limits, auto &field) {
  field("low", limits.low);
  field("high", limits.high);
  field("overshoot", limits.overshoot);
}

void fields(Is<Output> auto &output, auto &field) {
  portFields(output, field);
  field("bound_bits", output.boundBits);
  field("noise_bits", output.noiseBits);
  field("flooding", output.flooding);
  field("limits", output.limits);
}

void commonFields(auto &record, auto &field) {
  field("parameters", record.parameters);
  field("inputs", record.inputs);
  field("outputs", record.outputs);
  field("keys", record.keys);
}

void fields(Is<Manifest> auto &manifest, auto &field) {
  commonFields(manifest, field);
  field("structure", manifest.structure);
  field("levels", manifest.levels);
  field("packing", manifest.packing);
}

void fields(Is<Header> auto &header, auto &field) {
  commonFields(header, field);
  field("seeded", header.seeded);
}

template <typename T>
constexpr bool isList = false;
template <typename T>
constexpr bool isList<std::vector<T>> = true;

template <typename T>
constexpr bool isOptional = false;
template <typename T>
constexpr bool isOptional<std::optional<T>> = true;

template <typename T>
Json write(const T &value) {
  if constexpr (std::same_as<T, long double>) {
    const bool whole = value >= -0x1p63L && value < 0x1p63L && value == std::floor(value);
    return whole ? Json(static_cast<int64_t>(value)) : Json(static_cast<double>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names(value)[static_cast<size_t>(value)];
  } else if constexpr (isList<T>) {
    Json list = Json::array();
    for (const auto &element : value)
      list.push_back(write(element));
    return list;
  } else {
    Json object;
    auto field = [&](const char *name, const auto &member) {
      if constexpr (!isOptional<std::remove_cvref_t<decltype(member)>>)
        object[name] = write(member);
      else if (member)
        object[name] = write(*member);
    };
    fields(value, field);
    return object;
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
    const std::vector<std::string_view> choices = names(value);
    const auto choice = std::ranges::find(choices, text);
    expect(choice != choices.end());
    value = static_cast<T>(choice - choices.begin());
  } else if constexpr (isOptional<T>) {
    read(json, value.emplace(), name);
  } else if constexpr (isList<T>) {
    expect(json.is_array());
    for (const Json &element : json)
      read(element, value.emplace_back(), name);
  } else {
    expect(json.is_object());
    auto field = [&](const char *key, auto &member) {
      if (json.contains(key))
        read(json[key], member, key);
      else if (!isOptional<std::remove_cvref_t<decltype(member)>>)
        throw Error(Error::Kind::Format, "'" + std::string(key) + "' is missing");
    };
    fields(value, field);
  }
}

/// Refuses deep nesting before the text becomes a tree.
class DepthLimit : public nlohmann::json_sax<Json> {
public:
  bool null() override { return false; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string & /*text*/) override { return true; }
  bool string(std::string & /*value*/) override { return true; }
  bool binary(binary_t & /*value*/) override { return false; }
  bool key(std::string & /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return ++depth <= 8; }
  bool start_array(size_t /*size*/) override { return ++depth <= 8; }
  bool end_object() override { return depth-- > 0; }
  bool end_array() override { return depth-- > 0; }
  bool parse_error(size_t /*position*/, const std::string & /*token*/,
                   const Json::exception & /*error*/) override {
    return false;
  }

private:
  int depth = 0;
};

// The parser's own messages quote the text, which may be a secret key given by mistake.
Json parse(std::string_view text) {
  if (text.size() > maxJsonBytes)
    throw Error(Error::Kind::Format, "it is longer than 64 MiB");
  DepthLimit limit;
  if (text.find('\0') != std::string_view::npos || !Json::sax_parse(text, &limit))
    throw Error(Error::Kind::Format, "it is cut short, or not JSON of the expected form");
  return Json::parse(text);
}

} // namespace

std::string writeManifest(const Manifest &manifest) {
  Json json = write(manifest);
  json["format"] = manifestFormat;
  json["version"] = manifestVersion;
  json["insecure"] = manifest.parameters.security == 0;
  return json.dump(1);
}

Manifest readManifest(std::string_view text) try {
  const Json json = parse(text);
  if (!json.contains("format") || json["format"] != manifestFormat || !json.contains("version"))
    throw Error(Error::Kind::Format, "it is not a Ringsmith manifest");
  uint32_t version = 0;
  read(json["version"], version, "version");
  if (version != manifestVersion)
    throw Error(Error::Kind::Format, "it has format version " + std::to_string(version) +
                                         ", and this release reads version 1; upgrade Ringsmith");
  Manifest manifest;
  read(json, manifest, "manifest");
  validate(manifest);
  return manifest;
} catch (const Error &error) {
  throw Error(error.kind, std::string("invalid manifest: ") + error.what());
}

std::string writeParameters(const Parameters &parameters) { return write(parameters).dump(); }

std::string writeHeader(const Header &header) { return write(header).dump(); }

Header readHeader(DocumentKind kind, const KeySetId &keySet, std::string_view text) {
  Header header;
  header.kind = kind;
  header.keySet = keySet;
  read(parse(text), header, "header");
  validate(header);
  return header;
}

} // namespace ringsmith
