#include "runtime/evaluator/NpyHeader.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

namespace ringsmith {
namespace {

/// More than any memory holds, and few enough that their bytes can be counted in 64 bits.
constexpr double maxElements = 0x1p40;

/// Drops `last` if the text ends in it, spaces aside.
bool dropLast(std::string &text, char last) {
  const size_t at = text.find_last_not_of(" \t\r\n");
  const bool found = at != std::string::npos && text[at] == last;
  if (found)
    text.erase(at);
  return found;
}

/// Respells a Python literal, and leaves its grammar to the JSON parser:
/// {u'a': (2L,), "b": True, } becomes {"a": [2], "b": true}.
std::string asJson(std::string_view literal) {
  std::string json;
  for (size_t at = 0; at < literal.size(); ++at) {
    const char letter = literal[at];
    if (letter == '\'' || letter == '"') {
      // Python 2 put a u before a string. Adjacent strings join, which covers '''this''' too.
      dropLast(json, 'u');
      if (!dropLast(json, '"'))
        json += '"';
      const size_t end = std::min(literal.find(letter, at + 1), literal.size());
      json.append(literal.substr(at + 1, end - at - 1)) += '"';
      at = end;
    } else if (letter == '#') {
      at = std::min(literal.find('\n', at), literal.size());
    } else if (letter == ')' || letter == '}') {
      dropLast(json, ',');
      json += letter == ')' ? ']' : '}';
    } else if (letter == '(') {
      json += '[';
    } else if (letter == 'T' || letter == 'F') {
      json += static_cast<char>(std::tolower(letter));
    } else {
      // Python 2 put an L after a long integer.
      json += letter == 'L' ? ' ' : letter;
    }
  }
  return json;
}

} // namespace

std::optional<NpyHeader> parseNpyHeader(std::string_view literal) {
  auto fields = nlohmann::json::parse(asJson(literal), nullptr, /*allow_exceptions=*/false);
  if (!fields.is_object() || fields.size() != 3 || !fields.contains("descr") ||
      !fields["fortran_order"].is_boolean() || !fields["shape"].is_array())
    return std::nullopt;

  NpyHeader header{fields["descr"].is_string() ? fields["descr"].get<std::string>() : "",
                   fields["fortran_order"].get<bool>(),
                   {}};
  double elements = 1;
  for (const nlohmann::json &extent : fields["shape"]) {
    if (!extent.is_number_unsigned())
      return std::nullopt;
    elements *= std::max(extent.get<double>(), 1.0);
    header.shape.push_back(extent.get<int64_t>());
  }
  return elements <= maxElements ? std::optional(header) : std::nullopt;
}

} // namespace ringsmith
