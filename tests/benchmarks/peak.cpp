// Prints the GFLOP/s of one core that does nothing but multiply and add vectors of floats.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "onnxconv/runtime/simd.hpp"

namespace {

using onnxconv::simd::Floats;

constexpr int chains = onnxconv::simd::registers * 3 / 4;
constexpr int steps = 1'000'000;

double measure() {
  static volatile float unknown = 0.5F;
  const Floats factor = unknown;
  std::array<Floats, chains> sums;
  for (Floats& sum : sums) {
    sum = unknown;
  }
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 32
    for (Floats& sum : sums) {
      sum = multiply_add(sum, factor, factor);
    }
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
#pragma GCC unroll 32
  for (const Floats sum : sums) {
    unknown = sum_of_lanes(sum) / (2 * Floats::size);
  }
  return 2e-9 * steps * chains * Floats::size / time.count();
}

}  // namespace

int main() {
  std::array<double, 21> rates;
  std::generate(rates.begin(), rates.end(), measure);
  std::sort(rates.begin(), rates.end());
  std::printf("%g\n", rates[rates.size() * 9 / 10]);
}
