#include "sdk/driver/system/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "sdk/driver/system/process.hpp"

namespace onnxconv::driver {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

bool shows_progress() { return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

}  // namespace

Progress::Progress(std::string task, size_t steps, size_t done)
    : task_(std::move(task)), steps_(steps), done_(done) {
  if (steps == 0 || !shows_progress()) task_.clear();
  advance(0);
}

Progress::~Progress() {
  if (!task_.empty()) std::fputs(erase_line.data(), stderr);
}

void Progress::advance(size_t steps) {
  if (task_.empty()) return;
  const std::lock_guard lock(mutex_);
  done_ += steps;
  const std::string count = steps_ > 1 ? fmt::format(" {} of {} done", done_, steps_) : "";
  fmt::print(stderr, "{}{}...{}", erase_line, task_, count);
}

void print_warning(const std::string& text) {
  fmt::print(stderr, "{}onnxconv: warning: {}\n", shows_progress() ? erase_line : "", text);
}

}  // namespace onnxconv::driver
