#include "host/runs/config_file.h"

#include "host/runs/resolve.h"

namespace evs {

Json value_to_json(const Setting& setting, const Value& value) {
  if (setting.whole) return static_cast<int64_t>(std::get<double>(value));
  return std::visit([](const auto& v) { return Json(v); }, value);
}

Json config_to_json(const Config& config) {
  Json json;
  for (const Setting& setting : config.schema()) {
    std::string pointer = "/" + setting.key;
    std::ranges::replace(pointer, '.', '/');
    json[Json::json_pointer(pointer)] = value_to_json(setting, config.get(setting.key));
  }
  return json;
}

Config config_from_json(const Json& json, const std::string& source) {
  return resolve_one(request_from_json(json, source));
}

}  // namespace evs
