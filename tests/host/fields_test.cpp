// Measurements of fields, on shapes whose answers are known.

#include <gtest/gtest.h>

#include <numbers>

#include "host/analysis/distance.h"
#include "host/analysis/orientedness.h"
#include "host/analysis/population.h"
#include "host/base/random.h"
#include "kernels/cpu/backend.h"

namespace evs {
namespace {

using std::numbers::pi;

constexpr int kSize = 16;
constexpr int kCases = 300;

class Fields : public testing::Test {
 protected:
  /// Anywhere in the patch, and every third one on its border.
  Point position(int index) {
    Point p{random_.uniform(0, kSize - 1), random_.uniform(0, kSize - 1)};
    if (index % 3 == 0) (index % 2 == 0 ? p.x : p.y) = (kSize - 1) * random_.below(2);
    return p;
  }

  Dog round_cell(Point p, double sign) {
    const double sigma = random_.uniform(0.8, 1.8);
    const double ratio = random_.uniform(1.6, 3);
    return {p.x, p.y, sigma, sigma * ratio, sign, sign * random_.uniform(0.5, 1) / (ratio * ratio),
            0};
  }

  Gabor simple_cell(Point p) {
    const double frequency = random_.uniform(0.14, 0.35);
    return {p.x,
            p.y,
            random_.uniform(0, pi),
            frequency,
            random_.uniform(0.3, 0.55) / frequency,
            random_.uniform(0.45, 0.9) / frequency,
            random_.uniform(-pi, pi),
            1,
            0};
  }

  /// The noise's standard deviation is this share of the field's peak.
  std::vector<float> noisy(std::vector<float> pixels, double share) {
    const auto [low, high] = std::ranges::minmax(pixels);
    for (float& v : pixels)
      v += static_cast<float>(share * std::max(-low, high) * random_.normal());
    return pixels;
  }

  static double thesis_orientedness(const std::vector<float>& pixels) {
    Array field({1, kSize, kSize});
    std::ranges::copy(pixels, field.values.begin());
    return spectra_of(*cpu::make_backend(1), field).orientedness[0];
  }

