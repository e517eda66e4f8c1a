#pragma once

#include <string>
#include <vector>

#include "host/base/random.h"
#include "host/cli/selftest/cases.h"
#include "host/cli/selftest/reference.h"
#include "host/engine/arena.h"

namespace evs::selftest {

using reference::Mat;

struct Size {
  int models;
  int rows;
  int cols;
};

/// A matrix on the device, and what it held at first.
struct Buffer : Matrix {
  std::vector<Mat> initial;
  const Mat& operator[](int model) const { return initial[model]; }
};

/// One run of a case: its buffers, which it fences with sentinels, and its comparisons.
class Trial {
 public:
  explicit Trial(Backend& backend) : backend_(backend), arena_(backend, 1) {}

  Backend& backend() { return backend_; }
  Arena& arena() { return arena_; }
  /// Repeatable values that single precision holds exactly.
  Mat random(int rows, int cols, double low, double high);

  /// About the share `zeros` of its elements are 0.
  Buffer input(Size size, double low = -1, double high = 1, double zeros = 0);
  /// Full of NaN, so that an element that is never written fails.
  Buffer output(Size size) { return input(size, NAN, NAN); }
  /// They start at kTotalsStart, to show that an operation adds to them.
  Totals totals(int models, int cols);
  static constexpr double kTotalsStart = 3;

  /// Passes only if every error is at most tolerance * the largest expected value, so NaN fails.
  void expect(const std::string& what, const Mat& got, const Mat& expected,
              double tolerance = 1e-5);
  void expect(const std::string& what, double got, double expected, double tolerance);
  void expect(const std::string& what, const Matrix& got, int model, const Mat& expected,
              double tolerance = 1e-5);
  void expect_within(const std::string& what, double error, double limit);
  void expect_added(const std::string& what, const Totals& got, int model, const Mat& expected);

  /// Also checks that nothing was written outside any buffer.
  Outcome finish();

 private:
  void fail(const std::string& message);

  Backend& backend_;
  Arena arena_;
  Random random_{{1, 0, Site::kTest}};
  std::vector<Matrix> fenced_;
  Outcome outcome_;
};

}  // namespace evs::selftest
