#include "host/report/unit_details.h"

#include "host/report/markup.h"
#include "host/report/page.h"

namespace evs {
namespace {

Json grating_axis(const char* label, const Bins& bins) {
  return {{"x", label},
          {"y", "evoked response"},
          {"low", rounded(bins.centres().front())},
          {"high", rounded(bins.centres().back())}};
}

Json axes_of(const LayerAnalysis& layer) {
  return {grating_axis("grating's orientation (degrees)", kGratingOrientations),
          grating_axis("its frequency (cycles per pixel)", kGratingFrequencies),
          grating_axis("its phase (degrees)", kGratingPhases),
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
  const Tuning& tuning = layer.tuning[unit];
  Json curves{rounded(tuning.by_orientation), rounded(tuning.by_frequency),
              rounded(tuning.by_phase)};
  if (!layer.activity.units.empty())
    curves.push_back(rounded(layer.activity.units[unit].histogram));
  return {{"layer", layer_index},
          {"pictures",
           {picture(layer.fields), picture(layer.fits), picture(layer.spectra, Shading::kMagnitude),
            picture(layer.averages)}},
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
