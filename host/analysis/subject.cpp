#include "host/analysis/opponency.h"
#include "host/analysis/probes.h"
#include "host/base/interruption.h"
#include "host/base/matrix.h"
#include "kernels/cpu/noise.h"

namespace evs {

Array Subject::filled_out(Array patterns) const {
  if (patterns.cols() == shape().size()) return patterns;
  Array whole(shape().rows(patterns.rows()));
  const int64_t pixels = int64_t{size} * size;
  const int64_t copies = whole.cols() / patterns.cols();
  for (int64_t plane = 0; plane * pixels < std::ssize(whole.values); ++plane)
    std::copy_n(&patterns.values[plane / copies * pixels], pixels, &whole.values[plane * pixels]);
  return whole;
}

Array Subject::show(Array patterns) const {
  Interruption::check();
  for (float& value : patterns.values) value = background + contrast * value;
  if (!window.empty()) {
    Eigen::Map<Eigen::ArrayXXf>(patterns.values.data(), std::ssize(window),
                                std::ssize(patterns.values) / std::ssize(window))
        .colwise() *= as_vector(window).array();
  }
  return respond(filled_out(std::move(patterns)));
}

Subject Subject::in_michelson_contrast() const {
  Subject same = *this;
  same.contrast = sees_light() ? background : 3 * contrast;
  same.respond = rates ? rates : [signed_responses = respond](const Array& stimuli) {
    Array responses = signed_responses(stimuli);
    as_matrix(responses) = as_matrix(responses).cwiseMax(0);
    return responses;
  };
  return same;
}

Subject adapted_to(const Array& patches, const InputShape& input, std::vector<float> window,
                   Respond respond) {
  Array grey = patches;
  if (input.colours > 1) make_grey(grey);  // as the gratings are
  const Eigen::MatrixXd pixels = to_matrix(grey);
  // Interpolating a clip, or amplifying colours, can take a few dark pixels below zero.
  const double most_negative = input.planes() > 1 ? 0.01 * static_cast<double>(pixels.size()) : 0;
  const Eigen::VectorXd shape = as_vector(window).cast<double>().replicate(input.planes(), 1);
  const Eigen::VectorXd levels = pixels * shape / shape.squaredNorm();
  const double contrast =
      (pixels - levels * shape.transpose()).norm() / (shape.norm() * std::sqrt(patches.rows()));
  return {.respond = std::move(respond),
          .size = input.width,
          .background = static_cast<float>(levels.mean()),
          .contrast = static_cast<float>(contrast),
          .window = std::move(window),
          .never_negative = static_cast<double>((pixels.array() < 0).count()) <= most_negative,
          .frames = input.frames,
          .colours = input.colours};
}

Subject rectified_filters(const Array& fields, int colours) {
  const auto respond = [fields](const Array& stimuli) {
    Array responses({stimuli.rows(), fields.rows()});
    as_matrix(responses) = (as_matrix(stimuli) * as_matrix(fields).transpose()).cwiseMax(0);
    return responses;
  };
  const auto size = static_cast<int>(fields.shape.back());
  return {.respond = respond,
          .size = size,
          .frames = fields.cols() / (colours * size * size),
          .colours = colours};
}

Array survey(const Subject& subject) {
  constexpr int kPhaseStep = 8;
  Array stimuli(subject.shape().rows(kSurveyNoise));
  cpu::fill_normals(stimuli.values.data(), {3, 0, Site::kAnalysis}, 0,
                    kSurveyNoise / 4 * stimuli.cols());
  for (const double orientation : Bins{-7.5, 172.5, 12}.centres()) {
    const Array all = gratings(orientation, subject.size);
    const Array some = subject.filled_out(all.take_rows(0, all.rows() / kPhaseStep, kPhaseStep));
    stimuli.values.append_range(some.values);
    stimuli.shape[0] += some.rows();
  }
  return subject.show(std::move(stimuli));
}

Array spike_triggered_averages(const Subject& subject, int stimuli) {
  constexpr int kBatch = 512;
  const int batches = ceil_div(stimuli, 2 * kBatch);
  Array noise(subject.shape().rows(kBatch));
  Array averages;
  for (int batch = 0; batch < batches; ++batch) {
    cpu::fill_normals(noise.values.data(), {1, static_cast<uint64_t>(batch), Site::kAnalysis}, 0,
                      kBatch / 4 * noise.cols());
    // Each pattern is also shown negated, which cancels the mean response and its noise exactly.
    Array responses = subject.show(noise);
    as_matrix(noise) *= -1;
    as_matrix(responses) = as_matrix(subject.show(noise)) - as_matrix(responses);
    if (batch == 0) averages = Array(subject.shape().rows(responses.cols()));
    as_matrix(averages).noalias() += as_matrix(responses).transpose() * as_matrix(noise);
  }
  as_matrix(averages) /= static_cast<float>(2 * kBatch * batches);
  return averages;
}

}  // namespace evs
