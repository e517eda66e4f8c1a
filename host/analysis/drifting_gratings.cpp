#include "host/analysis/drifting_gratings.h"

#include <complex>
#include <numbers>
#include <utility>

#include "host/base/matrix.h"

namespace evs {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// The grating is its real part.
Eigen::ArrayXcf wave_of(const Grating& grating, const Subject& subject) {
  const std::complex<double> step =
      std::polar(kTurn * grating.frequency, kTurn * grating.orientation / 360);
  const Eigen::ArrayXd places =
      Eigen::ArrayXd::LinSpaced(subject.size, -0.5, 0.5) * (subject.size - 1);
  const auto along = [&](double radians) -> Eigen::VectorXcd {
    return (std::complex(0.0, radians) * places).exp();
  };
  const double amplitude = grating.contrast * subject.gain_at(grating.frequency);
  const Eigen::MatrixXcd wave = std::polar(amplitude, kTurn * grating.phase) * along(step.real()) *
                                along(step.imag()).transpose();
  return wave.reshaped().cast<std::complex<float>>();
}

/// Its edge is a pixel wide, so that a small disc grows smoothly.
Eigen::ArrayXf opening_of(const Disc& disc, int size) {
  Eigen::ArrayXf opening(size * size);
  for (int i = 0; i < opening.size(); ++i) {
    const std::div_t at = std::div(i, size);
    const double distance = std::hypot(at.rem - disc.centre.x, at.quot - disc.centre.y);
    opening[i] = static_cast<float>(std::clamp(disc.diameter / 2 - distance + 0.5, 0.0, 1.0));
  }
  return opening;
}

}  // namespace

Recording::Cycle Recording::next(int phases) {
  const std::complex<double> turn = std::polar(1.0, kTurn / phases);
  std::complex<double> first;
  double sum = 0;
  double coarse_sum = 0;
  for (int i = 0; i < phases; ++i) {
    const double rate = rates_.values[int64_t{row_++} * rates_.shape[1] + unit_];
    first = first * turn + rate;
    sum += rate;
    if (i % (phases / kDriftPhases) == 0) coarse_sum += rate;
  }
  return {sum / phases, 2 * std::sqrt(std::norm(first)) / phases, coarse_sum / kDriftPhases};
}

Screen::Screen(const Subject& subject)
    : subject_(subject.in_michelson_contrast()), patterns_(no_patterns()) {}

Array Screen::no_patterns() const {
  return Array(InputShape{subject_.frames, 1, subject_.size, subject_.size}.rows(0));
}

void Screen::add_drift(const Grating& grating, int phases, const Grating* mask, const Disc* disc) {
  Eigen::ArrayXcf wave = wave_of(grating, subject_);
  if (disc != nullptr) wave *= opening_of(*disc, subject_.size);
  const size_t first = patterns_.values.size();
  const int frames = subject_.frames;
  patterns_.shape[0] += phases;
  patterns_.values.resize(first + wave.size() * phases * frames);
  Eigen::Map<RowMajor> added(&patterns_.values[first], Eigen::Index{phases} * frames, wave.size());
  for (int row = 0; row < added.rows(); ++row) {
    const std::div_t at = std::div(row, frames);
    const std::complex<float> turn(
        std::polar(1.0, kTurn * at.quot / phases - kTurn * grating.rate * at.rem));
    added.row(row) = turn.real() * wave.real() - turn.imag() * wave.imag();
  }
  if (mask != nullptr) added.rowwise() += wave_of(*mask, subject_).real().matrix().transpose();
}

Values Screen::blank() const {
  return to_values(subject_.show(Array({1, subject_.size, subject_.size})).values);
}

Array Screen::show() { return subject_.show(std::exchange(patterns_, no_patterns())); }

}  // namespace evs
