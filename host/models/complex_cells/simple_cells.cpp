#include "host/models/complex_cells/simple_cells.h"

#include "evs/error.h"
#include "host/base/matrix.h"
#include "host/base/random.h"

namespace evs::models {

std::string simple_layer(const Config& config) {
  std::string last;
  for (const LayerInfo& layer : layers_of(config)) {
    if (!layer.fields.empty() && layer.pooling.empty()) last = layer.name;
  }
  return last;
}

void require_like_scale(const Dataset& data, const Model& source) {
  if (data_kind(source.config) != DataKind::kPatches ||
      scale_gap(appearance_of(data.inputs_of(spaced_rows(data.training, 2048))),
                appearance_of(source.sample)) < 2)
    return;
  throw InputError(
      "the source learned from ready patches on another scale than these: give the data.* "
      "settings that prepared them, or train it from images");
}

Array shuffled_pooling(Array pooling, const Config& config) {
  Random random({SeedSetting{config}.value, 1, Site::kInitialWeights});
  for (int cell = 0; cell < pooling.rows(); ++cell) {
    const auto row = pooling.row(cell);
    random.shuffle(pooling.cols(), [&](int i, int j) { std::swap(row[i], row[j]); });
  }
  return pooling;
}

SimpleCells::SimpleCells(Backend& backend, const Model& source, const EncoderOptions& options)
    : source_(source),
      layer_(simple_layer(source.config)),
      respond_(model_of(source.config).make_responder(backend, source, {})) {
  const Eigen::ArrayXXd responses = to_matrix(respond_(source.sample, layer_));
  units_ = static_cast<int>(responses.cols());
  if (-responses.min(0).sum() > 0.25 * responses.max(0).sum()) signs_ = 2;
  if (options.draws != nullptr && signs_ == 2) signed_ = respond_;
  if (options != EncoderOptions{})
    respond_ = model_of(source.config).make_responder(backend, source, options);
}

int SimpleCells::trace(Circuit& circuit, int input) const {
  Eigen::MatrixXd signs = Eigen::MatrixXd::Identity(units_, units_).replicate(1, signs_);
  signs.rightCols(count() - units_) *= -1;
  const int code = model_of(source_.config).trace(circuit, input, source_, layer_);
  return circuit.rectified(circuit.product(code, to_array(signs)));
}

Array simple_fields(const Model& source, int count) {
  const Array& fields = source.fields(simple_layer(source.config));
  if (count != fields.rows() && count != 2 * fields.rows())
    throw InputError("the source's fields do not fit its weights");
  Eigen::MatrixXd all = to_matrix(fields).replicate(count / fields.rows(), 1);
  all.bottomRows(count - fields.rows()) *= -1;
  return to_array(all);
}

Array SimpleCells::respond(const Array& patches) const {
  const Eigen::MatrixXd code = to_matrix(respond_(patches, layer_));
  Eigen::MatrixXd rates = code.replicate(1, signs_);
  rates.rightCols(rates.cols() - code.cols()) *= -1;
  // Firing rates are rectified already, and a response is its positive part less its negative.
  if (signed_) rates.rightCols(units_) = code - to_matrix(signed_(patches, layer_));
  return to_array(rates.cwiseMax(0));
}

Array SimpleCells::mean_responses(const SharedArray& sequences, const InputShape& shape) const {
  constexpr int kSequences = 384;
  Array means({sequences.rows(), count()});
  for (int first = 0; first < means.rows(); first += kSequences) {
    Array frames = sequences.take_rows(first, std::min(kSequences, means.rows() - first));
    frames.shape = shape.frame().rows(int64_t{frames.rows()} * shape.frames);
    const Array rates = respond(frames);
    for (int i = 0; i < rates.rows(); ++i) {
      const auto sum = means.row(first + i / shape.frames);
      std::ranges::transform(sum, rates.row(i), sum.begin(), [&](float s, float r) {
        return s + r / static_cast<float>(shape.frames);
      });
    }
  }
  return means;
}

}  // namespace evs::models
