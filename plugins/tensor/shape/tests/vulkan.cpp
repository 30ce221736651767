#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Shape and Size read a device's tensor of unknown rank", "[vulkan]") {
  Model(15, R"(g (float[n] x, int64[r] shape) => (int64[] dims, int64[] size) {
                 y = Reshape(x, shape)
                 dims = Shape<start = 1>(y)
                 size = Size(y)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[24]", "int64[3] {2, -1, 4}"})
      .gives({"int64[2] {3, 4}", "int64 {24}"});
}
