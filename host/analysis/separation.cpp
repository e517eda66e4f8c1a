#include "host/analysis/separation.h"

#include <Eigen/Eigenvalues>

#include "host/base/matrix.h"

namespace evs {

Separation separate(const Eigen::MatrixXd& field) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(field * field.transpose());
  const Eigen::VectorXd profile = solver.eigenvectors().rightCols(1);
  const Eigen::VectorXd pattern = field.transpose() * profile;
  const double sign = pattern.maxCoeff() >= -pattern.minCoeff() ? 1 : -1;
  return {sign * profile, sign * pattern, solver.eigenvalues().reverse().cwiseMax(0)};
}

Eigen::MatrixXd in_parts(std::span<const float> field, int parts) {
  return Eigen::Map<const RowMajor>(field.data(), parts, std::ssize(field) / parts).cast<double>();
}

Array main_profiles(const Array& fields, const InputShape& shape) {
  Eigen::MatrixXd profiles(fields.rows(), shape.planes());
  for (int unit = 0; unit < fields.rows(); ++unit) {
    const Eigen::VectorXd profile = separate(in_parts(fields.row(unit), shape.planes())).profile;
    const auto by_frame = profile.reshaped(shape.colours, shape.frames);
    Eigen::Index strongest = 0;
    by_frame.colwise().squaredNorm().maxCoeff(&strongest);
    profiles.row(unit) =
        profile / std::copysign(profile.lpNorm<1>(), by_frame.col(strongest).sum());
  }
  return to_array(profiles);
}

Array spatial_components(const Array& fields, const Array& profiles) {
  Array components({fields.rows(), fields.shape.back(), fields.shape.back()});
  for (int unit = 0; unit < fields.rows(); ++unit) {
    as_matrix(components).row(unit) =
        (as_matrix(profiles).row(unit).cast<double>() * in_parts(fields.row(unit), profiles.cols()))
            .cast<float>();
  }
  return components;
}

}  // namespace evs
