#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Resize has every mode on the device", "[vulkan]") {
  Model model(19, R"(g (float[n, c, h, w] x, uint8[n, c, h, w] u, int64[4] sizes)
                     => (float[] near, uint8[] codes, float[] line, float[] cube, float[] soft) {
                       near = Resize(x, "", "", sizes)
                       codes = Resize<coordinate_transformation_mode = "asymmetric",
                                      nearest_mode = "floor">(u, "", "", sizes)
                       line = Resize<mode = "linear",
                                     coordinate_transformation_mode = "align_corners">(
                           x, "", "", sizes)
                       cube = Resize<mode = "cubic", exclude_outside = 1>(x, "", "", sizes)
                       soft = Resize<mode = "linear", antialias = 1>(x, "", "", sizes)
                     })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  for (const std::string sizes : {"22, 34", "4, 5", "30, 7", "11, 17"}) {
    model
        .given({"float[2, 3, 11, 17]", "uint8[2, 3, 11, 17] in [0, 255]",
                "int64[4] {2, 3, " + sizes + "}"})
        .matches_reference();
  }
}

TEST_CASE("Resize crops on the device, with the channels last", "[vulkan]") {
  Model(19, R"(g (float[1, h, w, c] x, float[4] roi) => (float[] near, float[] line)
               <int64[2] sizes = {7, 9}> {
                 near = Resize<axes = [1, 2], coordinate_transformation_mode = "tf_crop_and_resize",
                               extrapolation_value = 5.0>(x, roi, "", sizes)
                 line = Resize<axes = [1, 2], coordinate_transformation_mode = "tf_crop_and_resize",
                               extrapolation_value = 5.0, mode = "linear">(x, roi, "", sizes)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[1, 10, 12, 8]", "float[4] {0.13, -0.21, 1.3, 0.87}"})
      .matches_reference();
}
