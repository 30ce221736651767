#include <string>
#include <utility>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("GroupQueryAttention has sinks, a smooth softmax and windows") {
  Model model(
      17, R"(g (float[b, n, 64] q, float[b, n, 32] k, float[b, n, 32] v, float[b, 2, p, 16] old_k,
                        float[b, 2, p, 16] old_v, int32[b] last, int32 total, float[4] sink)
                     => (float[] y, float[] smooth, float[] both) {
                 y, k1, v1 = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>
                     (q, k, v, old_k, old_v, last, total, "", "", "", "", sink)
                 smooth, k2, v2 = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2,
                     smooth_softmax = 1>(q, k, v, old_k, old_v, last, total)
                 both, k3, v3 = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2,
                     local_window_size = 7>(q, k, v, old_k, old_v, last, total, "", "", "", "", sink)
               })");
  model.with_weights({"sink = float[4] {-3, 0.5, 4, 60}"});
  for (const auto& [length, past] : {std::pair{1, 0}, {1, 40}, {3, 9}, {150, 0}, {70, 90}}) {
    const std::string fresh = "float[1, " + std::to_string(length);
    const std::string cache = "float[1, 2, " + std::to_string(past) + ", 16]";
    model
        .given({fresh + ", 64]", fresh + ", 32]", fresh + ", 32]", cache, cache,
                "int32[1] {" + std::to_string(past + length - 1) + "}",
                "int32 {" + std::to_string(past + length) + "}"})
        .matches_reference();
  }
}

// ONNX Runtime has these norms only on GPUs, so the standard op before it stands in.
TEST_CASE("GroupQueryAttention normalizes each head of the query and of the key") {
  Model(23, R"(g (float[1, 3, 32] q, float[1, 3, 16] k, float[16] qg, float[16] kg, float[2, 8] cos)
               => (float[] gap) <int32[1] last = {2}, int32 total = {3}, int64[3] flat = {0, 0, -1},
                                 int64[4] heads = {0, 0, -1, 16}, int64[2] twice = {2, 1}> {
                 table = Tile(cos, twice)
                 y, k1, v1 = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1,
                     do_rotary = 1, qk_norm_epsilon = 0.25>
                     (q, k, k, "", "", last, total, table, table, "", "", "", "", "", qg, kg)
                 split = Reshape(q, heads)
                 normal = RMSNormalization<epsilon = 0.25>(split, qg)
                 query = Reshape(normal, flat)
                 key = RMSNormalization<epsilon = 0.25>(k, kg)
                 z, k2, v2 = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1,
                     do_rotary = 1>(query, key, k, "", "", last, total, table, table)
                 gaps = Sub(y, z)
                 gap = ReduceL1<keepdims = 0>(gaps)
               })")
      .given({"float[1, 3, 32]", "float[1, 3, 16]", "float[16]", "float[16]", "float[2, 8]"})
      .gives({"float {0}"});
}

TEST_CASE("Without causality, still no real token sees a first prompt's padding") {
  Model(17, R"(g (float[2, 9, 16] x, int32[2] last) => (float[] y)
               <int32 total = {9}, int64[3] first = {0, 1, 2}> {
                 all, k, v = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1,
                     causal = 0>(x, x, x, "", "", last, total)
                 y = Gather<axis = 1>(all, first)
               })")
      .given({"float[2, 9, 16]", "int32[2] {8, 2}"})
      .matches_reference();
}

// ONNX Runtime refuses such padding, so the next step must equal that on a cache which keeps all.
TEST_CASE("A sliding cache does not keep a first prompt's padding") {
  Model(17, R"(g (float[2, 9, 16] x, float[2, 1, 16] next, float[2, 1, 4, 16] empty, int32[2] last)
               => (bool[] same) <int32 nine = {9}, int32 ten = {10}, int32 one = {1}, float least = {1e-5}> {
                 then = Add(last, one)
                 y0, k0, v0 = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1,
                     local_window_size = 4, sliding_window_cache = 1>(x, x, x, empty, empty, last, nine)
                 y1, k1, v1 = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1,
                     local_window_size = 4, sliding_window_cache = 1>(next, next, next, k0, v0, then, ten)
                 y2, k2, v2 = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>
                     (x, x, x, "", "", last, nine)
                 y3, k3, v3 = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1,
                     local_window_size = 4>(next, next, next, k2, v2, then, ten)
                 gaps = Sub(y1, y3)
                 gap = ReduceL1<keepdims = 0>(gaps)
                 same = Less(gap, least)
               })")
      .given({"float[2, 9, 16]", "float[2, 1, 16]", "float[2, 1, 4, 16]", "int32[2] {8, 2}"})
      .gives({"bool {1}"})
      .given({"float[2, 9, 16]", "float[2, 1, 16]", "float[2, 1, 4, 16]", "int32[2] {5, 8}"})
      .gives({"bool {1}"});
}

