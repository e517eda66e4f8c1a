#include <complex>
#include <numbers>

#include "host/cli/selftest/reference.h"

namespace evs::reference {

Mat to_mat(const Array& array) {
  const int rows = array.shape.size() == 1 ? 1 : array.rows();
  const auto cols = std::ssize(array.values) / rows;
  return Eigen::Map<const Eigen::MatrixXf>(array.values.data(), cols, rows)
      .transpose()
      .cast<double>();
}

Mat sum_over_rows(const Mat& m) { return m.colwise().sum(); }

Mat repeat(const Mat& row, Eigen::Index rows) { return row.replicate(rows, 1); }

Mat normals(const RandomKey& key, Eigen::Index rows, Eigen::Index cols) {
  const auto groups = ceil_div<Eigen::Index>(cols, kQuad);
  return Mat::NullaryExpr(rows, cols, [&](Eigen::Index row, Eigen::Index col) {
    const auto words = philox(key, static_cast<uint32_t>(row * groups + col / kQuad));
    const size_t pair = col % kQuad / 2 * 2;
    // cuRAND rounds this to single precision, which shows in the smallest radii.
    const double uniform = static_cast<float>(words[pair]) * 0x1p-32F + 0x1p-33F;
    const double angle = 2 * std::numbers::pi * (words[pair + 1] + 0.5) * 0x1p-32;
    return std::sqrt(-2 * std::log(uniform)) * (col % 2 == 0 ? std::sin(angle) : std::cos(angle));
  });
}

std::vector<int> epoch_order(uint64_t seed, int64_t epoch, int count) {
  std::vector<uint32_t> keys(count);
  for (int i = 0; i < count; ++i)
    keys[i] = philox({seed, static_cast<uint64_t>(epoch), Site::kOrder}, i / 4)[i % 4];
  std::vector<int> order(count);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return keys[i]; });
  return order;
}

Statistics batch_statistics(const Mat& x) {
  const Mat mean = sum_over_rows(x) / x.rows();
  return {mean, sum_over_rows((x - repeat(mean, x.rows())).cwiseAbs2()) / x.rows()};
}

Statistics updated_running(const Statistics& running, const Statistics& batch, Eigen::Index rows) {
  return {0.9 * running.mean + 0.1 * batch.mean,
          0.9 * running.variance + 0.1 * batch.variance * rows / (rows - 1)};
}

namespace {

/// 1 + the weighted sum of the squared positive drives.
Mat divisor_of(const Mat& drive, const Mat& pool) {
  return (drive.cwiseMax(0).cwiseAbs2() * pool.transpose()).array() + 1;
}

}  // namespace

StageOutput stage_forward(const Mat& sum, const Statistics& statistics, const Mat& gain,
                          const Mat& shift, const Mat& noise, const StageSettings& settings,
                          const Mat& pool) {
  const auto rows = sum.rows();
  StageOutput out;
  out.inverse_deviation = (statistics.variance.array() + 1e-5).rsqrt();
  out.normalized =
      (sum - repeat(statistics.mean, rows)).cwiseProduct(repeat(out.inverse_deviation, rows));
  out.drive = out.normalized.cwiseProduct(repeat(gain, rows)) + repeat(shift, rows);
  Mat divided = out.drive;
  if (pool.size() > 0)
    divided = out.drive.cwiseMin(0) +
              out.drive.cwiseMax(0).cwiseQuotient(divisor_of(out.drive, pool).cwiseSqrt());
  out.output = (divided + settings.noise * noise).unaryExpr([&](double x) {
    if (settings.activation == Activation::kSigmoid) return 1 / (1 + std::exp(-x));
    if (settings.activation == Activation::kSoftplus) return std::log1p(std::exp(x));
    return x >= 0 ? x : settings.slope * x;
  });
  out.cost = sum_over_rows(out.output.cwiseMax(-settings.beta * out.output));
  return out;
}

