#pragma once

#include "evs/data.h"
#include "host/config/section.h"
#include "host/data/colour.h"

namespace evs {

/// How a model takes a sample's frames.
enum class Sequence : uint8_t {
  kSingly,       ///< one at a time, as its source does, or there is only one
  kClip,         ///< all at once
  kClipAndNext,  ///< the same, and it learns from one more frame that it does not see
};

/// What the data turned out to be. A run's config.json keeps this beside its settings, so that it
/// can be planned and opened without the data. Only settle() writes it.
struct DataRecord : Section {
  DataKind kind = choice<DataKind>("data.source", {"synthetic", "images", "patches"}, Role::kFact,
                                   "a record of what `--data` named; it is set for you");
  int channels = whole("data.channels", 0, {0, 4096}, Role::kFact,
                       "a record of how many channels a file of signals has; it is set for you");
  Sequence sequence = choice<Sequence>(
      "data.sequence", {"singly", "clip", "clip_and_next"}, Role::kFact,
      "a record of whether the model takes its frames one at a time, as a clip, or as a clip from "
      "which it predicts the next frame; it is set for you",
      added("singly"));
};

inline DataKind data_kind(const Config& config) { return DataRecord{config}.kind; }
inline std::string name_of(DataKind kind) {
  return std::array{"synthetic", "images", "patches"}[static_cast<size_t>(kind)];
}

enum class BuiltIn : uint8_t { kEllipses, kBars };
enum class SmallSquares : uint8_t { kPatches, kFrames };
enum class Transfer : uint8_t { kAuto, kSrgb, kLinear };
enum class ImageFilter : uint8_t { kNone, kStandardize, kWhiten, kDivisive };
enum class Normalization : uint8_t { kMax, kZeroMean, kStandardized, kCentred, kNone };
enum class Motion : uint8_t { kAuto, kDrift, kMovie };

struct DataSettings : Section {
  static constexpr Role kData = Role::kData;

