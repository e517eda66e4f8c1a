#pragma once

// Pieces of a Definition that several models share.

#include "host/config/schema.h"
#include "host/models/classic/first_state.h"
#include "host/models/classic/learner.h"
#include "host/models/classic/models.h"

namespace evs::classic {

using Defaults = std::vector<std::pair<std::string, Value>>;

inline Setting units_setting(int initial, int most = 8192) {
  return whole_setting("units", initial, 1, most, "the code's width");
}

/// 12 by 12 patches of halved log luminance. `own` comes last, and so may override any of it.
inline Defaults on_log_patches(const char* filter, const char* normalization, const Defaults& own) {
  Defaults all{{"data.patch_size", 12.0}, {"data.patches", 100000.0},
               {"data.logarithm", true},  {"data.halvings", 1.0},
               {"data.filter", filter},   {"data.normalization", normalization}};
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

inline LayerInfo code_layer(const std::string& title, const std::string& field_kind) {
  return {"code", title, field_kind, "filters"};
}

inline LayerInfo reconstruction_layer() { return {"reconstruction", "Reconstruction"}; }

}  // namespace evs::classic
