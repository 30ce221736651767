// A second process needs no help from the work, which may be in a plugin or on many threads.
#include "sdk/driver/system/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/process.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

// A signal that is ignored, as under nohup, stays so.
sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

// Until the worker ends. If this process is told to end, it kills the worker.
Finished watch(pid_t worker, const sigset_t& signals) {
  Finished finished;
  int state = 0;
  while (waitpid(worker, &state, WNOHANG) != worker) {
    sigwait(&signals, &finished.signal);
    if (finished.signal == SIGCHLD) continue;
    kill(worker, SIGKILL);
    waitpid(worker, nullptr, 0);
    return finished;
  }
  return ending_of(state);
}

// None where /proc does not list them.
std::set<pid_t> children_except(const std::set<pid_t>& spared) {
  std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
  std::set<pid_t> children;
  for (pid_t child = 0; list >> child;) {
    if (!spared.contains(child)) children.insert(child);
  }
  return children;
}

// This process adopts the children of each that it kills. A process group would be simpler, but
// the terminal's Ctrl-Z would not reach one.
void kill_descendants(const std::set<pid_t>& spared) {
  for (bool has_killed = true; has_killed;) {
    has_killed = false;
    for (const pid_t child : children_except(spared)) {
      if (kill(child, SIGKILL) == 0 && waitpid(child, nullptr, 0) == child) has_killed = true;
    }
  }
}

[[noreturn]] void end_as(const Finished& finished) {
  if (finished.signal == 0) _exit(finished.status);
  prctl(PR_SET_DUMPABLE, 0);  // the core that matters is the worker's
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, finished.signal);
  std::signal(finished.signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(finished.signal);
  _exit(128 + finished.signal);
}

}  // namespace

fs::path supervise(const fs::path& place) {
  const sigset_t signals = awaited_signals();
  sigset_t before;
  sigprocmask(SIG_BLOCK, &signals, &before);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  static std::list<core::ScratchFolder> folders;
  const fs::path temporary = folders.emplace_back(fs::absolute(fs::temp_directory_path())).path();
  const fs::path& result = folders.emplace_back(place).path();
  // A shell that replaces itself with this program hands its own children over.
  const std::set<pid_t> inherited = children_except({});
  std::fflush(nullptr);
  const pid_t worker = fork();
  if (worker < 0) core::refuse("cannot start a process: {}", std::strerror(errno));
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    setenv("TMPDIR", temporary.c_str(), 1);
    return result;
  }

  const Finished finished = watch(worker, signals);
  if (finished.signal != 0) kill_descendants(inherited);
  folders.clear();
  if (finished.signal != 0) remove_partial_entries(worker);
  end_as(finished);
}

}  // namespace onnxconv::driver
