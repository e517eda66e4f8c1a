// Probes of model cells whose answers are known.

#include "host/analysis/probes.h"

#include <gtest/gtest.h>

#include <numbers>

namespace evs {
namespace {

using std::numbers::pi;

constexpr int kFieldSize = 16;

Values gabor(double phase) {
  return to_values(draw(Gabor{7.5, 7.5, pi / 6, 0.2, 2.5, 2.5, phase, 1, 0}, kFieldSize));
}

/// One cell, whose response is a function of the even and the odd Gabor's dot products.
Subject cell(const std::function<double(double, double)>& response) {
  const auto respond = [response, even = gabor(0), odd = gabor(pi / 2)](const Array& stimuli) {
    Array responses({stimuli.rows(), 1});
    for (int i = 0; i < stimuli.rows(); ++i) {
      const auto dot = [&](const Values& w) {
        return std::inner_product(w.begin(), w.end(), stimuli.row(i).begin(), 0.0);
      };
      responses.values[i] = static_cast<float>(response(dot(even), dot(odd)));
    }
    return responses;
  };
  return {respond, kFieldSize};
}

double rectified(double even, double /*odd*/) { return std::max(even, 0.0); }

TEST(Gratings, FindARectifiedLinearCellsPreferences) {
  const Tuning tuning = measure_tuning(cell(rectified)).at(0);
  EXPECT_NEAR(tuning.f1_f0, pi / 2, 0.01);
  EXPECT_NEAR(tuning.orientation, 30, 1e-9);
  EXPECT_NEAR(tuning.frequency, 0.2, 1e-9);
  EXPECT_NEAR(tuning.phase, 0, 1e-9);
  // The spectrum is a Gaussian of width 1 / (2π σ) around the preferred frequency.
  const double chord = std::sqrt(std::numbers::ln2) / (2 * pi * 2.5);
  EXPECT_NEAR(tuning.half_width, 2 * std::asin(chord / 0.4) * 180 / pi, 0.5);
  EXPECT_LT(tuning.circular_variance, 0.25);
}

TEST(Gratings, GiveTheKnownModulationOfOtherCells) {
  const auto modulation = [](auto response) { return measure_tuning(cell(response))[0].f1_f0; };
  EXPECT_NEAR(modulation([](double e, double o) { return e * e + o * o; }), 0, 1e-5);
  EXPECT_NEAR(modulation([](double e, double) { return e > 0 ? e * e : 0; }), 16 / (3 * pi), 0.01);
  EXPECT_NEAR(modulation([](double e, double) { return 50 + std::max(e, 0.0); }), pi / 2, 0.01);
  EXPECT_TRUE(std::isnan(modulation([](double, double) { return 3.0; })));
}

TEST(Gratings, FindARoundFieldUntuned) {
  Array field({1, kFieldSize, kFieldSize});
  field.values = draw(Dog{7.5, 7.5, 1, 2, 1, 0.25, 0}, kFieldSize);
  const Tuning tuning = measure_tuning(rectified_filters(field)).at(0);
  EXPECT_GT(tuning.circular_variance, 0.99);
  EXPECT_EQ(tuning.half_width, 90);
}

TEST(WhiteNoise, RecoversHalfOfARectifiedCellsFilter) {
  const Array average = spike_triggered_averages(cell(rectified), 65536);
  const Values filter = gabor(0);
  for (size_t i = 0; i < filter.size(); ++i) EXPECT_NEAR(average.values[i], filter[i] / 2, 0.04);
}

TEST(IsoResponse, OfALinearCellIsStraightWhateverItsOutputFunction) {
  const auto sigmoid = [](double e, double) { return 1 / (1 + std::exp(3 - e / 10)); };
  EXPECT_NEAR(iso_response(cell(rectified), 0, gabor(0), gabor(1)).curvature, 0, 1e-5);
  EXPECT_NEAR(iso_response(cell(sigmoid), 0, gabor(0), gabor(1)).curvature, 0, 1e-5);
  EXPECT_NEAR(iso_response(cell(rectified), 0, gabor(0.3), gabor(2)).curvature, 0, 1e-5);
}

TEST(IsoResponse, RecoversAPlantedParabola) {
  const auto length = [](const Values& w) {
    return kFieldSize * std::sqrt(std::inner_product(w.begin(), w.end(), w.begin(), 0.0));
  };
  const auto bent = [a = length(gabor(0)), b = length(gabor(pi / 2))](double e, double o) {
    return std::max(e / a - 0.2 * (o / b) * (o / b), 0.0);
  };
  EXPECT_NEAR(iso_response(cell(bent), 0, gabor(0), gabor(pi / 2)).curvature, 0.2, 1e-4);
}

TEST(Activity, SparsenessRunsFromEqualResponsesToASingleOne) {
  Array responses({4, 3});
  responses.values = {2, 0, 0, 2, 5, 0, 2, 0, 0, 2, 0, 0};
  const LayerActivity activity = measure_activity(responses);
  EXPECT_EQ(activity.units[0].sparseness, 0);
  EXPECT_EQ(activity.units[1].sparseness, 1);
  EXPECT_TRUE(std::isnan(activity.units[2].sparseness));
  EXPECT_EQ(activity.units[1].histogram.front(), 0.75);
  EXPECT_EQ(activity.units[1].histogram.back(), 0.25);
}

}  // namespace
}  // namespace evs
