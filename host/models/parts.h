#pragma once

// All that a model's file needs, and pieces that several share.

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/models/first_state.h"
#include "host/models/model_type.h"

namespace evs::models {

/// For registry.cpp.
template <class Type>
const ModelType* instance() {
  static const Type type;
  return &type;
}

struct ModelSection : Section {
  int width(int initial, int most = 8192) {
    return whole("units", initial, {1, 1.0 * most}, Role::kShape, "the code's width");
  }
  double pixel_noise(double initial) {
    return real("input_noise", initial, {0, 1000}, Role::kPerMember,
                "standard deviation of the noise on each pixel");
  }
};

/// A learner with its members' settings.
template <class Own>
class LearnerWith : public Learner {
 public:
  using Settings = Own;

  LearnerWith(Workspace& workspace, const Members& members)
      : Learner(workspace), members_(bind_each<Settings>(members.configs)) {}

 protected:
  /// A setting whose role is kPerMember, or any function of the settings.
  template <class Of>
  [[nodiscard]] Coefficient each(Of of) const {
    return w_.per_member(
        [this, of](int i) { return static_cast<float>(std::invoke(of, members_[i])); });
  }

  std::vector<Settings> members_;
  const Settings& shared_ = members_.front();  ///< for those whose role is kShape
};

template <class Kind>
class ModelWith : public ModelType {
 public:
  using ModelType::ModelType;
  std::unique_ptr<Learner> make_learner(Workspace& w, const Members& members) const override {
    return std::make_unique<Kind>(w, members);
  }
};

/// Leaves input - estimate in `residual`, and adds its squares to the metric "reconstruction".
inline Program measure_error(Workspace& w, const Matrix& residual, const Matrix& estimate) {
  const Matrix squares = w.like(residual);
  return {subtract(residual, w.input, estimate), multiply(squares, residual, residual),
          w.add_to_metric("reconstruction", squares)};
}

/// Adds the share of the units that are not zero to the metric "active".
inline Program measure_activity(Workspace& w, const Matrix& code) {
  const Matrix flags = w.like(code);
  return {is_nonzero(flags, code), affine(flags, flags, 1 / static_cast<float>(code.cols)),
          w.add_to_metric("active", flags)};
}

/// 12 by 12 patches of halved log luminance. `own` comes last, and so may override any of it.
inline DefaultValues on_log_patches(const char* filter, const char* normalization,
                                    const DefaultValues& own) {
  DefaultValues all{{"data.patch_size", 12.0},
                    {"data.patches", 100000.0},
                    {"data.validation_patches", 10000.0},
                    {"data.logarithm", true},
                    {"data.halvings", 1.0},
                    {"data.filter", filter},
                    {"data.normalization", normalization}};
  all.append_range(own);
  return all;
}

inline std::vector<LayerInfo> code_and_reconstruction(const std::string& title,
                                                      const std::string& field_kind) {
  return {{"code", title, field_kind, "filters"}, {"reconstruction", "Reconstruction"}};
}

}  // namespace evs::models
