#include "sdk/driver/system/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/io.hpp>
#include <boost/process/v1/search_path.hpp>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <future>
#include <memory>

#include "core/error.hpp"

namespace onnxconv::driver {
namespace {

// The second version is a compiled library, and conda's brings 35 MB of Unicode tables along.
namespace process = boost::process::v1;

// A nameless file that takes a program's output. Unlike a pipe, it never fills up.
class Capture {
 public:
  Capture() : file_(std::tmpfile(), [](FILE* file) { std::fclose(file); }) {
    if (!file_) core::refuse("cannot create a temporary file: {}", std::strerror(errno));
  }

  FILE* file() const { return file_.get(); }
  int descriptor() const { return fileno(file_.get()); }

  std::string text() const {
    std::string text(static_cast<size_t>(lseek(descriptor(), 0, SEEK_END)), '\0');
    text.resize(std::max<ssize_t>(pread(descriptor(), text.data(), text.size(), 0), 0));
    return text;
  }

 private:
  std::unique_ptr<FILE, void (*)(FILE*)> file_;
};

Finished wait_for(pid_t child) {
  int state = 0;
  while (waitpid(child, &state, 0) < 0) {
    if (errno != EINTR) core::refuse("cannot wait for a process: {}", std::strerror(errno));
  }
  return ending_of(state);
}

// An exception must not unwind into the frames that the copy shares with its parent.
[[noreturn]] void work_and_exit(const std::function<void()>& work) noexcept {
  work();
  _exit(0);
}

}  // namespace

Finished ending_of(int state) {
  Finished finished;
  finished.status = WIFEXITED(state) ? WEXITSTATUS(state) : 0;
  finished.signal = WIFSIGNALED(state) ? WTERMSIG(state) : 0;
  return finished;
}

std::string Finished::describe() const {
  constexpr size_t longest = 5000;
  std::string text = signal != 0 ? strsignal(signal) : fmt::format("exit status {}", status);
  if (!errors.empty()) text += "\n" + errors.substr(0, longest);
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

std::string find_program(const std::string& name) {
  if (std::filesystem::path(name).has_parent_path()) return name;
  return process::search_path(name).string();
}

Finished run_process(const Words& command) {
  const Capture output;
  const Capture errors;
  const std::string program = find_program(command[0]);
  if (program.empty()) core::refuse("cannot run {}: {}", command[0], std::strerror(ENOENT));
  Finished finished;
  try {
    process::child child(process::exe = program,
                         process::args = Words(command.begin() + 1, command.end()),
                         process::std_out > output.file(), process::std_err > errors.file());
    child.wait();
    finished = ending_of(child.native_exit_code());
  } catch (const process::process_error& error) {
    core::refuse("cannot run {}: {}", command[0], error.code().message());
  }
  finished.output = output.text();
  finished.errors = errors.text();
  return finished;
}

Finished run_in_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) core::refuse("cannot start a process: {}", std::strerror(errno));
  if (child == 0) work_and_exit(work);
  return wait_for(child);
}

void run_jobs(size_t count, int threads, const std::function<void(size_t)>& job) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < count; i = next++) {
      job(i);
    }
  };
  std::vector<std::future<void>> workers(std::min(count, static_cast<size_t>(threads)));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace onnxconv::driver
