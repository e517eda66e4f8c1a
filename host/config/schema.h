#pragma once

#include <string>
#include <vector>

#include "evs/config.h"

namespace evs {

Setting real_setting(std::string key, double initial, double lowest, double highest,
                     std::string help);
Setting whole_setting(std::string key, double initial, double lowest, double highest,
                      std::string help);
/// The first choice is the default.
Setting choice_setting(std::string key, std::vector<std::string> choices, std::string help);
/// Any text, and at first none.
Setting text_setting(std::string key, std::string help);
Setting flag_setting(std::string key, bool initial, std::string help);
/// A setting that version 0.1.0 lacked, with the value that gives that version's behaviour.
inline Setting added(Setting setting, Value former) {
  setting.former = std::move(former);
  setting.added = true;
  return setting;
}

/// Gives a setting of version 0.1.0 a new default.
void change_default(Schema& schema, std::string_view key, Value initial);

inline bool takes_any_text(const Setting& setting) {
  return std::holds_alternative<std::string>(setting.initial) && setting.choices.empty();
}

/// Whether a setting only says how a run is saved or measured, and not what it learns.
inline bool is_incidental(std::string_view key) {
  return key == "train.checkpoint_every" || key.starts_with("analysis.");
}

/// Equal for runs that learn the same.
std::string identity_of(Config config);

/// How many values one input has.
int input_size(const Config& config);

/// The analysis.* keys.
const Schema& analysis_schema();
/// Those, and the keys that say how a file of filters is read.
const Schema& filter_schema();

/// A model's own settings, among those that every model has.
Schema with_common_settings(const std::string& model, const Schema& own);

/// "a number from 0 to 1", "one of a, b", ...
std::string allowed_values(const Setting& setting);

/// The candidate that takes the fewest edits to reach from `word`.
std::string nearest(const std::string& word, const std::vector<std::string>& candidates);

}  // namespace evs
