#pragma once

#include <optional>
#include <string>

#include "host/base/stopwatch.h"

namespace evs {

std::string format_duration(double seconds);

/// Turns reports of progress into lines, no more often than a reader wants them.
class ProgressLines {
 public:
  /// A live display is redrawn in place, and a log gets a line now and then.
  explicit ProgressLines(bool live) : pause_(live ? 0.1 : 5) {}

  /// The status with the time that is left, or nothing if it is too soon for another.
  std::optional<std::string> next(double share, const std::string& status);

 private:
  [[nodiscard]] std::string time_left(double share);

  double pause_;
  double first_share_ = -1;
  Stopwatch since_first_;
  Stopwatch since_shown_;
};

}  // namespace evs
