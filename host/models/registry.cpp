#include <fmt/format.h>

#include "evs/error.h"
#include "host/models/classic/models.h"
#include "host/models/evsnet/evsnet.h"
#include "host/models/model.h"

namespace evs {

const std::vector<ModelType>& model_types() {
  static const std::vector<ModelType> types{
      evsnet::model_type(),
      classic::pca(),
      classic::autoencoder(),
      classic::winner_take_all(),
      classic::foldiak(),
      classic::sparse_coding(),
      classic::lca(),
      classic::ica(),
      classic::karklin_simoncelli(),
      classic::lgn_v1(),
      classic::complex_cells(),
      classic::energy_model(),
  };
  return types;
}

void require_patches(const Config& config) {
  if (config.integer("data.channels") == 0) return;
  throw InputError(
      fmt::format("the data has {} values in a row, but patches for {} must be [count, n, n] or "
                  "[count, n*n]. If it holds pictures, data.axes says how",
                  config.integer("data.channels"), config.text("model")));
}

const ModelType& model_type(const std::string& name) {
  std::vector<std::string_view> names;
  for (const ModelType& type : model_types()) {
    if (type.name == name) return type;
    names.push_back(type.name);
  }
  throw InputError(
      fmt::format("model must be one of {}, not \"{}\"", fmt::join(names, ", "), name));
}

}  // namespace evs