  Random random_{{7, 0, Site::kTest}};
};

TEST_F(Fields, FitsRecoverNoisyFields) {
  std::map<std::string, Values> found;
  for (int i = 0; i < kCases; ++i) {
    const Dog dog = round_cell(position(i), i % 4 < 2 ? 1 : -1);
    const Unit round = measure_field({noisy(draw(dog, kSize), 0.05), kSize});
    found["round_right"].push_back(round.kind == (dog.is_on() ? Kind::kOn : Kind::kOff) ? 1 : 0);
    found["round_pixels"].push_back(std::hypot(round.dog.x - dog.x, round.dog.y - dog.y));

    const Gabor gabor = simple_cell(position(i));
    const Unit simple = measure_field({noisy(draw(gabor, kSize), 0.05), kSize});
    const Gabor& fit = simple.gabor;
    found["gabor_right"].push_back(simple.kind == Kind::kOriented ? 1 : 0);
    found["gabor_pixels"].push_back(std::hypot(fit.x - gabor.x, fit.y - gabor.y));
    found["degrees"].push_back(std::abs(std::remainder(fit.orientation - gabor.orientation, pi)) *
                               180 / pi);
    found["frequency"].push_back(std::abs(fit.frequency / gabor.frequency - 1));
    for (const char* kind : {"round_pixels", "gabor_pixels"})
      found["pixels"].push_back(found[kind].back());
  }
  for (const auto& [name, values] : found) {
    RecordProperty(name, std::to_string(name.ends_with("right") ? mean(values) : median(values)));
  }
  EXPECT_GE(mean(found["round_right"]), 0.95);
  EXPECT_GE(mean(found["gabor_right"]), 0.95);
  EXPECT_LT(median(found["degrees"]), 2);
  EXPECT_LT(median(found["frequency"]), 0.03);
  EXPECT_LT(median(found["pixels"]), 0.1);
}

TEST_F(Fields, TheFittedParametersRedrawTheField) {
  for (int i = 0; i < 20; ++i) {
    Gabor gabor = simple_cell({7, 8});
    gabor.amplitude = 1e-20;
    gabor.offset = 3e-21;
    for (const auto& pixels : {draw(gabor, kSize), draw(round_cell({3, 9}, -1e20), kSize)}) {
      const auto fit = draw_fit(measure_field({pixels, kSize}), kSize);
      const auto [low, high] = std::ranges::minmax(pixels);
      for (size_t p = 0; p < fit.size(); ++p) ASSERT_NEAR(fit[p], pixels[p], 0.01 * (high - low));
    }
  }
}

TEST_F(Fields, WhiteNoiseHasNoKindAtAnySize) {
  for (const int size : {2, 3, 4, 5, 6, 8, 12, 16}) {
    for (int i = 0; i < kCases; ++i) {
      std::vector<float> pixels(int64_t{size} * size);
      for (float& value : pixels) value = static_cast<float>(random_.normal());
      ASSERT_EQ(measure_field({pixels, size}).kind, Kind::kOther) << size;
    }
  }
}

TEST_F(Fields, AFullFieldGratingIsNotLocalised) {
  const Gabor grating{7, 7, 0.5, 0.2, 1e3, 1e3, 0, 1, 0};
  EXPECT_EQ(measure_field({draw(grating, kSize), kSize}).kind, Kind::kOther);
}

TEST_F(Fields, AFlatSpectrumHasTheKnownOrientedness) {
  std::vector<float> impulse(size_t{kSize} * kSize);
  impulse[37] = 1;
  EXPECT_NEAR(thesis_orientedness(impulse), 1.0235, 5e-5);
}

TEST_F(Fields, OnlyRobustOrientednessTellsACutRoundFieldFromANoisyGabor) {
  std::array<Values, 2> robust;
  std::array<Values, 2> thesis;
  for (int i = 0; i < kCases; ++i) {
    const Point border = i % 10 == 0 ? Point{0, kSize - 1} : position(3 * i);
    const std::array fields{noisy(draw(round_cell(border, 1), kSize), 0.02),
                            noisy(draw(simple_cell(position(i)), kSize), 0.1)};
    for (const int kind : {0, 1}) {
      robust[kind].push_back(measure_field({fields[kind], kSize}).robust_orientedness);
      thesis[kind].push_back(thesis_orientedness(fields[kind]));
    }
  }
  RecordProperty("robust_round_99", std::to_string(quantile(robust[0], 0.99)));
  RecordProperty("robust_gabor_01", std::to_string(quantile(robust[1], 0.01)));
  RecordProperty("medians",
                 testing::PrintToString(std::array{median(thesis[0]), median(thesis[1]),
                                                   median(robust[0]), median(robust[1])}));
  EXPECT_LT(quantile(robust[0], 0.99), quantile(robust[1], 0.01));
  EXPECT_GT(median(thesis[0]), median(thesis[1]));
}

TEST_F(Fields, ARandomMosaicHasTheRegularityOfRandomPoints) {
  std::vector<Unit> units(2000, {.kind = Kind::kOn});
  for (Unit& unit : units) unit.dog = round_cell(position(1), 1);
  EXPECT_NEAR(measure_mosaic(units, Kind::kOn, kSize).regularity, 1.9, 0.1);
  EXPECT_EQ(measure_mosaic(units, Kind::kOff, kSize).count, 0);
}

TEST_F(Fields, OneBlobCoversItsHalfHeightDisc) {
  const Dog blob{7, 8, 2, 4, 1, 0, 0};
  const double radius = 2 * std::sqrt(2 * std::numbers::ln2);
  const std::vector<Unit> units{{.kind = Kind::kOn, .skewness = 2, .dog = blob}};
  const Mosaic mosaic = measure_mosaic(units, Kind::kOn, kSize);
  EXPECT_NEAR(mosaic.radius, radius, 1e-6);
  EXPECT_NEAR(mosaic.covered, pi * radius * radius / (kSize * kSize), 2e-3);

  Array field({1, kSize, kSize});
  field.values = draw(blob, kSize);
  EXPECT_TRUE(coverage_contours(field, units, Kind::kOff).empty());
  const auto contours = coverage_contours(field, units, Kind::kOn);
  for (const Point& p : contours.at(0)) EXPECT_NEAR(std::hypot(p.x - 7, p.y - 8), radius, 0.1);
}

TEST(Distance, RunsFromZeroForEqualHistogramsToOneForDisjointOnes) {
  const Distance equal = histogram_distance({1, 2, 9}, {7, 2, 1}, kOrientednessBins, 99);
  EXPECT_EQ(equal.value, 0);
  EXPECT_EQ(equal.p_value, 1);
  const Distance apart = histogram_distance(Values(50, 1), Values(30, 5), kOrientednessBins, 99);
  EXPECT_EQ(apart.value, 1);
  EXPECT_EQ(apart.p_value, 0.01);
}

TEST(Distance, HasCalibratedErrorBars) {
  Random random({8, 0, Site::kTest});
  const auto sample = [&](int count, double spread) {
    Values values(count);
    for (double& value : values) value = 1 - spread * std::log(random.uniform());
    return values;
  };
  const auto distance = [&](double spread) {
    const Values first = sample(100, 0.5);
    return histogram_distance(first, sample(256, spread), kOrientednessBins, 199);
  };
  Values false_alarms;
  std::vector<Distance> unlike;
  Values values;
  for (int i = 0; i < 200; ++i) {
    false_alarms.push_back(distance(0.5).p_value <= 0.05 ? 1 : 0);
    values.push_back(unlike.emplace_back(distance(1.5)).value);
  }
  EXPECT_NEAR(mean(false_alarms), 0.05, 0.04);
  const double expected = mean(values);
  EXPECT_NEAR(std::ranges::count_if(
                  unlike, [&](auto& d) { return d.low <= expected && expected <= d.high; }),
              190, 9);
}

}  // namespace
}  // namespace evs
