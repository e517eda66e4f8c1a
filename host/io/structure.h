#pragma once

// What an array's values show of how its axes are meant. Each looks at a bounded part of it.

#include "host/io/array_view.h"

namespace evs {

/// The mean correlation between each slice along an axis and the next. It is high along the rows,
/// columns and colours of scenes, and about 0 from one scene to another. It is 0 if they are flat.
double slice_correlation(const ArrayView& array, int axis);

/// Whether the rows of [count, n * n] are flattened pictures or fields. If they are, values n
/// places apart are neighbours, and their mean squared difference is under `share` of that at half
/// the distance.
bool has_pixel_grid(const ArrayView& rows, double share = 0.85);

/// The same for pictures of any shape, grey or in colour: how many values lie in one of their
/// lines, or 0. `with_seams` also asks for a jump at the end of each line, which a picture of
/// stripes does not have.
int64_t flattened_line(const ArrayView& rows, bool with_seams);

/// Whether nine in ten values of [height, width] equal the next, as in a mask or a map of labels.
bool is_label_map(const ArrayView& image);

/// How well each pixel of [units, height, width] predicts those beside it and below it, from 0
/// to 1. Stripes of any width count. Noise, or fields read along the wrong axis, give about 1 /
/// width.
double field_structure(const ArrayView& fields);

/// Whether the columns of [count, values] plainly have another covariance in reverse order. Patches
/// do not, because a scene upside down has the same one.
bool has_lopsided_covariance(const ArrayView& rows);

}  // namespace evs
