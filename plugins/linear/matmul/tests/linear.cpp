#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Constant weights are packed, and take over a scale, a bias, a residual and a Relu") {
  Model(13, R"(g (float[b, n, 600] x, float[c, m, 83] r, float[600, 83] w, float[83] s, float[83] t)
               => (float[] y) {
                 product = MatMul(x, w)
                 scaled = Mul(product, s)
                 shifted = Sub(t, scaled)
                 sum = Add(r, shifted)
                 y = Relu(sum)
               })")
      .with_weights({"w = float[600, 83]", "s = float[83]", "t = float[83]"})
      .also_without_rewrites()
      .emits(".residual =")
      .emits(".clamp = {.low = 0")
      .omits("multiply(ctx")
      .given({"float[1, 1, 600]", "float[1, 1, 83]"})
      .matches_reference()
      .given({"float[1, 2, 600]", "float[1, 2, 83]"})
      .matches_reference()
      .given({"float[3, 77, 600]", "float[3, 77, 83]"})
      .matches_reference()
      .given({"float[2, 1, 600]", "float[1, 5, 83]"})
      .matches_reference()
      .given({"float[2, 0, 600] {}", "float[2, 0, 83] {}"})
      .gives({"float[2, 0, 83] {}"})
      .given({"float[1, 2, 600]", "float[1, 3, 83]"})
      .fails("broadcast");
}

TEST_CASE("Gemm folds alpha, beta and a batch norm, and takes over a formula") {
  Model(15, R"(g (float[9, n] x, float[20, 9] w, float[1, 20] c, float[20] s, float[20] v)
               => (float[] y) {
                 product = Gemm<alpha = 0.5, beta = 3.0, transA = 1, transB = 1>(x, w, c)
                 normal = BatchNormalization(product, s, v, s, v)
                 gate = Sigmoid(normal)
                 y = Mul(normal, gate)
               })")
      .with_weights(
          {"w = float[20, 9]", "c = float[1, 20]", "s = float[20]", "v = float[20] in [1, 2]"})
      .also_without_rewrites()
      .emits(".activation =")
      .omits("elementwise(")
      .given({"float[9, 1]"})
      .matches_reference()
      .given({"float[9, 14]"})
      .matches_reference();
}

TEST_CASE("A layer leaves alone what others need, and what is not along its channels") {
  Model(13, R"(g (float[4, 4] x, float[4, 4] w, float[4, 4] u, float[4, 4] v, float[4, 1] rows)
               => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
                 a = MatMul(x, w)
                 b = Relu(a)
                 shared = MatMul(a, w)
                 c = Mul(shared, rows)
                 d = Gemm<beta = 2.0>(x, u, a)
                 product = MatMul(x, v)
                 e = Tanh(product)
                 f = Mul(product, e)
               })")
      .with_weights({"w = float[4, 4]", "u = float[4, 4]", "v = float[4, 4]", "rows = float[4, 1]"})
      .also_without_rewrites()
      .emits("gemm(ctx")
      .omits(".clamp")
      .omits(".activation")
      .given({"float[4, 4]"})
      .matches_reference();
}

TEST_CASE("Gemm's C broadcasts to the product, and never the product to C") {
  const auto with = [](const std::string& c) {
    return Model(13, "g (float[n, 3] x, float[3, 4] w, " + c + R"( c) => (float[] y) {
                        y = Gemm(x, w, c) })")
        .with_weights({"w = float[3, 4]"});
  };
  with("float[m, 4]")
      .emits(".residual =")
      .given({"float[2, 3]", "float[1, 4]"})
      .matches_reference()
      .given({"float[1, 3]", "float[2, 4]"})
      .fails("of its product must be equal, but are 2 and 1");
  with("float[n, k]")
      .emits(".residual =")
      .given({"float[2, 3]", "float[2, 1]"})
      .matches_reference()
      .given({"float[2, 3]", "float[2, 3]"})
      .fails("cannot broadcast");
  Model(13, R"(g (float[3, n] x, float[3, 1] w, float[k] flat, int64[r] shape) => (float[] y) {
                 c = Reshape(flat, shape)
                 y = Gemm<transA = 1>(x, w, c)
               })")
      .with_weights({"w = float[3, 1]"})
      .given({"float[3, 2]", "float[2]", "int64[2] {2, 1}"})
      .matches_reference()
      .given({"float[3, 2]", "float[1]", "int64[1] {1}"})
      .matches_reference()
      .given({"float[3, 2]", "float[2]", "int64[1] {2}"})
      .fails("the columns of Gemm's C")
      .given({"float[3, 2]", "float[1]", "int64[3] {1, 1, 1}"})
      .fails("the ranks of Gemm's result");
}

