#include "host/analysis/information.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <numbers>

#include "host/base/interruption.h"
#include "host/base/matrix.h"
#include "host/engine/arena.h"

namespace evs {
namespace {

using Eigen::MatrixXd;

/// ½ log₂ det, or NaN unless it is positive definite.
double half_log_determinant(const MatrixXd& matrix) {
  const Eigen::LLT<MatrixXd> factors(matrix);
  if (factors.info() != Eigen::Success) return NAN;
  return factors.matrixLLT().diagonal().array().log().sum() / std::numbers::ln2;
}

MatrixXd with_noise(MatrixXd covariance, double variance) {
  covariance.diagonal().array() += variance;
  return covariance;
}

/// About the mean of the first rows, as a decoder with a bias would have it.
void centre(Array& array, int first_rows) {
  Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(array.cols());
  for (const auto& row : as_matrix(array).topRows(first_rows).rowwise()) sum += row.cast<double>();
  as_matrix(array).rowwise() -= (sum / first_rows).cast<float>().eval();
}

/// The mean of a' b over some rows. Single precision sums only a few thousand at a time.
MatrixXd mean_product(Backend& backend, const Matrix& a, const Matrix& b, int first, int end) {
  constexpr int kRows = 2048;
  Arena arena(backend, 1);
  const Matrix product = arena.matrix(a.cols, b.cols);
  RowMajor part(a.cols, b.cols);
  MatrixXd sum = MatrixXd::Zero(a.cols, b.cols);
  for (int row = first; row < end; row += kRows) {
    Interruption::check();
    const int count = std::min(kRows, end - row);
    backend.run(Matmul{.c = product,
                       .a = a.row_range(row, count),
                       .b = b.row_range(row, count),
                       .transpose_a = true});
    download(backend, part.data(), product);
    sum += part.cast<double>();
  }
  return sum / (end - first);
}

}  // namespace

InformationMeter::InformationMeter(Backend& backend, Array inputs, int fitted)
    : backend_(backend), inputs_(std::move(inputs)), fitted_(fitted) {
  if (!suffices_for(inputs_.cols())) return;
  centre(inputs_, fitted_);
  of_inputs_ = moments(inputs_, inputs_);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> axes(of_inputs_.fitted);
  const Eigen::ArrayXd variances = axes.eigenvalues();
  directions_ = axes.eigenvectors().rightCols((variances > 1e-6 * variances.maxCoeff()).count());
}

/// With fewer, a covariance's determinant is mostly an accident of the sample.
bool InformationMeter::suffices_for(int columns) const {
  return fitted_ >= 20 * columns && inputs_.rows() - fitted_ >= 4 * columns;
}

InformationMeter::Moments InformationMeter::moments(const Array& a, const Array& b) const {
  const Resident left = make_resident(backend_, a);
  const Resident right = &a == &b ? left : make_resident(backend_, b);
  return {mean_product(backend_, left.matrix, right.matrix, 0, fitted_),
          mean_product(backend_, left.matrix, right.matrix, fitted_, a.rows())};
}

double InformationMeter::channel(const Moments& own, double deviation) const {
  if (deviation == 0 || directions_.size() == 0) return NAN;
  const double share = static_cast<double>(fitted_) / inputs_.rows();
  const MatrixXd covariance = share * own.fitted + (1 - share) * own.tested;
  return half_log_determinant(with_noise(covariance / (deviation * deviation), 1));
}

double InformationMeter::input_channel(double deviation) const {
  return channel(of_inputs_, deviation);
}

/// The noise is independent of all else, so it only adds its variance, and need not be drawn.
Information InformationMeter::measure(Array values, double deviation) const {
  if (!suffices_for(values.cols()) || directions_.size() == 0) return {};
  centre(values, fitted_);
  const Moments own = moments(values, values);
  const Moments cross = moments(values, inputs_);
  const double variance = deviation * deviation;
  const double ridge = 1e-6 * own.fitted.diagonal().mean();
  const MatrixXd decoder =
      with_noise(own.fitted, variance + ridge).ldlt().solve(cross.fitted * directions_);
  const MatrixXd before = directions_.transpose() * of_inputs_.tested * directions_;
  const MatrixXd explained = decoder.transpose() * (cross.tested * directions_);
  const MatrixXd after = before - explained - explained.transpose() +
                         decoder.transpose() * with_noise(own.tested, variance) * decoder;
  const double decoded = half_log_determinant(before) - half_log_determinant(after);
  return {.channel = channel(own, deviation), .decoded = std::max(decoded, 0.0)};
}

}  // namespace evs
