#include "host/report/probe_files.h"

#include "host/io/npy.h"

namespace evs {
namespace {

/// The stimuli in the first row, and then each unit's curve, or NaN if it has none.
template <class Measured>
Array curves(const Values& stimuli, const std::vector<Measured>& units, Values Measured::* curve) {
  Array all({std::ssize(units) + 1, std::ssize(stimuli)});
  std::ranges::fill(all.values, NAN);
  std::ranges::copy(stimuli, all.row(0).begin());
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
  write("-sta.npy", layer.shape.planes() > 1 ? layer.whole_averages : layer.averages);
  if (layer.shape.planes() > 1) write("-spatial.npy", layer.fields);
  if (layer.has_motion()) {
    std::vector<TimeCourse> courses(layer.motion.size());
    std::ranges::transform(layer.motion, courses.begin(), &MotionTuning::course);
    const int frames = layer.shape.frames;
    write("-temporal.npy",
          curves(Bins{0.5 - frames, 0.5, frames}.centres(), courses, &TimeCourse::kernel));
  }
  write("-orientation.npy",
        curves(kGratingOrientations.centres(), layer.tuning, &Tuning::by_orientation));
  write("-frequency.npy",
        curves(kGratingFrequencies.centres(), layer.tuning, &Tuning::by_frequency));
  write("-phase.npy", curves(kGratingPhases.centres(), layer.tuning, &Tuning::by_phase));
  write("-receptive.npy", layer.receptive_fields);
  const auto write_rates = [&](const char* name, const Values& stimuli,
                               Values Physiology::* curve) {
    write(name, curves(stimuli, layer.physiology, curve));
  };
  write_rates("-raw-orientation.npy", kBatteryOrientations.centres(), &Physiology::by_orientation);
  write_rates("-raw-frequency.npy", kBatteryFrequencies.centres(), &Physiology::by_frequency);
  write_rates("-contrast.npy", {kBatteryContrasts.begin(), kBatteryContrasts.end()},
              &Physiology::by_contrast);
  write_rates("-size.npy", battery_diameters(layer.size()).centres(), &Physiology::by_diameter);
  if (layer.activity.units.empty()) return;
  write("-activation.npy",
        curves(layer.activity.bins.centres(), layer.activity.units, &Activity::histogram));
}

}  // namespace evs
