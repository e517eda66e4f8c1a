#include "host/analysis/probes.h"

namespace evs {
namespace {

/// Vinje and Gallant's (2000) index, of the responses' sizes.
double sparseness(const Values& responses) {
  double sum = 0;
  double squares = 0;
  for (const double response : responses) {
    sum += std::abs(response);
    squares += response * response;
  }
  const auto count = static_cast<double>(responses.size());
  return count > 1 && squares > 0 ? (count - sum * sum / squares) / (count - 1) : NAN;
}

}  // namespace

LayerActivity measure_activity(const Array& responses) {
  const auto [lowest, highest] = std::ranges::minmax(responses.values);
  LayerActivity layer{.bins = {lowest, highest > lowest ? highest : lowest + 1.0, 20}};
  const int units = responses.cols();
  for (int unit = 0; unit < units; ++unit) {
    Values own(responses.rows());
    for (size_t i = 0; i < own.size(); ++i) own[i] = responses.values[i * units + unit];
    layer.units.push_back({mean(own), deviation(own), std::ranges::max(own), excess_kurtosis(own),
                           sparseness(own), layer.bins.shares(own)});
  }
  Values by_patch(responses.rows());
  for (int i = 0; i < responses.rows(); ++i) by_patch[i] = sparseness(to_values(responses.row(i)));
  layer.population_sparseness = mean(by_patch);
  return layer;
}

}  // namespace evs
