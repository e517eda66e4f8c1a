#pragma once

#include <condition_variable>
#include <deque>
#include <future>

#include "evs/train.h"
#include "host/python/conversions.h"
#include "host/report/progress.h"

namespace evs::python {

/// Lets other threads have the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Does long work on a thread of its own, without the GIL. The calling thread meanwhile watches for
/// Ctrl-C, and runs whatever Python the work needs, so no other thread ever enters the interpreter.
/// An exception there stops the work, and is raised once the work has ended.
class Errand final : public Observer {
 public:
  /// The listener is a _progress.Listener.
  explicit Errand(nb::handle listener);

  /// It needs the GIL.
  template <class Work>
  auto run(const Work& work) {
    std::packaged_task<decltype(work())()> task(work);
    auto result = task.get_future();
    serve([&] { task(); });
    try {
      if (!failure_) return result.get();
      result.get();
    } catch (const Stopped& stopped) {
      if (!failure_) throw;
      listener_.attr("stopped")(to_str(stopped.what()));
    } catch (...) {
      if (!failure_) throw;
    }
    std::rethrow_exception(failure_);
  }

  /// For the work: has the caller's thread do it, and waits. Returns false if the work must stop.
  bool on_caller(std::function<void()> call);

  void note(const std::string& message) override;
  void progress(double share, const std::string& status) override;
  void epoch(const Progress& progress) override;

 private:
  std::future<void> post(std::function<void()> call);
  void serve(const std::function<void()>& work);
  void attempt(const std::function<void()>& call);

  nb::handle listener_;
  bool wants_epochs_;
  ProgressLines lines_;
  std::exception_ptr failure_;

  std::mutex mutex_;  ///< guards the rest
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> calls_;
  bool done_ = false;
};

/// Stops the work of any daemon threads, which must not outlive the process's static objects.
void end_errands();

/// Throws Python's exception, such as KeyboardInterrupt, if a signal calls for one. It needs the
/// GIL.
void check_signals();

}  // namespace evs::python
