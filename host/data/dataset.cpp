#include "host/data/dataset.h"

#include <fmt/format.h>

#include <Eigen/Core>

#include "evs/error.h"
#include "host/base/hash.h"
#include "host/base/memory.h"
#include "host/data/bars.h"
#include "host/data/ready_patches.h"
#include "host/data/sampler.h"

namespace evs {
namespace {

Array transformed(Array patches, const DataSettings& settings) {
  transform_patches(patches, settings);
  return patches;
}

Dataset from_bars(const DataSettings& settings) {
  const auto draw = [&](int count, Site site) {
    return transformed(bar_patterns(count, settings.patch_size, Random({settings.seed, 0, site})),
                       settings);
  };
  return {draw(settings.patches, Site::kTrainingPatches),
          draw(settings.validation_patches, Site::kValidationPatches)};
}

void shuffle_rows(Array& rows, Random random) {
  random.shuffle(rows.rows(),
                 [&](int i, int j) { std::ranges::swap_ranges(rows.row(i), rows.row(j)); });
}

void shuffle_each_clip(Array& clips, int frames, Random random) {
  const size_t values = clips.cols() / frames;
  for (int row = 0; row < clips.rows(); ++row) {
    const auto frame = [&](int i) { return clips.row(row).subspan(i * values, values); };
    random.shuffle(frames, [&](int i, int j) { std::ranges::swap_ranges(frame(i), frame(j)); });
  }
}

void shuffle_in_time(SampledPatches& sampled, const DataSettings& settings) {
  const auto random = [&](uint64_t set) { return Random({settings.seed, set, Site::kOrder}); };
  if (!settings.are_clips()) return shuffle_rows(sampled.training, random(0));
  shuffle_each_clip(sampled.training, settings.shape().frames, random(0));
  shuffle_each_clip(sampled.validation, settings.shape().frames, random(1));
}

const char* note_on_motion(const DataSettings& settings, bool is_movie) {
  if (is_movie) return kMovieNote;
  return settings.are_clips() ? "clips are simulated: a window drifts steadily over still images"
                              : "sequences are simulated: a window drifts over still images, as in "
                                "small eye movements";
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

void note_exceptions(DataOrigin& origin, const SampledPatches& sampled,
                     const DataSettings& settings) {
  const auto note = [&](int count, std::string_view what) {
    if (count > 0)
      origin.notes.push_back(fmt::format("{} of {} images {}", count, sampled.used.size(), what));
  };
  const auto at = [&](Level level) {
    return count_used(sampled, [&](auto& clip) { return clip.level == level; });
  };
  origin.level =
      name_of(std::ranges::max({Level::kLight, Level::kZeroMean, Level::kWhitened}, {}, at));
  if (settings.whitened == Switch::kAuto) {
    note(at(Level::kWhitened),
         "have negative values and a flat spectrum, so they were taken as whitened already; "
         "--set data.whitened=no prepares them all the same");
  }
  note(at(Level::kZeroMean),
       fmt::format("have negative values but are not whitened, so they were prepared{}{}",
                   settings.logarithm ? " without the logarithm" : " as usual",
                   settings.filter == ImageFilter::kDivisive
                       ? ", but whitened in place of the divisive filter"
                       : ""));
  note(count_used(sampled, [](auto& clip) { return clip.is_grey; }),
       "are grey, and so have no colour to learn from");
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

Dataset from_images(const DataSettings& settings, const Contents& contents, int threads) {
  const ImageSet image_set(settings, contents);
  SampledPatches sampled = sample_patches(settings, image_set, threads);

  Dataset data;
  data.origin.images = image_set.pictures();
  if (!contents.account.empty()) account_for_light(data.origin, sampled, image_set.is_movie());
  if (settings.shape().frames > 1)
    data.origin.notes.emplace_back(note_on_motion(settings, image_set.is_movie()));
  if (settings.shuffle_frames) {
    shuffle_in_time(sampled, settings);
    data.origin.notes.emplace_back("as a control, the frames are shuffled in time");
  }
  note_exceptions(data.origin, sampled, settings);
  data.training = transformed(std::move(sampled.training), settings);
  data.validation = transformed(std::move(sampled.validation), settings);
  return data;
}

void measure(Dataset& data) {
  const SharedArray& patches = data.training;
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

Array Dataset::inputs_of(const SharedArray& samples) const {
  constexpr int kPatches = 2048;
  Array first(input.rows(std::min(kPatches, samples.rows())));
  for (int i = 0; i < first.rows(); ++i)
    std::copy_n(samples.row(i).begin(), first.cols(), first.row(i).begin());
  return first;
}

void adapt_to_data(Config& config, const Data& data) {
  const Contents& contents = data.contents(config);
  const bool ready = contents.kind == DataKind::kPatches;
  // The record of a run on ready patches has no preparation, and images need the model's own.
  for (const auto& [key, none] : no_preparation()) {
    if (!ready && data_kind(config) == DataKind::kPatches && !config.given(key))
      config.replace(key, config.setting(key).initial);
  }
  config.replace("data.source", name_of(contents.kind));
  config.replace("data.channels", 0.0);
  if (ready) return adapt_to_patches(config, contents);
  if (DataSettings{config}.whiten_patches == Switch::kAuto)
    config.set_origin("data.whiten_patches", Origin::kDefault);
  config.replace("data.whiten_patches", "no");
  config.replace("data.whitening_gain", 1.0);
  config.replace("data.all_rows", true);
}

Dataset load_dataset(const Config& config, const Data& data, int threads) {
  require_host_memory(dataset_bytes(config), "the patches");
  const DataSettings settings{config};
  const Contents& contents = data.contents(config);
  Dataset set;
  if (contents.kind == DataKind::kPatches) {
    set = read_patches(config, contents);
  } else if (contents.kind == DataKind::kSynthetic && settings.built_in == BuiltIn::kBars) {
    set = from_bars(settings);
  } else {
    set = from_images(settings, contents, threads);
  }
  const std::span<const float> values = set.training.values;
  if (set.training.rows() > 1 &&
      std::equal(values.begin() + set.training.cols(), values.end(), values.begin()))
    throw InputError("the data has too little contrast: it is constant");
  measure(set);
  set.shape = settings.shape();
  set.input = settings.input();
  set.are_clips = settings.are_clips();
  if (std::ssize(values) != int64_t{settings.patches} * set.shape.size())
    set.shape = set.input = set.shape.frame();  // only images give sequences
  for (SharedArray* samples : {&set.training, &set.validation})
    samples->shape = set.shape.rows(std::ssize(samples->values) / set.shape.size());
  set.origin.kind = contents.kind;
  set.origin.paths = data.paths();
  set.origin.account.insert(set.origin.account.begin(), contents.account.begin(),
                            contents.account.end());
  set.origin.hash = hash_of({bytes_of(set.training.values), bytes_of(set.validation.values)});
  return set;
}

SharedArray training_frames(const Dataset& data) {
  SharedArray frames = data.training;
  if (!data.are_clips)
    frames.shape = data.shape.frame().rows(int64_t{frames.rows()} * data.shape.frames);
  return frames;
}

double dataset_bytes(const Config& config) {
  const DataSettings settings{config};
  return (1.0 * settings.patches + settings.validation_patches) * settings.shape().size() *
         sizeof(float);
}

std::vector<std::string> remarks(const DataOrigin& origin) {
  std::vector<std::string> lines = origin.account;
  for (const std::string& note : origin.notes) lines.push_back("Note: " + note);
  return lines;
}

std::string describe(const DataOrigin& origin) {
  if (origin.synthetic()) return "the built-in synthetic images";
  if (origin.kind == DataKind::kPatches)
    return origin.paths.empty() ? "an array of ready patches" : "a file of ready patches";
  return fmt::format("{} image{}", origin.images, origin.images == 1 ? "" : "s");
}

}  // namespace evs
