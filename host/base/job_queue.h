#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace evs {

/// Runs jobs on background threads, starting them in order. With no threads a job runs at once, in
/// the caller. After a job has thrown, the waiting ones are dropped and every call rethrows.
class JobQueue {
 public:
  JobQueue(int threads, size_t capacity);
  /// Finishes the waiting jobs.
  ~JobQueue();
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;

  /// Waits while the queue is full, which bounds the memory that jobs hold.
  void add(std::function<void()> job);
  void wait_until_fewer_than(size_t waiting);
  void finish();
  /// True if no job is waiting or running.
  [[nodiscard]] bool idle();

 private:
  void work();

  size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  int running_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // last, so that they end before the rest is destroyed
};

}  // namespace evs
