#include "host/models/evsnet/stage_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/base/text.h"

namespace evs::evsnet {
namespace {

constexpr size_t kMostStages = 6;
constexpr size_t kLongestName = 16;

/// The first words of other settings, tensors, layers and measurements.
constexpr std::array kTaken{
    "adam",   "analysis", "chi",   "data",   "decoder", "description", "epoch",
    "grid",   "init",     "input", "loss",   "model",   "penalty",     "reconstruction",
    "robust", "runs",     "seed",  "source", "stages",  "train",       "validation"};

void require_usable_name(const std::string& name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_allowed = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); };
  if (name.size() > kLongestName || !is_letter(name[0]) || !std::ranges::all_of(name, is_allowed)) {
    throw InputError(
        fmt::format("stages cannot have \"{:.40}\": a name starts with a letter, and has up to {} "
                    "lower-case letters and digits",
                    name, kLongestName));
  }
  if (std::ranges::contains(kTaken, name))
    throw InputError(
        fmt::format("stages cannot have \"{}\", which means something else already", name));
}

}  // namespace

std::vector<std::string> stage_names(const std::string& text) {
  constexpr const char* kSeparators = ", +";  // in a grid, commas part the runs
  std::vector<std::string> names;
  for (size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string::npos &&
                      names.size() <= kMostStages;) {
    const std::string name = text.substr(at, text.find_first_of(kSeparators, at) - at);
    require_usable_name(name);
    if (std::ranges::contains(names, name)) throw InputError("stages lists " + name + " twice");
    names.push_back(name);
    at += name.size();
  }
  if (names.empty() || names.size() > kMostStages)
    throw InputError("stages must list one to six names, as retina,v1,v2 does");
  return names;
}

std::string stage_title(const std::string& name) {
  constexpr size_t kLongestAbbreviation = 3;
  std::string title = capitalized(name);
  if (name.size() <= kLongestAbbreviation)
    std::ranges::transform(name, title.begin(), [](unsigned char c) { return std::toupper(c); });
  return title;
}

NoiseSites noise_sites_at(size_t place) {
  if (place == 0) return {Site::kRetina, Site::kValidationRetina};
  if (place == 1) return {Site::kV1, Site::kValidationV1};
  const size_t first = std::to_underlying(Site::kLaterStages) + 2 * (place - 2);
  return {static_cast<Site>(first), static_cast<Site>(first + 1)};
}

StageSettings StageOptions::activation() const {
  using enum Nonlinearity;
  if (nonlinearity == kSigmoid) return {.activation = Activation::kSigmoid};
  if (nonlinearity == kSoftplus) return {.activation = Activation::kSoftplus};
  const double unless_leaky = nonlinearity == kLinear ? 1 : 0;
  return {.activation = Activation::kLeakyRelu,
          .slope = static_cast<float>(nonlinearity == kLeakyRelu ? slope : unless_leaky)};
}

std::vector<StageOptions> bind_stages(const Section& from, const std::string& names) {
  std::vector<StageOptions> stages;
  for (const std::string& name : stage_names(names)) stages.push_back({from, name});
  return stages;
}

}  // namespace evs::evsnet
