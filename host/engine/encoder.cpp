#include "host/engine/encoder.h"

#include "host/base/interruption.h"

namespace evs {

Encoder::Encoder(std::unique_ptr<Workspace> workspace, std::unique_ptr<Learner> learner,
                 const NoiseDraws* draws)
    : w_(std::move(workspace)), learner_(std::move(learner)), program_(learner_->respond(layers_)) {
  if (draws != nullptr) average_.emplace(*w_, *draws);
  if (!w_->encodes_with_noise()) return;
  before_ = {w_->add_input_noise()};
  after_ = {NextStep{w_->step}};
}

int Encoder::trace(Circuit& circuit, int input, const std::string& layer) {
  Program program = before_;
  program += learner_->own_encoding(layer, w_->rows()).value_or(program_);
  return circuit.trace(w_->backend, program, w_->input, input, layers_.at(layer));
}

Array Encoder::respond(const Array& inputs, const std::string& layer) {
  const Matrix& output = layers_.at(layer);
  Array responses({inputs.rows(), output.cols});
  for (int first = 0; first < inputs.rows(); first += w_->rows()) {
    Interruption::check();
    const int rows = std::min(w_->rows(), inputs.rows() - first);
    const std::optional<Program> own = learner_->own_encoding(layer, rows);
    // A short batch is filled with zeros, so that no response depends on an earlier call.
    if (!own && rows < w_->rows())
      w_->backend.zero(w_->input.data, w_->input.stride * sizeof(float));
    upload(w_->backend, w_->input.row_range(0, rows), inputs.row(first).data());
    w_->backend.run_all(before_);
    const Program& program = own ? *own : program_;
    if (average_) {
      w_->backend.run_all(average_->around(program, output.row_range(0, own ? rows : output.rows)));
    } else {
      w_->backend.run_all(program);
    }
    w_->backend.run_all(after_);
    download(w_->backend, responses.row(first).data(), output.row_range(0, rows));
  }
  return responses;
}

}  // namespace evs
