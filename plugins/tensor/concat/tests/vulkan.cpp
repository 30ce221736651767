#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Concat joins runs of each alignment on the device", "[vulkan]") {
  Model model(13, R"(g (uint8[b, m] x, uint8[c, n] z) => (uint8[] y) {
                       y = Concat<axis = 1>(x, z, x)
                     })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  for (const std::string length : {"0", "1", "2", "4", "8", "48", "301"}) {
    model.given({"uint8[37, 16] in [0, 255]", "uint8[37, " + length + "] in [0, 255]"})
        .matches_reference();
  }
  model.given({"uint8[1, 5]", "uint8[1, 3]"}).matches_reference();
  model.given({"uint8[2, 5]", "uint8[3, 5]"}).fails("cannot concat");
}

TEST_CASE("A cache grows on the device", "[vulkan]") {
  Model(13, R"(g (float[h, n, 4] past, float[h, m, 4] fresh) => (float[] present) {
                 present = Concat<axis = 1>(past, fresh)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("append(")
      .given({"float[3, 70, 4]", "float[3, 1, 4]"})
      .matches_reference()
      .given({"float[1, 70, 4]", "float[1, 2, 4]"})
      .matches_reference()
      .given({"float[3, 0, 4]", "float[3, 5, 4]"})
      .matches_reference();
}
