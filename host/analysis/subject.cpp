#include "host/analysis/probes.h"
#include "host/base/matrix.h"
#include "kernels/cpu/noise.h"

namespace evs {

Array Subject::show(Array patterns) const {
  for (float& value : patterns.values) value = background + contrast * value;
  if (!window.empty()) {
    as_matrix(patterns).array().rowwise() *=
        Eigen::Map<const Eigen::RowVectorXf>(window.data(), patterns.cols()).array();
  }
  return respond(patterns);
}

Subject adapted_to(const Array& patches, std::vector<float> window, Respond respond) {
  const Eigen::MatrixXd pixels = to_matrix(patches);
  const Eigen::VectorXd shape = as_vector(window).cast<double>();
  const Eigen::VectorXd levels = pixels * shape / shape.squaredNorm();
  const double contrast =
      (pixels - levels * shape.transpose()).norm() / (shape.norm() * std::sqrt(patches.rows()));
  return {std::move(respond), static_cast<int>(patches.shape[1]), static_cast<float>(levels.mean()),
          static_cast<float>(contrast), std::move(window)};
}

Subject rectified_filters(const Array& fields) {
  const auto respond = [fields](const Array& stimuli) {
    Array responses({stimuli.rows(), fields.rows()});
    as_matrix(responses) = (as_matrix(stimuli) * as_matrix(fields).transpose()).cwiseMax(0);
    return responses;
  };
  return {respond, static_cast<int>(fields.shape[1])};
}

Array spike_triggered_averages(const Subject& subject, int stimuli) {
  constexpr int kBatch = 512;
  const int batches = ceil_div(stimuli, 2 * kBatch);
  Array noise({kBatch, subject.size, subject.size});
  Array averages;
  for (int batch = 0; batch < batches; ++batch) {
    cpu::fill_normals(noise.values.data(), {1, static_cast<uint64_t>(batch), Site::kAnalysis}, 0,
                      kBatch / 4 * noise.cols());
    // Each pattern is also shown negated, which cancels the mean response and its noise exactly.
    Array responses = subject.show(noise);
    as_matrix(noise) *= -1;
    as_matrix(responses) = as_matrix(subject.show(noise)) - as_matrix(responses);
    if (batch == 0) averages = Array({responses.cols(), subject.size, subject.size});
    as_matrix(averages).noalias() += as_matrix(responses).transpose() * as_matrix(noise);
  }
  as_matrix(averages) /= static_cast<float>(2 * kBatch * batches);
  return averages;
}

}  // namespace evs
