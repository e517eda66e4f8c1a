#include "host/models/first_state.h"

#include <Eigen/Eigenvalues>

namespace evs {

MatrixXd random_unit_rows(Random& random, Eigen::Index rows, Eigen::Index cols) {
  MatrixXd matrix(rows, cols);
  for (double& value : matrix.reshaped()) value = random.normal();
  return matrix.rowwise().normalized();
}

DataMoments moments_of(const SharedArray& data) {
  constexpr int kBlock = 1024;
  const auto block = [&](int first) {
    return to_matrix(data.take_rows(first, std::min(kBlock, data.rows() - first)));
  };
  DataMoments moments{Eigen::VectorXd::Zero(data.cols()), MatrixXd::Zero(data.cols(), data.cols())};
  for (int first = 0; first < data.rows(); first += kBlock)
    moments.mean += block(first).colwise().sum();
  moments.mean /= data.rows();
  for (int first = 0; first < data.rows(); first += kBlock) {
    const MatrixXd centred = block(first).transpose().colwise() - moments.mean;
    moments.covariance.selfadjointView<Eigen::Lower>().rankUpdate(centred, 1.0 / data.rows());
  }
  moments.covariance = moments.covariance.selfadjointView<Eigen::Lower>();
  return moments;
}

MatrixXd whitening_matrix(const MatrixXd& covariance, bool symmetric, int most_dimensions) {
  // The rank is judged on correlations, so that channels in different units all count.
  const Eigen::ArrayXd spread = covariance.diagonal().array().sqrt();
  const Eigen::VectorXd weights = (spread > 0).select(spread.inverse(), 0);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(weights.asDiagonal() * covariance *
                                                       weights.asDiagonal());
  const Eigen::VectorXd& variances = solver.eigenvalues();
  constexpr double kRounding =
      1e-9;  // well above what single-precision data leaves in a null direction
  const Eigen::Index rank = std::min<Eigen::Index>(
      (variances.array() > kRounding * variances.maxCoeff()).count(), most_dimensions);
  const MatrixXd axes = solver.eigenvectors().rightCols(rank).rowwise().reverse();
  MatrixXd whitening = variances.tail(rank).reverse().cwiseSqrt().cwiseInverse().asDiagonal() *
                       axes.transpose() * weights.asDiagonal();
  if (symmetric && rank == covariance.rows()) return axes * whitening;
  return whitening;
}

}  // namespace evs
