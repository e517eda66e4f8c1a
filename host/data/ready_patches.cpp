#include "host/data/ready_patches.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/io/npy.h"

namespace evs {
namespace {

/// The noise levels and costs are absolute, so patches on another scale would train to rubbish.
void require_usable_scale(const Array& patches, double scale, const std::string& path) {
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
  const bool training_given = config.given("data.patches");
  const bool validation_given = config.given("data.validation_patches");
  if (!training_given && !validation_given && !config.flag("data.all_rows")) return;
  const bool part = training_given ? config.number("data.patches") < rows : validation_given;
  double validation =
      part && validation_given ? config.number("data.validation_patches") : std::floor(rows / 10);
  const double training =
      part && training_given ? config.number("data.patches") : rows - validation;
  if (!validation_given) validation = std::min(rows - training, validation);
  if (training < 2 || training + validation > rows)
    throw InputError(fmt::format(
        "its {} patches are too few for that data.patches and data.validation_patches", rows));
  config.set("data.patches", training);
  config.set("data.validation_patches", validation);
  config.set("data.all_rows", !part);
}

/// To three digits, so that it does not depend on a machine's rounding.
double gain_after_whitening(Array patches, const Config& config) {
  whiten_patches(patches);
  const double gain = std::sqrt(config.number("data.variance")) /
                      (appearance_of(patches).deviation * config.number("data.scale"));
  if (!std::isfinite(gain))
    throw InputError("its patches are flat or not finite, and cannot be whitened");
  return std::strtod(fmt::format("{:.3g}", gain).c_str(), nullptr);
}

void choose_whitening(Config& config, const Contents& source) {
  const bool images = config.integer("data.channels") == 0;
  if (config.text("data.whiten_patches") == "auto" || !images) {
    const Appearance& seen = source.appearance;
    const bool lacking =
        config.given("data.filter") ? !seen.is_whitened() : seen.natural && seen.is_unwhitened();
    const bool wanted = images && config.text("data.filter") == "whiten";
    config.set("data.whiten_patches", std::string(wanted && lacking ? "yes" : "no"));
    if (images) config.set_origin("data.whiten_patches", Origin::kDefault);
    if (wanted)
      config.set_origin("data.filter", Origin::kDefault);  // it is met, in one way or the other
  }
  const bool whitens = config.text("data.whiten_patches") == "yes";
  config.set("data.whitening_gain", whitens ? gain_after_whitening(source.sample, config) : 1);
}

}  // namespace

void adapt_to_patches(Config& config, const DataSource& source) {
  const fs::path path = source.paths().front();
  const Contents& contents = source.contents(config);
  const Shape& shape = contents.rows_shape;
  const bool channels = shape.size() == 2;
  const double size = channels ? std::get<double>(config.setting("data.patch_size").initial)
                               : static_cast<double>(shape[1]);
  if (const double most = config.setting("data.channels").highest;
      channels && static_cast<double>(shape[1]) > most) {
    throw InputError(
        fmt::format("{} holds {} samples of {} channels, and the limit is {} channels. If it holds "
                    "something else, give "
                    "data.axes: cn for [channels, samples], or hw for a picture",
                    path.string(), shape[0], shape[1], most));
  }
  if (shape[0] < 10) {
    throw InputError(
        fmt::format("{} holds {} patches, and training needs at least 10{}", path.string(),
                    shape[0], channels ? ". If it is [channels, samples], set data.axes=cn" : ""));
  }
  try {
    config.set("data.channels", channels ? static_cast<double>(shape[1]) : 0);
    if (!channels || config.given("data.patch_size")) config.set("data.patch_size", size);
    choose_counts(config, static_cast<double>(shape[0]));
    choose_whitening(config, contents);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  forget_preparation(config);
}

const std::vector<std::pair<std::string, Value>>& no_preparation() {
  using namespace std::string_literals;
  static const std::vector<std::pair<std::string, Value>> steps{
      {"data.logarithm", false},  {"data.halvings", 0.0},          {"data.filter", "none"s},
      {"data.min_contrast", 0.0}, {"data.normalization", "none"s}, {"data.window", 0.0}};
  return steps;
}

bool is_decided_by_file(const std::string& key) {
  return is_count(key) || key == "data.patch_size" || key == "data.channels" ||
         std::ranges::any_of(no_preparation(), [&](const auto& step) { return step.first == key; });
}

void forget_preparation(Config& config) {
  if (config.text("data.source") != "patches") return;
  for (const auto& [key, value] : no_preparation()) config.set(key, value);
}

Dataset read_patches(const Config& config, const DataSource& source) {
  const fs::path path = source.paths().front();
  Array all = naming_the_file(path, [&] { return finite_values(source.contents(config).rows()); });
  const int training = config.integer("data.patches");
  const int held_out = config.integer("data.validation_patches");
  if (training + held_out > all.rows() || all.cols() != input_size(config) ||
      (all.shape.size() == 2) != (config.integer("data.channels") > 0)) {
    throw InputError(fmt::format(
        "the stored runs learned from other data: {} does not hold their {} patches of {} values",
        path.string(), training + held_out, input_size(config)));
  }
  const bool whitens = config.text("data.whiten_patches") == "yes";
  if (config.flag("data.check_scale") && !whitens)
    require_usable_scale(all, config.number("data.scale"), path);
  Array validation = all.take_rows(all.rows() - held_out, held_out);
  all.values.resize(int64_t{training} * all.cols());
  all.shape[0] = training;
  Dataset data{std::move(all), std::move(validation), {}};
  if (config.given("data.patches") && config.flag("data.all_rows")) {
    data.origin.notes.push_back(
        fmt::format("the file holds only {} patches, so all are used, and the last tenth validates",
                    training + held_out));
  }
  if (whitens) {
    data.origin.notes.emplace_back(
        "this model needs whitened input, so each patch was whitened; --set data.whiten_patches=no "
        "keeps them as they are");
  }
  return data;
}

void transform_patches(Array& patches, const Config& config) {
  if (config.text("data.whiten_patches") == "yes") whiten_patches(patches);
  const float scale = config.real("data.scale") * config.real("data.whitening_gain");
  for (float& value : patches.values) value *= scale;
}

}  // namespace evs
