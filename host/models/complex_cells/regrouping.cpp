#include "host/models/complex_cells/regrouping.h"

#include <numeric>
#include <utility>

namespace evs::models {
namespace {

class Grouping {
 public:
  Grouping(const Eigen::MatrixXf& responses, const Eigen::MatrixXf& pooling)
      : pooling_(pooling),
        squares_(responses.cwiseAbs2()),
        energies_(squares_ * pooling.transpose()) {
    const Eigen::MatrixXf sizes =
        responses.cwiseAbs().rowwise() - responses.cwiseAbs().colwise().mean();
    covariance_ = sizes.transpose() * sizes;
    covariance_.diagonal().setZero();
    shared_groups_.diagonal().setZero();
  }

  /// Whether the two would have neighbours whose sizes go better with their own. This is much
  /// quicker than the loss, and rules out nearly all pairs.
  [[nodiscard]] bool is_promising(int a, int b) const {
    const float gain = (covariance_.col(a) - covariance_.col(b))
                           .dot(shared_groups_.col(b) - shared_groups_.col(a));
    return gain + 2 * covariance_(a, b) * shared_groups_(a, b) > 0 &&
           pooling_.col(a) != pooling_.col(b);
  }

  [[nodiscard]] double change_of_loss(int a, int b) const {
    double change = 0;
    for (int group = 0; group < pooling_.rows(); ++group) {
      const float share = pooling_(group, a) - pooling_(group, b);
      if (share == 0) continue;
      const auto before = energies_.col(group).array();
      const auto after = before + share * (squares_.col(b) - squares_.col(a)).array();
      change += (after.max(0).sqrt() - before.max(0).sqrt()).sum();
    }
    return change;
  }

  void exchange(int a, int b) {
    energies_ +=
        (squares_.col(b) - squares_.col(a)) * (pooling_.col(a) - pooling_.col(b)).transpose();
    squares_.col(a).swap(squares_.col(b));
    covariance_.col(a).swap(covariance_.col(b));
    covariance_.row(a).swap(covariance_.row(b));
  }

 private:
  Eigen::MatrixXf pooling_;
  Eigen::MatrixXf squares_;
  Eigen::MatrixXf energies_;
  Eigen::MatrixXf covariance_;  ///< of the responses' sizes
  Eigen::MatrixXf shared_groups_ = pooling_.transpose() * pooling_;
};

}  // namespace

std::vector<int> regrouped(const Eigen::MatrixXf& responses, const Eigen::MatrixXf& pooling) {
  constexpr int kMostRounds = 8;
  Grouping grouping(responses, pooling);
  std::vector<int> order(pooling.cols());
  std::ranges::iota(order, 0);
  bool changed = true;
  for (int round = 0; round < kMostRounds && std::exchange(changed, false); ++round) {
    for (int a = 0; a < pooling.cols(); ++a) {
      for (int b = 0; b < a; ++b) {
        if (!grouping.is_promising(a, b) || !(grouping.change_of_loss(a, b) < 0)) continue;
        grouping.exchange(a, b);
        std::swap(order[a], order[b]);
        changed = true;
      }
    }
  }
  return order;
}

}  // namespace evs::models
