#pragma once

// The parts of a report that only fields in colour, or in space and time, have.

#include "host/analysis/analysis.h"
#include "host/report/page.h"

namespace evs {

// Each adds a section, unless no layer has such fields.

void add_colour_section(Page& page, const LayerAnalyses& analysis);
void add_motion_section(Page& page, const LayerAnalyses& analysis);

}  // namespace evs
