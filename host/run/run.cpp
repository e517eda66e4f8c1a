#include "evs/run.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/device/device.h"
#include "host/models/model.h"
#include "host/run/summary.h"

namespace evs {
namespace {

void require_layer(const ModelType& model, const std::string& layer) {
  std::vector<std::string_view> names;
  for (const LayerInfo& info : model.layers) {
    if (info.name == layer) return;
    names.push_back(info.name);
  }
  throw InputError(
      fmt::format("the layer must be one of {}, not \"{}\"", fmt::join(names, ", "), layer));
}

}  // namespace

Array read_fields(const fs::path& run, const std::string& layer) {
  const RunFolder folder(run);
  require_layer(model_of(read_finished_summary(folder).config), layer);
  return folder.read_fields(layer);
}

Array encode(const fs::path& run, const Array& patches, const std::string& layer,
             const Compute& compute) {
  const RunFolder folder(run);
  const Config config = read_finished_summary(folder).config;
  const ModelType& model = model_of(config);
  require_layer(model, layer);
  if (const int n = config.integer("data.patch_size"); patches.cols() != n * n) {
    throw InputError(
        fmt::format("the run learned from patches of {0} x {0} pixels, but these have {1} pixels",
                    n, patches.cols()));
  }
  const auto backend = choose_devices(compute.device, compute.threads).devices.front().open();
  return model.make_encoder(*backend, config, folder.read_weights())->respond(patches, layer);
}

}  // namespace evs
