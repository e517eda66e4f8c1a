// The battery, the scorecard and the information, where the answers are known.

#include <gtest/gtest.h>

#include <numbers>

#include "host/analysis/information.h"
#include "host/analysis/receptive_fields.h"
#include "host/base/matrix.h"
#include "host/base/random.h"
#include "kernels/cpu/backend.h"

namespace evs {
namespace {

using std::numbers::pi;

constexpr int kSide = 32;
constexpr double kFrequency = 0.1125;  // one of the battery's
constexpr float kGrey = 0.5F;

/// Its response to a grating of contrast 1, at its own orientation and phase, is 1.
Eigen::VectorXf filter(double degrees, double phase, double sigma = 4, Point at = {15.5, 15.5}) {
  const Gabor gabor{at.x, at.y, degrees * pi / 180, kFrequency, sigma, sigma, phase, 1, 0};
  Eigen::VectorXf weights = as_vector(draw(gabor, kSide));
  weights.array() -= static_cast<float>(mean(to_values(draw(gabor, kSide))));
  const Gabor grating{at.x, at.y, degrees * pi / 180, kFrequency, 1e6, 1e6, phase, kGrey, 0};
  return weights /
         std::inner_product(weights.begin(), weights.end(), draw(grating, kSide).begin(), 0.0F);
}

using Stimuli = Eigen::Map<const RowMajor>;

Eigen::ArrayXf energy(const Stimuli& x, double degrees, double sigma = 4, Point at = {15.5, 15.5}) {
  return (x * filter(degrees, 0, sigma, at)).array().square() +
         (x * filter(degrees, pi / 2, sigma, at)).array().square();
}

template <class Response>
Subject one_cell(const Response& response) {
  const auto respond = [response](const Array& stimuli) {
    Array responses({stimuli.rows(), 1});
    as_matrix(responses).col(0) = response(as_matrix(stimuli));
    return responses;
  };
  return {respond, kSide, kGrey, 0.18F};
}

Subject rectified_gabor(float baseline = 0) {
  return one_cell([baseline](const Stimuli& x) -> Eigen::ArrayXf {
    return baseline + (x * filter(30, 0)).array().max(0);
  });
}

TEST(Battery, FindsThatARectifiedGaborIsLinearAndUnmasked) {
  const Physiology cell = run_battery(rectified_gabor()).at(0);
  EXPECT_NEAR(cell.saturation, 2, 1e-3);
  EXPECT_NEAR(cell.f1_f0, pi / 2, 0.01);
  EXPECT_NEAR(cell.masking, 0, 0.02);
  EXPECT_GT(cell.c50, 1);
  EXPECT_NEAR(cell.orientation, 30, 1e-9);
  EXPECT_NEAR(cell.frequency, kFrequency, 1e-6);
  EXPECT_LT(cell.orthogonal_ratio, 0.01);
  // The spectrum is a Gaussian of width 1 / (2π σ). Smoothing widens both curves a little.
  const double chord = std::sqrt(std::numbers::ln2) / (2 * pi * 4) / kFrequency;
  EXPECT_NEAR(cell.half_width, 2 * std::asin(chord / 2) * 180 / pi + 1.5, 1.5);
  EXPECT_NEAR(cell.frequency_bandwidth, std::log2((1 + chord) / (1 - chord)), 0.06);
}

TEST(Battery, FindsTheConstantsOfANormalisedEnergyCell) {
  const auto normalised = [](const Stimuli& x) -> Eigen::ArrayXf {
    return energy(x, 30) / (0.04F + energy(x, 30) + energy(x, 120));
  };
  const Physiology cell = run_battery(one_cell(normalised)).at(0);
  EXPECT_NEAR(cell.exponent, 2, 0.03);
  EXPECT_NEAR(cell.c50, 0.2, 0.005);
  EXPECT_NEAR(cell.saturation, 1.115, 0.002);
  EXPECT_NEAR(cell.masking, 0.463, 0.005);
  EXPECT_LT(cell.f1_f0, 0.01);
}

TEST(Battery, ScoresRawRatesButTakesSaturationAboveTheBlank) {
  const Physiology silent = run_battery(rectified_gabor()).at(0);
  // This baseline doubles the mean of the best grating's half wave.
  const Physiology active = run_battery(rectified_gabor(std::numbers::inv_pi_v<float> / 2)).at(0);
  EXPECT_NEAR(active.f1_f0, pi / 4, 0.01);
  EXPECT_NEAR(active.orthogonal_ratio, 0.5, 0.02);
  EXPECT_GT(active.circular_variance, silent.circular_variance + 0.5);
  EXPECT_NEAR(active.saturation, 2, 1e-3);
}

TEST(Battery, DoesNotTakeFreshNoiseForMasking) {
  Random random({2, 0, Site::kTest});
  const Subject noisy = one_cell([&random](const Stimuli& x) -> Eigen::ArrayXf {
    Eigen::ArrayXf rates = 5 + (x * filter(30, 0)).array().max(0);
    if (x.rows() == 1) return rates;  // the blank
    for (float& rate : rates) rate += static_cast<float>(0.1 * random.normal());
    return rates;
  });
  Values maskings(60);
  for (double& masking : maskings) masking = run_battery(noisy).at(0).masking;
  EXPECT_NEAR(median(maskings), 0, 0.1);
}

TEST(Battery, DropsACellThatNoGratingDrives) {
  const auto constant = [](const Stimuli& x) { return Eigen::ArrayXf::Constant(x.rows(), 3); };
  const Physiology cell = run_battery(one_cell(constant)).at(0);
  EXPECT_FALSE(cell.responsive);
  EXPECT_TRUE(std::isnan(cell.saturation));
}

TEST(Battery, ShowsGratingsThroughAPrefilter) {
  Subject subject = rectified_gabor();
  subject.prefilter = [](double frequency) { return std::pow(frequency / 0.45, 3); };
  EXPECT_GT(run_battery(subject).at(0).frequency, 1.1 * kFrequency);
}

double suppression_of(const Subject& subject, std::optional<Point> centre) {
  std::vector<Physiology> cells = run_battery(subject);
  add_size_tuning(cells, subject, {centre}, 1);
  return cells[0].suppression;
}

TEST(SizeTuning, FindsASurroundOnlyWhereThereIsOne) {
  constexpr Point kCentre{12, 18};
  const Subject suppressed = one_cell([=](const Stimuli& x) -> Eigen::ArrayXf {
    return energy(x, 30, 2.5, kCentre) / (0.01F + (x.array() - kGrey).square().rowwise().mean());
  });
  EXPECT_NEAR(suppression_of(rectified_gabor(), Point{15.5, 15.5}), 0, 0.01);
  EXPECT_GT(suppression_of(suppressed, kCentre), 0.5);
  EXPECT_NEAR(suppression_of(suppressed, std::nullopt), suppression_of(suppressed, kCentre), 0.1);
  EXPECT_TRUE(std::isnan(suppression_of(rectified_gabor(), Point{2, 2})));
}

TEST(Scorecard, HasThePublishedCeilingsAndFlatLines) {
  constexpr std::array kCeilings{0.959, 0.964, 0.962, 0.959, 0.933, 0.958, 0.962};
  constexpr std::array kFlat{0.90, 0.56, 0.69, 0.78, 0.74, 0.50, 0.95};
  for (size_t i = 0; i < kCeilings.size(); ++i) {
    EXPECT_NEAR(ceiling_of(i), kCeilings[i], 0.005) << macaque_properties()[i].name;
    EXPECT_NEAR(flat_similarity(i), kFlat[i], 0.025) << macaque_properties()[i].name;
  }
}

/// Cells whose five scored properties are each spread as the macaque's are.
std::vector<Physiology> macaque_like(int count) {
  const auto at = [](size_t property, double share) {
    const MacaqueProperty& data = macaque_properties()[property];
    int bin = 0;
    for (double left = share * data.cells(); (left -= data.counts[bin]) > 0;) ++bin;
    return data.bins.edge(bin + 0.5);
  };
  std::vector<Physiology> cells;
  for (const double share : Bins{0, 1, count}.centres()) {
    cells.push_back({.circular_variance = at(0, share),
                     .half_width = at(1, share),
                     .orthogonal_ratio = at(2, share),
                     .f1_f0 = at(3, share),
                     .frequency_bandwidth = -std::log2(at(4, share) / 100),
                     .suppression = at(5, share)});
  }
  return cells;
}

TEST(Scorecard, GivesTheMacaqueItselfOneAndRandomFiltersLittle) {
  const Estimate many = score_against_macaque(macaque_like(2000), 16).score;
  const Estimate few = score_against_macaque(macaque_like(40), 16).score;
  EXPECT_NEAR(many.value, 1, 0.003);
  EXPECT_GT(few.high - few.low, 3 * (many.high - many.low));
  EXPECT_LT(random_filters_scorecard(16).score.high, 0.65);
}

TEST(Scorecard, LeavesACellEmptyForTooFewUnitsOrTooSmallAPatch) {
  std::vector<Physiology> cells = macaque_like(100);
  EXPECT_TRUE(std::isnan(score_against_macaque(cells, 16).properties[5].similarity.value));
  EXPECT_GT(score_against_macaque(cells, 32).properties[5].similarity.value, 0.9);
  for (size_t i = kFewestScoredUnits - 1; i < cells.size(); ++i) cells[i].half_width = NAN;
  const Scorecard card = score_against_macaque(cells, 16);
  EXPECT_GT(card.properties[0].similarity.value, 0.9);
  EXPECT_TRUE(std::isnan(card.properties[1].similarity.value));
  EXPECT_TRUE(std::isnan(card.score.value));
}

TEST(Shapes, IncludeBlobs) {
  const Unit blob = measure_field({draw(Dog{7, 8, 1.5, 3, 1, 0, 0}, 16), 16});
  const Shapes shapes = measure_shapes(std::vector(30, blob), 16);
  ASSERT_EQ(shapes.points.size(), 30);
  EXPECT_LT(shapes.points[0].y, 0.17);
  // All lie in the first bin, which holds 2 of the macaque's 79 cells.
  EXPECT_NEAR(shapes.macaque_distance.value, 77.0 / 81, 1e-9);
}

Array gaussians(int rows, int cols) {
  Array values({rows, cols});
  Random random({1, 0, Site::kTest});
  for (float& value : values.values) value = static_cast<float>(random.normal());
  return values;
}

TEST(Information, OfGaussianChannelsIsKnown) {
  const auto backend = cpu::make_backend(1);
  const Array inputs = gaussians(40'960, 64);
  const InformationMeter meter(*backend, inputs, 30'720);
  for (const double bits : {4, 16, 64, 128}) {
    const double deviation = 1 / std::sqrt(std::exp2(bits / 32) - 1);
    const Information found = meter.measure(inputs, deviation);
    EXPECT_NEAR(found.channel, bits, 0.3);
    EXPECT_NEAR(found.decoded, bits, 0.3);
    EXPECT_LE(found.decoded, found.channel + 0.1);
    EXPECT_NEAR(meter.input_channel(deviation), bits, 0.3);
  }
}

TEST(Information, IsZeroForUnrelatedResponsesAndIgnoresFlatDirections) {
  const auto backend = cpu::make_backend(1);
  const Array all = gaussians(40'960, 16);
  Array inputs({all.rows(), 9});
  Array unrelated({all.rows(), 8});
  as_matrix(inputs) << as_matrix(all).leftCols(8), as_matrix(all).col(0);
  as_matrix(unrelated) = as_matrix(all).rightCols(8);
  const InformationMeter meter(*backend, inputs, 30'720);
  EXPECT_NEAR(meter.measure(unrelated, 1).decoded, 0, 0.01);
  EXPECT_NEAR(meter.measure(all, 1).decoded, 4, 0.1);
  EXPECT_TRUE(std::isnan(InformationMeter(*backend, gaussians(100, 16), 80).input_channel(1)));
}

}  // namespace
}  // namespace evs
