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
    &instance<class SubspaceIca>,
    &instance<class TopographicIca>,
    &instance<class EnergyModel>,
    &instance<class TemporalPrediction>,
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

std::vector<std::string> setting_keys(const std::vector<Config>& configs) {
  std::vector<std::string> keys;
  std::set<const Schema*> seen;
  for (const ModelType* type : model_types()) {
    for (const Config& config : configs) {
      if (&model_of(config) != type || !seen.insert(&config.schema()).second) continue;
      for (const Setting& setting : config.schema()) {
        if (!std::ranges::contains(keys, setting.key)) keys.push_back(setting.key);
      }
    }
  }
  return keys;
}

std::vector<std::string> varying_keys(const std::vector<Config>& configs) {
  std::vector<std::string> keys = setting_keys(configs);
  std::erase_if(keys, [&](const std::string& key) {
    const Config& first =
        *std::ranges::find_if(configs, [&](auto& config) { return config.has(key); });
    // A run of the same model that lacks a stage differs in `stages`, and not in all of that
    // stage's settings.
    return std::ranges::all_of(configs, [&](const Config& config) {
      return config.has(key) ? config.get(key) == first.get(key)
                             : &model_of(config) == &model_of(first);
    });
  });
  return keys;
}

Config default_config(const std::string& model) { return Config(model_type(model).schema); }

}  // namespace evs
