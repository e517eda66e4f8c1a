#pragma once

// A trained model's responses to any number of patches, or to a whole picture, a block at a time.

#include "host/engine/device.h"
#include "host/fit/loaded_model.h"

namespace evs {

struct EncodeOptions {
  std::string layer;                   ///< if empty, the last that has fields
  std::optional<uint64_t> noise_seed;  ///< the model's noise is off without one
  Preparation preparation = Preparation::kChecked;
  std::string advice;        ///< ends the message that refuses inputs which were prepared otherwise
  bool transformed = false;  ///< ready patches are whitened and scaled already, as the sample is
  int stride = 1;            ///< pixels between the patches of a picture
};

/// Patches or signals that need not fit in memory.
struct RowSource {
  int64_t count = 0;
  int values = 0;  ///< in a row
  /// That many rows, every `step`-th from `first`. They are finite.
  std::function<Array(int64_t first, int64_t count, int64_t step)> read;
};

/// Takes an array's values in order.
class ArraySink {
 public:
  virtual ~ArraySink() = default;
  virtual void begin(const Shape& shape) = 0;
  virtual void add(std::span<const float> values) = 0;
};

class ArrayCollector : public ArraySink {
 public:
  void begin(const Shape& shape) override;
  void add(std::span<const float> values) override;

  Array array;
};

/// One thread may use it at a time. The model must outlive it.
class ModelEncoder {
 public:
  ModelEncoder(const Model& model, const Compute& compute);

  /// Gives [count, units]. These two return any notes for the user.
  std::vector<std::string> encode(const RowSource& inputs, const EncodeOptions& options,
                                  ArraySink& out);
  /// For an image that has been through preprocess(). It gives [rows, columns, units], or for the
  /// layer "reconstruction" the image as the mean of the patches' reconstructions.
  std::vector<std::string> encode_picture(const Planes& image, const EncodeOptions& options,
                                          ArraySink& out);

  [[nodiscard]] const DeviceChoice& device() const { return device_; }

 private:
  using Respond = std::function<Array(const Array& inputs)>;
  Respond responder(const EncodeOptions& options, int64_t count, std::vector<std::string>& notes);

  const Model& model_;
  DeviceChoice device_;
  std::unique_ptr<Backend> backend_ = device_.devices.front().open();
  LoadedModel in_batches_{model_, *backend_};
  std::optional<LoadedModel> singly_;
  Appearance learned_ = appearance_of(model_.sample);
};

/// A layer's responses to what encode() takes, as flat rows.
Circuit circuit_of(const Model& model, const std::string& layer, bool transformed = false);

}  // namespace evs
