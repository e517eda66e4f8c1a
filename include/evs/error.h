#pragma once

#include <stdexcept>

namespace evs {

/// Bad usage or input: something that the user can put right. The message is one line that names
/// the cause. Other failures are thrown as other kinds of std::exception.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Training was asked to stop, and has saved what it takes to resume.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A model diverged, or ended without having learned.
class TrainingFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace evs
