#pragma once

// Lets a caller abandon long work that has no checkpoints, such as reading images or an analysis.

#include <atomic>
#include <utility>

#include "evs/error.h"

namespace evs {

/// While it lives, this thread's work, and any that it shares out, ends once the flag is set.
class Interruption {
 public:
  explicit Interruption(const std::atomic<bool>* stop) : outer_(std::exchange(flag_, stop)) {}
  ~Interruption() { flag_ = outer_; }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// Null if there is none.
  static const std::atomic<bool>* flag() { return flag_; }
  /// Throws Stopped if the flag is set.
  static void check() {
    if (flag_ != nullptr && *flag_) throw Stopped("stopped");
  }

 private:
  static inline thread_local const std::atomic<bool>* flag_ = nullptr;
  const std::atomic<bool>* outer_;
};

}  // namespace evs
