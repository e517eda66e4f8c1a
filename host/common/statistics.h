#pragma once

// Statistics of samples. NaN stands for "not defined": it is left out of a sample, and it is the
// result for a sample that is too small.

#include <span>
#include <vector>

namespace evs {

using Sample = std::vector<double>;

inline Sample to_sample(std::span<const float> values) { return {values.begin(), values.end()}; }

double mean(const Sample& sample);
/// With n - 1 in the denominator.
double deviation(const Sample& sample);
double quantile(Sample sample, double share);
inline double median(const Sample& sample) { return quantile(sample, 0.5); }
/// The standardised third moment, and 0 for a constant sample.
double skewness(const Sample& sample);
double excess_kurtosis(const Sample& sample);
/// Pearson's, of two samples with no NaN.
double correlation(const Sample& a, const Sample& b);

/// Bins of equal width, or of equal ratio. Values beyond either end count in the bin there.
struct Bins {
  double low = 0;
  double high = 1;
  int count = 20;
  bool logarithmic = false;

  [[nodiscard]] int index_of(double value) const;
  [[nodiscard]] double edge(double index) const;
  [[nodiscard]] Sample centres() const;
  /// Relative frequencies, which are all 0 for an empty sample.
  [[nodiscard]] Sample shares(const Sample& sample) const;
};

}  // namespace evs
