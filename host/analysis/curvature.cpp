// Iso-response curvature, after Paiton et al. (2020), Journal of Vision 20(12):10.

#include <Eigen/QR>
#include <numbers>

#include "host/analysis/probes.h"
#include "host/base/matrix.h"
#include "host/base/random.h"

namespace evs {
namespace {

using Eigen::VectorXd;

constexpr int kSide = 30;

double grid_position(int index) { return -2 + 4.0 * index / (kSide - 1); }

/// The unit's responses over the plane, as (x, y).
Eigen::MatrixXd response_map(const Subject& subject, int unit, const Values& first,
                             const Values& second) {
  const VectorXd along = as_vector(first).normalized();
  const VectorXd across = (as_vector(second) - along.dot(as_vector(second)) * along).normalized();
  Array patterns(subject.shape().rows(int64_t{kSide} * kSide));
  const double length = std::sqrt(patterns.cols());  // which gives a mean square of 1
  for (int i = 0; i < patterns.rows(); ++i) {
    Eigen::Map<Eigen::VectorXf>(patterns.row(i).data(), along.size()) =
        (length * (grid_position(i % kSide) * along + grid_position(i / kSide) * across))
            .cast<float>();
  }
  const Array responses = subject.show(patterns);
  Eigen::MatrixXd map(kSide, kSide);
  for (int i = 0; i < patterns.rows(); ++i) map(i) = responses.row(i)[unit];
  return map;
}

/// For each y, where the response first rises through the level at a positive x.
std::vector<Point> trace(const Eigen::MatrixXd& map, double level) {
  std::vector<Point> contour;
  for (int y = 0; y < kSide; ++y) {
    for (int x = kSide / 2 - 1; x + 1 < kSide; ++x) {
      const bool crosses = map(x, y) < level && level <= map(x + 1, y);
      if (!crosses) continue;
      const double share = (level - map(x, y)) / (map(x + 1, y) - map(x, y));
      contour.push_back(
          {std::lerp(grid_position(x), grid_position(x + 1), share), grid_position(y)});
      break;
    }
  }
  return contour;
}

double quadratic_term(const std::vector<Point>& contour) {
  Eigen::MatrixX3d powers(contour.size(), 3);
  VectorXd x(contour.size());
  for (int i = 0; i < x.size(); ++i) {
    powers.row(i) << 1, contour[i].y, contour[i].y * contour[i].y;
    x[i] = contour[i].x;
  }
  return powers.householderQr().solve(x)[2];
}

/// The other fields, most similar first, but for those within 15° of this one's line.
std::vector<int> neighbours_of(const Array& fields, int unit) {
  const double limit = std::cos(15 * std::numbers::pi / 180);
  const VectorXd own = as_vector(to_values(fields.row(unit))).normalized();
  Values cosines;
  std::vector<int> others;
  for (int other = 0; other < fields.rows(); ++other) {
    const VectorXd field = as_vector(to_values(fields.row(other)));
    cosines.push_back(own.dot(field) / field.norm());
    if (std::abs(cosines.back()) < limit) others.push_back(other);
  }
  std::ranges::stable_sort(others, std::greater<>(), [&](int other) { return cosines[other]; });
  return others;
}

}  // namespace

IsoResponse iso_response(const Subject& subject, int unit, const Values& first,
                         const Values& second) {
  constexpr size_t kFewestPoints = 8;
  const Eigen::MatrixXd map = response_map(subject, unit, first, second);
  std::vector<Point> contour = trace(map, (map.minCoeff() + map.maxCoeff()) / 2);
  if (contour.size() < kFewestPoints) return {};
  const double curvature = quadratic_term(contour);
  return {std::move(contour), curvature};
}

Curvature measure_curvature(const Subject& subject, const Array& fields, int unit, int planes) {
  const Values field = to_values(fields.row(unit));
  const std::vector<int> neighbours = neighbours_of(fields, unit);
  Random random({2, static_cast<uint64_t>(unit), Site::kAnalysis});
  Curvature result;
  Values near;
  Values far;
  for (int plane = 0; plane < planes; ++plane) {
    Values noise(field.size());
    for (double& value : noise) value = random.normal();
    far.push_back(iso_response(subject, unit, field, noise).curvature);
    if (plane >= std::ssize(neighbours)) continue;
    const auto shared =
        iso_response(subject, unit, field, to_values(fields.row(neighbours[plane])));
    near.push_back(shared.curvature);
    if (result.example.empty()) result.example = shared.contour;
  }
  result.neighbours = mean(near);
  result.random = mean(far);
  return result;
}

}  // namespace evs
