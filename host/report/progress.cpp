#include "host/report/progress.h"

#include <fmt/format.h>

#include <cmath>

namespace evs {

std::string format_duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::optional<std::string> ProgressLines::next(double share, const std::string& status) {
  if (first_share_ >= 0 && share < 1 && since_shown_.seconds() < pause_) return std::nullopt;
  since_shown_ = {};
  return status + time_left(share);
}

/// Timed from the first report, so that start-up and resumed work do not count.
std::string ProgressLines::time_left(double share) {
  if (first_share_ < 0) {
    first_share_ = share;
    since_first_ = {};
  }
  if (share <= first_share_ || share >= 1) return "";
  return fmt::format(
      "  {} left", format_duration(since_first_.seconds() * (1 - share) / (share - first_share_)));
}

}  // namespace evs
