// The threads behind Context::parallel_for. A pool takes tens of microseconds to wake a thread,
// longer than many layers run, so a woken helper stays and polls for the next loop for a while.
#if !defined(ONNXCONV_BARE)
#include "onnxconv/runtime/context.hpp"

#if !defined(__wasi__)
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "onnxconv/runtime/thread_pool.hpp"

#if !defined(_WIN32) && !defined(__wasm__)
#define ONNXCONV_FORKS
#include <pthread.h>
#endif

namespace onnxconv {
namespace {

// How many forks lie between the first context of several threads and this process. Asking for the
// process's number instead would add a system call to each loop.
std::atomic<unsigned> forks = 0;

void count_forks() {
#if defined(ONNXCONV_FORKS)
  // Not a static with a guard, which a fork could leave locked. To count twice does no harm.
  static std::atomic<bool> counting = false;
  if (counting) return;
  if (pthread_atfork(nullptr, nullptr, [] { ++forks; }) != 0) fail("cannot prepare for a fork");
  counting = true;
#endif
}

// Calls a function at the end of a scope, also if an exception ends it.
template <class Function>
class Finally {
 public:
  explicit Finally(Function function) : function_(function) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { function_(); }

 private:
  Function function_;
};

// Waits for a moment. Now and then it yields, in case the awaited thread needs this core.
void relax(unsigned& spins) {
  if (++spins % 256 == 0) std::this_thread::yield();
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#endif
}

// What the caller and its helpers share. A helper may start after the context has gone, so the last
// one to leave deletes it.
class Team {
 public:
  explicit Team(int threads) : seats_(static_cast<size_t>(threads)) {
    for (Seat& seat : seats_) {
      seat.team = this;
    }
  }

  void run(const detail::Loop& loop, Executor& executor) {
    // Each thread starts on a range of its own, so it meets the same data in successive layers.
    const auto threads = static_cast<int64_t>(seats_.size());
    for (int64_t i = 0; i < threads; ++i) {
      seat(i).next.store(loop.count * i / threads, std::memory_order_relaxed);
      seat(i).end = loop.count * (i + 1) / threads;
    }
    constexpr double shortest_piece = 20000;
    const auto pieces = static_cast<int64_t>(std::min(loop.nanoseconds / shortest_piece, 1e6));
    piece_ = ceil_div(loop.count, std::clamp(pieces / threads, int64_t{1}, int64_t{16}) * threads);
    loop_ = &loop;
    ++generation_;
    const Finally finish([this] { await_helpers(); });
    for (int64_t i = 1; i < threads; ++i) {
      if (!seat(i).taken && !seat(i).taken.exchange(true)) invite(seat(i), executor);
    }
    work(loop, 0);
  }

  void disband() {
    disbanded_ = true;
    leave();
  }

 private:
  struct alignas(alignment) Seat {
    Team* team = nullptr;
    std::atomic<bool> taken = false;
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  Seat& seat(int64_t i) { return seats_[static_cast<size_t>(i) % seats_.size()]; }

  void invite(Seat& place, Executor& executor) {
    bool scheduled = false;
    ++shares_;
    const Finally undo([&] {
      if (scheduled) return;
      --shares_;
      place.taken = false;
    });
    executor.schedule(&Team::help, &place);
    scheduled = true;
  }

  void await_helpers() {
    loop_ = nullptr;
    for (unsigned spins = 0; working_ != 0;) {
      relax(spins);
    }
  }

  void work(const detail::Loop& loop, int thread) noexcept {
    for (int64_t i = 0; i < static_cast<int64_t>(seats_.size()); ++i) {
      Seat& range = seat(thread + i);
      for (int64_t begin = 0; (begin = range.next.fetch_add(piece_)) < range.end;) {
        loop.call(loop.body, begin, std::min(begin + piece_, range.end), thread);
      }
    }
  }

  // Whether a loop after `seen` starts soon.
  bool await_loop(uint64_t seen) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    for (unsigned spins = 0; generation_ == seen; relax(spins)) {
      if (spins % 64 == 63 && (disbanded_ || std::chrono::steady_clock::now() > deadline)) {
        return false;
      }
    }
    return true;
  }

  static void help(void* argument) {
    Seat& seat = *static_cast<Seat*>(argument);
    Team& team = *seat.team;
    for (uint64_t seen = 0; team.await_loop(seen);) {
      seen = team.generation_;
      ++team.working_;
      if (const detail::Loop* loop = team.loop_) {
        team.work(*loop, static_cast<int>(&seat - team.seats_.data()));
      }
      --team.working_;
    }
    seat.taken = false;
    team.leave();
  }

  void leave() {
    if (--shares_ == 0) delete this;
  }

  std::vector<Seat> seats_;
  int64_t piece_ = 1;
  std::atomic<const detail::Loop*> loop_ = nullptr;
  std::atomic<uint64_t> generation_ = 0;
  std::atomic<int> working_ = 0;
  std::atomic<int> shares_ = 1;
  std::atomic<bool> disbanded_ = false;
};

// A forked child has none of its parent's threads, and their locks may be taken for good. So it
// abandons the pool and the team, and starts its own at its first loop. It cannot do so for a
// borrowed pool, and then works alone.
class TeamWorkers final : public detail::Workers {
 public:
  TeamWorkers(int threads, Executor* borrowed) : threads_(threads), borrowed_(borrowed) {
    count_forks();
    start();
  }
  TeamWorkers(const TeamWorkers&) = delete;
  TeamWorkers& operator=(const TeamWorkers&) = delete;
  ~TeamWorkers() override {
    if (forks_at_start_ != forks) return;
    team_->disband();
    delete own_pool_;
  }

  void run(const detail::Loop& loop) override {
    if (forks_at_start_ != forks) {
      if (borrowed_ != nullptr) return loop.call(loop.body, 0, loop.count, 0);
      start();
    }
    team_->run(loop, borrowed_ != nullptr ? *borrowed_ : *own_pool_);
  }

 private:
  void start() {
    auto pool = borrowed_ == nullptr ? std::make_unique<detail::ThreadPool>() : nullptr;
    if (pool != nullptr) pool->start_helpers(threads_);
    team_ = new Team(threads_);
    own_pool_ = pool.release();
    forks_at_start_ = forks;
  }

  int threads_;
  Executor* borrowed_;
  detail::ThreadPool* own_pool_ = nullptr;
  Team* team_ = nullptr;
  unsigned forks_at_start_ = 0;
};

std::unique_ptr<detail::Workers> make_workers(int threads, Executor* executor) {
  if (threads < 1) fail("a context needs at least one thread, not ", threads);
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
  if (threads > 1) fail("a context of ", threads, " threads needs a build with -pthread");
#endif
  return threads > 1 ? std::make_unique<TeamWorkers>(threads, executor) : nullptr;
}

}  // namespace
}  // namespace onnxconv
#else
namespace onnxconv {
namespace {

std::unique_ptr<detail::Workers> make_workers(int threads, Executor* /*executor*/) {
  if (threads != 1) fail("a context has one thread under WASI, not ", threads);
  return nullptr;
}

}  // namespace
}  // namespace onnxconv
#endif

namespace onnxconv {

ONNXCONV_SHARED Context::Context(int threads)
    : threads_(threads), workers_(make_workers(threads, nullptr)) {}

ONNXCONV_SHARED Context::Context(int threads, Executor& executor)
    : threads_(threads), workers_(make_workers(threads, &executor)) {}

}  // namespace onnxconv
#endif
