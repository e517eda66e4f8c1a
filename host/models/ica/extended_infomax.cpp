#include "host/models/ica/extended_infomax.h"

#include <Eigen/Eigenvalues>
#include <numbers>

#include "host/base/statistics.h"
#include "host/data/appearance.h"

namespace evs::models {
namespace {

/// Beyond this a sub-Gaussian unit's score stops growing. None of its source's values lie there.
constexpr float kReach = 5;
constexpr float kMemory = 0.98F;  // of the running means, for each batch

}  // namespace

Tensors ExtendedInfomax::first_state(int64_t units) {
  // Those of a Gaussian with the deviation of 2 that whitening gives, tipped towards the logistic.
  return {{"running.slope", filled(units, 0.37)},
          {"running.power", filled(units, 3.92)},
          {"running.moment", filled(units, 1.44)}};
}

Program ExtendedInfomax::limit_outliers(const Matrix& centred, const Matrix& drive) const {
  // A trained unit's drive has a deviation of about 2.
  const float longest = 20 + 4 * std::sqrt(static_cast<float>(drive.cols));
  return {multiply(scratch_, drive, drive, 1 / (longest * longest)),
          product(lengths_, scratch_, transposed(input_ones_.col_range(0, drive.cols))),
          clamp(lengths_, lengths_, {.low = 1}),
          multiply_by_power(lengths_, input_ones_.col_range(0, 1), lengths_, -0.5F),
          product(factors_, lengths_, input_ones_),
          multiply(centred, centred, factors_),
          multiply(drive, drive, factors_.col_range(0, drive.cols))};
}

Program ExtendedInfomax::replace(const Matrix& terms, const Matrix& replacement) const {
  return {subtract(replacement, replacement, terms),
          multiply_add(terms, replacement, is_sub_, terms)};
}

/// -ln p(u) is u²/2 - ln cosh u + a constant, and ln cosh u is softplus(2u) - u - ln 2.
Program ExtendedInfomax::revise_loss(const Matrix& loss, const Matrix& code) const {
  const auto constant =
      static_cast<float>(std::log(2 * std::numbers::pi) / 2 + 0.5 + std::numbers::ln2);
  // The authors' test of stability: a source is sub-Gaussian if E[sech² u] E[u²] < E[u tanh u].
  Program program{
      multiply_add(is_sub_, slope_, power_, moment_, -1), is_above(is_sub_, is_sub_, 0),
      clamp(limited_, code, {-kReach, kReach}),           softplus(tanh_, {code, code}),
      mix(tanh_, 1, code, -1, tanh_, constant),           mix(scratch_, 1, code, -0.5F, limited_),
      multiply_add(scratch_, limited_, scratch_, tanh_)};
  return program += replace(loss, scratch_);
}

Program ExtendedInfomax::revise_score(const Matrix& score, const Matrix& code) const {
  const Scaling running_mean{.scale = w_.per_sample(1 - kMemory), .keep = kMemory};
  Program program{hyperbolic_tangent(tanh_, code),
                  multiply_add(scratch_, tanh_, tanh_, input_ones_.col_range(0, code.cols), -1),
                  w_.column_sums(slope_, scratch_, running_mean),
                  multiply(scratch_, limited_, limited_),
                  w_.column_sums(power_, scratch_, running_mean),
                  multiply(scratch_, limited_, tanh_),
                  w_.column_sums(moment_, scratch_, running_mean),
                  subtract(scratch_, tanh_, limited_)};
  return program += replace(score, scratch_);
}

Array without_outliers(Array data) {
  constexpr int kJudged = 8192;
  const Array some = spaced_rows(data, kJudged);
  const int count = some.rows();
  Values middles;
  Values limits;
  for (int channel = 0; channel < data.cols(); ++channel) {
    Values values(count);
    for (int i = 0; i < count; ++i) values[i] = some.row(i)[channel];
    const double middle = middles.emplace_back(median(values));
    for (double& value : values) value = std::abs(value - middle);
    const double usual = quantile(values, 0.99);
    limits.push_back(usual > 0 ? 20 * usual : INFINITY);
  }
  std::vector<int> kept;
  for (int i = 0; i < data.rows(); ++i) {
    const auto row = data.row(i);
    int channel = 0;
    while (channel < data.cols() && std::abs(row[channel] - middles[channel]) <= limits[channel])
      ++channel;
    if (channel == data.cols()) kept.push_back(i);
  }
  // If they are many, they are a source of their own.
  if (static_cast<double>(kept.size()) < 0.998 * data.rows()) return data;
  return data.select_rows(kept);
}

MatrixXd first_rotation(const Array& data, const Eigen::VectorXd& mean, const MatrixXd& whitening) {
  constexpr double kBudget = 5e9;  // multiplications, which is about a second
  const Eigen::Index units = whitening.rows();
  const int count = std::min(data.rows(), 32768);
  const double steps =
      std::min(100.0, kBudget / (2.0 * count * static_cast<double>(units * units)));
  MatrixXd rotation = MatrixXd::Identity(units, units);
  if (steps < 10) return rotation;
  // An even spacing could fall in step with a tone.
  std::vector<int> rows(data.rows());
  std::ranges::iota(rows, 0);
  Random({0, 0, Site::kOrder}).shuffle(data.rows(), [&](int i, int j) {
    std::swap(rows[i], rows[j]);
  });
  rows.resize(count);
  const Eigen::MatrixXf white =
      ((to_matrix(data.select_rows(rows)).rowwise() - mean.transpose()) * whitening.transpose())
          .cast<float>();
  for (int step = 0; step < steps; ++step) {
    const Eigen::ArrayXXf tanh = (white * rotation.transpose().cast<float>()).array().tanh();
    const Eigen::VectorXd slopes = (1 - tanh.square()).colwise().sum().cast<double>();
    MatrixXd next =
        (tanh.matrix().transpose() * white).cast<double>() - slopes.asDiagonal() * rotation;
    next = Eigen::SelfAdjointEigenSolver<MatrixXd>(next * next.transpose()).operatorInverseSqrt() *
           next;
    if (!next.isUnitary(1e-4)) break;
    const double least_kept = next.cwiseProduct(rotation).rowwise().sum().cwiseAbs().minCoeff();
    rotation = next;
    if (least_kept > 0.9999) break;
  }
  return rotation;
}

}  // namespace evs::models