  DataRecord record{*this};
  BuiltIn built_in = choice<BuiltIn>("data.built_in", {"ellipses", "bars"}, kData,
                                     "the synthetic data that is used without `--data`");
  SmallSquares npy = choice<SmallSquares>(
      "data.npy", {"patches", "frames"}, kData,
      "whether one array of small squares is ready patches, or images such as a movie's frames");
  std::string files =
      text("data.files", kData, "which files of a folder to read, such as `*.mat` or `*.png,*.jpg`",
           added(""));
  std::string variable = text("data.variable", kData,
                              "which array of a file holds the data, such as `images`, `L,M` or "
                              "`image*`; if empty, the one that plainly does",
                              added(""));
  std::string axes = text("data.axes", kData,
                          "a letter for each axis of that array, such as `nhw`: n counts, h and w "
                          "are height and width, p is flattened pixels, t is a ready clip's "
                          "frames, and c is colours or "
                          "channels; if empty, its shape and values decide",
                          added(""));
  Switch whitened = choice<Switch>(
      "data.whitened", {"auto", "yes", "no"}, kData,
      "whether the images are whitened already, and so only brought to data.variance; "
      "`auto` says yes if they have negative values and a flat spectrum",
      added("auto"));
  uint64_t seed = seed_number("data.seed", kData, "drives the choice of patches");
  int patch_size = whole("data.patch_size", 16, {2, 64}, kData, "pixels on a side");
  int patches = whole("data.patches", 83340, {2, 1e8}, kData,
                      "training patches, shared evenly by the images");
  int validation_patches =
      whole("data.validation_patches", 125010, {1, 1e8}, kData, "validation patches");
  double min_contrast = real("data.min_contrast", 0.1, {0, 0.5}, kData,
                             "least standard deviation of a patch that is divided by its maximum");
  Transfer transfer = choice<Transfer>(
      "data.transfer", {"auto", "srgb", "linear"}, kData,
      "how a picture's values encode light; `auto` follows the file's own tags, and "
      "without them takes 8 bits as sRGB and more as linear");
  ColourSpace colour = choice<ColourSpace>(
      "data.colour", {"grey", "rgb", "cones"}, kData,
      "what the model sees of a picture: its luminance, its red, green and blue, or the "
      "responses of the L, M and S cones. Of ready patches, it says what their three planes are",
      added("grey"));
  bool white_balance =
      flag("data.white_balance", true, kData,
           "whether each picture's three colours are brought to the same mean", added(true));
  double colour_whitening =
      real("data.colour_whitening", 1, {0, 2}, kData,
           "how far colour differences are amplified: at 0 not at all, and at 1 until they vary "
           "about as much as brightness does in natural scenes",
           added(1.0));
  bool logarithm =
      flag("data.logarithm", false, kData, "whether to take the logarithm of each image");
  int halvings =
      whole("data.halvings", 0, {0, 8}, kData, "how often each image is then halved in size");
  ImageFilter filter = choice<ImageFilter>(
      "data.filter", {"none", "standardize", "whiten", "divisive"}, kData,
      "how each image is then filtered. `standardize` brings it to mean 0 and data.variance, "
      "`whiten` applies Olshausen and Field's whitening before that, and `divisive` takes 8 "
      "times centre minus surround, over the surround");
  double variance =
      real("data.variance", 0.1, {1e-9, 1e9}, kData, "of a standardized or whitened image");
  Normalization normalization = choice<Normalization>(
      "data.normalization", {"max", "zero_mean", "standardized", "centered", "none"}, kData,
      "divide a patch by its maximum; also subtract its mean; also divide by its "
      "standard deviation; only subtract its mean; or leave it");
  double cone_compression = real(
      "data.cone_compression", 0, {0, 1000}, kData,
      "how strongly cones compress bright light, before that normalisation. With k here, a pixel x "
      "becomes x / (1 + k x / the patch's mean), and the patch keeps its mean and contrast",
      added(0.0));
  double window = real("data.window", 0, {0, 1000}, kData,
                       "σ of a Gaussian that multiplies each patch; 0 for none");
  double scale =
      real("data.scale", 1, {1e-9, 1e9}, kData, "multiplies every patch last, ready ones too");
  bool check_scale = flag("data.check_scale", true, kData,
                          "whether to refuse ready patches whose scale is far from 1");
  Switch whiten_patches =
      choice<Switch>("data.whiten_patches", {"auto", "yes", "no"}, kData,
                     "whether each ready patch is whitened before data.scale. `auto` does so "
                     "for a model that needs whitened images, if they plainly are not",
                     added("no"));
  double whitening_gain = real(
      "data.whitening_gain", 1, {0, 1e30}, Role::kFact,
      "a record of the factor that brings those to data.variance; it is set for you", added(1.0));
  bool all_rows = flag("data.all_rows", true, kData,
                       "whether a file of ready patches decides their counts, as it does unless "
                       "you give data.patches or data.validation_patches",
                       added(true));
  int frames = whole("data.frames", 1, {1, 1000}, kData,
                     "successive frames in each sample; data.patches then counts clips");
  Motion motion =
      choice<Motion>("data.motion", {"auto", "drift", "movie"}, kData,
                     "whether a sequence is a window that drifts over a still image, or frames of "
                     "a movie; `auto` takes numbered pictures that resemble each other as a movie");
  double drift = real("data.drift", 1, {0, 100}, kData,
                      "standard deviation of the window's step along each axis, in pixels. A "
                      "clip keeps one step throughout, and complex cells get a random walk");
  bool shuffle_frames = flag("data.shuffle_frames", false, kData,
                             "a control: puts each clip's frames in a random order. For complex "
                             "cells it deals all frames anew among the sequences");

  [[nodiscard]] bool are_clips() const { return record.sequence != Sequence::kSingly; }
  [[nodiscard]] int frames_to_predict() const {
    return record.sequence == Sequence::kClipAndNext ? 1 : 0;
  }
  /// Of a row of the data.
  [[nodiscard]] InputShape shape() const {
    const int length = frames + frames_to_predict();
    if (record.channels > 0) return {.frames = length, .channels = record.channels};
    return {length, colour_count(colour), patch_size, patch_size};
  }
  /// Of what the model sees at once, which is the start of such a row.
  [[nodiscard]] InputShape input() const {
    InputShape seen = shape();
    seen.frames = are_clips() ? frames : 1;
    return seen;
  }
  [[nodiscard]] bool are_ready() const { return record.kind == DataKind::kPatches; }
  [[nodiscard]] bool are_bars() const {
    return record.kind == DataKind::kSynthetic && built_in == BuiltIn::kBars;
  }
  [[nodiscard]] bool sets_variance() const {
    return filter == ImageFilter::kStandardize || filter == ImageFilter::kWhiten;
  }
  /// Whether patches are divided by their level, which only an amount of light has.
  [[nodiscard]] bool needs_light() const {
    return normalization != Normalization::kNone && normalization != Normalization::kCentred;
  }
};

inline InputShape input_shape(const Config& config) { return DataSettings{config}.input(); }

}  // namespace evs
