#include "host/engine/encoder.h"

namespace evs {

Array Encoder::respond(const Array& inputs, const std::string& layer) {
  const Matrix& output = layers_.at(layer);
  Array responses({inputs.rows(), output.cols});
  for (int first = 0; first < inputs.rows(); first += w_->rows()) {
    const int rows = std::min(w_->rows(), inputs.rows() - first);
    const std::optional<Program> own = learner_->own_encoding(layer, rows);
    // A short batch is filled with zeros, so that no response depends on an earlier call.
    if (!own && rows < w_->rows())
      w_->backend.zero(w_->input.data, w_->input.stride * sizeof(float));
    upload(w_->backend, w_->input.row_range(0, rows), inputs.row(first).data());
    w_->backend.run_all(own ? *own : program_);
    download(w_->backend, responses.row(first).data(), output.row_range(0, rows));
  }
  return responses;
}

}  // namespace evs
