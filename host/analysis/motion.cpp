#include "host/analysis/motion.h"

#include <numbers>
#include <ranges>

#include "host/analysis/battery.h"
#include "host/analysis/drifting_gratings.h"
#include "host/analysis/separation.h"

namespace evs {
namespace {

/// Each is shown in both directions.
std::vector<Grating> moving_gratings(double contrast) {
  std::vector<Grating> all;
  for (const double orientation : kBatteryOrientations.centres()) {
    for (const double frequency : Bins{0.035, 0.45, 11, true}.centres()) {
      for (const double rate : {0.0625, 0.125, 0.1875, 0.25, 0.375})
        all.push_back({orientation, frequency, contrast, /*phase=*/0, rate});
    }
  }
  return all;
}

/// The best grating so far.
struct Preference {
  double response = 0;
  DirectionTuning tuning;

  /// As in experiments, a simple cell is judged by its modulation and a complex one by its mean.
  void consider(const Grating& grating, Recording recording, double blank) {
    const std::array cycles{recording.next(), recording.next()};
    const bool simple =
        std::max(cycles[0].f1, cycles[1].f1) >= std::max(cycles[0].f0, cycles[1].f0) - blank;
    const auto evoked = [&](size_t i) {
      return simple ? cycles[i].f1 : std::max(0.0, cycles[i].f0 - blank);
    };
    const double best = std::max(evoked(0), evoked(1));
    if (!(best > response)) return;
    response = best;
    tuning = {std::abs(evoked(0) - evoked(1)) / (evoked(0) + evoked(1)),
              grating.orientation + (evoked(0) >= evoked(1) ? 0 : 180), grating.rate,
              grating.rate / grating.frequency, grating.contrast};
  }
};

std::vector<Preference> search_directions(Screen& screen, const Values& blank, double contrast) {
  const std::vector<Grating> shown = moving_gratings(contrast);
  std::vector<Preference> units(blank.size());
  screen.run(
      static_cast<int>(shown.size()),
      [&](int trial) {
        Grating grating = shown[trial];
        screen.add_drift(grating);
        grating.rate *= -1;
        screen.add_drift(grating);
      },
      [&](int trial, const auto& recording_of) {
        for (int i = 0; i < std::ssize(units); ++i)
          units[i].consider(shown[trial], recording_of(i), blank[i]);
      });
  return units;
}

}  // namespace

std::vector<DirectionTuning> measure_directions(const Subject& subject) {
  Screen screen(subject);
  const Values blank = screen.blank();
  Values strongest;
  std::vector<DirectionTuning> all(blank.size());
  // A saturated unit responds alike to both directions. Each unit therefore keeps the result at the
  // lowest contrast that still gives half of its response.
  for (const double contrast : {1 / 2.0, 1 / 6.0, 1 / 18.0, 1 / 54.0, 1 / 162.0}) {
    const std::vector<Preference> found = search_directions(screen, blank, contrast);
    if (strongest.empty())
      strongest.append_range(std::views::transform(found, &Preference::response));
    const double least = 0.05 * quantile(strongest, 0.9);
    for (size_t i = 0; i < found.size(); ++i) {
      constexpr double kRounding = 1e-5;
      const bool driven = strongest[i] > std::max(least, kRounding * blank[i]);
      if (driven && found[i].response >= strongest[i] / 2) all[i] = found[i].tuning;
    }
    if (!std::ranges::contains(all, contrast, &DirectionTuning::contrast)) break;
  }
  return all;
}

TimeCourse measure_time_course(std::span<const float> field, int frames) {
  const Eigen::MatrixXd by_frame = in_parts(field, frames);
  const Separation parts = separate(by_frame);
  Eigen::Index peak = 0;
  parts.profile.cwiseAbs().maxCoeff(&peak);
  const Eigen::VectorXd kernel = parts.profile / parts.profile[peak];
  const Eigen::VectorXd power = by_frame.rowwise().squaredNorm() / by_frame.squaredNorm();
  return {{kernel.begin(), kernel.end()},
          {power.begin(), power.end()},
          std::sqrt(parts.powers[1] / parts.powers[0]),
          static_cast<double>(frames - 1 - peak),
          std::max(0.0, -kernel.minCoeff())};
}

std::vector<float> space_time_slice(std::span<const float> field, const InputShape& shape,
                                    double degrees, Point centre) {
  const int size = shape.width;
  const double angle = degrees * std::numbers::pi / 180;
  std::vector<float> slice(size_t{1} * shape.frames * size);
  for (int i = 0; i < std::ssize(field); ++i) {
    const std::div_t pixel = std::div(i % (size * size), size);
    const double place = (pixel.rem - centre.x) * std::cos(angle) +
                         (pixel.quot - centre.y) * std::sin(angle) + (size - 1) / 2.0;
    const int frame = i / shape.frame().size();
    // A pixel is shared between the two places around it.
    const int below = static_cast<int>(std::floor(place));
    for (int near = std::max(below, 0); near <= std::min(below + 1, size - 1); ++near)
      slice[frame * size + near] += field[i] * static_cast<float>(1 - std::abs(place - near));
  }
  return slice;
}

}  // namespace evs
