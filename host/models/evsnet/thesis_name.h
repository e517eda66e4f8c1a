#pragma once

// The thesis names an EVSNet by nine settings, as in S_R_100_256_0.1_4.0_0.5_2.0_2.0: the two
// activations, the two widths, the three noise levels and the two metabolic weights.

#include <string>

#include "evs/config.h"

namespace evs {

bool looks_like_thesis_name(const std::string& text);

/// Throws InputError, naming the part that is wrong.
std::vector<std::pair<std::string, Value>> parse_thesis_name(const std::string& name);

std::string thesis_name(const Config& config);

}  // namespace evs