StageGradients stage_backward(const Mat& d_output, const StageOutput& forward, const Mat& gain,
                              const StageSettings& settings, const Mat& pool) {
  const auto rows = d_output.rows();
  Mat d_drive = d_output.binaryExpr(forward.output, [&](double d, double y) {
    d += (y >= 0 ? 1.0 : -settings.beta) * settings.cost_weight / static_cast<double>(rows);
    if (settings.activation == Activation::kSigmoid) return d * y * (1 - y);
    if (settings.activation == Activation::kSoftplus) return -d * std::expm1(-y);
    return y > 0 ? d : d * settings.slope;
  });
  Mat d_pool;
  if (pool.size() > 0) {
    const Eigen::ArrayXXd positive = forward.drive.cwiseMax(0);
    const Eigen::ArrayXXd divisor = divisor_of(forward.drive, pool);
    const Mat d_divisor = -0.5 * d_drive.array() * positive * divisor.pow(-1.5);
    d_pool = d_divisor.transpose() * positive.square().matrix();
    const Mat through =
        d_drive.array() / divisor.sqrt() + 2 * positive * (d_divisor * pool).array();
    d_drive = (positive > 0).select(through, d_drive);
  }
  const Mat d_shift = sum_over_rows(d_drive);
  const Mat d_gain = sum_over_rows(d_drive.cwiseProduct(forward.normalized));
  const Mat centred =
      d_drive -
      (repeat(d_shift, rows) + forward.normalized.cwiseProduct(repeat(d_gain, rows))) / rows;
  return {centred.cwiseProduct(repeat(gain.cwiseProduct(forward.inverse_deviation), rows)),
          d_gain * (settings.learn_gain ? 1 : 0), d_shift, d_pool};
}

Mat relu_backward(const Mat& d_values, const Mat& values) {
  return (values.array() > 0).select(d_values, 0);
}

void adam(AdamState& state, const Mat& gradient, double rate, int64_t step) {
  state.first_moment = 0.9 * state.first_moment + 0.1 * gradient;
  state.second_moment = 0.999 * state.second_moment + 0.001 * gradient.cwiseAbs2();
  const Mat first = state.first_moment / (1 - std::pow(0.9, step));
  const Mat second = state.second_moment / (1 - std::pow(0.999, step));
  state.parameters.array() -= rate * first.array() / (second.array().sqrt() + 1e-8);
}

double penalty(const Mat& weights, double l2, double l1) {
  return l2 * weights.squaredNorm() + l1 * weights.cwiseAbs().sum();
}

Mat penalty_gradient(const Mat& weights, double l2, double l1) {
  return 2 * l2 * weights + l1 * weights.cwiseSign();
}

Mat amplitude_spectrum(const Mat& field) {
  const auto n = static_cast<int>(field.rows());
  return Mat::NullaryExpr(n, n, [&](Eigen::Index row, Eigen::Index col) {
    const int v = static_cast<int>(row) - n / 2;
    const int u = static_cast<int>(col) - n / 2;
    std::complex<double> sum = 0;
    for (int y = 0; y < n; ++y) {
      for (int x = 0; x < n; ++x)
        sum += field(y, x) * std::polar(1.0, -2 * std::numbers::pi * (u * x + v * y) / n);
    }
    return std::abs(sum) / (n * n);
  });
}

double orientedness(const Mat& spectrum) {
  const auto n = static_cast<int>(spectrum.rows());
  const int lowest = -(n / 2);
  const Eigen::VectorXd f = Eigen::VectorXd::LinSpaced(n, lowest, lowest + n - 1);
  const double xx = (spectrum * f.cwiseAbs2()).sum();
  const double xy = f.dot(spectrum * f);
  const double yy = (spectrum.transpose() * f.cwiseAbs2()).sum();
  const double root = std::sqrt((xx + yy) * (xx + yy) - 4 * (xx * yy - xy * xy));
  return (xx + yy + root) / (xx + yy - root);
}

}  // namespace evs::reference
