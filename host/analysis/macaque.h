#pragma once

// Published counts of cells in the macaque's V1. Those of the last three experiments are
// second-hand, from the Brain-Score project (Marques, Schrimpf and DiCarlo 2021).

#include "host/analysis/battery.h"

namespace evs {

struct MacaqueProperty {
  const char* name;
  const char* title;  ///< a line break shows where a narrow label may part
  const char* axis;   ///< what its values are
  const char* source;
  Bins bins;
  std::vector<int> counts;
  double (*of)(const Physiology&);
  int least_size = 0;  ///< of a patch on which it can be judged

  [[nodiscard]] int cells() const { return std::accumulate(counts.begin(), counts.end(), 0); }
  [[nodiscard]] Values shares() const;
  /// Its title within a sentence.
  [[nodiscard]] std::string words() const;
};

/// The first kPropertiesInScore need no degrees of visual angle, and make up a layer's score.
const std::vector<MacaqueProperty>& macaque_properties();
constexpr size_t kPropertiesInScore = 5;

/// Shapes of 79 simple cells, blobs among them, by n_x and then n_y (Ringach 2002, Journal of
/// Neurophysiology 88:455).
constexpr Bins kMacaqueBins{0.1, 1.5849, 5, true};
constexpr std::array<std::array<int, 5>, 5> kMacaqueCells{
    {{2, 0, 1, 0, 0}, {8, 9, 4, 1, 0}, {1, 2, 19, 17, 3}, {0, 0, 1, 7, 4}, {0, 0, 0, 0, 0}}};

}  // namespace evs
