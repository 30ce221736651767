#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Resize takes sizes at run time, in every mode and on every grid") {
  Model model(19, R"(g (float[n, 2, h, w] x, int64[4] s)
      => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f, float[] i, float[] j) {
        a = Resize(x, , , s)
        b = Resize<nearest_mode = "floor", coordinate_transformation_mode = "asymmetric">(x, , , s)
        c = Resize<nearest_mode = "ceil", coordinate_transformation_mode = "align_corners">(x, , , s)
        d = Resize<mode = "linear">(x, , , s)
        e = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(x, , , s)
        f = Resize<mode = "cubic", coordinate_transformation_mode = "pytorch_half_pixel">(x, , , s)
        i = Resize<mode = "cubic", cubic_coeff_a = -0.5, exclude_outside = 1>(x, , , s)
        j = Resize<mode = "linear", antialias = 1, exclude_outside = 1>(x, , , s)
      })");
  for (const char* sizes : {"int64[4] {1, 2, 18, 46}", "int64[4] {1, 2, 4, 31}",
                            "int64[4] {1, 2, 13, 1}", "int64[4] {1, 2, 9, 7}"}) {
    model.given({"float[1, 2, 9, 23]", sizes}).matches_reference();
  }
  model.given({"float[1, 2, 1, 2]", "int64[4] {1, 2, 3, 5}"}).matches_reference();
  model.given({"float[1, 2, 1, 1]", "int64[4] {1, 2, -1, 1}"}).fails("cannot resize to");
  model.given({"float[1, 2, 0, 1] {}", "int64[4] {1, 2, 1, 1}"}).fails("cannot resize [");
}

TEST_CASE("Constant scales and symbolic sizes give symbolic dims") {
  Model(19, R"(g (float[n, 3, h, w] x, float[p, q] like) => (float[] a, float[] b, float[] c)
               <float[4] twice = {1, 1, 2, 3}, float[2] odd = {0.7, 1.5}, float[0] none = {}> {
                 a = Resize(x, none, twice)
                 b = Resize<axes = [2, 3], mode = "linear">(x, , odd)
                 sizes = Shape(like)
                 c = Resize<axes = [3, 2]>(x, none, none, sizes)
               })")
      .emits("resize_nearest(ctx, x, {.scales = {1, 1, 2, 3}})")
      .given({"float[2, 3, 10, 5]", "float[4, 7]"})
      .matches_reference();
  Model(18,
        "g (float[n, h] x) => (float[] y) <float[1] s = {2}> { y = Resize<axes = [-1]>(x, , s) }")
      .infers({"float[n, 2 * h]"});
}

TEST_CASE("Resize keeps the aspect ratio, crops, and takes scales at run time") {
  Model(19, R"(g (float[h, w] x, float[k] scales, int64[m] sizes, float[4] roi)
               => (float[] fit, float[] near, float[] smooth) <int64[2] three = {1, 3}> {
        fit = Resize<keep_aspect_ratio_policy = "not_larger">(x, , scales, sizes)
        near = Resize<coordinate_transformation_mode = "tf_crop_and_resize",
                      extrapolation_value = 9.0>(x, roi, , three)
        smooth = Resize<coordinate_transformation_mode = "tf_crop_and_resize", mode = "linear",
                        extrapolation_value = 9.0>(x, roi, , three)
      })")
      .given(
          {"float[1, 2] {0, 4}", "float[0] {}", "int64[2] {2, 9}", "float[4] {0, 0.25, 1, 1.25}"})
      .gives({"float[2, 4] {0, 0, 4, 4, 0, 0, 4, 4}", "float[1, 3] {0, 4, 9}",
              "float[1, 3] {1, 3, 9}"})
      .given({"float[1, 2] {0, 4}", "float[2] {1, 0.25}", "int64[0] {}", "float[4] {0, 1, 1, 0}"})
      .gives({"float[1, 0] {}", "float[1, 3] {4, 0, 0}", "float[1, 3] {4, 2, 0}"})
      .given({"float[1, 2]", "float[2] {1, nan}", "int64[0] {}", "float[4]"})
      .fails("is not positive")
      .given({"float[1, 2]", "float[2] {1, 1}", "int64[2] {1, 1}", "float[4]"})
      .fails("either scales or sizes");
}

