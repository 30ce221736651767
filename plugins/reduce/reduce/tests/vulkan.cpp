#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("The device reduces floats and integers over any axes", "[vulkan]") {
  Model model(18, R"(g (float[a, b, c] x, int32[a, b, c] n, int64[k] axes)
      => (float[] mean, float[] high, float[] l1, float[] l2, float[] soft, float[] logged,
          int32[] count, int32[] low, int32[] middle) {
        mean = ReduceMean<keepdims = 0>(x, axes)
        high = ReduceMax(x, axes)
        l1 = ReduceL1(x, axes)
        l2 = ReduceL2(x, axes)
        soft = ReduceLogSumExp(x, axes)
        logged = ReduceLogSum(x, axes)
        count = ReduceSum(n, axes)
        low = ReduceMin(n, axes)
        middle = ReduceMean(n, axes)
      })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  for (const char* axes : {"int64[1] {-1}", "int64[1] {1}", "int64[2] {0, 2}", "int64[0] {}"}) {
    // The larger shapes have lines of several pieces, dense and not.
    for (const std::string shape : {"[2, 1, 5]", "[2, 601, 37]", "[1, 2, 17001]"}) {
      model.given({"float" + shape + " in [0.5, 2]", "int32" + shape + " in [-99, 50]", axes})
          .matches_reference();
    }
  }
  model.given({"float[1, 1, 1]", "int32[1, 1, 1]", "int64[1] {3}"}).fails("out of range");
}

TEST_CASE("The device finds extremes among ties, NaN and nothing", "[vulkan]") {
  Model(
      20,
      R"(g (float[a, b] x, int64[c, d] n) => (int64[] first, int64[] last, float[] high, int64[] i)
               <int64[1] axes = {1}> {
                 first = ArgMax<axis = 1, keepdims = 0>(x)
                 last = ArgMin<axis = 1, keepdims = 0, select_last_index = 1>(x)
                 high = ReduceMax<keepdims = 0>(x, axes)
                 i = ArgMax<axis = 0, keepdims = 0>(n)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[2, 4] {1, 3, 3, 1, 5, nan, 9, 0}", "int64[2, 2] {1, 7, 2, 7}"})
      .gives({"int64[2] {1, 1}", "int64[2] {3, 1}", "float[2] {3, nan}", "int64[2] {1, 0}"})
      .given({"float[3, 17001]", "int64[700, 35] in [0, 999]"})
      .matches_reference()
      .given({"float[0, 3]", "int64[2, 0]"})
      .gives({"int64[0] {}", "int64[0] {}", "float[0] {}", "int64[0] {}"})
      .given({"float[2, 0]", "int64[2, 1]"})
      .fails("no element to choose");
}
