#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("The device carries running sums from piece to piece", "[vulkan]") {
  Model model(14, R"(g (float[a, b] x, int32[a, b] n, int64 axis) => (float[] y, int32[] z) {
                       y = CumSum(x, axis)
                       z = CumSum<exclusive = 1, reverse = 1>(n, axis)
                     })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  for (const char* axis : {"int64 {0}", "int64 {-1}"}) {
    for (const std::string shape : {"[3, 5]", "[257, 530]", "[0, 3]"}) {
      model.given({"float" + shape + " in [0, 1]", "int32" + shape + " in [-9, 9]", axis})
          .matches_reference();
    }
  }
}
