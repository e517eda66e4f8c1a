#include "host/data/dataset.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/data/ellipses.h"
#include "host/data/sampler.h"
#include "host/io/hash.h"
#include "host/io/memory.h"
#include "host/io/npy.h"

namespace evs {
namespace {

Transfer transfer_of(const Config& config) {
  const std::string& name = config.text("data.transfer");
  if (name == "auto") return Transfer::kAuto;
  return name == "srgb" ? Transfer::kSrgb : Transfer::kLinear;
}

Dataset from_images(const Config& config, const DataSource& source, int threads) {
  const bool synthetic = source.kind == "synthetic";
  const int images = synthetic ? kSyntheticImages : static_cast<int>(source.images.size());
  const auto load = [&](int i) {
    return synthetic ? Image{ellipse_image(config.seed("data.seed"), i), false}
                     : read_image(source.images[i], transfer_of(config));
  };
  SampledPatches sampled = sample_patches(config, images, load, threads);

  Dataset data{std::move(sampled.training), std::move(sampled.validation), {}};
  data.origin.images = images;
  data.origin.srgb_images = sampled.srgb_images;
  const auto note = [&](int count, std::string_view problem) {
    if (count == 0) return;
    data.origin.notes.push_back(fmt::format(
        "{} of {} images {}; the other images made up the count", count, images, problem));
  };
  note(sampled.flat_images, "had too little contrast to give a full share of patches");
  note(sampled.small_images, "had no room for a patch");
  return data;
}

/// The noise levels and costs are absolute, so patches on another scale would train to rubbish.
void require_usable_scale(const Array& patches, double scale, const std::string& path) {
  constexpr double kLeastContrast = 0.02;
  constexpr double kLargestRms = 5;
  double squares = 0;
  double variance = 0;
  for (int i = 0; i < patches.rows(); ++i) {
    const auto patch = patches.row(i);
    const double mean = std::accumulate(patch.begin(), patch.end(), 0.0) / patches.cols();
    for (const double value : patch) {
      squares += value * value;
      variance += (value - mean) * (value - mean);
    }
  }
  const auto count = static_cast<double>(patches.values.size());
  const double contrast = std::sqrt(variance / count);
  if (contrast == 0) throw InputError(path + " has too little contrast: every patch is flat");
  if (scale * contrast >= kLeastContrast && scale * std::sqrt(squares / count) <= kLargestRms)
    return;
  const auto [low, high] = std::ranges::minmax(patches.values);
  throw InputError(fmt::format(
      "{} is on a scale far from the model's 0 to 1: its values run from {:.3g} to {:.3g} with a "
      "contrast of {:.3g}; rescale it, or try --set data.scale={:.3g}",
      path, low * scale, high * scale, contrast * scale, 1 / std::max(-low, high)));
}

Dataset from_patches(const Config& config, const std::string& path) {
  Array all = read_squares(path, "patches");
  require_usable_scale(all, config.number("data.scale"), path);
  const int training = config.integer("data.patches");
  Array validation = all.take_rows(training, all.rows() - training);
  all.values.resize(all.values.size() - validation.values.size());
  all.shape[0] = training;
  return {std::move(all), std::move(validation), {}};
}

}  // namespace

Dataset load_dataset(const Config& config, const DataSource& source, int threads) {
  require_host_memory(dataset_bytes(config), "the patches");
  Dataset data = source.kind == "patches" ? from_patches(config, source.paths.front())
                                          : from_images(config, source, threads);
  const float scale = config.real("data.scale");
  for (Array* patches : {&data.training, &data.validation}) {
    for (float& value : patches->values) value *= scale;
  }
  data.origin.source = source.kind;
  data.origin.paths = source.paths;
  data.origin.hash = hash_of({bytes_of(data.training.values), bytes_of(data.validation.values)});
  return data;
}

double dataset_bytes(const Config& config) {
  return (config.number("data.patches") + config.number("data.validation_patches")) *
         std::pow(config.number("data.patch_size"), 2) * sizeof(float);
}

std::string describe(const DataOrigin& origin) {
  if (origin.synthetic()) return "the built-in synthetic images";
  if (origin.source == "patches") return "a file of ready patches";
  return fmt::format("{} image{}", origin.images, origin.images == 1 ? "" : "s");
}

}  // namespace evs
