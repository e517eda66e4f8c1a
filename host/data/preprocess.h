#pragma once

#include <functional>

#include "evs/array.h"
#include "host/data/data_settings.h"

namespace evs {

/// Olshausen and Field's, at a frequency in cycles per pixel.
double whitening_gain(double frequency);

/// Whether an image is contrast about zero, and not an amount of light.
bool is_signed(const Array& image);

/// What an image's values are before any preparation.
enum class Level : uint8_t { kLight, kZeroMean, kWhitened };

std::string name_of(Level level);

/// The gain by frequency, with a peak of 1, that preprocess() has for faint patterns in images
/// whose level has that name. It is empty if all frequencies pass alike.
std::function<double(double)> prefilter_of(const DataSettings& settings, std::string_view level);

/// Applies data.colour, data.white_balance, data.logarithm, data.halvings, data.filter and
/// data.colour_whitening, in that order, and last brings all planes together to data.variance. Only
/// light has a white and a logarithm, and a whitened image is not filtered. NaN pixels stay NaN.
void preprocess(Planes& planes, Level level, const DataSettings& settings);

}  // namespace evs
