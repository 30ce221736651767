// The threads behind Context::parallel_for. A pool takes tens of microseconds to wake a thread,
// longer than many layers run, so a woken helper stays and polls for the next loop for a while.
#if !defined(ONNXCONV_BARE)
#include "onnxconv/runtime/context.hpp"

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "onnxconv/runtime/eigen.hpp"
// After eigen.hpp, which silences the warnings in the intrinsics that this includes.
#include <unsupported/Eigen/CXX11/ThreadPool>

namespace onnxconv {
namespace {

class OwnPool final : public Executor {
 public:
  explicit OwnPool(int threads) : pool_(threads, /*allow_spinning=*/false) {}
  void schedule(void (*task)(void*), void* argument) override {
    pool_.Schedule([task, argument] { task(argument); });
  }

 private:
  Eigen::ThreadPool pool_;
};

// Waits for a moment. Now and then it yields, in case the awaited thread needs this core.
void relax(unsigned& spins) {
  if (++spins % 256 == 0) std::this_thread::yield();
#if defined(__SSE2__)
  _mm_pause();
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
    for (int64_t i = 1; i < threads; ++i) {
      if (seat(i).taken || seat(i).taken.exchange(true)) continue;
      ++shares_;
      executor.schedule(&Team::help, &seat(i));
    }
    work(loop, 0);
    loop_ = nullptr;
    for (unsigned spins = 0; working_ != 0;) {
      relax(spins);
    }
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

  void work(const detail::Loop& loop, int thread) {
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

class TeamWorkers final : public detail::Workers {
 public:
  TeamWorkers(int threads, Executor* executor)
      : own_pool_(executor == nullptr ? std::make_unique<OwnPool>(threads - 1) : nullptr),
        executor_(executor == nullptr ? own_pool_.get() : executor),
        team_(new Team(threads)) {}
  TeamWorkers(const TeamWorkers&) = delete;
  TeamWorkers& operator=(const TeamWorkers&) = delete;
  ~TeamWorkers() override { team_->disband(); }

  void run(const detail::Loop& loop) noexcept override { team_->run(loop, *executor_); }

 private:
  std::unique_ptr<OwnPool> own_pool_;
  Executor* executor_;
  Team* team_;
};

std::unique_ptr<detail::Workers> make_workers(int threads, Executor* executor) {
  if (threads < 1) fail("a context needs at least one thread, not ", threads);
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
  if (threads > 1) fail("a context of ", threads, " threads needs a build with -pthread");
#endif
  return threads > 1 ? std::make_unique<TeamWorkers>(threads, executor) : nullptr;
}

}  // namespace

Context::Context(int threads) : threads_(threads), workers_(make_workers(threads, nullptr)) {}

Context::Context(int threads, Executor& executor)
    : threads_(threads), workers_(make_workers(threads, &executor)) {}

}  // namespace onnxconv
#endif
