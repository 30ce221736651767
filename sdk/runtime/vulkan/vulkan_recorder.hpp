// What lies behind a Context: its memory, its commands, and what is left to do once they have run.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "onnxconv/runtime/memory.hpp"
#include "onnxconv/runtime/vulkan_stopwatch.hpp"

namespace onnxconv::vulkan {

class Recorder {
 public:
  Recorder(std::shared_ptr<Driver> driver, std::shared_ptr<Pipelines> pipelines)
      : driver_(std::move(driver)), pipelines_(std::move(pipelines)) {}

  const Driver* driver() const { return driver_.get(); }
  Stopwatch& stopwatch() { return stopwatch_; }

  detail::Block allocate(int64_t bytes) { return tensors_.allocate(bytes); }

  /// After `finish`.
  void count_call() {
    tensors_.count_call();
    staging_.count_call();
  }

  void clear(const AnyView& tensor) { commands_.fill(padded(tensor)); }

  void copy(const AnyView& from, int64_t from_offset, const AnyView& to, int64_t to_offset,
            int64_t bytes) {
    const BufferRange source = use(from);
    const BufferRange target = use(to);
    commands_.copy({source.buffer, source.offset + from_offset, bytes},
                   {target.buffer, target.offset + to_offset, bytes});
  }

  void write(const void* data, const AnyView& tensor) {
    const detail::Block block = stage(tensor.bytes());
    std::memcpy(block.mapped, data, static_cast<size_t>(tensor.bytes()));
    commands_.copy({block.range.buffer, block.range.offset, tensor.bytes()}, use(tensor));
  }

  /// `share` keeps `data` alive.
  void read(const AnyView& tensor, void* data, Buffer share) {
    const detail::Block block = stage(tensor.bytes());
    commands_.copy(use(tensor), block.range);
    pending_.reads.push_back(
        {block.mapped, data, static_cast<size_t>(tensor.bytes()), std::move(share)});
  }

  void dispatch(const Dispatch& work, const void* parameters, size_t size) {
    if (work.groups > int64_t{1} << 30)
      driver_->fail_here("cannot run ", work.groups, " workgroups");
    const Pipelines::Pipeline& pipeline = pipelines_->find(work);
    bindings_.assign({{place_parameters(parameters, size).range}});
    for (const Bindings* list : {&work.writes, &work.reads}) {
      for (const AnyView* tensor : list->views()) {
        bindings_.push_back(bind(*tensor, list == &work.writes));
      }
    }
    const LoopWatch blank;
    const detail::Block watch = place_parameters(&blank, sizeof(blank));
    bindings_.push_back({watch.range});
    if (driver_->survey.is_software()) pending_.loops.push_back({watch.mapped, running_step()});
    commands_.dispatch(pipeline, bindings_, static_cast<uint32_t>(work.groups));
  }

  detail::Block index_check(int64_t size) {
    detail::Block block = stage(sizeof(int64_t));
    const IndexCheck check{block.mapped, size, running_step()};
    const int64_t blank = check.blank();
    std::memcpy(block.mapped, &blank, sizeof(blank));
    pending_.checks.push_back(check);
    return block;
  }

  void finish() {
    // Whatever fails, the next call starts afresh.
    const Pending pending = std::exchange(pending_, {});
    const Stopwatch::Clock::time_point submitted = Stopwatch::Clock::now();
    if (commands_.is_open()) commands_.run();
    stopwatch_.report(submitted);
    driver_->check_validation();
    for (const Read& read : pending.reads) {
      std::memcpy(read.to, read.from, read.bytes);
    }
    for (const LoopCheck& check : pending.loops) {
      check.judge(*driver_);
    }
    for (const IndexCheck& check : pending.checks) {
      check.judge();
    }
  }

  /// Runs what a failed call has recorded, since a State may hold its results.
  void abandon() noexcept {
    if (is_ending) return;
    stopwatch_.clear();
    pending_.checks.clear();
    try {
      finish();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure is told
    }
  }

  void trim() {
    finish();
    placeholders_ = {};
    for (Pool* pool : {&tensors_, &staging_, &parameters_}) {
      pool->trim();
    }
  }

 private:
  using Place = onnxconv::detail::Locator::Place;

