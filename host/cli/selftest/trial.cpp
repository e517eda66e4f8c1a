#include "host/cli/selftest/trial.h"

#include <fmt/format.h>

#include <optional>

namespace evs::selftest {
namespace {

constexpr float kSentinel = 7777;

/// What belongs at `index` of a buffer's storage, or nothing if that is one of its elements.
std::optional<float> fence_at(const Matrix& m, int64_t index) {
  const int64_t row = index % m.stride / m.pitch;
  const int64_t col = index % m.stride % m.pitch;
  if (row >= m.rows || col >= round_up(m.cols, kQuad)) return kSentinel;
  return col >= m.cols ? std::optional(0.0F) : std::nullopt;
}

}  // namespace

Mat Trial::random(int rows, int cols, double low, double high) {
  Mat values(rows, cols);
  for (int i = 0; i < rows * cols; ++i) values(i) = static_cast<float>(random_.uniform(low, high));
  return values;
}

Buffer Trial::input(Size size, double low, double high, double zeros) {
  const int pitch = round_up(size.cols, kQuad) + kQuad;
  Buffer buffer{{nullptr, size.models, size.rows, size.cols, pitch, int64_t{size.rows + 1} * pitch},
                {}};
  for (int model = 0; model < size.models; ++model) {
    Mat& values = buffer.initial.emplace_back(random(size.rows, size.cols, low, high));
    if (zeros > 0) values = (random(size.rows, size.cols, 0, 1).array() < zeros).select(0, values);
  }
  std::vector<float> storage(size.models * buffer.stride);
  for (int64_t i = 0; i < std::ssize(storage); ++i) {
    const auto fence = fence_at(buffer, i);
    storage[i] = fence ? *fence
                       : static_cast<float>(buffer.initial[i / buffer.stride](
                             i % buffer.stride / pitch, i % pitch));
  }
  buffer.data = arena_.copy_of(storage);
  fenced_.push_back(buffer);
  return buffer;
}

Totals Trial::totals(int models, int cols) {
  return {arena_.copy_of(std::vector(static_cast<size_t>(models) * cols, kTotalsStart)),
          models,
          1,
          cols,
          cols,
          cols};
}

void Trial::expect(const std::string& what, const Mat& got, const Mat& expected, double tolerance) {
  ++outcome_.comparisons;
  if (got.rows() != expected.rows() || got.cols() != expected.cols())
    return fail(what + " has the wrong shape");
  const double limit = tolerance * expected.cwiseAbs().maxCoeff();
  for (Eigen::Index i = 0; i < got.size(); ++i) {
    const double error = std::abs(got(i) - expected(i));
    if (!(error <= limit)) {
      return fail(fmt::format("{}({}, {}) is {:.8g}, not {:.8g}", what, i % got.rows(),
                              i / got.rows(), got(i), expected(i)));
    }
    if (error > 0) outcome_.worst = std::max(outcome_.worst, error / limit);
  }
}

void Trial::expect(const std::string& what, double got, double expected, double tolerance) {
  expect(what, Mat::Constant(1, 1, got), Mat::Constant(1, 1, expected), tolerance);
}

void Trial::expect(const std::string& what, const Matrix& got, int model, const Mat& expected,
                   double tolerance) {
  Array host({got.rows, got.cols});
  download(backend_, host.values.data(), got.member(model));
  expect(fmt::format("model {}'s {}", model, what), reference::to_mat(host), expected, tolerance);
}

void Trial::expect_within(const std::string& what, double error, double limit) {
  ++outcome_.comparisons;
  if (!(error <= limit))
    return fail(fmt::format("{} is off by {:.3g}, where {:.3g} is allowed", what, error, limit));
  if (error > 0) outcome_.worst = std::max(outcome_.worst, error / limit);
}

void Trial::expect_added(const std::string& what, const Totals& got, int model,
                         const Mat& expected) {
  const std::vector<double> host = arena_.read(got.row(model), got.cols);
  const Mat added = Eigen::Map<const Mat>(host.data(), 1, got.cols).array() - kTotalsStart;
  expect(fmt::format("model {}'s {}", model, what), added, expected, 2e-5);
}

Outcome Trial::finish() {
  for (const Matrix& m : fenced_) {
    const std::vector<float> storage = arena_.read(m.data, m.models * m.stride);
    for (int64_t i = 0; i < std::ssize(storage); ++i) {
      const auto fence = fence_at(m, i);
      if (fence && storage[i] != *fence) fail("something was written outside a matrix");
    }
  }
  return outcome_;
}

void Trial::fail(const std::string& message) {
  if (outcome_.failure.empty()) outcome_.failure = message;
}

Outcome run_case(const Case& test, Backend& backend) {
  try {
    Trial trial(backend);
    test.run(trial);
    return trial.finish();
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

bool still_works(Backend& backend) {
  try {
    backend.wait();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace evs::selftest
