#pragma once

// The plots of an analysis.

#include "host/analysis/analysis.h"
#include "host/report/plot.h"

namespace evs {

/// One series of bars for each layer, from of(layer).
Plot histogram_plot(const LayerAnalyses& analysis, const std::string& title,
                    const std::string& label, const Bins& bins,
                    const std::function<Values(const LayerAnalysis&)>& of);

/// A histogram of one figure of the tuning, with any control beside its layer.
Plot tuning_plot(const LayerAnalyses& analysis, const std::string& title, const std::string& label,
                 const Bins& bins, double Tuning::* figure);

Plot coverage_plot(const LayerAnalysis& layer, Kind polarity);
/// For a layer whose units lie on a grid: a bar for each, along the stripes of its best grating.
Plot orientation_map_plot(const LayerAnalysis& layer);
Plot orientation_frequency_plot(const LayerAnalysis& layer);
/// (n_x, n_y), over the macaque's. All such plots have the same axes.
Plot shape_plot(const std::string& title, const Path& shapes);
Plot iso_response_plot(const LayerAnalysis& layer);
/// Of the unit of median sparseness, for each kind.
Plot activation_plot(const LayerAnalysis& layer);

/// One metric by epoch, with its validation if it has one. `history` is [epochs, metrics].
Plot training_plot(const std::vector<std::string>& metrics, const Array& history,
                   const std::string& metric);

}  // namespace evs
