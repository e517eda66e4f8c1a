#include "host/data/dataset.h"

#include <fmt/format.h>

#include <Eigen/Core>

#include "evs/error.h"
#include "host/base/hash.h"
#include "host/base/memory.h"
#include "host/config/schema.h"
#include "host/data/bars.h"
#include "host/data/ready_patches.h"
#include "host/data/sampler.h"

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

template <class Test>
int count_used(const SampledPatches& sampled, const Test& test) {
  return static_cast<int>(
      std::ranges::count_if(sampled.used, [&](auto& clip) { return clip && test(*clip); }));
}

void account_for_light(DataOrigin& origin, const SampledPatches& sampled, bool movie) {
  const auto with = [&](Curve curve) {
    return count_used(sampled, [&](auto& clip) { return clip.curve == curve; });
  };
  origin.srgb_images =
      std::cmp_equal(with(Curve::kSrgb), sampled.used.size()) ? origin.images : with(Curve::kSrgb);
  std::vector<std::string> parts;
  for (const auto& [curve, words] : {std::pair{Curve::kSrgb, "as sRGB"},
                                     {Curve::kLinear, "as linear in light"},
                                     {Curve::kOwn, "by their own colour profile or gamma"}}) {
    if (with(curve) > 0) parts.push_back(fmt::format("{} {}", with(curve), words));
  }
  origin.account.push_back(fmt::format("Took {}{}", fmt::join(parts, ", and "),
                                       movie ? ", counting clips of frames" : ""));
}

void note_exceptions(DataOrigin& origin, const SampledPatches& sampled, const Config& config) {
  const auto note = [&](int count, std::string_view what) {
    if (count > 0)
      origin.notes.push_back(fmt::format("{} of {} images {}", count, sampled.used.size(), what));
  };
  const auto at = [&](Level level) {
    return count_used(sampled, [&](auto& clip) { return clip.level == level; });
  };
  if (config.text("data.whitened") == "auto") {
    note(at(Level::kWhitened),
         "have negative values and a flat spectrum, so they were taken as whitened already; "
         "--set data.whitened=no prepares them all the same");
  }
  note(at(Level::kZeroMean),
       fmt::format("have negative values but are not whitened, so they were prepared{}{}",
                   config.flag("data.logarithm") ? " without the logarithm" : " as usual",
                   config.text("data.filter") == "divisive"
                       ? ", but whitened in place of the divisive filter"
                       : ""));
  note(count_used(sampled, [](auto& clip) { return clip.profile_unusable; }),
       "have a colour profile that is damaged or does not fit them, which was ignored");
  note(count_used(sampled, [](auto& clip) { return clip.has_more; }),
       "are followed in their file by frames that were passed over; ffmpeg can unpack them");
  note(sampled.flat_images,
       "had too little contrast to give a full share of patches; the other images made up the "
       "count");
  note(sampled.small_images, "had no room for a patch; the other images made up the count");
  note(static_cast<int>(std::ranges::count(sampled.used, false, &std::optional<Clip>::has_value)),
       "were not needed, since there are fewer patches than images");
}

Dataset from_images(const Config& config, const DataSource& source, int threads) {
  const ImageSet image_set(config, source);
  SampledPatches sampled = sample_patches(config, image_set, threads);

  Dataset data{std::move(sampled.training), std::move(sampled.validation), {}};
  data.origin.images = image_set.pictures();
  if (!source.paths().empty()) account_for_light(data.origin, sampled, image_set.is_movie());
  if (config.integer("data.frames") > 1) {
    data.origin.notes.emplace_back(image_set.is_movie()
                                       ? kMovieNote
                                       : "sequences are simulated: a window drifts over still "
                                         "images, as in small eye movements");
  }
  if (config.flag("data.shuffle_frames")) {
    shuffle_rows(data.training, Random({config.seed("data.seed"), 0, Site::kOrder}));
    data.origin.notes.emplace_back("as a control, the frames are shuffled in time");
  }
  note_exceptions(data.origin, sampled, config);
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
    data = read_patches(config, source);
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
  data.origin.paths = source.paths();
  const std::vector<std::string>& account = source.contents(config).account;
  data.origin.account.insert(data.origin.account.begin(), account.begin(), account.end());
  data.origin.hash = hash_of({bytes_of(data.training.values), bytes_of(data.validation.values)});
  return data;
}

double dataset_bytes(const Config& config) {
  return (config.number("data.patches") + config.number("data.validation_patches")) *
         config.number("data.frames") * input_size(config) * sizeof(float);
}

std::vector<std::string> remarks(const DataOrigin& origin) {
  std::vector<std::string> lines = origin.account;
  for (const std::string& note : origin.notes) lines.push_back("Note: " + note);
  return lines;
}

std::string describe(const DataOrigin& origin) {
  if (origin.synthetic()) return "the built-in synthetic images";
  if (origin.source == "patches") return "a file of ready patches";
  return fmt::format("{} image{}", origin.images, origin.images == 1 ? "" : "s");
}

}  // namespace evs
