#include "host/analysis/macaque.h"

namespace evs {

Values MacaqueProperty::shares() const {
  Values all(counts.begin(), counts.end());
  for (double& share : all) share /= cells();
  return all;
}

std::string MacaqueProperty::words() const {
  std::string text = title;
  std::ranges::replace(text, '\n', ' ');
  text[0] = static_cast<char>(std::tolower(text[0]));
  return text;
}

const std::vector<MacaqueProperty>& macaque_properties() {
  using Cell = const Physiology&;
  constexpr const char* kRingach = "Ringach, Shapley and Hawken (2002)";
  // clang-format off
  static const std::vector<MacaqueProperty> all{
      {"circular_variance", "Circular\nvariance", "circular variance (0 is sharply tuned)", kRingach,
       {0, 1, 13}, {4, 21, 26, 17, 24, 20, 24, 22, 31, 33, 34, 36, 12},
       [](Cell c) { return c.circular_variance; }},
      {"half_width", "Orientation\nhalf-width", "half-width (degrees)", kRingach,
       {0, 90, 17}, {0, 0, 27, 90, 68, 40, 30, 12, 10, 4, 8, 2, 4, 2, 0, 1, 0},
       [](Cell c) { return c.half_width; }},
      {"orthogonal_ratio", "Orthogonal\nratio", "rate at right angles, over the best", kRingach,
       {0, 1, 13}, {114, 26, 22, 26, 22, 24, 20, 16, 12, 10, 8, 3, 1},
       [](Cell c) { return c.orthogonal_ratio; }},
      {"f1_f0", "Modulation\n(F1/F0)", "F1/F0 (above 1 is a simple cell)", kRingach,
       {0, 2, 10}, {70, 47, 38, 17, 11, 11, 17, 39, 39, 15},
       [](Cell c) { return c.f1_f0; }},
      {"frequency_bandwidth", "Frequency\nbandwidth", "100 × low ÷ high cut-off (more is narrower)",
       "Schiller, Finlay and Volman (1976)",
       {0, 100, 10}, {0, 3, 4, 16, 22, 16, 9, 3, 0, 0},
       [](Cell c) { return c.frequency_ratio(); }},
      {"suppression", "Surround\nsuppression", "share of the response that a large disc removes",
       "Cavanaugh, Bair and Movshon (2002)",
       {0, 2, 10}, {66, 44, 38, 23, 16, 3, 0, 0, 0, 0},
       [](Cell c) { return c.suppression; }, 32},
      {"orientation", "Preferred\norientation", "degrees", "De Valois, Yund and Hepler (1982)",
       {-22.5, 157.5, 4}, {110, 83, 100, 92},
       [](Cell c) { return c.orientation - (c.orientation >= 157.5 ? 180 : 0); }},
      {"simple_circular_variance", "Circular variance\nof simple cells",
       "circular variance, where F1/F0 is above 1", kRingach,
       {0, 1, 13}, {1, 11, 19, 8, 14, 10, 10, 3, 8, 9, 11, 12, 5},
       [](Cell c) -> double { return c.f1_f0 > 1 ? c.circular_variance : NAN; }}};
  // clang-format on
  return all;
}

}  // namespace evs
