#pragma once

// Statistics of samples. NaN stands for "not defined": it is left out of a sample, and it is the
// result for a sample that is too small.

#include <span>
#include <vector>

namespace evs {

using Values = std::vector<double>;

inline Values to_values(std::span<const float> values) { return {values.begin(), values.end()}; }

double mean(const Values& sample);
/// With n - 1 in the denominator.
double deviation(const Values& sample);
double quantile(Values sample, double share);
inline double median(const Values& sample) { return quantile(sample, 0.5); }
/// The standardised third moment, and 0 for a constant sample.
double skewness(const Values& sample);
double excess_kurtosis(const Values& sample);
/// Pearson's, of two samples with no NaN.
double correlation(const Values& a, const Values& b);

/// Up to `most` of them.
std::vector<int> evenly_spaced(const std::vector<int>& all, size_t most);

/// Bins of equal width, or of equal ratio. Values beyond either end count in the bin there.
struct Bins {
  double low = 0;
  double high = 1;
  int count = 20;
  bool logarithmic = false;

  [[nodiscard]] int index_of(double value) const;
  [[nodiscard]] double edge(double index) const;
  [[nodiscard]] Values centres() const;
  /// Relative frequencies, which are all 0 for an empty sample.
  [[nodiscard]] Values shares(const Values& sample) const;
};

}  // namespace evs
