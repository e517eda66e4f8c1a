#pragma once

// A sweep's finished runs, arranged by the settings that vary.

#include "evs/table.h"
#include "host/base/statistics.h"
#include "host/report/labels.h"

namespace evs {

inline bool is_seed(const std::string& key) { return key == "seed" || key == "data.seed"; }

struct VariedSetting {
  std::string key;
  std::string label;
  std::vector<std::string> levels;  ///< rising, if they are numbers
  Values numbers;                   ///< of the levels, or empty
  std::vector<int> of_run;          ///< each run's level

  /// Whether its numbers are better spaced by their logarithms.
  [[nodiscard]] bool spans_decades() const {
    return numbers.size() > 2 && numbers.front() > 0 && numbers.back() >= 10 * numbers.front();
  }
  /// The defined values at each level, of the runs that are at one level of another setting.
  [[nodiscard]] std::vector<Values> group(const Values& values,
                                          const VariedSetting* other = nullptr,
                                          int other_level = 0) const;
};

class SweepResultSet {
 public:
  /// The measurements must outlive it.
  SweepResultSet(const std::vector<Config>& configs, std::vector<const Measurements*> measured);

  /// Seeds count only if nothing else varies.
  [[nodiscard]] const std::vector<VariedSetting>& settings() const { return settings_; }
  [[nodiscard]] Values values(const std::string& name) const;
  [[nodiscard]] MeasurementLabel label(const std::string& name) const {
    return measurement_label(name, layers_);
  }
  /// The settings' indices, by how far they move the measurement's mean.
  [[nodiscard]] std::vector<size_t> by_effect(const std::string& name) const;

  struct Change {
    std::string measurement;  ///< empty if none stands out
    std::string sentence;
  };
  /// The largest change of a share or a score among these, or else of the loss, that is well beyond
  /// the scatter over seeds.
  [[nodiscard]] Change largest_change(const std::vector<std::string>& names) const;

 private:
  std::vector<const Measurements*> measured_;
  std::vector<VariedSetting> settings_;
  std::vector<LayerInfo> layers_;
};

/// Those of each kind of model among them.
std::vector<LayerInfo> layers_among(const std::vector<Config>& configs);

}  // namespace evs
