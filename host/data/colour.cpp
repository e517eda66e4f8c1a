#include "host/data/colour.h"

#include "host/base/statistics.h"

namespace evs {
namespace {

/// Calls change(first, second, third) for every pixel of every frame.
template <class Change>
void for_each_pixel(Planes& planes, const Change& change) {
  for (size_t first = 0; first < planes.size(); first += 3) {
    for (size_t i = 0; i < planes[first].values.size(); ++i)
      change(planes[first].values[i], planes[first + 1].values[i], planes[first + 2].values[i]);
  }
}

}  // namespace

Array stacked(const Planes& planes) {
  Array all = planes.front();
  for (const Array& plane : std::span(planes).subspan(1)) all.values.append_range(plane.values);
  if (planes.size() > 1) all.shape.insert(all.shape.begin(), std::ssize(planes));
  return all;
}

void convert_to_cones(Planes& rgb) {
  for_each_pixel(rgb, [](float& red, float& green, float& blue) {
    // Each cone's weights add up to 1.
    const auto cone = [grey = green, r = red - green, b = blue - green](size_t i) {
      return grey + kConesFromRgb[i][0] * r + kConesFromRgb[i][2] * b;
    };
    red = cone(0);
    green = cone(1);
    blue = cone(2);
  });
}

void balance_white(Planes& light) {
  Values levels(3);
  for (size_t i = 0; i < light.size(); ++i) levels[i % 3] += mean(to_values(light[i].values));
  if (!(std::ranges::min(levels) > 0)) return;
  const auto gain = [&](size_t i) { return static_cast<float>(mean(levels) / levels[i]); };
  for_each_pixel(light,
                 [gains = std::array{gain(0), gain(1), gain(2)}](float& a, float& b, float& c) {
                   a *= gains[0];
                   b *= gains[1];
                   c *= gains[2];
                 });
}

void whiten_colours(Planes& planes, ColourSpace space, double strength) {
  if (space == ColourSpace::kGrey || strength == 0) return;
  // How many times more brightness varies within patches of photographs than each colour axis does.
  const bool cones = space == ColourSpace::kCones;
  const auto red_green_gain = static_cast<float>(std::pow(cones ? 27 : 5.5, strength));
  const auto blue_yellow_gain = static_cast<float>(std::pow(cones ? 6 : 3.5, strength));
  for_each_pixel(planes, [=](float& a, float& b, float& c) {
    const float red_green = (red_green_gain - 1) * (a - b) / 2;
    const float blue_yellow = (blue_yellow_gain - 1) * (2 * c - a - b) / 6;
    a += red_green - blue_yellow;
    b += -red_green - blue_yellow;
    c += 2 * blue_yellow;
  });
}

bool are_grey(const Array& samples) {
  const int64_t pixels = samples.shape.back() * samples.shape.back();
  double colour = 0;
  double all = 0;
  for (int64_t frame = 0; frame < std::ssize(samples.values); frame += 3 * pixels) {
    for (int64_t i = frame; i < frame + 2 * pixels; ++i) {
      colour += std::pow(samples.values[i] - samples.values[i + pixels], 2);
      all += std::pow(samples.values[i], 2);
    }
  }
  return colour <= 1e-8 * all;
}

}  // namespace evs
