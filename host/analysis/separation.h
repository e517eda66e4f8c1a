#pragma once

// A field with frames or colours, as the product of a profile over those and one pattern.

#include <Eigen/Core>

#include "evs/data.h"

namespace evs {

struct Separation {
  Eigen::VectorXd profile;  ///< of length 1, and signed so that the pattern's peak is positive
  Eigen::VectorXd pattern;
  Eigen::VectorXd powers;  ///< the squared singular values, from the largest down
};

/// The first singular pair of a field that has been laid out as [profile, pattern].
Separation separate(const Eigen::MatrixXd& field);

/// One field, with a row for each of that many equal parts.
Eigen::MatrixXd in_parts(std::span<const float> field, int parts);

/// [units, planes]: the weights with which each field's planes add up to its main spatial
/// component. Their sizes add up to 1, and more light in the strongest frame counts as positive.
Array main_profiles(const Array& fields, const InputShape& shape);

/// [units, n, n], from [units, planes, n, n].
Array spatial_components(const Array& fields, const Array& profiles);

}  // namespace evs
