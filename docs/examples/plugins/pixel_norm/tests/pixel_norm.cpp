#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Between convolutions, both ops keep the channels last") {
  // The first filter swaps the two channels, and the second one adds them up.
  Model(17, R"(g (float[1, h, w, 2] image) => (float[1, h, w, 1] y)
                 <float[2, 2, 1, 1] swap = {0, 1, 1, 0}, float[1, 2, 1, 1] sum = {1, 10}> {
                 x = Transpose<perm = [0, 3, 1, 2]>(image)
                 swapped = Conv(x, swap)
                 even = com.example.PixelNorm(swapped)
                 small = com.example.Squash(even)
                 mixed = Conv(small, sum)
                 y = Transpose<perm = [0, 2, 3, 1]>(mixed)
               })")
      .also_without_rewrites()
      .omits("transpose(")
      .given({"float[1, 1, 2, 2] {3, -3, 1, 7}"})
      .gives({"float[1, 1, 2, 1] {4.5, 2.25}"});
}

TEST_CASE("A Transpose passes a Split on its way to PixelNorm and to its inverse") {
  Model(17, R"(g (float[n, h, w, 4] image) => (float[] y) {
                 x = Transpose<perm = [0, 3, 1, 2]>(image)
                 low, high = Split<axis = 1>(x)
                 even = com.example.PixelNorm(low)
                 y = Transpose<perm = [0, 2, 3, 1]>(even)
               })")
      .omits("transpose(");
}

TEST_CASE("In a float16 model, both ops run in float32 as their neighbours do") {
  Model(17, R"(g (float[n, 2] x) => (float[n, 2] y) <float16[2, 2] swap = {0, 15360, 15360, 0}> {
                 half = Cast<to = 10>(x)
                 swapped = MatMul(half, swap)
                 even = com.example.PixelNorm(swapped)
                 small = com.example.Squash(even)
                 y = Cast<to = 1>(small)
               })")
      .emits("custom::pixel_norm(ctx, std::move(dense)")
      .omits("cast<Float16>(ctx, std::move(dense")
      .omits("cast<Float16>(ctx, std::move(pixel_norm")
      .given({"float[1, 2] {1, 7}"})
      .gives({"float[1, 2] {0.5833333, 0.16666667}"});
}

TEST_CASE("On their own, they work on float16") {
  Model(17, R"(g (float16[n, 2] x) => (float16[n, 2] y) {
                 even = com.example.PixelNorm(x)
                 y = com.example.Squash(even)
               })")
      .given({"float16[1, 2] {3, -3}"})
      .gives({"float16[1, 2] {0.5, -0.5}"});
}
