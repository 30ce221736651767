// Running other programs, and several jobs at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace onnxconv::driver {

using Words = std::vector<std::string>;

struct Finished {
  /// The exit status, or 0 if a signal ended it.
  int status = 0;
  int signal = 0;
  std::string output;
  std::string errors;

  bool succeeded() const { return status == 0 && signal == 0; }
  /// How it ended, and the start of what it said on standard error.
  std::string describe() const;
};

/// From the state that `waitpid` gives.
Finished ending_of(int state);

/// The path of a program. A bare name is looked for on the PATH, and gives "" if it is not there.
std::string find_program(const std::string& name);

/// Runs a program, which is looked for on the PATH, and waits for it. No shell takes part.
Finished run_process(const Words& command);

/// Calls `work` in a copy of this process, which must have no other thread, and waits for it.
/// What the copy prints is not captured.
Finished run_in_child(const std::function<void()>& work);

/// Calls `job(i)` for each i below `count`, on up to `threads` threads, and throws what one threw.
void run_jobs(size_t count, int threads, const std::function<void(size_t)>& job);

/// The value of an environment variable, or an empty string.
std::string environment(const char* name);

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace onnxconv::driver
