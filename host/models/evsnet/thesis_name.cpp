#include "host/models/evsnet/thesis_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "evs/error.h"

namespace evs {
namespace {

constexpr std::array<std::string_view, 9> kKeys{
    "retina.activation",  "v1.activation", "retina.units", "v1.units",
    "input_noise",        "retina.noise",  "v1.noise",     "retina.metabolic_weight",
    "v1.metabolic_weight"};

Value parse_part(std::string_view part, std::string_view key, const std::string& name) {
  if (key.ends_with("activation")) {
    if (part == "S") return std::string("sigmoid");
    if (part == "R") return std::string("leaky_relu");
    throw InputError(fmt::format("{}: {} must be S or R, not \"{}\"", name, key, part));
  }
  double number = 0;
  const char* end = std::to_address(part.end());
  const auto parsed = std::from_chars(std::to_address(part.begin()), end, number);
  if (parsed.ec == std::errc{} && parsed.ptr == end) return number;
  throw InputError(fmt::format("{}: {} must be a number, not \"{}\"", name, key, part));
}

std::string format_part(const Config& config, std::string_view key) {
  if (key.ends_with("activation")) return config.text(key) == "sigmoid" ? "S" : "R";
  const std::string text = to_text(config.get(key));
  const bool needs_point = !key.ends_with("units") && text.find_first_of(".e") == std::string::npos;
  return needs_point ? text + ".0" : text;
}

}  // namespace

bool looks_like_thesis_name(const std::string& text) {
  return text.size() > 4 && text[1] == '_' && text[3] == '_' && !text.ends_with(".json");
}

std::vector<std::pair<std::string, Value>> parse_thesis_name(const std::string& name) {
  if (std::ranges::count(name, '_') + 1 != std::ssize(kKeys)) {
    throw InputError(
        name + ": a thesis-style name has nine parts, as S_R_100_256_0.1_4.0_0.5_2.0_2.0 has");
  }
  std::vector<std::pair<std::string, Value>> values{{"model", "evsnet"}};
  size_t at = 0;
  for (const std::string_view key : kKeys) {
    const size_t end = std::min(name.find('_', at), name.size());
    const auto part = std::string_view(name).substr(at, end - at);
    values.emplace_back(key, parse_part(part, key, name));
    at = end + 1;
  }
  return values;
}

std::string thesis_name(const Config& config) {
  std::array<std::string, kKeys.size()> parts;
  std::ranges::transform(kKeys, parts.begin(), [&](auto key) { return format_part(config, key); });
  return fmt::to_string(fmt::join(parts, "_"));
}

}  // namespace evs
