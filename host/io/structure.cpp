#include "host/io/structure.h"

#include <Eigen/Core>

#include "host/base/statistics.h"

namespace evs {
namespace {

using Eigen::ArrayXXd;
using Eigen::Index;

ArrayView middle(const ArrayView& array, int axis, int64_t most) {
  const int64_t size = array.shape()[axis];
  return size <= most ? array : array.slice(axis, (size - most) / 2, most);
}

/// A column for each place on the first axis, less its mean. Values that are missing count as that
/// mean.
ArrayXXd centred_columns(const ArrayView& array) {
  const Array copy = array.to_array();
  ArrayXXd values = Eigen::Map<const Eigen::ArrayXXf>(copy.values.data(), copy.cols(), copy.rows())
                        .cast<double>();
  for (auto column : values.colwise()) {
    const auto known = column.isFinite().eval();
    const double level = known.select(column, 0).sum() / static_cast<double>(known.count());
    column = known.select(column - level, 0);
  }
  return values;
}

/// Of values about zero. It is NaN if either is flat.
double cosine(const auto& a, const auto& b) {
  return (a * b).sum() / std::sqrt(a.square().sum() * b.square().sum());
}

double or_zero(double value) { return std::isfinite(value) ? value : 0; }

/// The mean squared difference a row of pixels apart, over the least at distances between rows.
double grid_ratio(const ArrayXXd& pixels, Index side) {
  const auto difference = [&](Index lag) {
    return (pixels.topRows(pixels.rows() - lag) - pixels.bottomRows(pixels.rows() - lag))
        .square()
        .mean();
  };
  // Several distances are tried, or an oscillation could pass for a grid.
  const Index reach = side < 32 ? side / 8 : std::min<Index>(side / 4, 24);
  double least = difference(side + side / 2);
  for (Index lag = side / 2 - reach; lag <= side / 2 + reach; ++lag)
    least = std::min(least, difference(lag));
  return difference(side) / least;
}

/// Some rows of [count, values], as columns, cut to a few whole lines from their middle.
ArrayXXd middle_lines(const ArrayView& rows, int64_t line) {
  constexpr int64_t kMostValues = 400'000;
  const int64_t lines = rows.shape()[1] / line;
  const int64_t kept = std::min<int64_t>(lines, 32);
  const ArrayView band = rows.slice(1, (lines - kept) / 2 * line, kept * line);
  return centred_columns(band.spaced(0, std::max<int64_t>(2, kMostValues / band.shape()[1])));
}

/// Chance moves a grid_ratio by about one over the root of the number of values.
double grid_limit(const ArrayXXd& pixels, double share) {
  return std::min(share, 1 - 8 / std::sqrt(pixels.size()));
}

bool has_seams(const ArrayXXd& pixels, Index line) {
  const Index last = pixels.rows() - 1;
  const Eigen::ArrayXd jumps =
      (pixels.topRows(last) - pixels.bottomRows(last)).square().rowwise().mean();
  return jumps(Eigen::seq(line - 1, last - 1, line)).mean() > 2 * jumps.mean();
}

double along_columns(const ArrayXXd& field) {
  double best = 0;
  for (Index lag = 1; lag <= 2 && 2 * lag <= field.rows(); ++lag)
    best = std::max(best, std::abs(or_zero(cosine(field.topRows(field.rows() - lag),
                                                  field.bottomRows(field.rows() - lag)))));
  return best;
}

}  // namespace

double slice_correlation(const ArrayView& array, int axis) {
  std::vector<int> order{axis};
  ArrayView part = middle(array, axis, 48);
  for (int other = 0; other < array.rank(); ++other) {
    if (other == axis) continue;
    order.push_back(other);
    part = part.spaced(other, array.rank() > 2 ? 64 : 4096);
  }
  const ArrayXXd slices = centred_columns(part.permuted(order));
  Values correlations;
  for (Index i = 1; i < slices.cols(); ++i)
    correlations.push_back(cosine(slices.col(i - 1), slices.col(i)));
  return or_zero(mean(correlations));
}

bool has_pixel_grid(const ArrayView& rows, double share) {
  const int64_t side = square_side(rows.shape()[1]);
  if (side < 4) return false;
  const ArrayXXd pixels = middle_lines(rows, side);
  // Fine stripes alternate in sign, but their envelope is smooth.
  return std::min(grid_ratio(pixels, side), grid_ratio(pixels.abs(), side)) <
         grid_limit(pixels, share);
}

int64_t flattened_line(const ArrayView& rows, bool with_seams) {
  const int64_t length = rows.shape()[1];
  const double root = std::sqrt(length);
  int64_t best = 0;
  double least = 1;
  for (auto line = std::max<int64_t>(6, std::lround(root / 2.5)); line <= std::lround(2.5 * root);
       ++line) {
    if (length % line != 0 || length < 4 * line) continue;
    const ArrayXXd pixels = middle_lines(rows, line);
    if (with_seams && !has_seams(pixels, line)) continue;
    const double ratio = grid_ratio(pixels, line);
    if (ratio < std::min(least, grid_limit(pixels, 0.7)))
      std::tie(best, least) = std::pair(line, ratio);
  }
  return best;
}

bool is_label_map(const ArrayView& image) {
  const std::vector<float> values = middle(image.spaced(0, 64), 1, 4096).to_array().values;
  const double equal = std::inner_product(values.begin() + 1, values.end(), values.begin(), 0.0,
                                          std::plus(), std::equal_to());
  return equal > 0.9 * static_cast<double>(values.size());
}

double field_structure(const ArrayView& fields) {
  const ArrayView some = middle(middle(fields.spaced(0, 256), 1, 128), 2, 128);
  const ArrayXXd all = centred_columns(some);
  Values scores;
  for (const auto& pixels : all.colwise()) {
    const ArrayXXd field = pixels.reshaped(some.shape()[2], some.shape()[1]);
    if (field.abs().maxCoeff() > 0)
      scores.push_back(std::min(along_columns(field), along_columns(field.transpose())));
  }
  return or_zero(mean(scores));
}

bool has_lopsided_covariance(const ArrayView& rows) {
  Eigen::MatrixXd values = centred_columns(rows.spaced(0, 4096).permuted({1, 0}));
  for (auto row : values.rowwise()) row.normalize();  // so that no outlier decides
  const auto covariance = [&](Index first) -> Eigen::MatrixXd {
    const Eigen::MatrixXd half = values(Eigen::seq(first, values.rows() - 1, 2), Eigen::all);
    return half.transpose() * half;
  };
  const Eigen::MatrixXd even = covariance(0);
  const Eigen::MatrixXd odd = covariance(1);
  const Eigen::MatrixXd all = even + odd;
  // The difference between the two halves shows what chance alone gives.
  return (all - all.reverse()).norm() > std::max(0.2 * all.norm(), 3 * (even - odd).norm());
}

}  // namespace evs
