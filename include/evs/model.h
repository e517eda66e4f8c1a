#pragma once

#include <memory>
#include <string>
#include <vector>

#include "evs/data.h"
#include "evs/table.h"

namespace evs {

/// Where to compute, as --device and --threads take it.
struct Compute {
  std::string device = "auto";
  int threads = 0;  ///< 0 for all cores
};

enum class Preparation : uint8_t { kChecked, kAsIs };

/// A trained model. It is plain data, and holds no device.
struct Model {
  Config config;
  InputShape shape;  ///< of one input to encode()
  Tensors weights;
  Array sample;  ///< some validation patches, which set the level and contrast of the probes
  std::shared_ptr<const Model> source;     ///< the model that it is built on, if any
  std::vector<LayerFields> stored_fields;  ///< under the names of their files in a run's folder
  Array history;                           ///< [epochs, metrics]
  std::string caution;  ///< why it has not learned, as for an untrained control; usually empty
  double contrast =
      NAN;  ///< of the patches that it learned from, which EVSNet's input noise follows
  /// What its images were: "light", "zero-mean" or "whitened", which decides how they were
  /// filtered.
  std::string image_level;
  /// The bits at each noisy stage. They take more patches than `sample`, so training finds them.
  Measurements information;

  [[nodiscard]] std::vector<std::string> layers() const;
  /// The columns of `history`.
  [[nodiscard]] std::vector<std::string> metrics() const;
  /// [units, n, n], or [units, channels]. Throws InputError if there is no such layer with fields.
  [[nodiscard]] const Array& fields(const std::string& layer) const;

  /// A layer's responses to patches ([count, n, n] or [count, n*n]) or signals, as [count, units].
  /// Its noise is off unless there is a seed for it. A model that learned from ready patches scales
  /// these as it did those. Unless told to take them as they are, it throws InputError for natural
  /// patches that were plainly prepared otherwise than its own.
  [[nodiscard]] Array encode(Array inputs, const std::string& layer, const Compute& compute = {},
                             Preparation preparation = Preparation::kChecked,
                             std::optional<uint64_t> noise_seed = {}) const;
};

}  // namespace evs
