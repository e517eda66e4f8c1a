#include "host/analysis/distance.h"

#include <algorithm>

#include "host/base/random.h"

namespace evs {
namespace {

/// Deals the values of both samples anew, keeping their sizes.
void shuffle_between(Values& a, Values& b, Random& random) {
  const auto at = [&](size_t i) -> double& { return i < a.size() ? a[i] : b[i - a.size()]; };
  random.shuffle(static_cast<int>(a.size() + b.size()),
                 [&](int i, int j) { std::swap(at(i), at(j)); });
}

}  // namespace

double chi_squared(const Values& p, const Values& q) {
  double sum = 0;
  for (size_t i = 0; i < p.size(); ++i) {
    if (p[i] + q[i] > 0) sum += (p[i] - q[i]) * (p[i] - q[i]) / (p[i] + q[i]);
  }
  return sum / 2;
}

Distance histogram_distance(Values a, Values b, const Bins& bins, int resamples) {
  for (Values* sample : {&a, &b}) {
    std::erase_if(*sample, [](double value) { return std::isnan(value); });
    if (sample->empty()) return {};
    for (double& value : *sample) value = bins.index_of(value) + 0.5;
  }
  const Bins indices{0, static_cast<double>(bins.count), bins.count};
  const auto between = [&](const Values& p, const Values& q) {
    return chi_squared(indices.shares(p), indices.shares(q));
  };
  const double value = between(a, b);
  Random random({0, 0, Site::kAnalysis});

  Values resampled(resamples);
  for (double& one : resampled) {
    const Values first = random.resample(a);
    one = between(first, random.resample(b));
  }
  // Sampling noise adds to the distance, and resampling adds it once more: that much comes off.
  const double bias = median(resampled) - value;

  Values permuted(resamples);
  for (double& one : permuted) {
    shuffle_between(a, b, random);
    one = between(a, b);
  }
  const auto as_large =
      std::ranges::count_if(permuted, [&](double d) { return d >= value - 1e-12; });
  return {value, std::max(0.0, quantile(resampled, 0.025) - bias),
          std::min(1.0, quantile(resampled, 0.975) - bias), mean(permuted),
          static_cast<double>(as_large + 1) / (resamples + 1)};
}

}  // namespace evs