TEST_CASE("Resize copies strings and large integers, and rounds what it interpolates") {
  Model(13, R"(g (string[2] s, int64[2] big, uint8[2] bytes) => (string[] a, int64[] b, uint8[] c)
               <float[1] twice = {2}> {
                 a = Resize(s, , twice)
                 b = Resize(big, , twice)
                 c = Resize<mode = "cubic">(bytes, , twice)
               })")
      .given({R"(string[2] {"a", "b"})", "int64[2] {9007199254740993, 1}", "uint8[2] {0, 255}"})
      .gives({R"(string[4] {"a", "a", "b", "b"})",
              "int64[4] {9007199254740993, 9007199254740993, 1, 1}", "uint8[4] {0, 58, 197, 255}"});
}

TEST_CASE("The old forms keep their own grid and rounding, in either layout") {
  Model(10, R"(g (float[n, h, w, 19] last) => (float[] y, float[] z)
               <float[4] s = {1, 1, 0.6, 2.5}> {
                 x = Transpose<perm = [0, 3, 1, 2]>(last)
                 near = Resize(x, s)
                 smooth = Resize<mode = "linear">(x, s)
                 y = Transpose<perm = [0, 2, 3, 1]>(near)
                 z = Transpose<perm = [0, 2, 3, 1]>(smooth)
               })")
      .also_without_rewrites()
      .omits("transpose(")
      .given({"float[2, 8, 3, 19]"})
      .matches_reference();
  Model(
      7,
      R"(g (float[1, 2] x) => (float[] y) { y = Upsample<mode = "linear", scales = [1.0, 2.0]>(x) })")
      .given({"float[1, 2] {2, 4}"})
      .gives({"float[1, 4] {2, 3, 4, 4}"});
  Model(1, R"(g (float[1, 1, 2, 2] x) => (float[] y) {
                y = Upsample<height_scale = 2.0, width_scale = 3.0>(x)
              })")
      .infers({"float[1, 1, 4, 6]"});
}

TEST_CASE(
    "Resize passes a Transpose with sizes that arrive at run time, unless it gives an output") {
  Model(13, R"(g (float[1, h, w, 3] last, int64[4] s) => (float[] y, float[] z) {
                 x = Transpose<perm = [0, 3, 1, 2]>(last)
                 near = Resize(x, , , s)
                 y = Transpose<perm = [0, 2, 3, 1]>(near)
                 z = Resize<mode = "linear">(x, , , s)
               })")
      .also_without_rewrites()
      .emits(".axes = {0, 3, 1, 2}")
      .emits(".sizes = to_ints(s)})")
      .given({"float[1, 4, 5, 3]", "int64[4] {1, 3, 7, 3}"})
      .matches_reference();
}

TEST_CASE("Resize refuses parameters that do not fit") {
  Model(13, "g (float[2] x) => (float[] y) { y = Resize(x) }").refused("neither scales nor sizes");
  Model(13, "g (float[2] x, float[1] s, int64[1] t) => (float[] y) { y = Resize(x, , s, t) }")
      .refused("both scales and sizes");
  Model(13, "g (float[2] x, float[2] s) => (float[] y) { y = Resize(x, , s) }")
      .refused("scales and axes");
  Model(13, "g (float[2] x) => (float[] y) <float[1] s = {0}> { y = Resize(x, , s) }")
      .refused("positive");
  Model(13, R"(g (bool[2] x, float[1] s) => (bool[] y) { y = Resize<mode = "linear">(x, , s) })")
      .refused("cannot interpolate");
}

TEST_CASE("A Transpose stays before a Resize that gives an output") {
  Model(13, R"(g (float[n, h, w, 3] last) => (float[] y) <float[4] s = {1, 1, 2, 2}> {
                 x = Transpose<perm = [0, 3, 1, 2]>(last)
                 y = Resize(x, , s)
               })")
      .emits("resize_nearest(ctx, std::move(x), ");
}

TEST_CASE("A NaN reaches only the results whose window holds it") {
  Model(18, R"(g (float[1, n] x, float[2] scales) => (float[] smooth, float[] cubic) {
                 smooth = Resize<mode = "linear", antialias = 1>(x, "", scales)
                 cubic = Resize<mode = "cubic">(x, "", scales)
               })")
      .given({"float[1, 12] {1, 2, 3, nan, 5, 6, 7, 8, 9, 10, 11, 12}", "float[2] {1, 0.4}"})
      .matches_reference()
      .given({"float[1, 8] {1, 2, 3, nan, 5, 6, 7, 8}", "float[2] {1, 0.8}"})
      .matches_reference();
}
