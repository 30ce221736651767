// Contexts of several threads, in a forked child and where threads cannot start.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <thread>

#include "scenarios.hpp"

namespace {

constexpr int64_t rows = 1000;
// Only a hang takes so long.
constexpr unsigned patience = 60;

double thread_count() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return static_cast<double>(std::distance(begin(tasks), end(tasks)));
}

// Starts a thread for each task, unless it is told to refuse.
class Spawner final : public onnxconv::Executor {
 public:
  void schedule(void (*task)(void*), void* argument) override {
    if (getpid() != process_) pause();  // as a pool whose lock a thread of the parent held
    if (allowed-- <= 0) throw std::runtime_error("no thread is left");
    threads_.emplace_back(task, argument);
  }

  int allowed = 1000;

 private:
  pid_t process_ = getpid();
  std::vector<std::jthread> threads_;
};

void forked(const Arguments& arguments) {
  const Service model(arguments[0]);
  Spawner spawner;
  std::optional<Context> ctx;
  if (arguments[1] == "borrowed") {
    ctx.emplace(3, spawner);
  } else {
    ctx.emplace(3);
  }
  call(model, *ctx, rows);
  // Long enough for the helpers to go to sleep.
  usleep(50'000);
  const pid_t child = fork();
  if (child == 0) {
    alarm(patience);
    if (arguments[2] == "use") report("child", call(model, *ctx, rows).peak.item());
    report("child_threads", thread_count());
    ctx.reset();
    std::fflush(stdout);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  report("status", status);
  report("parent", call(model, *ctx, rows).peak.item());
}

// The address space has room for the stacks of a few threads.
void too_many(const Arguments& arguments) {
  const Service model(arguments[0]);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + (rlim_t{100} << 20);
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_AS, &limit);
  report("failure", failure_of([] { const Context ctx(10'000); }));
  Context ctx(2);
  report("later", call(model, ctx, rows).peak.item());
}

void refused(const Arguments& arguments) {
  const Service model(arguments[0]);
  Spawner spawner;
  Context ctx(3, spawner);
  spawner.allowed = 1;
  report("failure", failure_of([&] { call(model, ctx, rows); }));
  spawner.allowed = 1000;
  report("later", call(model, ctx, rows).peak.item());
}

}  // namespace

int main(int count, char** words) {
  alarm(2 * patience);
  return run_scenario({{"forked", forked}, {"too_many", too_many}, {"refused", refused}}, count,
                      words);
}
