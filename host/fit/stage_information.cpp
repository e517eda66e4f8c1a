#include "host/fit/stage_information.h"

#include "host/analysis/measurements.h"
#include "host/fit/loaded_model.h"
#include "kernels/cpu/noise.h"

namespace evs {
namespace {

constexpr const char* kInformation = "_information_";

/// Training patches fit the decoder, and validation patches test it.
Array patches_for_information(const Dataset& data, int& fitted) {
  fitted = std::min(data.training.rows(), 30'720);
  const int tested = std::min(data.validation.rows(), 10'240);
  Array all(data.input.rows(fitted + tested));
  for (int64_t i = 0; i < all.rows(); ++i) {
    const auto patch = i < fitted
                           ? data.training.row(i * data.training.rows() / fitted)
                           : data.validation.row((i - fitted) * data.validation.rows() / tested);
    std::copy_n(patch.begin(), all.cols(), all.row(i).begin());
  }
  return all;
}

/// The stage's responses, from what it has before its own noise.
Array activated(const Array& drives, const NoiseSite& site) {
  Array responses(drives.shape);
  std::vector<float> noise(round_up(drives.cols(), kQuad));
  const auto deviation = static_cast<float>(site.deviation);
  for (int row = 0; row < drives.rows(); ++row) {
    cpu::fill_normals(noise.data(), {8, static_cast<uint64_t>(row), Site::kAnalysis}, 0,
                      static_cast<int>(noise.size()) / kQuad);
    std::ranges::transform(
        drives.row(row), noise, responses.row(row).begin(), [&](float drive, float z) {
          return activate(drive + deviation * z, site.activation.activation, site.activation.slope);
        });
  }
  return responses;
}

/// An activation that can be inverted loses nothing, so either side of it may be decoded. A ReLU
/// cannot be.
Information measure_layer(const InformationMeter& meter, const LoadedModel& noisy,
                          const Array& patches, const std::string& layer, const NoiseSite* site) {
  if (site == nullptr) return meter.measure(noisy.respond(patches, layer), 0);
  Array drives = noisy.respond(patches, drive_of(layer));
  const double after =
      site->bias.empty() ? NAN : meter.measure(activated(drives, *site), 0).decoded;
  Information found = meter.measure(std::move(drives), site->deviation);
  const StageSettings& s = site->activation;
  const bool hides = s.activation == Activation::kLeakyRelu && s.slope == 0;
  found.decoded = hides ? after : std::fmax(found.decoded, after);
  return found;
}

}  // namespace

bool has_noisy_stage(const Model& model) {
  return !takes_source(model.config) && model.shape.is_image() &&
         std::ranges::any_of(model_of(model.config).noise_sites(model),
                             [](const NoiseSite& site) { return site.deviation > 0; });
}

Measurements measure_information(const Model& model, const Dataset& data, Backend& backend) {
  if (!has_noisy_stage(model)) return {};
  const ProfileRange range(backend, "information");
  int fitted = 0;
  const Array patches = patches_for_information(data, fitted);
  const InformationMeter meter(backend, patches, fitted);
  if (!meter.suffices_for(patches.cols())) return {};
  const LoadedModel noisy(model, backend, {.noise_seed = 0});
  const std::vector<NoiseSite> sites = model_of(model.config).noise_sites(model);
  double upper = meter.input_channel(sites.front().deviation);
  Measurements all{{kInputInformation, upper}};
  for (const LayerInfo& layer : layers_of(model.config)) {
    if (layer.fields.empty() || !meter.suffices_for(model.fields(layer.name).rows())) continue;
    const auto site = std::ranges::find(sites, layer.name, &NoiseSite::layer);
    const Information found =
        measure_layer(meter, noisy, patches, layer.name, site == sites.end() ? nullptr : &*site);
    upper = std::fmin(upper, found.channel);
    const std::string prefix = layer.name + kInformation;
    all.insert(all.end(), {{prefix + "channel", found.channel},
                           {prefix + "upper", upper},
                           {prefix + "decoded", std::isnan(upper) ? NAN : found.decoded}});
  }
  return all;
}

Measurements information_among(Measurements measurements) {
  std::erase_if(measurements, [](const auto& entry) {
    return !entry.first.contains(kInformation) || std::isnan(entry.second);
  });
  return measurements;
}

Information information_of(const Model& model, const std::string& layer) {
  const auto figure = [&](const char* name) {
    return measurement(model.information, layer + kInformation + name);
  };
  return {figure("channel"), figure("upper"), figure("decoded")};
}

}  // namespace evs
