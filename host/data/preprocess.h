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

/// Applies data.logarithm, data.halvings and data.filter, in that order. Only light has a
/// logarithm, and a whitened image is just brought to data.variance. NaN pixels stay NaN.
Array preprocess(Array image, Level level, const DataSettings& settings);

}  // namespace evs
