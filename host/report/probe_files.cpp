#include "host/report/probe_files.h"

#include "host/io/npy.h"

namespace evs {
namespace {

/// The bins' centres in the first row, and then each unit's curve.
template <class Measured>
Array curves(const Bins& bins, const std::vector<Measured>& units, Values Measured::* curve) {
  Array all({std::ssize(units) + 1, bins.count});
  std::ranges::copy(bins.centres(), all.row(0).begin());
  for (int i = 0; i < std::ssize(units); ++i)
    std::ranges::copy(units[i].*curve, all.row(i + 1).begin());
  return all;
}

}  // namespace

std::string file_stem(const std::string& layer) {
  std::string stem = layer.substr(0, 100);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return stem;
}

void write_probe_files(const fs::path& folder, const LayerAnalysis& layer) {
  fs::create_directories(folder);
  const auto write = [&](const char* name, const Array& array) {
    write_npy(folder / (file_stem(layer.name) + name), array);
  };
  write("-sta.npy", layer.averages);
  write("-orientation.npy", curves(kGratingOrientations, layer.tuning, &Tuning::by_orientation));
  write("-frequency.npy", curves(kGratingFrequencies, layer.tuning, &Tuning::by_frequency));
  write("-phase.npy", curves(kGratingPhases, layer.tuning, &Tuning::by_phase));
  if (layer.activity.units.empty()) return;
  write("-activation.npy", curves(layer.activity.bins, layer.activity.units, &Activity::histogram));
}

}  // namespace evs
