#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("RoiAlign pools regions that lie inside, across and outside the image") {
  Model(16, R"(g (float[n, c, h, w] x, float[r, 4] boxes, int64[r] images)
                 => (float[] adaptive, float[] fixed, float[] largest) {
                 adaptive = RoiAlign<output_height = 2, output_width = 3>(x, boxes, images)
                 fixed = RoiAlign<output_height = 3, sampling_ratio = 2, spatial_scale = 0.5,
                     coordinate_transformation_mode = "output_half_pixel">(x, boxes, images)
                 largest = RoiAlign<mode = "max", output_width = 2>(x, boxes, images)
               })")
      .infers({"float[r, c, 2, 3]", "float[r, c, 3, 1]", "float[r, c, 1, 2]"})
      .given({"float[2, 3, 9, 11]",
              "float[4, 4] {1.2, 0.7, 8.1, 6.6,  -3, -2, 14, 12,  30, 30, 40, 40,  2, 2, 2, 2}",
              "int64[4] {1, 0, 1, 0}"})
      .matches_reference()
      .given({"float[1, 1, 2, 2]", "float[0, 4] {}", "int64[0] {}"})
      .gives({"float[0, 1, 2, 3] {}", "float[0, 1, 3, 1] {}", "float[0, 1, 1, 2] {}"})
      .given({"float[1, 1, 2, 2]", "float[1, 4] {0, 0, 1, 1}", "int64[1] {1}"})
      .fails("batch index 1")
      .given({"float[1, 1, 2, 2]", "float[1, 4] {0, 0, inf, 1}", "int64[1] {0}"})
      .fails("too large");
}

TEST_CASE("RoiAlign does not shift by half a pixel before opset 16") {
  Model(10, R"(g (float[1, 1, h, w] x, float[r, 4] boxes, int64[r] images) => (float[] y) {
                 y = RoiAlign(x, boxes, images)
               })")
      .emits(".half_pixel = false")
      // The one sample lies midway between the four pixels. A shift would put it on the first.
      .given({"float[1, 1, 2, 2] {1, 2, 3, 4}", "float[1, 4] {0, 0, 1, 1}", "int64[1] {0}"})
      .gives({"float[1, 1, 1, 1] {2.5}"})
      .given({"float[1, 1, 9, 11]", "float[2, 4] {1.2, 0.7, 8.1, 6.6,  2, 2, 2.5, 2.25}",
              "int64[2] {0, 0}"})
      .matches_reference();
}

TEST_CASE("MaxRoiPool takes the largest pixel of each bin") {
  Model(13, R"(g (float[n, c, h, w] x, float[r, 5] boxes) => (float[] y) {
                 y = MaxRoiPool<pooled_shape = [2, 3], spatial_scale = 0.5>(x, boxes)
               })")
      .infers({"float[r, c, 2, 3]"})
      .given({"float[2, 3, 9, 11]",
              "float[3, 5] {1, 1.2, 3, 15, 13,  0, -9, -4, 40, 12,  1, 50, 50, 60, 60}"})
      .matches_reference()
      .given({"float[1, 1, 2, 2]", "float[1, 5] {nan, 0, 0, 1, 1}"})
      .fails("batch index");
  Model(13, R"(g (float[1, 1, 2, 2] x, float[1, 4] b) => (float[] y) {
                 y = MaxRoiPool<pooled_shape = [1, 1]>(x, b)
               })")
      .refused("4 numbers, not 5");
}

TEST_CASE("NonMaxSuppression takes its limits at run time") {
  Model(11,
        R"(g (float[b, n, 4] boxes, float[b, c, m] scores, int64[1] most, float iou, float least)
                 => (int64[] corners, int64[] centres, int64[] none) {
                 corners = NonMaxSuppression(boxes, scores, most, iou, least)
                 centres = NonMaxSuppression<center_point_box = 1>(boxes, scores, most, iou)
                 none = NonMaxSuppression(boxes, scores)
               })")
      .given({"float[2, 60, 4] in [0, 1]", "float[2, 3, 60]", "int64[1] {9223372036854775807}",
              "float {0.3}", "float {0.1}"})
      .matches_reference()
      .given({"float[1, 3, 4] {1, 1, 2, 2,  1, 1, 2, 2,  9, 9, 8, 8}", "float[1, 1, 3] {1, 1, 0}",
              "int64[1] {2}", "float {0.5}", "float {0}"})
      .gives({"int64[1, 3] {0, 0, 0}", "int64[2, 3] {0, 0, 0, 0, 0, 2}", "int64[0, 3] {}"})
      .given({"float[1, 0, 4] {}", "float[1, 2, 0] {}", "int64[1] {2}", "float {0.5}", "float {0}"})
      .gives({"int64[0, 3] {}", "int64[0, 3] {}", "int64[0, 3] {}"})
      .given({"float[1, 2, 4]", "float[1, 1, 3]", "int64[1] {2}", "float {0.5}", "float {0}"})
      .fails("cannot match");
}

TEST_CASE("RoiAlign pools many channels side by side, unless the image is large") {
  Model(16, R"(g (float[n, c, h, w] x, float[r, 4] boxes, int64[r] images) => (float[] y) {
                 y = RoiAlign<output_height = 2, output_width = 3>(x, boxes, images)
               })")
      .given({"float[2, 19, 6, 7]", "float[2, 4] {0, 1, 5, 6, 2, 0.5, 8, 4}", "int64[2] {1, 0}"})
      .matches_reference()
      .given({"float[1, 9, 30, 30]", "float[1, 4] {3, 1, 25, 16}", "int64[1] {0}"})
      .matches_reference();
}

TEST_CASE("NonMaxSuppression keeps the same boxes among thousands") {
  Model(17,
        R"(g (float[1, n, 2] centers, float[1, n, 2] sizes, float[1, c, n] scores, int64[1] most,
                  float[1] overlap) => (int64[] y) {
                 boxes = Concat<axis = 2>(centers, sizes)
                 y = NonMaxSuppression<center_point_box = 1>(boxes, scores, most, overlap)
               })")
      .given({"float[1, 4000, 2] in [0, 300]", "float[1, 4000, 2] in [1, 40]", "float[1, 2, 4000]",
              "int64[1] {100000}", "float[1] {0.3}"})
      .matches_reference()
      .given({"float[1, 3000, 2] in [-50, 50]", "float[1, 3000, 2] in [0, 9]", "float[1, 1, 3000]",
              "int64[1] {150}", "float[1] {0}"})
      .matches_reference();
}
