#include "host/runs/probe.h"

#include <fmt/format.h>

#include "host/base/matrix.h"
#include "host/data/appearance.h"
#include "host/data/patch_extractor.h"
#include "host/report/prose.h"
#include "host/runs/compare.h"
#include "host/runs/resolve.h"
#include "host/runs/results.h"

namespace evs {
namespace {

constexpr int kLargestSize = 128;
constexpr int kMostUnits = 65536;

/// Calls the model in bounded batches, and checks all that comes back.
class CheckedModel {
 public:
  explicit CheckedModel(const Probe& probe) : probe_(probe) {}

  Array respond(const Array& stimuli) { return mean_above(-INFINITY, stimuli); }
  Array rates(const Array& stimuli) { return mean_above(0, stimuli); }

 private:
  Array mean_above(float floor, const Array& stimuli) {
    Array all;
    for (int first = 0; first < stimuli.rows(); first += probe_.batch) {
      const Array batch = stimuli.take_rows(first, std::min(probe_.batch, stimuli.rows() - first));
      for (int repeat = 0; repeat < probe_.repeats; ++repeat) {
        const Array responses = checked(batch);
        if (all.shape.empty()) all = Array({stimuli.rows(), units_});
        as_matrix(all).middleRows(first, batch.rows()) += as_matrix(responses).cwiseMax(floor);
      }
    }
    as_matrix(all) /= static_cast<float>(probe_.repeats);
    return all;
  }

  Array checked(const Array& stimuli) {
    Array responses = probe_.respond(stimuli);
    const auto refuse = [&](const std::string& fault) {
      throw InputError(fmt::format("for stimuli of the shape {}, \"{}\" returned {}",
                                   format_shape(stimuli.shape), probe_.name, fault));
    };
    const std::string shape = "the shape " + format_shape(responses.shape);
    if (responses.rows() != stimuli.rows() || responses.values.empty()) {
      refuse(fmt::format(
          "{}, but it must return [{}, ...], with the responses to one stimulus in each row", shape,
          stimuli.rows()));
    }
    if (units_ == 0) units_ = responses.cols();
    if (responses.cols() != units_)
      refuse(fmt::format("{}, but it had {} units before", shape, units_));
    if (units_ > kMostUnits)
      refuse(fmt::format("{}, which is {} units, and the limit is {}", shape, units_, kMostUnits));
    const auto bad =
        std::ranges::find_if(responses.values, [](float v) { return !std::isfinite(v); });
    if (bad != responses.values.end()) {
      refuse(fmt::format("{} for unit {}, and responses must be finite",
                         std::isnan(*bad) ? "NaN" : "an infinite value",
                         (bad - responses.values.begin()) % units_));
    }
    return responses;
  }