// The rows of a cache past those that it holds are not defined, so a mask hides them.
TEST_CASE("A sliding cache holds only its window, with or without room to spare") {
  Model model(17, R"(g (float[1, n, 32] q, float[1, n, 16] k, float[1, 1, p, 16] old_k,
                        float[1, 1, p, 16] old_v, int32[1] last, int32 total, int64[1] held)
                     => (float[] y, float[] keys, float[] values) <int64[1] zero = {0}, int64[1] two = {2}> {
                 y, new_k, new_v = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1,
                     local_window_size = 4, sliding_window_cache = 1>(q, k, k, old_k, old_v, last, total)
                 keys = Slice(new_k, zero, held, two)
                 values = Slice(new_v, zero, held, two)
               })");
  const auto step = [&](int room, int past, int length, int held) {
    const std::string fresh = "float[1, " + std::to_string(length);
    const std::string cache = "float[1, 1, " + std::to_string(room) + ", 16]";
    return model.given({fresh + ", 32]", fresh + ", 16]", cache, cache,
                        "int32[1] {" + std::to_string(past + length - 1) + "}",
                        "int32 {" + std::to_string(past + length) + "}",
                        "int64[1] {" + std::to_string(held) + "}"});
  };
  for (const int room : {4, 7}) {
    step(room, 0, 3, 3).matches_reference();
    step(room, 0, 19, 4).matches_reference();
    step(room, 3, 1, 4).matches_reference();
    step(room, 7, 1, 4).matches_reference();
    step(room, 21, 1, 4).matches_reference();
    step(room, 10, 6, 4).matches_reference();
  }
  step(3, 0, 2, 2).fails("the room in a sliding cache");
}

// ONNX Runtime turns them only on GPUs. The result is that of GPT-NeoX in Transformers.
TEST_CASE("Attention with do_rotary turns the query and the key") {
  Model(17, R"(g (float[1, 3, 4] x, float[4, 12] w, float[12] b) => (float[] y) {
                 y = com.microsoft.Attention<num_heads = 1, do_rotary = 1, unidirectional = 1>(x, w, b)
               })")
      .given({"float[1, 3, 4] {-1.5, 0.25, 1.75, 0, 1.5, -0.25, -0.25, 2, -0.75, -0.75, 2, "
              "-1.5}",
              "float[4, 12] {-0.5, -0.25, -0.875, 0.75, 0.5, -0.25, -1, -0.5, 0.875, -1, "
              "-0.375, -0.125, -0.875, -0.5, 0, 0.625, 0.875, 0.625, -1, 0.25, 0.375, 0.625, "
              "0.875, -0.125, 0.375, 0.25, -1, 0.125, -0.75, -0.125, 0.25, 0.75, 0, -0.5, "
              "-0.875, 0.125, -0.625, 0.5, -0.125, -0.5, -0.625, -0.75, -0.5, -0.125, -0.875, "
              "0.125, 0.25, 0.125}",
              "float[12] {1.25, 0.5, 1, 1, -1.25, -0.75, 0.25, -1.25, 0.5, 0, 2, -1.25}"})
      .gives({"float[1, 3, 4] {-0.71875, 0.78125, 1.25, -0.875, -0.595972, 0.412916, 1.37278, "
              "-0.930808, -0.718737, 0.781235, 1.24999, -0.875001}"});
}

TEST_CASE("MRotaryEmbedding takes each column's angle from one of three positions") {
  Model(17, R"(g (float[b, n, 32] x, int64[3, b, n] at, float[10, 8] cos, float[10, 8] sin)
               => (float[] runs, float[] turns) {
                 runs = com.microsoft.MRotaryEmbedding<mrope_section = [2, 3, 3], scale = 0.5, num_heads = 2>
                     (x, at, cos, sin)
                 turns = com.microsoft.MRotaryEmbedding<mrope_section = [4, 2, 2], mrope_layout = 1,
                     interleaved = 1, num_heads = 2>(x, at, cos, sin)
               })")
      .with_weights({"cos = float[10, 8]", "sin = float[10, 8]"})
      .given({"float[2, 5, 32]", "int64[3, 2, 5]"})
      .matches_reference();
}
