#include "host/cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace evs {
namespace {

std::atomic<bool>* stop_flag = nullptr;

/// Ctrl-C, `kill`, a closed terminal, and a cluster's warning of its time limit.
constexpr std::array kStopSignals{SIGINT, SIGTERM, SIGHUP, SIGUSR1};

void request_stop(int /*signal*/) {
  *stop_flag = true;
  std::signal(SIGINT, SIG_DFL);
}

/// A closed terminal or pipe must not end a run, so failures are ignored.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console(bool quiet) : quiet_(quiet), terminal_(isatty(STDERR_FILENO) != 0) {}

Console::~Console() {
  clear_bar();
  if (stop_flag != &stop) return;
  // The work is over, and a late signal must not hide how it ended.
  for (const int signal : kStopSignals) std::signal(signal, SIG_IGN);
}

void Console::training_begins() {
  stop_flag = &stop;
  for (const int signal : kStopSignals) {
    const bool was_ignored = std::signal(signal, request_stop) == SIG_IGN;
    if (was_ignored && signal == SIGHUP) std::signal(signal, SIG_IGN);  // as `nohup` asks
  }
  std::signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends a `| tee`, and the checkpoint is still due
}

void Console::note(const std::string& message) {
  if (quiet_) return;
  clear_bar();
  show(message + "\n");
}

void Console::progress(double share, const std::string& status) {
  const std::optional<std::string> line = lines_.next(share, status);
  if (quiet_ || !line) return;
  if (!terminal_) return show(*line + "\n");

  constexpr size_t kWidth = 24;
  const std::string bar(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kWidth), '#');
  show("\r" + fmt::format("[{:.<{}}] {}", bar, kWidth, *line).substr(0, terminal_width() - 1) +
       "\033[K");
  bar_shown_ = true;
}

void Console::clear_bar() {
  if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace evs
