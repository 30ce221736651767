// The threads that a context starts for itself. Eigen's pool aborts or hangs if one cannot start.
#pragma once

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv::detail {

/// Sleeping threads, for at most as many tasks at a time.
class ThreadPool final : public Executor {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// Waits for the tasks that were scheduled.
  ~ThreadPool() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) {
      thread.join();
    }
  }

  /// Starts the helpers of a context of `threads`. This is no constructor, so that the destructor
  /// stops those that started before one failed.
  void start_helpers(int threads) {
    for (int started = 1; started < threads; ++started) {
#if defined(__cpp_exceptions)
      try {
        threads_.emplace_back([this] { serve(); });
      } catch (const std::system_error& error) {
        fail("cannot start thread ", started + 1, " of a context of ", threads, ": ", error.what());
      }
#else
      threads_.emplace_back([this] { serve(); });
#endif
    }
    const std::lock_guard lock(mutex_);
    tasks_.reserve(threads_.size());
  }

  void schedule(void (*task)(void*), void* argument) override {
    {
      const std::lock_guard lock(mutex_);
      tasks_.push_back({task, argument});
    }
    changed_.notify_one();
  }

 private:
  struct Task {
    void (*function)(void*);
    void* argument;
  };

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const Task task = tasks_.back();
      tasks_.pop_back();
      lock.unlock();
      task.function(task.argument);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace onnxconv::detail
