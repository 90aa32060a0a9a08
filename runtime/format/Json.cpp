#include "runtime/format/Json.h"

#include "runtime/format/Fields.h"
#include "runtime/format/Validate.h"
#include "runtime/format/Version1.h"
#include "runtime/math/Sodium.h"

namespace ringsmith::json {

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

static void fields(Is<Parameters> auto &parameters, auto &field) {
  field("scheme", parameters.scheme);
  field("ring_degree", parameters.ring.degree);
  field("cyclotomic", parameters.ring.cyclotomic);
  field("transform", parameters.ring.transform);
  field("primes", parameters.ring.primes);
  field("special_primes", parameters.specialPrimes);
  field("plain_modulus", parameters.plain.modulus);
  field("slot_bits", parameters.plain.slotBits);
  field("polynomial_length", parameters.plain.polynomialLength);
  field("sparse_weight", parameters.sparseWeight);
  field("security", parameters.security);
}

static void fields(Is<Window> auto &window, auto &field) {
  field("first", window.first);
  field("end", window.end);
}

static void fields(Is<Level> auto &level, auto &field) {
  field("primes", level.primes);
  field("scale", level.scale.real);
  field("factor", level.scale.factor);
}

static void fields(Is<SwitchingKey> auto &key, auto &field) {
  field("galois", key.galois);
  field("primes", key.gadget.primes);
  field("special", key.gadget.special);
  field("digit_ends", key.gadget.digitEnds);
  field("from", key.from);
  field("to", key.to);
}

static void fields(Is<ValueType> auto &type, auto &field) {
  field("kind", type.kind);
  field("modulus", type.modulus);
  field("length", type.length);
}

static void portFields(auto &port, auto &field) {
  field("name", port.name);
  field("type", port.type);
  field("shape", port.shape);
  field("any_rows", port.anyRows);
  field("layout", port.layout);
  field("paired_axis", port.pairedAxis, IfAny{});
  fields(port.level, field);
}

static void fields(Is<SentRun> auto &run, auto &field) {
  field("count", run.count);
  field("primes", run.primes);
}

static void fields(Is<Input> auto &input, auto &field) {
  portFields(input, field);
  field("public", input.isPublic);
  field("range_shape", input.rangeShape);
  field("low", input.low);
  field("high", input.high);
  field("clip", input.clip, IfAny{});
  field("columns", input.columns, IfAny{});
  field("sent", input.sent, IfAny{});
  field("unused", input.unused, IfAny{});
}

static void fields(Is<Limits> auto &limits, auto &field) {
  field("low", limits.low);
  field("high", limits.high);
  field("overshoot", limits.overshoot);
}

static void fields(Is<Output> auto &output, auto &field) {
  portFields(output, field);
  field("bound_bits", output.boundBits);
  field("noise_bits", output.noiseBits);
  field("flooding", output.flooding);
  field("limits", output.limits, IfAny{});
  field("witness", output.witness, IfAny{});
  field("rounds", output.rounds, IfAny{});
  field("high_word", output.highWord, IfAny{});
}

static void fields(Is<Tally> auto &tally, auto &field) {
  field("rows", tally.rows);
  field("chunks", tally.chunks);
}

static void commonFields(auto &record, auto &field) {
  field("parameters", record.parameters);
  field("inputs", record.inputs);
  field("outputs", record.outputs);
  field("keys", record.keys);
}

static void fields(Is<Manifest> auto &manifest, auto &field) {
  commonFields(manifest, field);
  field("structure", manifest.structure);
  field("guarantee", manifest.guarantee, IfAny{});
  field("levels", manifest.levels);
}

static void fields(Is<Header> auto &header, auto &field) {
  commonFields(header, field);
  field("seeded", header.seeded);
  field("program", header.program, IfAny{});
  field("round", header.round, IfAny{});
  field("subtotal", header.subtotal, IfAny{});
}

} // namespace ringsmith::json

namespace ringsmith {
namespace {

using json::Json;

constexpr std::string_view manifestFormat = "ringsmith-manifest";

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

/// Programs print one double in many ways, so whole ones become integers, and others their bits.
void respellDoubles(Json &tree) {
  if (tree.is_structured()) {
    std::ranges::for_each(tree, respellDoubles);
  } else if (tree.is_number_float()) {
    const auto value = tree.get<double>();
    tree = json::isWhole(value) ? Json(static_cast<int64_t>(value))
                                : Json(std::to_string(std::bit_cast<uint64_t>(value)));
  }
}

Digest hash(std::string_view text) {
  Digest digest;
  startSodium();
  crypto_generichash(digest.data(), digest.size(), reinterpret_cast<const uint8_t *>(text.data()),
                     text.size(), nullptr, 0);
  return digest;
}

/// It is taken from what the fields mean, so no way of formatting them changes it.
std::string digestOf(const Manifest &manifest) {
  Json tree = json::write(manifest);
  respellDoubles(tree);
  return hexadecimal(hash(tree.dump()));
}

Json treeOf(const Header &header) {
  const Json tree = json::write(header);
  return header.version1 ? version1::downgrade(tree, *header.version1) : tree;
}

} // namespace

std::string writeManifest(const Manifest &manifest) {
  Json tree = json::write(manifest);
  if (manifest.version1)
    tree = version1::downgrade(tree, *manifest.version1);
  else
    tree["digest"] = digestOf(manifest);
  tree["format"] = manifestFormat;
  tree["version"] = manifest.version1 ? 1 : formatVersion;
  tree["insecure"] = manifest.parameters.security == 0;
  return tree.dump(1);
}

Manifest readManifest(std::string_view text) try {
  Json tree = parse(text);
  requireFormat(tree.contains("format") && tree["format"] == manifestFormat &&
                    tree.contains("version"),
                "it is not a Ringsmith manifest");
  tree.erase("format");
  const auto version = json::take<uint32_t>(tree, "version");
  requireFormat(version == 1 || version == formatVersion,
                "it has format version " + std::to_string(version) +
                    ", and this release reads up to " + std::to_string(formatVersion) +
                    "; upgrade Ringsmith");
  const bool insecure = json::take<bool>(tree, "insecure");

  Manifest manifest;
  std::string digest;
  if (version == 1)
    manifest.version1 = version1::upgrade(tree);
  else
    digest = json::take<std::string>(tree, "digest");
  json::read(tree, manifest, "manifest");
  // A broken rule says more than a wrong digest, so it comes first.
  validate(manifest);
  requireFormat(version == 1 || digest == digestOf(manifest),
                "it is damaged: its fields do not match its digest; get a new copy");
  requireFormat(insecure == (manifest.parameters.security == 0),
                "it is damaged: 'insecure' does not match 'security'");
  return manifest;
} catch (const Error &error) {
  throw Error(error.kind, std::string("invalid manifest: ") + error.what());
}

Digest digestOfParameters(const Header &header) {
  return hash(treeOf(header)["parameters"].dump());
}

std::string writeHeader(const Header &header) { return treeOf(header).dump(); }

Header readHeader(uint32_t version, DocumentKind kind, const KeySetId &keySet,
                  std::string_view text) {
  Header header;
  header.kind = kind;
  header.keySet = keySet;
  Json tree = parse(text);
  if (version == 1)
    header.version1 = version1::upgrade(tree);
  json::read(tree, header, "header");
  validate(header);
  return header;
}

} // namespace ringsmith
