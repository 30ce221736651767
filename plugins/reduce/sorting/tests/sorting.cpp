#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("TopK takes a k that arrives at run time, and keeps equal elements in order") {
  Model model(11, R"(g (float[a, b] x, int64[n, 3] ties, int64[1] k)
                     => (float[] v, int64[] i, int64[] w, int64[] j) {
                       v, i = TopK(x, k)
                       w, j = TopK<axis = 0, largest = 0>(ties, k)
                     })");
  for (const char* k : {"int64[1] {0}", "int64[1] {1}", "int64[1] {40}", "int64[1] {300}"}) {
    model.given({"float[4, 300]", "int64[500, 3]", k}).matches_reference();
  }
  model.given({"float[1, 4] {1, nan, inf, nan}", "int64[3, 3] in [7, 7]", "int64[1] {3}"})
      .gives({"float[1, 3] {nan, nan, inf}", "int64[1, 3] {1, 3, 2}",
              "int64[3, 3] {7, 7, 7, 7, 7, 7, 7, 7, 7}",
              "int64[3, 3] {0, 0, 0, 1, 1, 1, 2, 2, 2}"});
  model.given({"float[1, 2]", "int64[9, 3]", "int64[1] {3}"}).fails("top 3 of 2");
  model.given({"float[1, 2]", "int64[9, 3]", "int64[1] {-1}"}).fails("top -1 of");
}

TEST_CASE("TopK knows a k that is an attribute or a dim") {
  Model(1, "g (float16[n, 4] x) => (float16[] v, int64[] i) { v, i = TopK<k = 2>(x) }")
      .infers({"float16[n, 2]", "int64[n, 2]"})
      .given({"float16[1, 4] {-1, 3, -2, 0.5}"})
      .gives({"float16[1, 2] {3, 0.5}", "int64[1, 2] {1, 3}"});
  Model(13, "g (float[n] x, float[m] z) => (float[] v) { k = Shape(z) v, i = TopK(x, k) }")
      .infers({"float[m]"});
  Model(1, "g (float[2] x) => (float[] v, int64[] i) { v, i = TopK<k = 3>(x) }").refused("top 3");
}

TEST_CASE("Unique flattens or compares slices, sorted or not") {
  Model(11, R"(g (float[a, b] x) => (float[] u, int64[] first, int64[] inverse, int64[] counts,
                                    float[] columns, int64[] which) {
                 u, first, inverse, counts = Unique<sorted = 0>(x)
                 columns, unused, which = Unique<axis = -1>(x)
               })")
      .infers({"float[?]", "int64[?]", "int64[a * b]", "int64[?]", "float[a, ?]", "int64[b]"})
      .given({"float[2, 3] {nan, 1, nan, 2, 2, 2}"})
      .gives({"float[3] {nan, 1, 2}", "int64[3] {0, 1, 3}", "int64[6] {0, 1, 0, 2, 2, 2}",
              "int64[3] {2, 1, 3}", "float[2, 2] {1, nan, 2, 2}", "int64[3] {1, 0, 1}"})
      .given({"float[2, 0] {}"})
      .gives({"float[0] {}", "int64[0] {}", "int64[0] {}", "int64[0] {}", "float[2, 0] {}",
              "int64[0] {}"});
}

TEST_CASE("Unique sorts strings and integer rows") {
  Model(
      11,
      R"(g (string[3] s, int64[n, 2] rows) => (string[] t, int64[] u, int64[] i, int64[] j, int64[] c) {
                 t = Unique(s)
                 u, i, j, c = Unique<axis = 0>(rows)
               })")
      .given({R"(string[3] {"b", "a", "b"})", "int64[200, 2] in [-3, 3]"})
      .matches_reference();
  Model(11, "g (float[2] x) => (float[] y) { y = Unique<axis = 1>(x) }").refused("axis");
}

TEST_CASE("TopK inserts a few candidates, and selects many from a pool") {
  Model(11, R"(g (float16[m, n] x, int64[1] k) => (float16[] a, int64[] i, float16[] b, int64[] j) {
                 a, i = TopK(x, k)
                 b, j = TopK<largest = 0>(x, k)
               })")
      .given({"float16[9, 300] in [1000, 1040]", "int64[1] {1}"})
      .matches_reference()
      .given({"float16[9, 300] in [1000, 1040]", "int64[1] {16}"})
      .matches_reference()
      .given({"float16[9, 300] in [1000, 1040]", "int64[1] {17}"})
      .matches_reference();
}

TEST_CASE("TopK ranks a long row with many ties by position") {
  Model(17, R"(g (int32[a, n] codes, int64[1] k) => (float[] v, int64[] i, float[] w, int64[] j) {
                 x = Cast<to = 1>(codes)
                 v, i = TopK(x, k)
                 w, j = TopK<largest = 0>(x, k)
               })")
      .given({"int32[2, 5000] in [-300, 300]", "int64[1] {700}"})
      .matches_reference()
      .given({"int32[1, 3000] in [-2, 2]", "int64[1] {3000}"})
      .matches_reference();
}
