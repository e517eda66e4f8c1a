#include "evs/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "evs/error.h"
#include "host/config/schema.h"

namespace evs {
namespace {

bool allows(const Setting& setting, const Value& value) {
  if (value.index() != setting.initial.index()) return false;
  if (const auto* text = std::get_if<std::string>(&value)) {
    return std::ranges::contains(setting.choices, *text);
  }
  const auto* number = std::get_if<double>(&value);
  return number == nullptr || (*number >= setting.lowest && *number <= setting.highest &&
                               (!setting.whole || *number == std::floor(*number)));
}

template <class Wanted>
std::string canonical_text(const Schema& schema, const std::vector<Value>& values,
                           const Wanted& wanted) {
  std::vector<std::string> entries;
  for (size_t i = 0; i < values.size(); ++i) {
    const Setting& setting = schema[i];
    if (setting.added && values[i] == setting.former) continue;
    if (wanted(setting)) entries.push_back(setting.key + "=" + to_text(values[i]) + ";");
  }
  std::ranges::sort(entries);
  return fmt::to_string(fmt::join(entries, ""));
}

/// For a key such as v2.units, which would be right if another setting listed its section.
std::string advice_on_sections(const Schema& schema, std::string_view key, std::string_view guess) {
  const auto list = std::ranges::find_if(schema, &Setting::schema_for);
  const size_t dot = guess.find('.');
  if (list == schema.end() || dot == std::string_view::npos || !key.ends_with(guess.substr(dot)) ||
      !to_text(list->initial).contains(guess.substr(0, dot)))
    return "";
  return fmt::format(" To add a stage, list it in {}, which is {}", list->key,
                     to_text(list->initial));
}

}  // namespace

Config::Config(const Schema& schema, Defaults defaults)
    : schema_(&schema), origins_(schema.size()) {
  for (const Setting& setting : schema) {
    values_.push_back(defaults == Defaults::kFormer ? setting.former.value_or(setting.initial)
                                                    : setting.initial);
  }
}

void Config::set(std::string_view key, const Value& value, Origin origin) {
  replace(key, value);
  set_origin(key, origin);
}

void Config::replace(std::string_view key, const Value& value) {
  const size_t index = index_of(key);
  const Setting& setting = (*schema_)[index];
  if (setting.schema_for != nullptr) return reshape(setting, to_text(value));
  if (takes_any_text(setting)) {
    values_[index] = to_text(value);
    return;
  }
  if (!allows(setting, value)) {
    const bool quoted = std::holds_alternative<std::string>(value);
    throw InputError(fmt::format("{} must be {}, not {}", key, allowed_values(setting),
                                 quoted ? "the text \"" + to_text(value) + '"' : to_text(value)));
  }
  // -0 would give the same run another name.
  values_[index] = value == Value(0.0) ? Value(0.0) : value;
}

void Config::reshape(const Setting& by, const std::string& text) {
  Config reshaped(by.schema_for(text));
  for (size_t i = 0; i < values_.size(); ++i) {
    const std::string& key = (*schema_)[i].key;
    if (!reshaped.has(key)) continue;
    const size_t index = reshaped.index_of(key);
    if (key != by.key) reshaped.values_[index] = values_[i];
    reshaped.origins_[index] = origins_[i];
  }
  *this = std::move(reshaped);
}

bool Config::has(std::string_view key) const {
  return std::ranges::find(*schema_, key, &Setting::key) != schema_->end();
}

std::string Config::canonical(std::string_view prefix) const {
  return canonical_text(*schema_, values_,
                        [&](const Setting& s) { return s.key.starts_with(prefix); });
}

std::string Config::canonical(std::span<const Role> roles) const {
  return canonical_text(*schema_, values_,
                        [&](const Setting& s) { return std::ranges::contains(roles, s.role); });
}

size_t Config::index_of(std::string_view key) const {
  const auto found = std::ranges::find(*schema_, key, &Setting::key);
  if (found != schema_->end()) return found - schema_->begin();
  std::vector<std::string> keys;
  for (const Setting& setting : *schema_) keys.push_back(setting.key);
  const std::string guess = nearest(std::string(key.substr(0, 100)), keys);
  throw InputError(fmt::format(R"(unknown setting "{}"; did you mean "{}"?{})", key, guess,
                               advice_on_sections(*schema_, key, guess)));
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& v) { return fmt::format("{}", v); }, value);
}

}  // namespace evs
