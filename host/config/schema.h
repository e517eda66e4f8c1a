#pragma once

// What follows from the settings' definitions.

#include <algorithm>
#include <array>
#include <utility>

#include "evs/config.h"

namespace evs {

/// Equal for runs that have the same samples.
inline std::string data_key(const Config& config) {
  return config.canonical(std::array{Role::kData, Role::kFact});
}

/// What the members of a cohort share.
inline constexpr std::array kCohortRoles{Role::kData, Role::kFact, Role::kShape, Role::kMethod,
                                         Role::kSaving};

/// Equal for runs that learn the same.
inline std::string identity_of(const Config& config) {
  return config.canonical(
      std::array{Role::kData, Role::kFact, Role::kShape, Role::kPerMember, Role::kMethod});
}

/// Whether a setting only says how a run is saved or measured, and not what it learns.
inline bool is_incidental(const Setting& setting) {
  return setting.role == Role::kSaving || setting.role == Role::kAnalysis;
}

inline bool may_change_on_resuming(const Setting& setting) {
  return is_incidental(setting) || setting.role == Role::kMethod;
}

inline bool takes_any_text(const Setting& setting) {
  return std::holds_alternative<std::string>(setting.initial) && setting.choices.empty();
}

inline Setting& setting_in(Schema& schema, std::string_view key) {
  return *std::ranges::find(schema, key, &Setting::key);
}

/// Gives a setting of version 0.1.0 a new default.
inline void change_default(Schema& schema, std::string_view key, Value initial) {
  Setting& setting = setting_in(schema, key);
  setting.former = std::exchange(setting.initial, std::move(initial));
}

inline double default_number(const Config& config, std::string_view key) {
  return std::get<double>(config.setting(key).initial);
}

/// "a number from 0 to 1", "one of a, b", ...
std::string allowed_values(const Setting& setting);

/// The candidate that takes the fewest edits to reach from `word`.
std::string nearest(const std::string& word, const std::vector<std::string>& candidates);

}  // namespace evs
