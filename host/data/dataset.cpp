#include "host/data/dataset.h"

#include <fmt/format.h>

#include <Eigen/Core>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/data/bars.h"
#include "host/data/ready_patches.h"
#include "host/data/sampler.h"
#include "host/io/hash.h"
#include "host/io/memory.h"

namespace evs {
namespace {

Dataset from_bars(const Config& config) {
  const auto draw = [&](const char* key, Site site) {
    return bar_patterns(config.integer(key), config.integer("data.patch_size"),
                        Random({config.seed("data.seed"), 0, site}));
  };
  return {draw("data.patches", Site::kTrainingPatches),
          draw("data.validation_patches", Site::kValidationPatches),
          {}};
}

void shuffle_rows(Array& rows, Random random) {
  random.shuffle(rows.rows(),
                 [&](int i, int j) { std::ranges::swap_ranges(rows.row(i), rows.row(j)); });
}

Dataset from_images(const Config& config, const DataSource& source, int threads) {
  const Footage footage(config, source);
  const int images = footage.clips();
  SampledPatches sampled = sample_patches(config, footage, threads);

  Dataset data{std::move(sampled.training), std::move(sampled.validation), {}};
  data.origin.images = footage.pictures();
  data.origin.srgb_images =
      sampled.srgb_images == images ? footage.pictures() : sampled.srgb_images;
  if (config.integer("data.frames") > 1) {
    data.origin.notes.emplace_back(footage.is_movie()
                                       ? kMovieNote
                                       : "sequences are simulated: a window drifts over still "
                                         "images, as in small eye movements");
  }
  if (config.flag("data.shuffle_frames")) {
    shuffle_rows(data.training, Random({config.seed("data.seed"), 0, Site::kOrder}));
    data.origin.notes.emplace_back("as a control, the frames are shuffled in time");
  }
  if (sampled.signed_images > 0) {
    data.origin.notes.push_back(fmt::format(
        "{} of {} images have many negative values, so they were taken as whitened already",
        sampled.signed_images, images));
  }
  const auto note = [&](int count, std::string_view problem) {
    if (count == 0) return;
    data.origin.notes.push_back(fmt::format(
        "{} of {} images {}; the other images made up the count", count, images, problem));
  };
  note(sampled.flat_images, "had too little contrast to give a full share of patches");
  note(sampled.small_images, "had no room for a patch");
  if (source.unreadable > 0) {
    data.origin.notes.push_back(fmt::format(
        "pictures in formats that cannot be read were passed over: {}; convert them to PNG or TIFF",
        source.unreadable));
  }
  return data;
}

void measure(Dataset& data) {
  const Array& patches = data.training;
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(patches.cols());
  double squares = 0;
  for (int i = 0; i < patches.rows(); ++i) {
    const Eigen::Map<const Eigen::ArrayXf> patch(patches.row(i).data(), patches.cols());
    sums += patch.cast<double>();
    squares += patch.cast<double>().square().sum();
  }
  data.origin.contrast = contrast_of(patches);
  data.origin.zero_error = squares / patches.rows();
  data.origin.constant_error = data.origin.zero_error - (sums / patches.rows()).square().sum();
}

}  // namespace

Dataset load_dataset(const Config& config, const DataSource& source, int threads) {
  require_host_memory(dataset_bytes(config), "the patches");
  const std::string kind = kind_for(config, source);
  Dataset data;
  if (kind == "patches") {
    data = read_patches(config, source.paths.front());
  } else if (kind == "synthetic" && config.text("data.built_in") == "bars") {
    data = from_bars(config);
  } else {
    data = from_images(config, source, threads);
  }
  if (data.training.rows() > 1 &&
      std::equal(data.training.values.begin() + data.training.cols(), data.training.values.end(),
                 data.training.values.begin())) {
    throw InputError("the data has too little contrast: it is constant");
  }
  for (Array* patches : {&data.training, &data.validation}) transform_patches(*patches, config);
  measure(data);
  data.origin.source = kind;
  data.origin.paths = source.paths;
  data.origin.hash = hash_of({bytes_of(data.training.values), bytes_of(data.validation.values)});
  return data;
}

double dataset_bytes(const Config& config) {
  return (config.number("data.patches") + config.number("data.validation_patches")) *
         config.number("data.frames") * input_size(config) * sizeof(float);
}

std::string describe(const DataOrigin& origin) {
  if (origin.synthetic()) return "the built-in synthetic images";
  if (origin.source == "patches") return "a file of ready patches";
  return fmt::format("{} image{}", origin.images, origin.images == 1 ? "" : "s");
}

}  // namespace evs
