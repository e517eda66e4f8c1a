#include "host/report/unit_details.h"

#include <fmt/format.h>

#include "host/report/markup.h"
#include "host/report/page.h"

namespace evs {
namespace {

Json rate_axis(const char* label, const Values& stimuli) {
  const auto brief = [](double value) { return fmt::format("{:.3g}", value); };
  return {{"x", label},
          {"y", "firing rate"},
          {"low", brief(stimuli.front())},
          {"high", brief(stimuli.back())}};
}

Json axes_of(const LayerAnalysis& layer) {
  return {
      rate_axis("grating's orientation (degrees)", kBatteryOrientations.centres()),
      rate_axis("frequency (cycles per pixel, log scale)", kBatteryFrequencies.centres()),
      {{"x", "contrast"},
       {"y", "firing rate"},
       {"low", 0},
       {"high", 1},
       {"places", kBatteryContrasts}},
      rate_axis("disc's diameter (pixels, log scale)", battery_diameters(layer.size()).centres()),
      {{"x", "grating's phase (degrees)"},
       {"y", "response above the blank"},
       {"low", 0},
       {"high", rounded(kGratingPhases.centres().back())}},
      {{"x", "response to a patch"},
       {"y", "share of patches"},
       {"low", rounded(layer.activity.bins.low)},
       {"high", rounded(layer.activity.bins.high)},
       {"steps", true}}};
}

Json details_of(const LayerAnalysis& layer, size_t layer_index, int unit) {
  const auto picture = [&](const Array& all, Shading shading = Shading::kSigned) {
    return base64(bytes_of(shade(all.row(unit), shading)));
  };
  const Physiology& rates = layer.physiology[unit];
  Json curves = Json::array({rounded(rates.by_orientation), rounded(rates.by_frequency),
                             rounded(rates.by_contrast), rounded(rates.by_diameter),
                             rounded(layer.tuning[unit].by_phase)});
  if (!layer.activity.units.empty())
    curves.push_back(rounded(layer.activity.units[unit].histogram));
  return {{"layer", layer_index},
          {"pictures",
           {picture(layer.has_motion() ? layer.fields : layer.whole()), picture(layer.fits),
            picture(layer.spectra, Shading::kMagnitude), picture(layer.receptive_fields)}},
          {"curves", std::move(curves)},
          {"subunits", layer.pools.empty() ? std::vector<int>{} : layer.pools[unit].subunits}};
}

}  // namespace

Json unit_details(const LayerAnalyses& analysis) {
  Json axes;
  Json units;
  for (const LayerAnalysis& layer : analysis.layers) {
    for (int unit = 0; unit < layer.fields.rows(); ++unit) {
      units.push_back(details_of(layer, axes.size(), unit));
    }
    axes.push_back(axes_of(layer));
  }
  return {{"axes", std::move(axes)}, {"units", std::move(units)}};
}

}  // namespace evs
