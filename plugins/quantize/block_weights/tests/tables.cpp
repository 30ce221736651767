#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A Gather widens only its rows of a dequantized table") {
  Model(21, R"(g (int64[n, m] ids, int8[30, 21] a, float[30] sa, uint4[30, 45] b, float[30, 3] sb,
                  uint4[30, 3] zb) => (float[] y, float[] z) {
                 bytes = DequantizeLinear<axis = 0>(a, sa)
                 y = Gather(bytes, ids)
                 nibbles = DequantizeLinear<axis = 1, block_size = 16>(b, sb, zb)
                 z = Gather<axis = -2>(nibbles, ids)
               })")
      .with_weights({"a = int8[30, 21] in [-128, 127]", "sa = float[30]",
                     "b = uint4[30, 45] in [0, 15]", "sb = float[30, 3]",
                     "zb = uint4[30, 3] in [0, 15]"})
      .also_without_rewrites()
      .emits("gather_blocks(")
      .omits("dequantize(")
      .given({"int64[2, 9] in [-30, 29]"})
      .matches_reference();
}

TEST_CASE("A tied table is read from the packed weights of its layer") {
  const auto check = [](Model model) {
    model.emits("gather_packed_blocks(").omits("gather_blocks(");
    model.given({"int64[40] in [-1003, 1002]"}).matches_reference();
    model.given({"int64[1] {1003}"}).fails("1003");
  };
  check(Model(21, R"(g (int64[n] ids, uint4[1003, 72] w, float[1003, 3] s, uint4[1003, 3] z)
                     => (float[] rows, float[] y) {
                       table = DequantizeLinear<axis = 1, block_size = 32>(w, s, z)
                       rows = Gather(table, ids)
                       head = Transpose(table)
                       y = MatMul(rows, head)
                     })")
            .with_weights({"w = uint4[1003, 72] in [0, 15]", "s = float[1003, 3]",
                           "z = uint4[1003, 3] in [0, 15]"}));
  check(
      Model(21, R"(g (int64[n] ids, int8[1003, 48] w, float[1003] s) => (float[] rows, float[] y) {
                       table = DequantizeLinear<axis = 0>(w, s)
                       rows = Gather(table, ids)
                       y = Gemm<transB = 1>(rows, table)
                     })")
          .with_weights({"w = int8[1003, 48] in [-128, 127]", "s = float[1003]"}));
}

TEST_CASE("A table with the codes of a layer but other scales keeps its own") {
  Model(21, R"(g (int64[n] ids, int8[1003, 48] w, float[1003] s, float[1003] t) => (float[] y) {
                 table = DequantizeLinear<axis = 0>(w, s)
                 rows = Gather(table, ids)
                 head = DequantizeLinear<axis = 0>(w, t)
                 y = Gemm<transB = 1>(rows, head)
               })")
      .with_weights(
          {"w = int8[1003, 48] in [-128, 127]", "s = float[1003]", "t = float[1003] in [2, 3]"})
      .omits("gather_packed_blocks(")
      .given({"int64[4] in [0, 1002]"})
      .matches_reference();
}

TEST_CASE("Dequantized experts stay narrow") {
  Model(29, R"(g (float[n, 40] x, int64[n, 2] chosen, uint4[3, 40, 32] a, float[3, 2, 32] sa,
                  int8[3, 16, 40] b, float[16] sb, float[3, 16] bias) => (float[] y, float[] z) {
                 wa = DequantizeLinear<axis = 1, block_size = 32>(a, sa)
                 y = GroupedMatMul(x, wa, chosen)
                 wb = DequantizeLinear<axis = 1>(b, sb)
                 z = GroupedMatMul<transB = 1>(x, wb, chosen, bias)
               })")
      .with_weights({"a = uint4[3, 40, 32] in [0, 15]", "sa = float[3, 2, 32]",
                     "b = int8[3, 16, 40] in [-128, 127]", "sb = float[16]", "bias = float[3, 16]"})
      .emits("grouped_block_linear(")
      .omits("dequantize(")
      .given({"float[7, 40]", "int64[7, 2] in [0, 2]"})
      .matches_reference();
}
