#include "host/base/statistics.h"

#include <algorithm>
#include <cmath>

namespace evs {
namespace {

/// The sum of (value - centre)^power, and how many values it covers.
std::pair<double, double> moment(const Values& sample, double centre, int power) {
  double sum = 0;
  double count = 0;
  for (const double value : sample) {
    if (std::isnan(value)) continue;
    double term = 1;
    for (int i = 0; i < power; ++i) term *= value - centre;
    sum += term;
    ++count;
  }
  return {sum, count};
}

}  // namespace

double mean(const Values& sample) {
  const auto [sum, count] = moment(sample, 0, 1);
  return count > 0 ? sum / count : NAN;
}

double deviation(const Values& sample) {
  const auto [squares, count] = moment(sample, mean(sample), 2);
  return count > 1 ? std::sqrt(squares / (count - 1)) : NAN;
}

double quantile(Values sample, double share) {
  std::erase_if(sample, [](double value) { return std::isnan(value); });
  if (sample.empty()) return NAN;
  std::ranges::sort(sample);
  const double position = share * static_cast<double>(sample.size() - 1);
  const double below = std::floor(position);
  return std::lerp(sample[static_cast<size_t>(below)],
                   sample[static_cast<size_t>(std::ceil(position))], position - below);
}

double skewness(const Values& sample) {
  const double centre = mean(sample);
  const auto [squares, count] = moment(sample, centre, 2);
  if (squares == 0) return 0;
  return moment(sample, centre, 3).first / count / std::pow(squares / count, 1.5);
}

double excess_kurtosis(const Values& sample) {
  const double centre = mean(sample);
  const auto [squares, count] = moment(sample, centre, 2);
  return squares > 0 ? moment(sample, centre, 4).first * count / (squares * squares) - 3 : NAN;
}

double correlation(const Values& a, const Values& b) {
  const double mean_a = mean(a);
  const double mean_b = mean(b);
  double product = 0;
  for (size_t i = 0; i < a.size(); ++i) product += (a[i] - mean_a) * (b[i] - mean_b);
  const double scale = std::sqrt(moment(a, mean_a, 2).first * moment(b, mean_b, 2).first);
  return scale > 0 ? product / scale : NAN;
}

std::vector<int> evenly_spaced(const std::vector<int>& all, size_t most) {
  std::vector<int> chosen(std::min(most, all.size()));
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = all[i * all.size() / chosen.size()];
  return chosen;
}

int Bins::index_of(double value) const {
  if (value <= low) return 0;
  if (value >= high) return count - 1;
  const double share =
      logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
  return std::min(count - 1, static_cast<int>(share * count));
}

double Bins::edge(double index) const {
  return logarithmic ? low * std::pow(high / low, index / count)
                     : std::lerp(low, high, index / count);
}

Values Bins::centres() const {
  Values all(count);
  for (int i = 0; i < count; ++i) all[i] = edge(i + 0.5);
  return all;
}

Values Bins::shares(const Values& sample) const {
  Values all(count);
  double total = 0;
  for (const double value : sample) {
    if (std::isnan(value)) continue;
    ++all[index_of(value)];
    ++total;
  }
  for (double& share : all) share /= std::max(total, 1.0);
  return all;
}

}  // namespace evs
