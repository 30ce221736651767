#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// Pools the value x in many ways, after `prologue`.
std::string image_pools(const std::string& input, const std::string& prologue) {
  return "g (" + input + R"() => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f,
                                  float[] i, float[] j, float[] k) {)" +
         prologue + R"(
    a = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(x)
    b = MaxPool<kernel_shape = [6, 2], dilations = [1, 3], strides = [3, 2], pads = [2, 1, 0, 1],
                ceil_mode = 1>(x)
    c = AveragePool<kernel_shape = [3, 2], auto_pad = "SAME_LOWER", strides = [2, 1]>(x)
    d = AveragePool<kernel_shape = [3, 4], strides = [2, 3], pads = [1, 2, 1, 1], ceil_mode = 1,
                    count_include_pad = 1>(x)
    e = AveragePool<kernel_shape = [2, 3], strides = [1, 20], pads = [0, 1, 1, 2]>(x)
    f = LpPool<kernel_shape = [2, 2], p = 3, auto_pad = "SAME_UPPER">(x)
    i = GlobalAveragePool(x)
    j = GlobalMaxPool(x)
    k = GlobalLpPool(x)
  })";
}

}  // namespace

TEST_CASE("Pooling strides, pads, dilates and rounds up over two axes") {
  Model model(19, image_pools("float[n, 3, h, w] x", ""));
  for (const char* x : {"float[1, 3, 4, 3]", "float[2, 3, 9, 8]", "float[1, 3, 32, 67]"}) {
    model.given({x}).matches_reference();
  }
  model.given({"float[1, 3, 0, 4]"}).fails("exceeds");
}

TEST_CASE("Pooling of many narrow planes gives the same") {
  Model(19, image_pools("float[2, 19, 9, 11] x", ""))
      .given({"float[2, 19, 9, 11]"})
      .matches_reference();
}

TEST_CASE("Pooling keeps the channels last") {
  Model model(19,
              image_pools("float[n, h, w, ch] last", "x = Transpose<perm = [0, 3, 1, 2]>(last)"));
  model.also_without_rewrites().emits(".channels_last = true").omits("global_");
  for (const char* x : {"float[1, 4, 3, 1]", "float[2, 9, 8, 5]", "float[1, 12, 23, 70]"}) {
    model.given({x}).matches_reference();
  }
}

TEST_CASE("Pooling leaves a Transpose that is not to channels last, or that indices depend on") {
  Model(13, R"(g (float[1, 4, 5, 6] x) => (float[] y, float[] z, int64[] i) {
                 swapped = Transpose<perm = [0, 3, 2, 1]>(x)
                 y = MaxPool<kernel_shape = [2, 3]>(swapped)
                 first = Transpose<perm = [0, 3, 1, 2]>(x)
                 z, i = MaxPool<kernel_shape = [2, 3]>(first)
               })")
      .omits(".channels_last");
}

TEST_CASE("Pooling works on one and three axes, and on other types") {
  Model(19, R"(g (double[n, 2, w] line, float[1, 2, 5, 6, 7] cube, int8[1, 1, 3, 4] bytes)
               => (double[] a, float[] b, float[] c, int8[] d) {
                 a = MaxPool<kernel_shape = [3], strides = [2], pads = [1, 0]>(line)
                 b = MaxPool<kernel_shape = [2, 3, 2], strides = [2, 1, 3], ceil_mode = 1>(cube)
                 c = AveragePool<kernel_shape = [3, 3, 2], dilations = [2, 1, 2],
                                 pads = [1, 1, 0, 2, 0, 1]>(cube)
                 d = MaxPool<kernel_shape = [2, 2], pads = [1, 1, 1, 1]>(bytes)
               })")
      .given({"double[2, 2, 11]", "float[1, 2, 5, 6, 7]", "int8[1, 1, 3, 4] in [-128, -1]"})
      .matches_reference()
      .given({"double[0, 2, 4] {}", "float[1, 2, 5, 6, 7]", "int8[1, 1, 3, 4]"})
      .matches_reference();
}

TEST_CASE("A window starts on the input, and a NaN in it comes through") {
  Model(13, R"(g (float[1, 1, n] x) => (float[] y, float[] z, int64[] i) {
                 y = MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x)
                 z, i = MaxPool<kernel_shape = [2]>(x)
               })")
      .given({"float[1, 1, 5] {-inf, nan, 1, 3, 3}"})
      .gives({"float[1, 1, 3] {-inf, nan, 3}", "float[1, 1, 4] {nan, nan, 3, 3}",
              "int64[1, 1, 4] {1, 1, 3, 3}"});
}

