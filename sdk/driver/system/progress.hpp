// What long work shows while it lasts.
#pragma once

#include <cstddef>
#include <mutex>
#include <string>

namespace onnxconv::driver {

/// A line on standard error, if that is a terminal, which is erased at the end of the scope. Print
/// nothing while it lasts. An empty task shows nothing.
class Progress {
 public:
  /// With more than one step, the line counts them.
  explicit Progress(std::string task, size_t steps = 1, size_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Any thread may call it.
  void advance(size_t steps = 1);

 private:
  std::string task_;
  size_t steps_;
  size_t done_;
  std::mutex mutex_;
};

/// Prints a warning on standard error, in the place of any line of progress.
void print_warning(const std::string& text);

}  // namespace onnxconv::driver
