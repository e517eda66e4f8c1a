#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "evs/error.h"

namespace evs {

/// Whole numbers are doubles too, so 1e3 and 1000 are the same value.
using Value = std::variant<bool, double, std::string>;

/// What a setting affects. Which runs can train together, which count as the same run, and what a
/// resumed run may change all follow from this.
enum class Role : uint8_t {
  kData,       ///< how the samples are made
  kFact,       ///< a record of what the data turned out to be, which no user sets
  kShape,      ///< the model's tensors or operations, or the length of training
  kPerMember,  ///< a number that may differ between the members of a cohort
  kMethod,     ///< how a device computes, which changes at most the rounding
  kSaving,     ///< when checkpoints are written
  kAnalysis,   ///< how the result is measured
};

struct Setting;
using Schema = std::vector<Setting>;

/// A setting's definition. Its type is that of its default.
struct Setting {
  std::string key;
  Value initial;
  std::string help;
  double lowest = 0;
  double highest = 0;
  bool whole = false;
  std::vector<std::string> choices;  ///< for text; if there are none, any will do
  /// What held in version 0.1.0, if the default has changed since or the setting is newer.
  std::optional<Value> former;
  /// A newer setting is left out of Config::canonical at its former value, so it renames no run.
  bool added = false;
  Role role = Role::kShape;
  /// Set if its text decides which other settings there are, as `stages` does. It gives their
  /// schema, in which this setting's default is that text in its usual spelling.
  const Schema& (*schema_for)(const std::string& text) = nullptr;
};

/// What a setting is when nothing sets it. Stored runs and sweeps keep the defaults they began
/// with.
enum class Defaults : uint8_t { kCurrent, kFormer };

/// Who chose a value. A record is a file that this program wrote, whose values are settled.
enum class Origin : uint8_t { kDefault, kUser, kRecord };

/// Every setting of one run, each known to be valid.
class Config {
 public:
  /// The defaults. The schema must outlive the configuration.
  explicit Config(const Schema& schema, Defaults defaults = Defaults::kCurrent);

  /// Throws InputError for an unknown key, with the nearest known one, or a value out of range.
  /// Set `stages` first, since it adds and removes the settings of its stages.
  void set(std::string_view key, const Value& value, Origin origin = Origin::kUser);
  template <std::integral Whole>
    requires(!std::same_as<Whole, bool>)
  void set(std::string_view key, Whole value) {
    set(key, static_cast<double>(value));
  }
  /// The same, for a value that follows from the others: it leaves the origin as it is.
  void replace(std::string_view key, const Value& value);
  [[nodiscard]] Origin origin(std::string_view key) const { return origins_[index_of(key)]; }
  void set_origin(std::string_view key, Origin origin) { origins_[index_of(key)] = origin; }
  [[nodiscard]] bool given(std::string_view key) const { return origin(key) == Origin::kUser; }

  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] const Value& get(std::string_view key) const { return values_[index_of(key)]; }
  [[nodiscard]] double number(std::string_view key) const { return as<double>(key); }
  [[nodiscard]] float real(std::string_view key) const { return static_cast<float>(number(key)); }
  [[nodiscard]] int integer(std::string_view key) const { return static_cast<int>(number(key)); }
  [[nodiscard]] bool flag(std::string_view key) const { return as<bool>(key); }
  [[nodiscard]] uint64_t seed(std::string_view key) const {
    return static_cast<uint64_t>(number(key));
  }
  [[nodiscard]] const std::string& text(std::string_view key) const { return as<std::string>(key); }

  [[nodiscard]] const Setting& setting(std::string_view key) const {
    return (*schema_)[index_of(key)];
  }
  [[nodiscard]] const Schema& schema() const { return *schema_; }
  /// "key=value;" for every key that starts with `prefix`: equal settings give equal text.
  [[nodiscard]] std::string canonical(std::string_view prefix = "") const;
  /// The same for the settings with any of these roles.
  [[nodiscard]] std::string canonical(std::span<const Role> roles) const;

  bool operator==(const Config& other) const {
    return schema_ == other.schema_ && values_ == other.values_;
  }

 private:
  template <class T>
  [[nodiscard]] const T& as(std::string_view key) const {
    if (const T* value = std::get_if<T>(&get(key))) return *value;
    throw InputError(std::string(key) + " has another type than the one that was asked for");
  }

  [[nodiscard]] size_t index_of(std::string_view key) const;
  /// Moves to the schema that the text calls for, and keeps the settings that both have.
  void reshape(const Setting& by, const std::string& text);

  const Schema* schema_;
  std::vector<Value> values_;
  std::vector<Origin> origins_;
};

/// The shortest text that reads back as the same value.
std::string to_text(const Value& value);

/// A model's own defaults, such as those of "lca". Throws InputError for an unknown name.
Config default_config(const std::string& model);

/// Resolves the command line's CONFIG arguments (presets, JSON files, thesis-style names), then its
/// KEY=VALUE settings. Later ones override earlier ones. It may read files, so evs::core lacks it.
Config resolve_config(const std::vector<std::string>& configs,
                      const std::vector<std::string>& settings = {});

}  // namespace evs
