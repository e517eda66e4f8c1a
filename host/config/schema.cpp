#include "host/config/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace evs {
namespace {

constexpr double kLargestSeed = 1e15;  // a double holds every whole number up to here

Schema data_settings() {
  return {
      choice_setting("data.source", {"synthetic", "images", "patches"},
                     "a record of what `--data` named; it is set for you"),
      whole_setting("data.channels", 0, 0, 4096,
                    "a record of how many channels a file of signals has; it is set for you"),
      choice_setting("data.built_in", {"ellipses", "bars"},
                     "the synthetic data that is used without `--data`"),
      choice_setting("data.npy", {"patches", "frames"},
                     "whether one array of small squares is ready patches, or images such as a "
                     "movie's frames"),
      added(text_setting("data.files",
                         "which files of a folder to read, such as `*.mat` or `*.png,*.jpg`"),
            std::string()),
      added(text_setting("data.variable",
                         "which array of a file holds the data, such as `images`, `L,M` or "
                         "`image*`; if empty, the one that plainly does"),
            std::string()),
      added(text_setting("data.axes",
                         "a letter for each axis of that array, such as `nhw`: n counts, h and w "
                         "are height and width, p is flattened pixels, and c is colours or "
                         "channels; if empty, its shape and values decide"),
            std::string()),
      added(choice_setting(
                "data.whitened", {"auto", "yes", "no"},
                "whether the images are whitened already, and so only brought to data.variance; "
                "`auto` says yes if they have negative values and a flat spectrum"),
            std::string("auto")),
      whole_setting("data.seed", 0, 0, kLargestSeed, "drives the choice of patches"),
      whole_setting("data.patch_size", 16, 2, 64, "pixels on a side"),
      whole_setting("data.patches", 83340, 2, 1e8, "training patches, shared evenly by the images"),
      whole_setting("data.validation_patches", 125010, 1, 1e8, "validation patches"),
      real_setting("data.min_contrast", 0.1, 0, 0.5,
                   "least standard deviation of a patch that is divided by its maximum"),
      choice_setting("data.transfer", {"auto", "srgb", "linear"},
                     "how a picture's values encode light; `auto` follows the file's own tags, and "
                     "without them takes 8 bits as sRGB and more as linear"),
      flag_setting("data.logarithm", false, "whether to take the logarithm of each image"),
      whole_setting("data.halvings", 0, 0, 8, "how often each image is then halved in size"),
      choice_setting(
          "data.filter", {"none", "standardize", "whiten", "divisive"},
          "how each image is then filtered. `standardize` brings it to mean 0 and data.variance, "
          "`whiten` applies Olshausen and Field's whitening before that, and `divisive` takes 8 "
          "times centre minus surround, over the surround"),
      real_setting("data.variance", 0.1, 1e-9, 1e9, "of a standardized or whitened image"),
      choice_setting("data.normalization", {"max", "zero_mean", "standardized", "centered", "none"},
                     "divide a patch by its maximum; also subtract its mean; also divide by its "
                     "standard deviation; only subtract its mean; or leave it"),
      real_setting("data.window", 0, 0, 1000,
                   "σ of a Gaussian that multiplies each patch; 0 for none"),
      real_setting("data.scale", 1, 1e-9, 1e9, "multiplies every patch last, ready ones too"),
      flag_setting("data.check_scale", true,
                   "whether to refuse ready patches whose scale is far from 1"),
      added(choice_setting("data.whiten_patches", {"auto", "yes", "no"},
                           "whether each ready patch is whitened before data.scale. `auto` does so "
                           "for a model that needs whitened images, if they plainly are not"),
            std::string("no")),
      added(real_setting(
                "data.whitening_gain", 1, 0, 1e30,
                "a record of the factor that brings those to data.variance; it is set for you"),
            1.0),
      added(flag_setting("data.all_rows", true,
                         "whether a file of ready patches decides their counts, as it does unless "
                         "you give data.patches or data.validation_patches"),
            true),
  };
}

Schema sequence_settings() {
  return {
      whole_setting("data.frames", 1, 1, 1000,
                    "patches in a sequence; data.patches then counts sequences"),
      choice_setting("data.motion", {"auto", "drift", "movie"},
                     "whether a sequence is a window that drifts over a still image, or frames of "
                     "a movie; `auto` takes numbered pictures that resemble each other as a movie"),
      real_setting("data.drift", 1, 0, 100,
                   "standard deviation of the window's step along each axis, in pixels"),
      flag_setting("data.shuffle_frames", false,
                   "a control: deals all frames anew among the sequences"),
  };
}

Schema loop_settings() {
  return {
      whole_setting("train.epochs", 60, 1, 1e6, "the length of training"),
      added(real_setting("train.passes", 0, 0, 1e5,
                         "passes over the training data in each epoch. 0 stands for 1 if you give "
                         "train.epochs, and otherwise for as many as make an epoch as long as it "
                         "is with the default number of patches"),
            1.0),
      whole_setting("train.validate_every", 10, 0, 1e6,
                    "epochs between validations; the last epoch has one too; 0 for none"),
      whole_setting("train.checkpoint_every", 10, 0, 1e6,
                    "epochs between the checkpoints of one run on a CPU; on a GPU and in a sweep "
                    "they go by time. 0 keeps only those at a stop or the end"),
      flag_setting("train.snapshots", true,
                   "whether to keep the fields after epochs 1, 4, 16, 64, ..."),
  };
}

size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

Setting real_setting(std::string key, double initial, double lowest, double highest,
                     std::string help) {
  return {std::move(key), initial, std::move(help), lowest, highest, false, {}};
}

Setting whole_setting(std::string key, double initial, double lowest, double highest,
                      std::string help) {
  return {std::move(key), initial, std::move(help), lowest, highest, true, {}};
}

Setting choice_setting(std::string key, std::vector<std::string> choices, std::string help) {
  const std::string initial = choices.front();
  return {std::move(key), initial, std::move(help), 0, 0, false, std::move(choices)};
}

Setting text_setting(std::string key, std::string help) {
  return {std::move(key), std::string(), std::move(help), 0, 0, false, {}};
}

Setting flag_setting(std::string key, bool initial, std::string help) {
  return {std::move(key), initial, std::move(help), 0, 0, false, {}};
}

void change_default(Schema& schema, std::string_view key, Value initial) {
  Setting& setting = *std::ranges::find(schema, key, &Setting::key);
  setting.former = std::exchange(setting.initial, std::move(initial));
}

std::string identity_of(Config config) {
  for (const Setting& setting : config.schema()) {
    if (is_incidental(setting.key)) config.set(setting.key, setting.initial);
  }
  return config.canonical();
}

int input_size(const Config& config) {
  const int channels = config.integer("data.channels");
  return channels > 0 ? channels
                      : config.integer("data.patch_size") * config.integer("data.patch_size");
}

const Schema& analysis_schema() {
  static const Schema schema{
      whole_setting("analysis.resamples", 1999, 99, 1e6,
                    "permutations and bootstrap samples behind a distance's p-value and interval"),
      whole_setting("analysis.noise_stimuli", 16384, 1024, 1e8,
                    "white-noise patterns in a spike-triggered average"),
      whole_setting("analysis.curvature_units", 16, 0, 65536,
                    "units of each layer whose iso-response curvature is measured"),
      whole_setting("analysis.curvature_planes", 2, 1, 1000,
                    "planes for each of them that are shared with a neighbour, and as many random"),
  };
  return schema;
}

const Schema& filter_schema() {
  static const Schema schema = [] {
    Schema all = analysis_schema();
    all.insert(all.end(),
               {text_setting("analysis.variable",
                             "which array of a file holds the filters, such as `A` or `A,W`; if "
                             "empty, the only one that could"),
                choice_setting("analysis.layout", {"auto", "rows", "columns", "single"},
                               "whether the first axis counts the filters, or the last does, or "
                               "the array is one filter; with `auto` its shape and values decide"),
                choice_setting(
                    "analysis.pixel_order", {"auto", "rows", "columns"},
                    "how each filter was flattened: row by row as in Python, or column by column "
                    "as in MATLAB; `auto` takes MATLAB's for a .mat and for filters in columns")});
    return all;
  }();
  return schema;
}

Schema with_common_settings(const std::string& model, const Schema& own) {
  Schema all{
      choice_setting("model", {model}, "the kind of model"),
      whole_setting("seed", 0, 0, kLargestSeed,
                    "drives the first weights, the noise and the order"),
  };
  for (const Schema& part :
       {data_settings(), sequence_settings(), own, loop_settings(), analysis_schema()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

std::string allowed_values(const Setting& setting) {
  if (std::holds_alternative<bool>(setting.initial)) return "true or false";
  if (!setting.choices.empty()) return fmt::format("one of {}", fmt::join(setting.choices, ", "));
  if (std::holds_alternative<std::string>(setting.initial)) return "any text";
  return fmt::format("a {}number from {} to {}", setting.whole ? "whole " : "",
                     to_text(setting.lowest), to_text(setting.highest));
}

std::string nearest(const std::string& word, const std::vector<std::string>& candidates) {
  // A key typed without its section should find that key, so the section may be left out.
  const auto distance = [&](const std::string& candidate) {
    const std::string last_part = candidate.substr(candidate.rfind('.') + 1);
    return std::min(2 * edit_distance(word, candidate), 2 * edit_distance(word, last_part) + 1);
  };
  return *std::ranges::min_element(candidates, {}, distance);
}

}  // namespace evs
