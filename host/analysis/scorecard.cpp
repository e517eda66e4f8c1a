#include "host/analysis/scorecard.h"

#include <map>
#include <mutex>

#include "host/base/matrix.h"
#include "host/base/random.h"

namespace evs {
namespace {

Eigen::ArrayXd cumulative(Values shares) {
  std::partial_sum(shares.begin(), shares.end(), shares.begin());
  return as_vector(shares);
}

/// Imagined experiments on a population, each of as many cells as the real one had.
class Experiments {
 public:
  Experiments(const MacaqueProperty& property, const Values& shares)
      : macaque_(cumulative(property.shares())), errors_(macaque_.size(), kCount) {
    const Eigen::ArrayXd population = cumulative(shares);
    const int cells = property.cells();
    const auto places = random_places().topRows(cells);
    for (int bin = 0; bin < population.size(); ++bin) {
      const auto edge = static_cast<float>(population[bin]);
      errors_.row(bin) =
          (places <= edge).colwise().count().cast<double>() / cells - population[bin];
    }
  }

  /// The mean over the first `count` of them. Their sampling errors serve for any population that
  /// is near their own.
  [[nodiscard]] double similarity(const Values& shares, int count = kCount) const {
    const double farthest = std::max(1 - macaque_[0], macaque_[macaque_.size() - 2]);
    const Eigen::ArrayXd gap = cumulative(shares) - macaque_;
    const double distance =
        (errors_.leftCols(count).colwise() + gap).abs().colwise().maxCoeff().mean();
    return 1 - distance / farthest;
  }

 private:
  static constexpr int kCount = 1000;

  /// Where each experiment's cells fall in a cumulative distribution.
  static const Eigen::ArrayXXf& random_places() {
    static const Eigen::ArrayXXf places = [] {
      const int most = std::ranges::max(macaque_properties(), {}, &MacaqueProperty::cells).cells();
      Random random({4, 0, Site::kAnalysis});
      Eigen::ArrayXXf all(most, kCount);
      for (float& place : all.reshaped()) place = static_cast<float>(random.uniform());
      return all;
    }();
    return places;
  }

  Eigen::ArrayXd macaque_;
  Eigen::ArrayXXd errors_;
};

/// The similarity in each of many samples of the units. All properties draw the same samples.
Values bootstrap(const Experiments& experiments, const Bins& bins, const Values& values) {
  constexpr int kSamples = 400;
  constexpr int kExperiments = 100;
  Random random({5, 0, Site::kAnalysis});
  Values similarities(kSamples);
  for (double& one : similarities)
    one = experiments.similarity(bins.shares(random.resample(values)), kExperiments);
  return similarities;
}

template <class Shares>
Values similarity_of_each(const Shares& shares_for) {
  Values all;
  for (const MacaqueProperty& property : macaque_properties()) {
    const Values shares = shares_for(property);
    all.push_back(Experiments(property, shares).similarity(shares));
  }
  return all;
}

}  // namespace

Estimate estimate_from(double value, const Values& resampled) {
  const double bias = median(resampled) - value;
  return {value, std::max(quantile(resampled, 0.025) - bias, 0.0),
          quantile(resampled, 0.975) - bias};
}

Scorecard score_against_macaque(const std::vector<Physiology>& units, int size) {
  Scorecard card;
  double score = 0;
  Values scores;
  for (size_t index = 0; index < macaque_properties().size(); ++index) {
    const MacaqueProperty& property = macaque_properties()[index];
    Values values(units.size());
    std::ranges::transform(units, values.begin(), property.of);
    const auto defined = std::ranges::count_if(values, [](double v) { return !std::isnan(v); });
    PropertyScore& own = card.properties.emplace_back(
        PropertyScore{static_cast<int>(defined), property.bins.shares(values)});
    Values resampled;
    if (defined >= kFewestScoredUnits && size >= property.least_size) {
      const Experiments experiments(property, own.shares);
      resampled = bootstrap(experiments, property.bins, values);
      own.similarity = estimate_from(experiments.similarity(own.shares), resampled);
    }
    if (index >= kPropertiesInScore) continue;
    const double weight = 1 / (ceiling_of(index) * kPropertiesInScore);
    score += weight * own.similarity.value;
    scores.resize(std::max(scores.size(), resampled.size()));
    for (size_t i = 0; i < resampled.size(); ++i) scores[i] += weight * resampled[i];
  }
  if (!std::isnan(score)) card.score = estimate_from(score, scores);
  return card;
}

double ceiling_of(size_t property) {
  static const Values all = similarity_of_each(std::mem_fn(&MacaqueProperty::shares));
  return all[property];
}

double flat_similarity(size_t property) {
  static const Values all = similarity_of_each(
      [](const MacaqueProperty& p) { return Values(p.bins.count, 1.0 / p.bins.count); });
  return all[property];
}

double flat_score() {
  double sum = 0;
  for (size_t i = 0; i < kPropertiesInScore; ++i) sum += flat_similarity(i) / ceiling_of(i);
  return sum / kPropertiesInScore;
}

const Scorecard& random_filters_scorecard(int size) {
  static std::mutex mutex;
  static std::map<int, Scorecard> by_size;
  const std::scoped_lock lock(mutex);
  if (by_size.contains(size)) return by_size.at(size);
  Array filters({100, size, size});
  Random random({6, 0, Site::kAnalysis});
  for (float& weight : filters.values) weight = static_cast<float>(random.normal());
  const Scorecard card = score_against_macaque(run_battery(rectified_filters(filters)), size);
  return by_size[size] = card;
}

}  // namespace evs
