#pragma once

// Small models on data in memory.

#include <bit>

#include "evs/fit.h"
#include "host/base/random.h"

namespace evs {

inline const Compute kOneCore{"cpu", 1};

/// Noise that is smooth along each row, and positive, as light is.
inline Array smooth_noise(const Shape& shape, uint64_t seed = 0) {
  Random random({seed, 0, Site::kTest});
  Array values(shape);
  double level = 0;
  for (float& value : values.values)
    value = static_cast<float>(0.4 * std::exp(0.4 * (level = 0.7 * level + random.normal())));
  return values;
}

inline Data two_images() {
  return Data::images({smooth_noise({70, 90}), smooth_noise({80, 60}, 1)});
}

/// A model's preset, cut down to a few milliseconds on images.
inline Config tiny(const std::string& model, const std::vector<std::string>& more = {}) {
  std::vector<std::string> settings{"data.patch_size=5",
                                    "data.patches=130",
                                    "data.validation_patches=21",
                                    "train.batch_size=32",
                                    "train.epochs=4",
                                    "train.validate_every=2",
                                    "analysis.resamples=99",
                                    "analysis.noise_stimuli=1024"};
  const Config usual = default_config(model);
  for (const char* key : {"units", "retina.units", "v1.units", "steps"}) {
    if (usual.has(key)) settings.push_back(key + std::string("=7"));
  }
  settings.append_range(more);
  settings.push_back("model=" + model);
  return resolve_config({}, settings);
}

inline Model trained(const Config& config, const Data& data,
                     std::shared_ptr<const Model> source = nullptr) {
  Fit fit(config, data, kOneCore, std::move(source));
  fit.train();
  return fit.model();
}

/// NaN, which stands for a validation that did not run, equals itself here.
inline bool same_bits(const Array& a, const Array& b) {
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  return a.shape == b.shape && std::ranges::equal(a.values, b.values, {}, bits, bits);
}

}  // namespace evs
