#include "host/config/section.h"

#include <algorithm>

namespace evs {

Value Section::bind(Key key, Value initial, Role role, const char* help, const Former& former,
                    Range range, bool whole, Words words) {
  if (config_ != nullptr) return config_->get(key);
  schema_->push_back({std::string(key),
                      initial,
                      help,
                      range.lowest,
                      range.highest,
                      whole,
                      {words.begin(), words.end()},
                      former.value,
                      former.added,
                      role});
  return initial;
}

double Section::real(Key key, double initial, Range range, Role role, const char* help,
                     const Former& former) {
  return std::get<double>(bind(key, initial, role, help, former, range));
}

int Section::whole(Key key, int initial, Range range, Role role, const char* help,
                   const Former& former) {
  return static_cast<int>(
      std::get<double>(bind(key, 1.0 * initial, role, help, former, range, true)));
}

uint64_t Section::seed_number(Key key, Role role, const char* help) {
  constexpr Range kExact{0, 1e15};  // a double holds every whole number in it
  return static_cast<uint64_t>(std::get<double>(bind(key, 0.0, role, help, {}, kExact, true)));
}

bool Section::flag(Key key, bool initial, Role role, const char* help, const Former& former) {
  return std::get<bool>(bind(key, initial, role, help, former));
}

std::string Section::text(Key key, Role role, const char* help, const Former& former) {
  return text(key, "", role, help, former);
}

std::string Section::text(Key key, const std::string& initial, Role role, const char* help,
                          const Former& former) {
  return std::get<std::string>(bind(key, initial, role, help, former));
}

int Section::index_of_choice(Key key, Words words, int initial, Role role, const char* help,
                             const Former& former) {
  const Value chosen = bind(key, words.begin()[initial], role, help, former, {}, false, words);
  return static_cast<int>(std::ranges::find(words, std::get<std::string>(chosen)) - words.begin());
}

}  // namespace evs