TEST_CASE("Reshapes around a Gemm stay if the second does not undo the first") {
  Model(13, R"(g (float[3, 5, 8] x, float[8, 8] w) => (float[] y) <int64[3] shape = {5, 3, 8}> {
                 flat = Flatten<axis = 2>(x)
                 product = Gemm(flat, w)
                 y = Reshape(product, shape)
               })")
      .with_weights({"w = float[8, 8]"})
      .emits("reshape(")
      .given({"float[3, 5, 8]"})
      .matches_reference();
}

TEST_CASE("The reshapes around a Gemm go") {
  Model(13, R"(g (float[b, 5, 8] x, float[8, 8] w) => (float[] y) {
                 flat = Flatten<axis = 2>(x)
                 product = Gemm(flat, w)
                 shape = Shape(x)
                 restored = Reshape(product, shape)
                 y = Add(restored, x)
               })")
      .with_weights({"w = float[8, 8]"})
      .also_without_rewrites()
      .omits("reshape(")
      .emits(".residual =")
      .given({"float[3, 5, 8]"})
      .matches_reference();
}

TEST_CASE("A Gather reads its table from the layer that shares it, and only then") {
  const char* graph = R"(g (int64[n] ids, float[1030, 64] table, float[1030, 64] other)
                         => (float[] y, float[] z) {
                           embedded = Gather(table, ids)
                           transposed = Transpose(table)
                           y = MatMul(embedded, transposed)
                           unshared = Gather(other, ids)
                           z = Gemm<transB = 1>(unshared, table)
                         })";
  Model(13, graph)
      .with_weights({"table = float[1030, 64]", "other = float[1030, 64] in [2, 3]"})
      .also_without_rewrites()
      .emits("embedded = gather_packed(")
      .emits("unshared = gather(")
      .given({"int64[4] {0, 17, 1029, -1030}"})
      .matches_reference()
      .given({"int64[1] {1030}"})
      .fails("out of range");
}

TEST_CASE("What follows a product stays out of it where the order of the steps would show") {
  Model(17, R"(g (float[n, 2] x, float[2, 2] u, float[2, 2] v, float[2, 2] w, float[2] c)
               => (float[] rounded, float[] large, float[] whole) {
                 magic = Constant<value = float {12582912}>()
                 a = MatMul(x, u)
                 raised = Add(a, magic)
                 rounded = Sub(raised, magic)
                 factor = Constant<value = float {1e8}>()
                 b = MatMul(x, v)
                 b1 = Mul(b, factor)
                 b2 = Mul(b1, factor)
                 b3 = Mul(b2, factor)
                 b4 = Mul(b3, factor)
                 large = Mul(b4, factor)
                 d = Gemm<alpha = 0.1>(x, w, c)
                 whole = Floor(d)
               })")
      .with_weights({"u = float[2, 2] {0.3, 1, 0.4, 0.25}", "v = float[2, 2] {1, 1, -1, 1}",
                     "w = float[2, 2] {3, 9, 7, 1}", "c = float[2] {0, 2}"})
      .given({"float[1, 2] {1, 1}"})
      .gives_exactly({"float[1, 2] {1, 1}", "float[1, 2] {0, inf}", "float[1, 2] {1, 3}"});
}
