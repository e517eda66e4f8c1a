#pragma once

#include <string>

#include "evs/config.h"
#include "host/base/text.h"

namespace evs {

/// The settings that decide what is read from the files that --data names.
struct Reading {
  std::string files;
  std::string variable;
  std::string axes;
  bool images_wanted = false;     ///< and not ready patches
  bool signals_expected = false;  ///< the model is as much for signals as for images
  /// Version 0.1.0 began the run. It goes on with the files that it took then, read as they were.
  bool as_formerly = false;

  Reading(const Config& config, bool formerly)
      : files(config.text("data.files")),
        variable(config.text("data.variable")),
        axes(lower_case(config.text("data.axes"))),
        images_wanted(config.text("data.npy") == "frames"),
        signals_expected(config.text("model") == "ica" || config.text("model") == "pca"),
        as_formerly(formerly) {}

  bool operator==(const Reading&) const = default;
};

}  // namespace evs
