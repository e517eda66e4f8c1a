#pragma once

#include <stdexcept>

namespace evs {

/// Bad usage or input: something that the user can put right. The message is one line that names
/// the cause. Other failures are thrown as other kinds of std::exception.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace evs
