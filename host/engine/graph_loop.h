#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/backend.h"

namespace evs {

/// Runs one program many times, as replays of a graph that holds several copies of it. Whatever
/// changes from one time to the next must live on the device.
class GraphLoop {
 public:
  GraphLoop(Backend& backend, Program program) : backend_(backend), program_(std::move(program)) {}

  void run(int times) {
    if (times > 0 && !single_) {
      // The first time is real work, and also the warm-up that recording needs.
      backend_.run_all(program_);
      --times;
      record();
    }
    for (; copies_ > 1 && times >= copies_; times -= copies_) several_->replay();
    for (; times > 0; --times) single_->replay();
  }

 private:
  void record() {
    Program copies;
    for (int i = 0; i < copies_; ++i) copies.append_range(program_);
    if (copies_ > 1) several_ = backend_.record(copies);
    single_ = backend_.record(program_);
  }

  Backend& backend_;
  Program program_;
  /// A few hundred operations hide a launch's cost, and more would only be slow to record.
  int copies_ = std::clamp(400 / std::max(1, static_cast<int>(program_.size())), 1, 16);
  std::unique_ptr<Graph> several_;
  std::unique_ptr<Graph> single_;
};

}  // namespace evs
