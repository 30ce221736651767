#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("MatMul follows NumPy for every rank") {
  Model(13, "g (float[] a, float[] b) => (float[] y) { y = MatMul(a, b) }")
      .given({"float[2, 2] {1, 2, 3, 4}", "float[2, 1] {5, 6}"})
      .gives({"float[2, 1] {17, 39}"})
      .given({"float[2] {1, 2}", "float[2] {3, 4}"})
      .gives({"float {11}"})
      .given({"float[2, 0] {}", "float[0, 2] {}"})
      .gives({"float[2, 2] {0, 0, 0, 0}"})
      .given({"float[0, 2, 3] {}", "float[3, 4]"})
      .gives({"float[0, 2, 4] {}"})
      .given({"float[70]", "float[3, 70, 19]"})
      .matches_reference()
      .given({"float[3, 5, 70]", "float[70]"})
      .matches_reference()
      .given({"float[2, 1, 13, 9]", "float[3, 9, 32]"})
      .matches_reference()
      .given({"float[230, 600]", "float[600, 131]"})
      .matches_reference()
      .given({"float[2, 3]", "float[4, 2]"})
      .fails("3 is not 4")
      .given({"float[2, 1, 1]", "float[3, 1, 1]"})
      .fails("broadcast")
      .given({"float {1}", "float[1]"})
      .fails("scalars");
}

TEST_CASE("MatMul and Gemm keep integers exact, and take every float") {
  Model(13, R"(g (int64[1, 2] i, int64[2, 1] j, uint32[2] u, double[2, 2] d, float16[2, 2] h)
               => (int64[] a, int64[] b, uint32[] c, double[] e, float16[] f) {
                 a = MatMul(i, j)
                 b = Gemm(i, j, a)
                 c = MatMul(u, u)
                 e = Gemm<alpha = 2.0, transA = 1>(d, d)
                 f = MatMul(h, h)
               })")
      .given({"int64[1, 2] {9007199254740993, -1}", "int64[2, 1] {1, 2}", "uint32[2] {65536, 3}",
              "double[2, 2] {1, 2, 3, 4}", "float16[2, 2] {1, 2, 3, 4}"})
      .gives_exactly({"int64[1, 1] {9007199254740991}", "int64[1, 1] {18014398509481982}",
                      "uint32 {9}", "double[2, 2] {20, 28, 28, 40}",
                      "float16[2, 2] {7, 10, 15, 22}"});
}

TEST_CASE("Gemm transposes, scales and broadcasts") {
  Model(13, R"(g (float[m, k] a, float[n, k] b, float[k, m] t, float[] c)
               => (float[] y, float[] z) {
                 y = Gemm<alpha = 0.5, beta = -2.0, transB = 1>(a, b, c)
                 z = Gemm<transA = 1, transB = 1>(t, b)
               })")
      .infers({"float[m, n]", "float[m, n]"})
      .given({"float[7, 40]", "float[21, 40]", "float[40, 7]", "float[21]"})
      .matches_reference()
      .given({"float[1, 40]", "float[21, 40]", "float[40, 1]", "float {3}"})
      .matches_reference()
      .given({"float[3, 2]", "float[4, 2]", "float[2, 3]", "float[3, 1]"})
      .matches_reference()
      .given({"float[1, 2]", "float[4, 2]", "float[2, 1]", "float[3, 4]"})
      .fails("cannot add");
}

TEST_CASE("MatMul takes over a swap of the last two axes, and no other Transpose") {
  Model(13, R"(g (float[2, m, k] a, float[2, n, k] b, float[k, 2, n] c) => (float[] y, float[] z) {
                 swapped = Transpose<perm = [0, 2, 1]>(b)
                 y = MatMul(a, swapped)
                 other = Transpose<perm = [1, 0, 2]>(c)
                 z = MatMul(a, other)
               })")
      .also_without_rewrites()
      .emits("{.transpose_b = true})")
      .emits("transpose(ctx")
      .given({"float[2, 9, 35]", "float[2, 20, 35]", "float[35, 2, 20]"})
      .matches_reference();
}

TEST_CASE("MatMul and Gemm infer shapes, and refuse those that do not fit") {
  Model(1, "g (float[b, 1, m, 4] x, float[h, 4, n] w) => (float[] y) { y = MatMul(x, w) }")
      .infers({"float[b, h, m, n]"});
  Model(6, R"(g (float[m, 4] x, float[4, 2] w, float[2] c) => (float[] y) {
                y = Gemm<broadcast = 1>(x, w, c)
              })")
      .infers({"float[m, 2]"});
  Model(13, "g (float[2, 3] a) => (float[] y) { y = MatMul(a, a) }").refused("the inner dims");
  Model(13, "g (float[2, 2, 2] a) => (float[] y) { y = Gemm(a, a) }").refused("rank");
  Model(13, "g (float[2, 2] a, float[3] c) => (float[] y) { y = Gemm(a, a, c) }")
      .refused("does not broadcast");
}

TEST_CASE("Tiles, panels and dots serve doubles, integers and small floats") {
  for (const std::string type : {"float", "double", "int32", "int64"}) {
    Model model(13, "g (" + type + "[s, m, k] a, " + type + "[t, k, n] b) => (" + type +
                        "[] y) { y = MatMul(a, b) }");
    const auto check = [&](const char* left, const char* right) {
      model.given({type + left, type + right}).matches_reference();
    };
    check("[2, 15, 37]", "[2, 37, 70]");
    check("[1, 300, 5]", "[1, 5, 33]");
    check("[50, 4, 4]", "[50, 4, 4]");
    check("[2, 301, 3]", "[1, 3, 3]");
    check("[3, 1, 7]", "[3, 7, 300]");
    check("[3, 5, 71]", "[3, 71, 1]");
  }
}

TEST_CASE("Gemm on doubles transposes either operand") {
  Model(13, R"(g (double[k, m] a, double[n, k] b, double[p, q] c) => (double[] y) {
                 y = Gemm<transA = 1, transB = 1, alpha = 0.5>(a, b, c)
               })")
      .given({"double[40, 9]", "double[35, 40]", "double[1, 35]"})
      .matches_reference()
      .given({"double[40, 2]", "double[3, 40]", "double[2, 1]"})
      .matches_reference();
}

TEST_CASE("From opset 29 on, Gemm takes an A of any rank") {
  Model(29,
        R"(g (float[b, n, 5] a, float[5] v, float[7, 5] w, float[7] c) => (float[] y, float[] z) {
                 y = Gemm<transB = 1, alpha = 0.5, beta = 2.0>(a, w, c)
                 z = Gemm<transB = 1>(v, w)
               })")
      .with_weights({"w = float[7, 5]", "c = float[7]"})
      .given({"float[2, 3, 5]", "float[5]"})
      .matches_reference();
}
