#include <algorithm>
#include <cmath>
#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// Adds every pair of codes, and expects what the standard's three ops give in float32.
void expect_every_sum(const std::string& type, int lowest, const std::string& left,
                      const std::string& right, const std::string& result) {
  const int zero = lowest + 100;
  std::string firsts;
  std::string seconds;
  std::string sums;
  // Three more leave the last vector short.
  constexpr int count = 256 * 256 + 3;
  for (int i = 0; i < count; ++i) {
    const int a = lowest + i / 256 % 256;
    const int b = lowest + i % 256;
    // Volatile, so that no compiler fuses a product with the sum.
    const volatile float x = static_cast<float>(a - zero) * std::stof(left);
    const volatile float y = static_cast<float>(b - zero - 31) * std::stof(right);
    const auto steps = static_cast<int>(std::nearbyint((x + y) / std::stof(result)));
    const char* const comma = i > 0 ? "," : "";
    firsts += comma + std::to_string(a);
    seconds += comma + std::to_string(b);
    sums += comma + std::to_string(std::clamp(steps + zero, lowest, lowest + 255));
  }
  const std::string shape = type + "[" + std::to_string(count) + "] {";
  Model(17, "g (" + type + "[n] a, " + type + "[n] b) => (" + type + "[] y) <float s = {" + left +
                "}, float t = {" + right + "}, float u = {" + result + "}, " + type + " z = {" +
                std::to_string(zero) + "}, " + type + " o = {" + std::to_string(zero + 31) + R"(}> {
              first = DequantizeLinear(a, s, z)
              second = DequantizeLinear(b, t, o)
              sum = Add(first, second)
              y = QuantizeLinear(sum, u, z)
            })")
      .emits("quantized_add<")
      .given({shape + firsts + "}", shape + seconds + "}"})
      .gives({shape + sums + "}"});
}

}  // namespace

TEST_CASE("A sum of codes rounds as the file's ops do, also next to a half") {
  expect_every_sum("uint8", 0, "0.1", "0.3", "0.2");
  expect_every_sum("int8", -128, "0.0173", "0.0231", "0.0314");
  expect_every_sum("int8", -128, "0.31", "0.295", "0.01");
  expect_every_sum("uint8", 0, "7.7", "0.01", "0.02");
}
