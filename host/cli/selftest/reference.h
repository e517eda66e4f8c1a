#pragma once

// The oracle: every operation and the whole of EVSNet, written plainly in double precision. It
// shares no arithmetic with the kernels, and the tests check its gradients by finite differences.

#include <Eigen/Core>
#include <map>
#include <string>
#include <vector>

#include "evs/array.h"
#include "evs/config.h"
#include "kernels/ops.h"

namespace evs::reference {

using Mat = Eigen::MatrixXd;  ///< a vector is one row, as on the devices

Mat to_mat(const Array& array);
Mat sum_over_rows(const Mat& m);
/// `rows` copies of a one-row matrix.
Mat repeat(const Mat& row, Eigen::Index rows);

Mat normals(const RandomKey& key, Eigen::Index rows, Eigen::Index cols);
std::vector<int> epoch_order(uint64_t seed, int64_t epoch, int count);

struct Statistics {
  Mat mean;
  Mat variance;
};
Statistics batch_statistics(const Mat& x);
Statistics updated_running(const Statistics& running, const Statistics& batch, Eigen::Index rows);

struct StageOutput {
  Mat inverse_deviation;
  Mat normalized;
  Mat output;
  Mat cost;   ///< per unit, summed over rows
  Mat drive;  ///< batch norm's output
};
/// `pool` holds the weights of any divisive normalisation.
StageOutput stage_forward(const Mat& sum, const Statistics& statistics, const Mat& gain,
                          const Mat& shift, const Mat& noise, const StageSettings& settings,
                          const Mat& pool = {});

struct StageGradients {
  Mat d_sum;
  Mat d_gain;
  Mat d_shift;
  Mat d_pool;
};
StageGradients stage_backward(const Mat& d_output, const StageOutput& forward, const Mat& gain,
                              const StageSettings& settings, const Mat& pool = {});

Mat relu_backward(const Mat& d_values, const Mat& values);

struct AdamState {
  Mat parameters;
  Mat first_moment;
  Mat second_moment;
};
void adam(AdamState& state, const Mat& gradient, double rate, int64_t step);
double penalty(const Mat& weights, double l2, double l1);
Mat penalty_gradient(const Mat& weights, double l2, double l1);

/// By a direct Fourier sum.
Mat amplitude_spectrum(const Mat& field);
double orientedness(const Mat& spectrum);

using Weights = std::map<std::string, Mat>;

struct EvsnetBatch {
  double loss = 0;
  double reconstruction = 0;
  std::map<std::string, Mat> outputs;  ///< of each stage
  Mat estimate;
  Weights gradients;  ///< with the penalty's
  Weights running;    ///< the running statistics after the batch
};

enum class Mode : uint8_t { kTraining, kValidation, kEncoding };

EvsnetBatch evsnet(const Config& config, const Weights& weights, const Mat& patches, Mode mode,
                   int64_t step);

}  // namespace evs::reference
