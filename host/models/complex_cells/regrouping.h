#pragma once

#include <vector>

#include "host/base/matrix.h"

namespace evs::models {

/// Sorts components into groups. It exchanges pairs of them for as long as that lowers the sum of
/// the groups' root energies.
///
/// `responses` is [samples, components], and `pooling` [groups, components]. The result gives the
/// component that belongs at each place.
std::vector<int> regrouped(const Eigen::MatrixXf& responses, const Eigen::MatrixXf& pooling);

}  // namespace evs::models