  struct Read {
    const std::byte* from;
    void* to;
    size_t bytes;
    Buffer share;
  };

  struct IndexCheck {
    const std::byte* found;
    int64_t size;
    Place place;

    int64_t blank() const { return size > 0 ? 0 : INT64_MIN + 1; }

    void judge() const {
      int64_t index = 0;
      std::memcpy(&index, found, sizeof(index));
      if (index == blank()) return;
      const EarlierStep step(place);
      fail("index ", index, " is out of range for size ", size);
    }
  };

  struct LoopCheck {
    const std::byte* found;
    Place place;

    void judge(const Driver& driver) const {
      LoopWatch watch;
      std::memcpy(&watch, found, sizeof(watch));
      if (watch.was_cut_short == 0) return;
      const EarlierStep step(place);
      driver.fail_here("is a software driver, and cannot run a loop of 65,535 turns");
    }
  };

  // While it lives, a failure names a step that was recorded before.
  class EarlierStep final : onnxconv::detail::Locator {
   public:
    explicit EarlierStep(const Place& place)
        : place_(place),
          before_(onnxconv::detail::exchange_locator(place.model.empty() ? nullptr : this)) {}
    EarlierStep(const EarlierStep&) = delete;
    EarlierStep& operator=(const EarlierStep&) = delete;
    ~EarlierStep() { onnxconv::detail::exchange_locator(before_); }

   private:
    Place place() const override { return place_; }

    Place place_;
    const Locator* before_;
  };

  struct Pending {
    /// The memory that nothing else may get until the commands have run.
    std::vector<std::shared_ptr<void>> leases;
    std::vector<Read> reads;
    std::vector<IndexCheck> checks;
    std::vector<LoopCheck> loops;
  };

  static Place running_step() {
    const onnxconv::detail::Locator* running = onnxconv::detail::exchange_locator(nullptr);
    onnxconv::detail::exchange_locator(running);
    return running != nullptr ? running->place() : Place{};
  }

  detail::Block stage(int64_t bytes) {
    detail::Block block = staging_.allocate(bytes);
    pending_.leases.push_back(block.lease);
    return block;
  }

  detail::Block place_parameters(const void* parameters, size_t size) {
    detail::Block block = parameters_.allocate(static_cast<int64_t>(size));
    pending_.leases.push_back(block.lease);
    std::memcpy(block.mapped, parameters, size);
    return block;
  }

  BufferRange use(const AnyView& tensor) {
    const detail::Block& block = *tensor.block_;
    if (block.driver != driver_.get()) fail("a tensor lies on another device than the context");
    if (!tensors_.has(block)) pending_.leases.push_back(block.lease);
    return tensor.range();
  }

  // A shader may load the last elements in a vector of 16 bytes.
  BufferRange padded(const AnyView& tensor) {
    BufferRange range = use(tensor);
    range.bytes = std::min(ceil_div(range.bytes, 16) * 16, tensor.room());
    return range;
  }

  Access bind(const AnyView& tensor, bool writes) {
    if (tensor.size() == 0) {
      detail::Block& placeholder = placeholders_[writes ? 1 : 0];
      if (placeholder.lease == nullptr) placeholder = parameters_.allocate(1);
      return {placeholder.range, writes};
    }
    const BufferRange range = padded(tensor);
    const int64_t limit = driver_->survey.limits.binding_bytes;
    if (range.bytes > limit) {
      driver_->fail_here("binds at most ", limit >> 20, " MB of a tensor, but one of the shape ",
                         tensor.shape(), " has ", ceil_div(range.bytes, 1 << 20), " MB");
    }
    return {range, writes};
  }

  std::shared_ptr<Driver> driver_;
  std::shared_ptr<Pipelines> pipelines_;
  Pool tensors_{driver_, tensor_memory};
  Pool staging_{driver_, staging_memory};
  Pool parameters_{driver_, parameter_memory};
  /// What is bound for an empty tensor, to be read and to be written.
  std::array<detail::Block, 2> placeholders_;
  Pending pending_;
  Commands commands_{*driver_};
  Stopwatch stopwatch_{*driver_, commands_};
  std::vector<Access> bindings_;
};

}  // namespace onnxconv::vulkan
