#include "host/data/ready_patches.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/base/text.h"
#include "host/config/schema.h"

namespace evs {
namespace {

/// The noise levels and costs are absolute, so patches on another scale would train to rubbish.
void require_usable_scale(const SharedArray& patches, double scale, const std::string& path) {
  constexpr double kLeastContrast = 0.02;
  constexpr double kLargestRms = 5;
  double squares = 0;
  for (const double value : patches.values) squares += value * value;
  const auto count = static_cast<double>(patches.values.size());
  const double contrast = contrast_of(patches);
  if (contrast == 0) throw InputError(path + " has too little contrast: every patch is flat");
  if (scale * contrast >= kLeastContrast && scale * std::sqrt(squares / count) <= kLargestRms)
    return;
  const auto [low, high] = std::ranges::minmax(patches.values);
  throw InputError(fmt::format(
      "{} is on a scale far from the model's 0 to 1: its values run from {:.3g} to {:.3g} with a "
      "contrast of {:.3g}; rescale it, or try --set data.scale={:.3g}",
      path, low * scale, high * scale, contrast * scale, 1 / std::max(-low, high)));
}

/// The last tenth validates, unless the user asked for a part of the file.
void choose_counts(Config& config, double rows) {
  const DataSettings asked{config};
  const bool training_given = config.given("data.patches");
  const bool validation_given = config.given("data.validation_patches");
  if (!training_given && !validation_given && !asked.all_rows) return;
  const bool part = training_given ? asked.patches < rows : validation_given;
  double validation = part && validation_given ? asked.validation_patches : std::floor(rows / 10);
  const double training = part && training_given ? asked.patches : rows - validation;
  if (!validation_given) validation = std::min(rows - training, validation);
  if (training < 2 || training + validation > rows)
    throw InputError(fmt::format(
        "its {} patches are too few for that data.patches and data.validation_patches", rows));
  config.replace("data.patches", training);
  config.replace("data.validation_patches", validation);
  config.replace("data.all_rows", !part);
}

/// The file decides how many frames and colours there are.
void choose_planes(Config& config, const InputShape& shape) {
  const DataSettings asked{config};
  const std::string form = format_rows(shape);
  if (shape.colours < colour_count(asked.colour)) {
    throw InputError(fmt::format(
        "it holds {}, but patches in colour must be [count, 3, n, n] or [count, n, n, 3]", form));
  }
  if (shape.colours > colour_count(asked.colour)) config.replace("data.colour", "rgb");
  if (!asked.are_clips()) return;
  if (shape.frames == 1 && asked.shape().frames > 1)
    throw InputError(fmt::format("it holds {}, but clips must be [count, frames, n, n]", form));
  config.replace("data.frames", 1.0 * shape.frames - asked.frames_to_predict());
}

/// To three digits, so that it does not depend on a machine's rounding.
double gain_after_whitening(Array patches, const DataSettings& settings) {
  whiten_patches(patches);
  const double gain =
      std::sqrt(settings.variance) / (appearance_of(patches).deviation * settings.scale);
  if (!std::isfinite(gain))
    throw InputError("its patches are flat or not finite, and cannot be whitened");
  return std::strtod(fmt::format("{:.3g}", gain).c_str(), nullptr);
}

void choose_whitening(Config& config, const Contents& contents) {
  const DataSettings settings{config};
  const bool images = settings.shape().is_image();
  bool whitens = settings.whiten_patches == Switch::kYes;
  if (settings.whiten_patches == Switch::kAuto || !images) {
    const Appearance& seen = contents.appearance;
    const bool lacking =
        config.given("data.filter") ? !seen.is_whitened() : seen.natural && seen.is_unwhitened();
    const bool wanted = images && settings.filter == ImageFilter::kWhiten;
    whitens = wanted && lacking;
    config.replace("data.whiten_patches", whitens ? "yes" : "no");
    if (images) config.set_origin("data.whiten_patches", Origin::kDefault);
    if (wanted)
      config.set_origin("data.filter", Origin::kDefault);  // it is met, in one way or the other
  }
  config.replace("data.whitening_gain",
                 whitens ? gain_after_whitening(contents.sample, settings) : 1);
}

}  // namespace

void adapt_to_patches(Config& config, const Contents& contents) {
  const InputShape& shape = contents.row_shape;
  const int64_t count = contents.row_count;
  if (const double most = config.setting("data.channels").highest; shape.channels > most) {
    throw InputError(
        fmt::format("{} holds {} samples of {} channels, and the limit is {} channels. If it holds "
                    "something else, give "
                    "data.axes: cn for [channels, samples], or hw for a picture",
                    contents.name, count, shape.channels, most));
  }
  if (count < 10) {
    throw InputError(
        fmt::format("{} holds {} patches, and training needs at least 10{}", contents.name, count,
                    shape.is_image() ? "" : ". If it is [channels, samples], set data.axes=cn"));
  }
  try {
    config.replace("data.channels", 1.0 * shape.channels);
    if (shape.is_image() || config.given("data.patch_size"))
      config.replace("data.patch_size",
                     shape.is_image() ? shape.width : default_number(config, "data.patch_size"));
    choose_planes(config, shape);
    choose_counts(config, static_cast<double>(count));
    choose_whitening(config, contents);
  } catch (const InputError& error) {
    throw InputError(contents.name + ": " + error.what());
  }
  forget_preparation(config);
}

const std::vector<std::pair<std::string, Value>>& no_preparation() {
  using namespace std::string_literals;
  static const std::vector<std::pair<std::string, Value>> steps{
      {"data.logarithm", false},     {"data.halvings", 0.0},          {"data.filter", "none"s},
      {"data.min_contrast", 0.0},    {"data.normalization", "none"s}, {"data.window", 0.0},
      {"data.cone_compression", 0.0}};
  return steps;
}

bool is_decided_by_file(const std::string& key) {
  return is_count(key) || key == "data.patch_size" || key == "data.channels" ||
         key == "data.frames" ||
         std::ranges::any_of(no_preparation(), [&](const auto& step) { return step.first == key; });
}

void forget_preparation(Config& config) {
  if (data_kind(config) != DataKind::kPatches) return;
  for (const auto& [key, value] : no_preparation()) config.replace(key, value);
}

Dataset read_patches(const Config& config, const Contents& contents) {
  const DataSettings settings{config};
  const InputShape shape = settings.are_clips() ? settings.shape() : settings.input();
  const bool in_place = contents.rows_in_place && !transforms_patches(settings);
  Array own = in_place ? Array() : contents.rows();
  SharedArray all = in_place ? contents.rows_in_place() : SharedArray(own);
  const int training = settings.patches;
  const int held_out = settings.validation_patches;
  if (training + held_out > all.rows() || contents.row_shape != shape) {
    throw InputError(fmt::format(
        "the stored runs learned from other data: {} does not hold their {} patches of {} values",
        contents.name, training + held_out, shape.size()));
  }
  const bool whitens = settings.whiten_patches == Switch::kYes;
  if (settings.check_scale && !whitens) require_usable_scale(all, settings.scale, contents.name);
  if (!in_place) {
    const int unused = own.rows() - training - held_out;
    const auto first_unused = own.values.begin() + int64_t{training} * own.cols();
    own.values.erase(first_unused, first_unused + int64_t{unused} * own.cols());
    own.shape[0] -= unused;
    transform_patches(own, settings);
    all = std::move(own);
  }
  Dataset data{all.row_range(0, training), all.row_range(all.rows() - held_out, held_out), {}};
  if (config.given("data.patches") && settings.all_rows) {
    data.origin.notes.push_back(
        fmt::format("the file holds only {} patches, so all are used, and the last tenth validates",
                    training + held_out));
  }
  if (settings.colour == ColourSpace::kCones)
    data.origin.notes.emplace_back(
        "the three planes of ready patches are taken to be L, M and S already");
  if (whitens) {
    data.origin.notes.emplace_back(
        "this model needs whitened input, so each patch was whitened; --set data.whiten_patches=no "
        "keeps them as they are");
  }
  return data;
}

bool transforms_patches(const DataSettings& settings) {
  return settings.whiten_patches == Switch::kYes || settings.scale != 1 ||
         settings.whitening_gain != 1;
}

void transform_patches(Array& patches, const DataSettings& settings) {
  if (settings.whiten_patches == Switch::kYes) whiten_patches(patches);
  const float scale =
      static_cast<float>(settings.scale) * static_cast<float>(settings.whitening_gain);
  for (float& value : patches.values) value *= scale;
}

}  // namespace evs
