#include "host/config/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace evs {
namespace {

size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string allowed_values(const Setting& setting) {
  if (std::holds_alternative<bool>(setting.initial)) return "true or false";
  if (!setting.choices.empty()) return fmt::format("one of {}", fmt::join(setting.choices, ", "));
  if (std::holds_alternative<std::string>(setting.initial)) return "any text";
  return fmt::format("a {}number from {} to {}", setting.whole ? "whole " : "",
                     to_text(setting.lowest), to_text(setting.highest));
}

std::string nearest(const std::string& word, const std::vector<std::string>& candidates) {
  // A key typed without its section should find that key, so the section may be left out.
  const auto distance = [&](const std::string& candidate) {
    const std::string last_part = candidate.substr(candidate.rfind('.') + 1);
    return std::min(2 * edit_distance(word, candidate), 2 * edit_distance(word, last_part) + 1);
  };
  return *std::ranges::min_element(candidates, {}, distance);
}

}  // namespace evs
