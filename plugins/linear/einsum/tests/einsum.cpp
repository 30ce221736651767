#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Einsum takes diagonals, traces and sums of one operand") {
  Model(12, R"(g (int32[n, m] x) => (int32[] d, int32[] t, int32[] s, int32[] p) {
                 d = Einsum<equation = "ii->i">(x)
                 t = Einsum<equation = "ii">(x)
                 s = Einsum<equation = "i j -> j">(x)
                 p = Einsum<equation = "aB">(x)
               })")
      .given({"int32[2, 2] {1, 2, 3, 2147483647}"})
      .gives({"int32[2] {1, 2147483647}", "int32 {-2147483648}", "int32[2] {4, -2147483647}",
              "int32[2, 2] {1, 3, 2, 2147483647}"})
      .given({"int32[0, 0] {}"})
      .gives({"int32[0] {}", "int32 {0}", "int32[0] {}", "int32[0, 0] {}"})
      .given({"int32[2, 3]"})
      .fails("diagonal");
}

TEST_CASE("Einsum multiplies any number of operands, and broadcasts") {
  Model(12, R"(g (float[a, b, i, j] x, float[c, j, k] w, float[k] v)
                 => (float[] chain, float[] implicit, float[] outer, float[] lone) {
                 chain = Einsum<equation = "...ij,...jk,k->i...">(x, w, v)
                 implicit = Einsum<equation = "...ij,...jk">(x, w)
                 outer = Einsum<equation = "cjk,k,l->lkjc">(w, v, v)
                 lone = Einsum<equation = "abij,cjk->ka">(x, w)
               })")
      .given({"float[2, 3, 4, 5]", "float[3, 5, 6]", "float[6]"})
      .matches_reference()
      .given({"float[2, 1, 4, 5]", "float[3, 5, 1]", "float[1]"})
      .matches_reference()
      .given({"float[1, 1, 2, 0] {}", "float[1, 0, 1] {}", "float[1] {3}"})
      .gives({"float[2, 1, 1] {0, 0}", "float[1, 1, 2, 1] {0, 0}", "float[1, 1, 0, 1] {}",
              "float[1, 1] {0}"})
      .given({"float[2, 2, 4, 5]", "float[3, 5, 6]", "float[6]"})
      .fails("cannot broadcast");
}

TEST_CASE("Einsum of two operands becomes a MatMul") {
  Model(12, R"(g (float[b, h, w, c] x, float[h, k, c] r, float[c, 3, 2] m, float[c] v)
                 => (float[] relative, float[] heads, float[] scores, float[] dots, float[] moved) {
                 relative = Einsum<equation = "bhwc,hkc->bhwk">(x, r)
                 heads = Einsum<equation = "cnd,bhwc->bnhwd">(m, x)
                 scores = Einsum<equation = "bhic,bhjc->bhij">(x, x)
                 dots = Einsum<equation = "c,hkc->kh">(v, r)
                 moved = Einsum<equation = "...c->c...">(x)
               })")
      .also_without_rewrites()
      .omits("einsum<")
      .infers({"float[b, h, w, k]", "float[b, 3, h, w, 2]", "float[b, h, w, w]", "float[k, h]",
               "float[c, b, h, w]"})
      .given({"float[2, 3, 4, 5]", "float[3, 7, 5]", "float[5, 3, 2]", "float[5]"})
      .matches_reference();
}

TEST_CASE("Einsum stays where a summed axis may broadcast") {
  Model(12, R"(g (float[2, n] a, float[m, 2] b) => (float[] y) {
                 y = Einsum<equation = "ij,jk->ik">(a, b)
               })")
      .emits("einsum<float>")
      .given({"float[2, 1] {1, 2}", "float[2, 2] {1, 2, 3, 4}"})
      .gives({"float[2, 2] {4, 6, 8, 12}"});
}

TEST_CASE("Einsum refuses malformed equations") {
  const auto model = [](const std::string& equation) {
    return Model(
        12, "g (float[2, 3] x) => (float[] y) { y = Einsum<equation = \"" + equation + "\">(x) }");
  };
  model("ij,jk").refused("2 operands");
  model("ijk").refused("does not fit rank 2");
  model("i.j").refused("only letters");
  model("ij->k").refused("no operand has");
  model("ij->ii").refused("repeats");
}

TEST_CASE("Einsum of one operand is no Transpose if it takes a diagonal or a sum") {
  for (const std::string equation : {"iij->ji", "ijk->ki"}) {
    Model(12,
          "g (float[2, 2, 3] x) => (float[] y) { y = Einsum<equation = \"" + equation + "\">(x) }")
        .emits("einsum<float>");
  }
}

TEST_CASE("Einsum takes a diagonal, sums and transposes one operand") {
  Model(12, R"(g (float[i, j, i, k] x, float[k] v) => (float[] y, float[] z) {
                 y = Einsum<equation = "ijik->ki">(x)
                 z = Einsum<equation = "ijik,l->lj">(x, v)
               })")
      .given({"float[3, 4, 3, 5]", "float[5]"})
      .matches_reference()
      .given({"float[1, 4, 1, 5]", "float[5]"})
      .matches_reference();
}
