#include "host/python/errand.h"

#include <unistd.h>

#include <set>

#include "host/base/interruption.h"
#include "kernels/cpu/cores.h"

namespace evs::python {
namespace {

/// The errands whose work has not ended.
class Underway {
 public:
  void add(Errand* errand) {
    const std::scoped_lock lock(mutex_);
    errands_.insert(errand);
  }
  void remove(Errand* errand) {
    const std::scoped_lock lock(mutex_);
    errands_.erase(errand);
    fewer_.notify_all();
  }
  /// It gives up after a while, since a callback may never return.
  void stop_all() {
    std::unique_lock lock(mutex_);
    for (Errand* errand : errands_) errand->stop = true;
    fewer_.wait_for(lock, std::chrono::seconds(10), [&] { return errands_.empty(); });
  }

 private:
  std::mutex mutex_;
  std::condition_variable fewer_;
  std::set<Errand*> errands_;
};

Underway underway;

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // An interpreter that is closing ends a daemon thread by unwinding it, which would abort here.
    while (true) pause();
  }
}

void end_errands() {
  const WithoutGil released;
  underway.stop_all();
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

Errand::Errand(nb::handle listener)
    : listener_(listener),
      wants_epochs_(!nb::object(listener.attr("callback")).is_none()),
      lines_(nb::cast<bool>(listener.attr("live"))) {}

void Errand::attempt(const std::function<void()>& call) {
  if (failure_) return;
  try {
    call();
  } catch (...) {
    failure_ = std::current_exception();
    stop = true;
  }
}

void Errand::serve(const std::function<void()>& work) {
  constexpr std::chrono::milliseconds kBetweenLooks{50};
  std::jthread worker = cpu::start_thread([&] {
    const Interruption interruption(&stop);
    underway.add(this);
    work();
    underway.remove(this);
    const std::scoped_lock lock(mutex_);
    done_ = true;
    changed_.notify_one();
  });
  for (bool done = false; !done;) {
    std::deque<std::packaged_task<void()>> calls;
    {
      const WithoutGil released;
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, kBetweenLooks, [&] { return done_ || !calls_.empty(); });
      calls.swap(calls_);
      done = done_;
    }
    attempt(check_signals);
    for (auto& call : calls) call();
  }
  const WithoutGil released;
  worker.join();
}

std::future<void> Errand::post(std::function<void()> call) {
  const std::scoped_lock lock(mutex_);
  changed_.notify_one();
  return calls_.emplace_back([this, call = std::move(call)] { attempt(call); }).get_future();
}

bool Errand::on_caller(std::function<void()> call) {
  post(std::move(call)).wait();
  return !stop;
}

void Errand::note(const std::string& message) {
  post([this, message] { listener_.attr("note")(to_str(message)); });
}

void Errand::progress(double share, const std::string& status) {
  if (const std::optional<std::string> line = lines_.next(share, status))
    post([this, share, line = *line] { listener_.attr("progress")(share, to_str(line)); });
}

void Errand::epoch(const Progress& progress) {
  if (!wants_epochs_) return;
  on_caller([&] {
    for (size_t i = 0; i < progress.metrics.size(); ++i) {
      if (progress.metrics[i].empty()) continue;
      listener_.attr("epoch")(to_str(progress.runs[i]), progress.epochs_done, progress.epochs,
                              to_dict(progress.metrics[i]));
    }
  });
}

}  // namespace evs::python
