#pragma once

#include <memory>
#include <utility>

#include "kernels/backend.h"

namespace evs {

/// Runs one program many times, as replays of a graph that holds several copies of it. Whatever
/// changes from one time to the next must live on the device.
class Repeater {
 public:
  Repeater(Backend& backend, Program program) : backend_(backend), program_(std::move(program)) {}

  void run(int times) {
    if (times > 0 && !single_) {
      // The first time is real work, and also the warm-up that recording needs.
      backend_.run_all(program_);
      --times;
      record();
    }
    for (; times >= kCopies; times -= kCopies) several_->replay();
    for (; times > 0; --times) single_->replay();
  }

 private:
  static constexpr int kCopies = 16;

  void record() {
    Program copies;
    for (int i = 0; i < kCopies; ++i) copies.insert(copies.end(), program_.begin(), program_.end());
    several_ = backend_.record(copies);
    single_ = backend_.record(program_);
  }

  Backend& backend_;
  Program program_;
  std::unique_ptr<Graph> several_;
  std::unique_ptr<Graph> single_;
};

}  // namespace evs
