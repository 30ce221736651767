// The digit classifier without a heap, threads, files or exceptions. Its exit status is the digit.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "digits.hpp"

namespace {

// `onnxconv bench` prints the size that suffices.
std::array<std::byte, BUFFER_BYTES> buffer;

constexpr std::array<float, 64> one{
    0, 0, 0, 1, 1, 0, 0, 0,  //
    0, 0, 0, 1, 1, 0, 0, 0,  //
    0, 0, 1, 1, 1, 0, 0, 0,  //
    0, 0, 1, 1, 1, 0, 0, 0,  //
    0, 0, 0, 1, 1, 0, 0, 0,  //
    0, 0, 0, 1, 1, 0, 0, 0,  //
    0, 0, 0, 1, 1, 0, 0, 0,  //
    0, 0, 0, 1, 1, 0, 0, 0,
};

}  // namespace

void onnxconv::report_failure(const char* /*message*/) { std::_Exit(100); }

int main() {
  using onnxconv::models::Digits;
  onnxconv::Context ctx(buffer);
  const Digits model(ctx, Digits::embedded_weights());
  const auto odds = model.forward(ctx, onnxconv::View<float>(one, {1, 1, 8, 8}));
  return static_cast<int>(std::max_element(odds.begin(), odds.end()) - odds.begin());
}
