#pragma once

#include <string>

#include "evs/train.h"
#include "host/report/progress.h"

namespace evs {

/// Shows progress on standard error: a bar on a terminal, and a line now and then in a log.
class Console final : public Observer {
 public:
  explicit Console(bool quiet);
  ~Console() override;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void note(const std::string& message) override;
  void progress(double share, const std::string& status) override;

  /// From here on Ctrl-C, SIGTERM, SIGHUP and SIGUSR1 set `stop`. A second Ctrl-C ends the program
  /// at once.
  void training_begins() override;

 private:
  void clear_bar();

  bool quiet_;
  bool terminal_;
  bool bar_shown_ = false;
  ProgressLines lines_{terminal_};
};

}  // namespace evs
