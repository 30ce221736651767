// Without VNNI, the sizes of the codes choose among several ways to multiply. Weights are uint8,
// with which ONNX Runtime's sums do not saturate either.
#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

std::string codes(const char* shape, int low, int high) {
  return std::string("uint8") + shape + " in [" + std::to_string(low) + ", " +
         std::to_string(high) + "]";
}

}  // namespace

TEST_CASE("Sums of bytes are exact whatever the sizes of the codes") {
  // The first columns choose the method, and the last row and the later columns may defy it.
  Model model(17, R"(g (uint8[m, k] rows, uint8[1, k] last, uint8[k, 64] first, uint8[k, 43] later)
                     => (int32[] y) <uint8 zx = {3}, uint8 zw = {128}> {
                       x = Concat<axis = 0>(rows, last)
                       w = Concat<axis = 1>(first, later)
                       y = MatMulInteger(x, w, zx, zw)
                     })");
  for (const int input : {9, 128, 255}) {
    for (const int weight : {3, 40, 70, 127}) {
      model
          .given({codes("[52, 1101]", 0, input), codes("[1, 1101]", 0, input),
                  codes("[1101, 64]", 127 - weight, 128 + weight), codes("[1101, 43]", 0, 255)})
          .matches_reference();
    }
  }
  // Inputs around a zero point in the middle are lowered first.
  model
      .given({codes("[52, 70]", 100, 220), codes("[1, 70]", 1, 255), codes("[70, 64]", 0, 255),
              codes("[70, 43]", 0, 255)})
      .matches_reference();
  // Every sum is at its bound, on either side of what 16 bits hold in one step and in two.
  for (const int weight : {0, 63, 64, 95, 96, 160, 161, 192, 193, 255}) {
    for (const int input : {128, 129, 255}) {
      model
          .given({codes("[12, 70]", 0, 1), codes("[1, 70]", input, input),
                  codes("[70, 64]", weight, weight), codes("[70, 43]", 255 - weight, 255 - weight)})
          .matches_reference();
    }
  }
}

TEST_CASE("A convolution of bytes is exact where its padding holds its largest code") {
  Model model(17, R"(g (uint8[n, 6, h, w] x, uint8[32, 6, 3, 3] dense, uint8[32, 3, 2, 3] halves)
                     => (int32[] y, int32[] z) <uint8 zx = {255}, uint8 zw = {128}> {
                       y = ConvInteger<pads = [1, 1, 1, 1]>(x, dense, zx, zw)
                       z = ConvInteger<group = 2, pads = [0, 1, 2, 1]>(x, halves, zx, zw)
                     })");
  for (const int low : {0, 120, 220}) {
    model
        .given({codes("[2, 6, 9, 5]", 0, 7), codes("[32, 6, 3, 3]", low, low + 35),
                codes("[32, 3, 2, 3]", low, low + 35)})
        .matches_reference();
  }
}
