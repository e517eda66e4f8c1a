#include "host/analysis/robustness.h"

#include "host/base/matrix.h"

namespace evs {
namespace {

using Eigen::VectorXf;

class Search {
 public:
  Search(const Respond& respond, int unit, const Array& patch, double amount, double reach)
      : respond_(respond),
        unit_(unit),
        shape_(patch.shape),
        start_(as_vector(patch.values)),
        amount_(amount),
        reach_(reach) {}

  /// Of the response, by finite differences, at the patch plus `change`.
  [[nodiscard]] VectorXf gradient(const VectorXf& change) const {
    const Eigen::Index n = start_.size();
    Eigen::MatrixXf changes = change.replicate(1, n + 1);
    changes.diagonal().array() += static_cast<float>(1e-3 * reach_);
    const VectorXf responses = responses_to(changes);
    return responses.head(n).array() - responses[n];
  }

  /// How far along the unit vector the response first moves by the amount.
  [[nodiscard]] double distance_along(const VectorXf& direction) const {
    constexpr int kPoints = 96;
    Eigen::RowVectorXf lengths = reach_ * Eigen::ArrayXf::LinSpaced(kPoints, -7, 0).exp();
    lengths[0] = 0;
    const VectorXf responses = responses_to(direction * lengths);
    const Eigen::ArrayXf moved = (responses.array() - responses[0]).abs();
    for (int i = 1; i < kPoints; ++i) {
      if (moved[i] < amount_) continue;
      return std::lerp<double, double, double>(
          lengths[i - 1], lengths[i], (amount_ - moved[i - 1]) / (moved[i] - moved[i - 1]));
    }
    return INFINITY;
  }

 private:
  [[nodiscard]] VectorXf responses_to(const Eigen::MatrixXf& changes) const {
    Shape shape = shape_;
    shape[0] = changes.cols();
    Array stimuli(shape);
    Eigen::Map<Eigen::MatrixXf>(stimuli.values.data(), changes.rows(), changes.cols()) =
        changes.colwise() + start_;
    const Array all = respond_(stimuli);
    return VectorXf::NullaryExpr(all.rows(), [&](Eigen::Index i) { return all.row(i)[unit_]; });
  }

  const Respond& respond_;
  int unit_;
  Shape shape_;
  VectorXf start_;
  double amount_;
  double reach_;
};

}  // namespace

double smallest_change(const Respond& respond, int unit, const Array& patch,
                       std::span<const float> field, double amount, double reach) {
  const Search search(respond, unit, patch, amount, reach);
  double shortest = INFINITY;
  VectorXf change = VectorXf::Zero(std::ssize(field));
  const auto try_line = [&](const VectorXf& line) {
    for (const float sign : {1.0F, -1.0F}) {
      const VectorXf direction = sign * line.normalized();
      const double distance = search.distance_along(direction);
      if (distance >= shortest) continue;
      shortest = distance;
      change = distance * direction;
    }
  };
  try_line(search.gradient(change));
  try_line(as_vector(field));
  // At the nearest point of a contour, the change is parallel to the gradient.
  for (int round = 0; round < 3; ++round) {
    const VectorXf normal = search.gradient(change).normalized();
    const VectorXf so_far = change.normalized();
    try_line(normal);
    try_line(so_far + (normal.dot(so_far) < 0 ? -1 : 1) * normal);
  }
  return shortest;
}

double robustness(const Respond& respond, const Array& fields, const std::vector<int>& units,
                  const Array& patches) {
  const Eigen::Map<const Eigen::MatrixXf> pixels(patches.values.data(), patches.cols(),
                                                 patches.rows());
  const double typical =
      std::sqrt((pixels.colwise() - pixels.rowwise().mean()).colwise().squaredNorm().mean());
  const LayerActivity activity = measure_activity(respond(patches));
  Values changes;
  for (const int unit : units) {
    const Array patch = patches.take_rows(std::ssize(changes) % patches.rows(), 1);
    const double change = smallest_change(respond, unit, patch, fields.row(unit),
                                          activity.units[unit].deviation, 4 * typical);
    changes.push_back(std::min(change / typical, 4.0));
  }
  return median(changes);
}

}  // namespace evs