TEST_CASE("MaxUnpool puts back what MaxPool found") {
  Model(13, R"(g (float[n, 2, h, w] x) => (int64[] i, int64[] columns, float[] back) {
                 y, i = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
                 z, columns = MaxPool<kernel_shape = [3, 2], pads = [1, 0, 1, 1], storage_order = 1>(x)
                 shape = Shape(x)
                 back = MaxUnpool<kernel_shape = [2, 2], strides = [2, 2]>(y, i, shape)
               })")
      .given({"float[2, 2, 4, 6]"})
      .matches_reference()
      .given({"float[2, 2, 5, 7]"})
      .matches_reference();
  Model(13, R"(g (float[1, 1, n] x, int64[1, 1, m] i) => (float[] y) {
                 y = MaxUnpool<kernel_shape = [2], strides = [2]>(x, i)
               })")
      .infers({"float[1, 1, 2 * n]"})
      .given({"float[1, 1, 2] {5, 6}", "int64[1, 1, 2] {1, 2}"})
      .gives({"float[1, 1, 4] {0, 5, 6, 0}"})
      .given({"float[1, 1, 1] {5}", "int64[1, 1, 1] {2}"})
      .fails("index 2 is out of range")
      .given({"float[1, 1, 1] {5}", "int64[1, 1, 2] {0, 1}"})
      .fails("cannot unpool");
}

TEST_CASE("Pooling refuses windows that do not fit") {
  Model(13, "g (float[1, 1, 2] x) => (float[] y) { y = MaxPool<kernel_shape = [4]>(x) }")
      .refused("exceeds");
  Model(13, "g (float[1, 1, 4] x) => (float[] y) { y = MaxPool<kernel_shape = [2, 2]>(x) }")
      .refused("spatial axes");
  Model(13, "g (float[1, 1, 4] x) => (float[] y) { y = AveragePool(x) }").refused("kernel_shape");
  Model(13, "g (float[1, 1, 4] x) => (float[] y) { y = GlobalLpPool<p = 0>(x) }")
      .refused("positive");
}

TEST_CASE("A global pool for which there is no reduction stays after its Transpose") {
  Model(13, R"(g (float[1, 4, 5, 6] last) => (float[] y) {
                 x = Transpose<perm = [0, 3, 1, 2]>(last)
                 y = GlobalLpPool<p = 3>(x)
               })")
      .emits("global_lp_pool(");
}

TEST_CASE("Rows go in batches, across the edges of planes and images") {
  Model(19, R"(g (float[n, c, d, h, w] x) => (float[] a, float[] b, float[] m, int64[] i) {
                 a = AveragePool<kernel_shape = [2, 3, 2], strides = [1, 2, 2],
                                 pads = [1, 1, 0, 0, 1, 1], count_include_pad = 1>(x)
                 b = MaxPool<kernel_shape = [3, 5, 5], pads = [1, 2, 2, 1, 2, 2]>(x)
                 m, i = MaxPool<kernel_shape = [2, 2, 3], strides = [2, 1, 2]>(x)
               })")
      .given({"float[2, 3, 4, 5, 71]"})
      .matches_reference()
      .given({"float[1, 1, 2, 11, 3]"})
      .matches_reference();
}

TEST_CASE("A window may overhang its input by less than a stride") {
  for (const int opset : {12, 19}) {
    Model(opset, R"(g (float[n, 5, h, w] x) => (float[] most, float[] mean, float[] padded) {
                      most = MaxPool<kernel_shape = [3, 2], strides = [3, 2]>(x)
                      mean = AveragePool<kernel_shape = [3, 2], strides = [3, 2]>(x)
                      padded = AveragePool<kernel_shape = [3, 2], strides = [3, 2],
                          count_include_pad = 1>(x)
                    })")
        .given({"float[2, 5, 2, 9]"})
        .matches_reference()
        .given({"float[1, 5, 1, 1]"})
        .matches_reference()
        .given({"float[1, 5, 7, 4]"})
        .matches_reference();
  }
}

TEST_CASE("A window overhangs just so between convolutions") {
  Model(12, R"(g (float[n, 8, h, w] x, float[8, 8, 1, 1] k) => (float[] y, float[] z) {
                 c = Conv(x, k)
                 mean = AveragePool<kernel_shape = [3, 2], strides = [3, 2], count_include_pad = 1>(c)
                 most = MaxPool<kernel_shape = [3, 2], strides = [3, 2]>(c)
                 y = Conv(mean, k)
                 z = Conv(most, k)
               })")
      .with_weights({"k = float[8, 8, 1, 1]"})
      .emits(".count_overhang = true, .channels_last = true")
      .given({"float[2, 8, 2, 9]"})
      .matches_reference()
      .given({"float[1, 8, 1, 1]"})
      .matches_reference();
}

TEST_CASE("A window that overhangs by a stride gives nothing, and by two it fails") {
  Model(19, "g (float[1, 1, w] x) => (float[] y) { y = MaxPool<kernel_shape = [4]>(x) }")
      .given({"float[1, 1, 3]"})
      .gives({"float[1, 1, 0] {}"})
      .given({"float[1, 1, 2]"})
      .fails("a window of 4 exceeds");
}

// The expected values are PyTorch's. ONNX Runtime 1.26 divides by the whole window at opset 12.
TEST_CASE("What ceil_mode adds past the pads is not counted in a mean") {
  Model(12, R"(g (float[1, 1, 3, 3] x) => (float[] y) {
                 y = AveragePool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1,
                     count_include_pad = 1>(x)
               })")
      .given({"float[1, 1, 3, 3] {1, 2, 3, 4, 5, 6, 7, 8, 9}"})
      .gives({"float[1, 1, 2, 2] {3, 4.5, 7.5, 9}"});
}
