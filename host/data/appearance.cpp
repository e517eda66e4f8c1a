#include "host/data/appearance.h"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <map>
#include <numbers>

#include "host/base/statistics.h"
#include "host/data/preprocess.h"

namespace evs {
namespace {

using Eigen::MatrixXd;

/// [count, n, n], with each frame and colour as a patch of its own.
Shape shape_of_planes(const Array& patches) {
  const int64_t size = patches.shape.back();
  return {std::ssize(patches.values) / (size * size), size, size};
}

MatrixXd centred_patch(const Array& patches, int index) {
  const int64_t size = patches.shape[1];
  const MatrixXd patch =
      Eigen::Map<const Eigen::MatrixXf>(patches.row(index).data(), size, size).cast<double>();
  return patch.array() - patch.mean();
}

/// Row k is a cosine of k / 2n cycles per pixel, of length 1.
MatrixXd cosine_basis(int64_t size) {
  MatrixXd basis(size, size);
  for (int k = 0; k < size; ++k) {
    for (int x = 0; x < size; ++x)
      basis(k, x) = std::cos(std::numbers::pi * k * (x + 0.5) / static_cast<double>(size));
  }
  return basis.rowwise().normalized();
}

MatrixXd power_spectrum(const Array& patches) {
  const int64_t size = patches.shape[1];
  const MatrixXd basis = cosine_basis(size);
  MatrixXd power = MatrixXd::Zero(size, size);
  for (int i = 0; i < patches.rows(); ++i)
    power += (basis * centred_patch(patches, i) * basis.transpose()).cwiseAbs2();
  return power;
}

double spectral_fall(const Array& patches) {
  const MatrixXd power = power_spectrum(patches);
  const int64_t high = patches.shape[1] / 2;
  return std::log((power(0, 1) + power(1, 0)) / (power(0, high) + power(high, 0))) / std::log(high);
}

/// The mean power within a factor of 1.5 of a place in the spectrum, at every orientation.
double ring_power(const MatrixXd& power, double radius) {
  Values ring;
  for (int i = 0; i < power.rows(); ++i) {
    for (int j = 0; j < power.cols(); ++j) {
      if (std::abs(std::log(std::hypot(i, j) / radius)) < 0.41) ring.push_back(power(i, j));
    }
  }
  return mean(ring);
}

/// A grating, a plaid or a Gabor is a sum of a few products of a row and a column. A scene is not.
double detail(const MatrixXd& patch) {
  const Eigen::Index size = patch.rows();
  const Eigen::VectorXd powers =
      Eigen::SelfAdjointEigenSolver<MatrixXd>(patch * patch.transpose(), Eigen::EigenvaluesOnly)
          .eigenvalues()
          .reverse();
  return std::sqrt(std::abs(powers[std::max<Eigen::Index>(3, 3 * size / 8)]) / powers[0]);
}

double neighbour_correlation(const MatrixXd& patch) {
  const Eigen::Index inner = patch.rows() - 1;
  return (patch.topRows(inner).cwiseProduct(patch.bottomRows(inner)).mean() +
          patch.leftCols(inner).cwiseProduct(patch.rightCols(inner)).mean()) /
         (2 * patch.cwiseAbs2().mean());
}

/// Bars, spots and apertures lie on a uniform background.
double commonest_share(std::span<const float> pixels) {
  std::map<float, int> counts;
  int most = 0;
  for (const float value : pixels) most = std::max(most, ++counts[value]);
  return most / static_cast<double>(pixels.size());
}

bool look_natural(const Array& patches) {
  if (patches.shape[1] < 5) return false;
  Values details;
  Values correlations;
  Values backgrounds;
  for (int i = 0; i < patches.rows(); ++i) {
    const MatrixXd patch = centred_patch(patches, i);
    details.push_back(detail(patch));
    correlations.push_back(neighbour_correlation(patch));
    backgrounds.push_back(commonest_share(patches.row(i)));
  }
  return median(details) > 0.03 && median(correlations) > 0.25 && median(backgrounds) < 0.4;
}

}  // namespace

Array spaced_rows(const SharedArray& patches, int most) {
  const int rows = std::min(patches.rows(), most);
  return patches.take_rows(0, rows, patches.rows() / rows);
}

double contrast_of(const SharedArray& patches) {
  double squares = 0;
  for (int i = 0; i < patches.rows(); ++i) {
    const Eigen::Map<const Eigen::ArrayXf> patch(patches.row(i).data(), patches.cols());
    const double level = patches.shape.size() >= 3 ? patch.cast<double>().mean() : 0;
    squares += (patch.cast<double>() - level).square().sum();
  }
  return std::sqrt(squares / static_cast<double>(patches.values.size()));
}

Appearance appearance_of(const Array& patches) {
  Array some = spaced_rows(patches, 2048);
  const Values pixels = to_values(some.values);
  const auto total = static_cast<double>(pixels.size());
  Appearance seen{.count = some.rows(),
                  .mean = mean(pixels),
                  .deviation = deviation(pixels) * std::sqrt(1 - 1 / total)};
  seen.contrast = seen.deviation;
  seen.negative_share =
      static_cast<double>(std::ranges::count_if(pixels, [](double v) { return v < 0; })) / total;
  if (some.shape.size() < 3 || !some.finite()) return seen;
  seen.contrast = contrast_of(some);
  some.shape = shape_of_planes(some);
  seen.spectral_fall = spectral_fall(some);
  seen.natural = look_natural(spaced_rows(some, 128));
  return seen;
}

double spectral_fall_of_image(const Array& image) {
  constexpr int kTilesAcross = 12;
  const int size = std::min({64, image.rows(), image.cols()});
  if (size < 6) return NAN;
  Array tiles({0, size, size});
  Array tile({size, size});
  for (int y = 0; y + size <= image.rows(); y += std::max(size / 2, image.rows() / kTilesAcross)) {
    for (int x = 0; x + size <= image.cols();
         x += std::max(size / 2, image.cols() / kTilesAcross)) {
      for (int row = 0; row < size; ++row)
        std::ranges::copy(image.row(y + row).subspan(x, size), tile.row(row).begin());
      if (!tile.finite()) continue;
      tiles.values.append_range(tile.values);
      ++tiles.shape[0];
    }
  }
  const MatrixXd power = power_spectrum(tiles);
  const double low = std::max(1.0, size / 32.0);
  const double high = std::max(4.0, size / 4.0);
  return std::log(ring_power(power, low) / ring_power(power, high)) / std::log(high / low);
}

std::string plain_difference(const Appearance& given, const Appearance& learned) {
  if (!given.natural) return "";
  // A few patches say little about a set's spectrum, or about the spread of its levels.
  const bool many = given.count >= 32 && learned.count >= 32;
  if (many && given.is_unwhitened() && learned.is_whitened()) return "are not whitened";
  if (many && given.is_whitened() && learned.is_unwhitened()) return "are whitened";
  if (many && given.level_share() < 0.001 && learned.level_share() > 0.1)
    return "have each had their mean subtracted";
  if (many && given.level_share() > 0.1 && learned.level_share() < 0.001)
    return "have not had their means subtracted";
  if (given.negative_share > 0.2 && learned.negative_share == 0) return "have negative values";
  const double ratio = given.contrast / learned.contrast;
  if (ratio > (many ? 2.75 : 8) || ratio < (many ? 1 / 2.75 : 0.02))
    return fmt::format("have a contrast of {:.3g} where {:.3g} is usual", given.contrast,
                       learned.contrast);
  if (std::abs(given.mean - learned.mean) > (many ? 2 : 5) * learned.deviation)
    return fmt::format("have a mean of {:.3g} where {:.3g} is usual", given.mean, learned.mean);
  return "";
}

double scale_gap(const Appearance& given, const Appearance& learned) {
  return std::max({given.deviation / learned.deviation, learned.deviation / given.deviation,
                   1 + std::abs(given.mean - learned.mean) / learned.deviation});
}

void whiten_patches(Array& patches) {
  const Shape whole = std::exchange(patches.shape, shape_of_planes(patches));
  const int64_t size = patches.shape[1];
  const MatrixXd basis = cosine_basis(size);
  const MatrixXd gains = MatrixXd::NullaryExpr(size, size, [&](Eigen::Index i, Eigen::Index j) {
    return whitening_gain(std::hypot(i, j) / static_cast<double>(2 * size));
  });
  for (int i = 0; i < patches.rows(); ++i) {
    const MatrixXd spectrum =
        gains.cwiseProduct(basis * centred_patch(patches, i) * basis.transpose());
    Eigen::Map<Eigen::MatrixXf>(patches.row(i).data(), size, size) =
        (basis.transpose() * spectrum * basis).cast<float>();
  }
  patches.shape = whole;
}

}  // namespace evs
