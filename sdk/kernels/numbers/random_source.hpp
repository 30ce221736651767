// Random numbers that depend on a seed, the call and the element, but not on the threads.
#pragma once

#include <atomic>
#include <cstdint>

namespace onnxconv {

/// The SplitMix64 generator. Unlike the standard's, it can start anywhere at no cost, and gives the
/// same numbers with every library.
class RandomStream {
 public:
  explicit RandomStream(uint64_t state) : state_(state) {}

  /// An independent stream for each index.
  RandomStream branch(uint64_t index) const { return RandomStream(mix(state_ + index * step)); }

  /// In [0, 1).
  double uniform() {
    return static_cast<double>(static_cast<int64_t>(mix(state_ += step) >> 11)) * 0x1p-53;
  }

 private:
  static constexpr uint64_t step = 0x9e3779b97f4a7c15;

  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
};

/// The randomness of one step of a model. Each use gets new numbers, and threads may share it.
class RandomSource {
 public:
  /// Differs in each run of the program.
  RandomSource();
  /// Gives the same series of draws in each run of the program.
  explicit RandomSource(float seed);

  RandomStream draw() { return root_.branch(draws_.fetch_add(1, std::memory_order_relaxed)); }

 private:
  RandomStream root_;
  std::atomic<uint64_t> draws_ = 0;
};

}  // namespace onnxconv
