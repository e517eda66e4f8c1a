#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/models/model_type.h"

namespace evs {
namespace models {

/// Each model's own file instantiates this.
template <class Type>
const ModelType* instance();  // NOLINT(readability-redundant-declaration): in a unity build

constexpr std::array kAll{
    &instance<class Evsnet>,
    &instance<class Pca>,
    &instance<class ShallowAutoencoder>,
    &instance<class WinnerTakeAll>,
    &instance<class Foldiak>,
    &instance<class SparseCoding>,
    &instance<class Lca>,
    &instance<class Ica>,
    &instance<class KarklinSimoncelli>,
    &instance<class LgnV1>,
    &instance<class ComplexCells>,
    &instance<class EnergyModel>,
};

}  // namespace models

const std::vector<const ModelType*>& model_types() {
  static const auto types =
      std::apply([](auto... get) { return std::vector{get()...}; }, models::kAll);
  return types;
}

const ModelType& model_type(const std::string& name) {
  std::vector<std::string_view> names;
  for (const ModelType* type : model_types()) {
    if (type->definition.name == name) return *type;
    names.push_back(type->definition.name);
  }
  throw InputError(
      fmt::format("model must be one of {}, not \"{}\"", fmt::join(names, ", "), name));
}

std::vector<std::string> varying_keys(const std::vector<Config>& configs) {
  std::vector<std::string> keys;
  std::set<std::string> seen;
  for (const ModelType* type : model_types()) {
    const auto first =
        std::ranges::find(configs, &type->schema, [](auto& c) { return &c.schema(); });
    if (first == configs.end()) continue;
    for (const Setting& setting : type->schema) {
      if (!seen.insert(setting.key).second) continue;
      const Value& value = first->get(setting.key);
      const auto differs = [&](const Config& c) {
        return !c.has(setting.key) || c.get(setting.key) != value;
      };
      if (std::ranges::any_of(configs, differs)) keys.push_back(setting.key);
    }
  }
  return keys;
}

Config default_config(const std::string& model) { return Config(model_type(model).schema); }

}  // namespace evs
