#pragma once

// Settings as typed structs. A struct that derives from Section declares each setting once, as a
// member whose initialiser gives its key, default, range, role and help:
//
//   struct Settings : Section {
//     double lambda = real("lambda", 0.3, {0, 1000}, Role::kPerMember, "the threshold");
//   };
//
// Settings{config} then holds a run's values, and schema_of<Settings>() lists the definitions.

#include <array>
#include <initializer_list>

#include "evs/config.h"

namespace evs {

struct Range {
  double lowest = 0;
  double highest = 0;
};

/// What held in version 0.1.0, which stored runs must keep.
struct Former {
  std::optional<Value> value;
  bool added = false;
};
/// For a setting that it lacked: the value that gives its behaviour.
inline Former added(Value former) { return {std::move(former), true}; }

class Section {
 public:
  // NOLINTBEGIN(google-explicit-constructor): they start the derived structs' initialisers
  Section(const Config& config) : config_(&config) {}
  Section(Schema* schema) : schema_(schema) {}
  // NOLINTEND(google-explicit-constructor)

  using Key = std::string_view;
  using Words = std::initializer_list<const char*>;

  double real(Key key, double initial, Range range, Role role, const char* help,
              const Former& former = {});
  int whole(Key key, int initial, Range range, Role role, const char* help,
            const Former& former = {});
  uint64_t seed_number(Key key, Role role, const char* help);
  bool flag(Key key, bool initial, Role role, const char* help, const Former& former = {});
  /// Any text, and at first none.
  std::string text(Key key, Role role, const char* help, const Former& former = {});
  std::string text(Key key, const std::string& initial, Role role, const char* help,
                   const Former& former);
  /// The words are in the order of the enumerators. Unless another is named, the first is the
  /// default.
  template <class Enum>
  Enum choice(Key key, Words words, Role role, const char* help, const Former& former = {}) {
    return static_cast<Enum>(index_of_choice(key, words, 0, role, help, former));
  }
  template <class Enum>
  Enum choice(Key key, Words words, Enum initial, Role role, const char* help) {
    return static_cast<Enum>(
        index_of_choice(key, words, static_cast<int>(initial), role, help, {}));
  }

 private:
  int index_of_choice(Key key, Words words, int initial, Role role, const char* help,
                      const Former& former);
  /// Reads the setting, or else adds it to the schema and returns its default.
  Value bind(Key key, Value initial, Role role, const char* help, const Former& former,
             Range range = {}, bool whole = false, Words words = {});

  const Config* config_ = nullptr;  ///< one of the two is set, and only initialisers may use it
  Schema* schema_ = nullptr;
};

template <class... Sections>
Schema schema_of() {
  Schema schema;
  (static_cast<void>(Sections{&schema}), ...);
  return schema;
}

template <class Settings>
std::vector<Settings> bind_each(std::span<const Config> configs) {
  std::vector<Settings> all;
  for (const Config& config : configs) all.push_back(Settings{config});
  return all;
}

/// For a setting that the program can decide.
enum class Switch : uint8_t { kAuto, kYes, kNo };

}  // namespace evs
