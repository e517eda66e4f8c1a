#pragma once

// Every measurement of a set of layers. It knows fields and responses, and no particular model.

#include <optional>
#include <string>
#include <vector>

#include "host/analysis/analysis_settings.h"
#include "host/analysis/distance.h"
#include "host/analysis/information.h"
#include "host/analysis/motion.h"
#include "host/analysis/opponency.h"
#include "host/analysis/orientedness.h"
#include "host/analysis/pooling.h"
#include "host/analysis/population.h"
#include "host/analysis/receptive_fields.h"
#include "kernels/backend.h"

namespace evs {

struct LayerInput {
  std::string name;
  std::string title;
  std::string field_kind;  ///< completes "The fields are ..."
  Array fields;            ///< if empty, the spike-triggered averages stand in
  Subject subject;
  Array responses;  ///< to natural patches, as [count, units]; empty if there are none
  Array pooling;    ///< [units, units of the layer before], or empty
  std::optional<Subject> control;      ///< the same cells with their weights shuffled
  bool fields_are_receptive = false;   ///< exactly, so that no noisy estimate need stand in
  bool is_map = false;                 ///< its units lie on a square grid, row by row
  bool rates_are_independent = false;  ///< another thread may ask for them beside its responses
  ColourSpace colour = ColourSpace::kGrey;
  bool saw_only_grey = false;  ///< so that any colour in its fields is left over from their start
};

/// The filters as linear cells whose responses are rectified.
LayerInput filter_layer(Array fields, const std::string& name,
                        ColourSpace colour = ColourSpace::kGrey);

struct LayerAnalysis {
  std::string name;
  std::string title;
  std::string field_kind;
  Array fields;  ///< these four are [units, n, n]: the main spatial component, if there is more
  Array spectra;
  Array fits;
  Array averages;  ///< spike-triggered
  std::vector<Unit> units;
  Values average_match;  ///< each average's correlation with its field
  std::vector<Tuning> tuning;
  std::vector<Tuning> control_tuning;  ///< these two may be empty
  std::vector<Pool> pools;
  std::vector<Curvature> curvature;  ///< NaN for the units outside the sample
  LayerActivity activity;            ///< has no units if there were no natural patches
  std::vector<Contour> on_contours;
  std::vector<Contour> off_contours;
  Mosaic on;
  Mosaic off;
  Tiling tiling;

  Array receptive_fields;       ///< in the image's own pixels
  std::vector<Unit> receptive;  ///< what those look like
  Shapes shapes;
  std::vector<Physiology> physiology;  ///< undefined for a dead unit
  Scorecard scorecard;
  bool nominal_contrast = false;  ///< its inputs are not light, so they have no true contrast
  Information information;
  bool is_map = false;

  InputShape shape;
  ColourSpace colour = ColourSpace::kGrey;
  Array whole_fields;  ///< these two have the frames and colours, and are empty if there are none
  Array whole_averages;
  std::vector<Opponency> opponency;  ///< these two are undefined for a dead unit
  std::vector<MotionTuning> motion;

  [[nodiscard]] bool has_colour() const { return shape.colours > 1; }
  [[nodiscard]] bool has_motion() const { return shape.frames > 1; }
  /// The fields as the model has them.
  [[nodiscard]] const Array& whole() const { return shape.planes() > 1 ? whole_fields : fields; }
  [[nodiscard]] int size() const { return static_cast<int>(fields.shape[1]); }
  [[nodiscard]] double share(Kind kind) const;

  [[nodiscard]] double round_share() const { return share(Kind::kOn) + share(Kind::kOff); }
  /// Of all units, those that are round and have a surround.
  [[nodiscard]] double centre_surround_share() const;
  /// Of all units, those that respond although their field is empty.
  [[nodiscard]] double share_without_field() const;
  /// Up to `count` live units, evenly spaced.
  [[nodiscard]] std::vector<int> live_sample(size_t count) const;

  /// of(index) for every unit, or NaN in the place of a dead one.
  template <class Of>
  [[nodiscard]] Values of_live(const Of& of) const {
    Values values(units.size(), NAN);
    for (size_t i = 0; i < units.size(); ++i) {
      if (units[i].kind != Kind::kDead) values[i] = of(i);
    }
    return values;
  }
  /// The thesis's measure counts dead units too.
  [[nodiscard]] Values orientedness() const;
  [[nodiscard]] Values robust_orientedness() const;
  [[nodiscard]] Values tuned(double Tuning::* figure) const;
  [[nodiscard]] Values control_tuned(double Tuning::* figure) const;
  [[nodiscard]] Values recorded(double Physiology::* figure) const;
  [[nodiscard]] Values sparseness() const;
  [[nodiscard]] Values direction_indices() const;
  /// The mean over live units of each frame's share.
  [[nodiscard]] Values power_by_frame() const;
};

struct Comparison {
  size_t first = 0;  ///< indices of layers
  size_t second = 0;
  Distance thesis;
  Distance robust;
};

struct LayerAnalyses {
  std::vector<LayerAnalysis> layers;
  std::vector<Comparison> comparisons;  ///< of every pair
  double input_information = NAN;       ///< the bits that the noise on the pixels lets through

  /// Where some units of one of its layers are among those of all layers.
  [[nodiscard]] std::vector<int> rows_in_table(const LayerAnalysis& layer,
                                               std::vector<int> units) const;
};

LayerAnalyses analyze_layers(const std::vector<LayerInput>& layers,
                             const AnalysisSettings& settings, Backend& backend, int threads);

}  // namespace evs
