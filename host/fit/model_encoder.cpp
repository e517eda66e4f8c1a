#include "host/fit/model_encoder.h"

#include <fmt/format.h>

#include "host/base/matrix.h"
#include "host/base/memory.h"
#include "host/data/ready_patches.h"
#include "host/fit/input_check.h"
#include "host/fit/picture_patches.h"

namespace evs {
namespace {

/// Every encoder's batch divides it, so the blocks leave no trace in the responses or their noise.
constexpr int64_t kBlockRows = 3072;

std::string chosen_layer(const Config& config, const std::string& layer) {
  return layer.empty() ? main_layer(config) : layer_named(config, layer).name;
}

/// Zeroes the rows that are not finite, and returns them.
std::vector<int> blank_out_gaps(Array& patches) {
  std::vector<int> gaps;
  for (int i = 0; i < patches.rows(); ++i) {
    if (as_vector(patches.row(i)).allFinite()) continue;
    std::ranges::fill(patches.row(i), 0.0F);
    gaps.push_back(i);
  }
  return gaps;
}

}  // namespace

void ArrayCollector::begin(const Shape& shape) {
  const double count = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
  require_host_memory(count * sizeof(float), "the responses");
  array.shape = shape;
  array.values.reserve(static_cast<size_t>(count));
}

void ArrayCollector::add(std::span<const float> values) { array.values.append_range(values); }

ModelEncoder::ModelEncoder(const Model& model, const Compute& compute)
    : model_(model), device_(choose_device(compute.device, compute.threads)) {}

ModelEncoder::Respond ModelEncoder::responder(const EncodeOptions& options, int64_t count,
                                              std::vector<std::string>& notes) {
  constexpr int kFew = 4;  // a model that iterates takes as long for one row as for a whole batch
  const std::string layer = chosen_layer(model_.config, options.layer);
  if (options.noise_seed && circuit_of(model_, layer).has_noise()) {
    return [layer, noisy = LoadedModel(model_, *backend_, {.noise_seed = options.noise_seed})](
               const Array& inputs) { return noisy.respond(inputs, layer); };
  }
  if (options.noise_seed)
    notes.push_back("Note: the layer " + layer + " of this model has no noise");
  if (count <= kFew && !singly_) singly_.emplace(model_, *backend_, EncoderOptions{.rows = 1});
  return [layer, loaded = singly_ && count <= kFew ? &*singly_ : &in_batches_](
             const Array& inputs) { return loaded->respond(inputs, layer); };
}

std::vector<std::string> ModelEncoder::encode(const RowSource& inputs, const EncodeOptions& options,
                                              ArraySink& out) {
  std::vector<std::string> notes;
  const Respond respond = responder(options, inputs.count, notes);
  in_batches_.require_size(inputs.values);
  const auto read = [&](int64_t first, int64_t count, int64_t step) {
    Array rows = count > 0 ? inputs.read(first, count, step) : Array();
    rows.shape = model_.shape.rows(count);
    return rows;
  };
  const int64_t judged = options.transformed ? 0 : std::min<int64_t>(inputs.count, 2048);
  const InputCheck check =
      judged > 0 ? check_inputs(read(0, judged, inputs.count / judged), model_, learned_)
                 : InputCheck{};
  if (options.preparation == Preparation::kChecked && !check.difference.empty())
    throw InputError(check.difference + " " + options.advice);
  if (check.far_in_scale)
    notes.emplace_back("Note: the input's scale is far from that of the run's sample_patches.npy");
  for (int64_t first = 0; first == 0 || first < inputs.count; first += kBlockRows) {
    Array rows = read(first, std::min(kBlockRows, inputs.count - first), 1);
    if (check.transforms) transform_patches(rows, DataSettings{model_.config});
    const Array responses = respond(rows);
    if (first == 0) out.begin({inputs.count, responses.cols()});
    out.add(responses.values);
  }
  return notes;
}

std::vector<std::string> ModelEncoder::encode_picture(const Planes& image,
                                                      const EncodeOptions& options,
                                                      ArraySink& out) {
  const DataSettings settings{model_.config};
  const bool stitches = options.layer == "reconstruction";
  if (stitches && options.stride > settings.patch_size)
    throw InputError(fmt::format("a stride of more than {} would leave gaps in the reconstruction",
                                 settings.patch_size));
  PicturePatches grid(image, settings, options.stride, stitches);
  const int64_t count = grid.rows() * grid.columns();
  std::vector<std::string> notes;
  const Respond respond = responder(options, count, notes);
  for (int64_t first = 0; first < count; first += kBlockRows) {
    Array patches = grid.cut(first, std::min(kBlockRows, count - first));
    const std::vector<int> gaps = blank_out_gaps(patches);
    Array responses = respond(patches);
    for (const int gap : gaps) std::ranges::fill(responses.row(gap), NAN);
    if (stitches) {
      grid.lay_back(responses);
      continue;
    }
    if (first == 0) out.begin({grid.rows(), grid.columns(), responses.cols()});
    out.add(responses.values);
  }
  if (stitches) {
    const Array stitched = grid.stitched();
    out.begin(stitched.shape);
    out.add(stitched.values);
  }
  return notes;
}

Circuit circuit_of(const Model& model, const std::string& layer, bool transformed) {
  const DataSettings data{model.config};
  Circuit circuit;
  int input = Circuit::kInput;
  if (data.are_ready() && transforms_patches(data) && !transformed) {
    // The transform is linear, so what it does to single pixels is its matrix.
    Array pixels(model.shape.rows(model.shape.size()));
    as_matrix(pixels).setIdentity();
    transform_patches(pixels, data);
    pixels.shape = {pixels.rows(), pixels.cols()};
    input = circuit.product(input, std::move(pixels));
  }
  circuit.end_at(
      model_of(model.config).trace(circuit, input, model, chosen_layer(model.config, layer)));
  return circuit;
}

}  // namespace evs