  const Probe& probe_;
  int units_ = 0;
};

InputShape stimulus_shape(const Probe& probe) {
  constexpr int kUsualSize = 16;
  constexpr int kMostFrames = 64;
  const Array& shown = probe.patches.shape.empty() ? probe.fields : probe.patches;
  const int size = probe.size.value_or(
      shown.shape.size() >= 3 ? static_cast<int>(shown.shape.back()) : kUsualSize);
  if (size < 2 || size > kLargestSize)
    throw InputError(fmt::format("size must be from 2 to {}, not {}", kLargestSize, size));
  if (probe.frames < 1 || probe.frames > kMostFrames)
    throw InputError(fmt::format("frames must be from 1 to {}, not {}", kMostFrames, probe.frames));
  const InputShape shape{probe.frames, colour_count(probe.colour), size, size};
  for (const auto& [name, array] :
       {std::pair{"patches", &probe.patches}, {"fields", &probe.fields}}) {
    if (array->shape.empty() ||
        (array->shape == shape.rows(array->rows()) && array->rows() > 0 && array->finite()))
      continue;
    throw InputError(fmt::format(
        "{} must be finite and {}, and these are {}{}", name, format_rows(shape),
        format_shape(array->shape),
        array->shape.size() > 3 ? ". colour and frames give the stimuli more axes" : ""));
  }
  return shape;
}

/// Without patches it is mid-grey, with the contrast that EVSNet's natural patches have.
Subject screen_for(const Probe& probe, Respond respond) {
  if (probe.batch < 1 || probe.repeats < 1 || !(probe.window >= 0))
    throw InputError("batch and repeats must be 1 or more, and window must not be negative");
  const InputShape shape = stimulus_shape(probe);
  std::vector<float> window = gaussian_window(shape.width, probe.window);
  Subject subject = probe.patches.shape.empty()
                        ? Subject{std::move(respond), shape.width, 0.5F, 0.18F, std::move(window)}
                        : adapted_to(probe.patches, shape, std::move(window), std::move(respond));
  subject.frames = shape.frames;
  subject.colours = shape.colours;
  subject.background = static_cast<float>(probe.background.value_or(subject.background));
  subject.contrast = static_cast<float>(probe.contrast.value_or(subject.contrast));
  if (!std::isfinite(subject.background) || !std::isfinite(subject.contrast) ||
      subject.contrast <= 0) {
    throw InputError(
        fmt::format("background must be finite and contrast above 0, and they are {} and {}",
                    subject.background, subject.contrast));
  }
  return subject;
}

bool varies(const Subject& subject, const Array& patterns) {
  const Array first = subject.show(patterns);
  return !as_matrix(first).isApprox(as_matrix(subject.show(patterns)));
}

/// Noise that grows with the rate, as a spike count's does, shows only when a unit is driven.
Array some_gratings(int size) {
  Array all({0, size, size});
  for (const double orientation : Bins{-15, 165, 6}.centres()) {
    const Array some = spaced_rows(gratings(orientation, size), 48);
    all.values.append_range(some.values);
    all.shape[0] += some.rows();
  }
  return all;
}

/// What is left of the median unit's noise, as a share of its range of responses to gratings.
double noise_share(const Subject& subject) {
  const Array stimuli = some_gratings(subject.size);
  const Eigen::ArrayXXd first = to_matrix(subject.show(stimuli));
  const Eigen::ArrayXXd second = to_matrix(subject.show(stimuli));
  const Eigen::ArrayXd shares = ((first - second).square().colwise().mean() / 2).sqrt() /
                                (first.colwise().maxCoeff() - first.colwise().minCoeff());
  Values defined;
  std::ranges::copy_if(shares, std::back_inserter(defined), [](double s) { return s >= 0; });
  return median(defined);
}

/// Empty if the model's noise, if any, is averaged well enough.
std::string noise_caution(const Subject& subject, int repeats) {
  constexpr double kMostNoise = 0.04;
  if (repeats > 1) {
    const double share = noise_share(subject);
    if (!(share > kMostNoise)) return "";
    return fmt::format(
        "Averaged over {} repeats, the model's noise is still {:.0f}% of a unit's range of "
        "responses, which distorts the tuning and the score. Raise repeats.",
        repeats, 100 * share);
  }
  const Array blank({1, subject.size, subject.size});
  if (!varies(subject, blank) && !varies(subject, some_gratings(subject.size))) return "";
  return "The model gave two different responses to one stimulus, and its noise distorts the "
         "tuning. Switch the noise off, or average over it with repeats.";
}

/// An average needs some dozens of patterns for each pixel.
Config settings_for(const std::vector<std::string>& settings, int values) {
  Config config = analysis_config(settings, nullptr, /*has_filters=*/false);
  if (const char* key = "analysis.noise_stimuli"; !config.given(key))
    config.replace(key, std::max(config.number(key), 64.0 * values));
  return config;
}

Provenance provenance_of(const Probe& probe, const std::string& stimuli, const Config& settings,
                         const std::string& caution) {
  Provenance provenance{
      .title = "A probed model: " + probe.name,
      .data = kProbed,
      .responses = fmt::format("These come from the model's responses to stimuli of {}.", stimuli),
      .origin = {{"origin", ""},
                 {{"stimuli", stimuli},
                  {"responses averaged", 1.0 * probe.repeats},
                  {"natural patches", 1.0 * probe.patches.rows()}}},
      .settings = settings_table(settings)};
  provenance.caution = caution;
  return provenance;
}

}  // namespace

Study study_probe(const Probe& probe, const std::vector<std::string>& settings,
                  const Device& device) {
  CheckedModel model(probe);
  Subject subject = screen_for(probe, std::bind_front(&CheckedModel::respond, &model));
  subject.rates = std::bind_front(&CheckedModel::rates, &model);
  Study study{settings_for(settings, subject.shape().size())};
  const Array at_rest = subject.show(Array({1, subject.size, subject.size}));
  const std::string caution = noise_caution(subject, probe.repeats);
  if (!probe.fields.shape.empty() && probe.fields.rows() != at_rest.cols())
    throw InputError(fmt::format("\"{}\" has {} units, but there are {} fields", probe.name,
                                 at_rest.cols(), probe.fields.rows()));
  const bool natural = probe.patches.rows() > 1;
  study.analysis = analyze_layers(
      {{.name = probe.name,
        .title = probe.name,
        .field_kind =
            probe.fields.shape.empty()
                ? "spike-triggered averages of white noise, which are empty for a complex cell"
                : "those that were given with the model",
        .fields = probe.fields,
        .subject = subject,
        .responses = natural ? model.respond(probe.patches) : Array(),
        .colour = probe.colour}},
      AnalysisSettings{study.settings}, *device.open(), device.threads);

  const LayerAnalysis& layer = study.analysis.layers.front();
  const std::string stimuli =
      fmt::format("{0} x {0} pixels, with a contrast of {1:.3g} on a background of {2:.3g}",
                  subject.size, subject.contrast, subject.background);
  study.provenance = provenance_of(probe, stimuli, study.settings, caution);
  study.inputs = {
      fmt::format("{}, whose averages have the hash {}", probe.name,
                  hash_of({bytes_of(layer.averages.values), bytes_of(at_rest.values)}))};
  study.compared = {
      {.run = probe.name,
       .model = kProbed,
       .patches = "not known. It was shown " + stimuli,
       .data_hash = natural ? hash_of({bytes_of(probe.patches.values)}) : stimuli,
       .layer = digest_of(
           layer, NAN, natural ? smallest_change_of(layer, subject.respond, probe.patches) : NAN)}};
  study.lines = summary_lines(study.analysis);
  if (!caution.empty()) study.lines.push_back("Warning: " + caution);
  return study;
}

}  // namespace evs
