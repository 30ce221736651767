#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

// `kept` is an output too, and so is copied. `used` is updated in place if it has the room.
TEST_CASE("GroupQueryAttention on Vulkan starts, grows and fills its cache", "[vulkan]") {
  Model model(17, R"(g (float[b, n, 64] q, float[b, n, 32] k, float[b, n, 32] v,
                        float[b, 2, p, 16] kept, float[b, 2, p, 16] used, int32[b] last, int32 total,
                        float[80, 8] cos, float[80, 8] sin, float[4] sinks)
                   => (float[] y, float[] new_k, float[] new_v, float[] z, float[] same) {
                 same = Identity(kept)
                 y, new_k, new_v = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2,
                     do_rotary = 1>(q, k, v, kept, kept, last, total, cos, sin)
                 z, zk, zv = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2,
                     local_window_size = 3>(q, k, v, used, used, last, total, "", "", "", "", sinks)
               })");
  model.with_options({"--device", "vulkan", "--no-fallback"})
      .with_weights({"cos = float[80, 8]", "sin = float[80, 8]", "sinks = float[4]"});
  const auto step = [&](int batch, int length, int room, const std::string& last, int total) {
    const std::string b = std::to_string(batch);
    const std::string fresh = "float[" + b + ", " + std::to_string(length);
    const std::string cache = "float[" + b + ", 2, " + std::to_string(room) + ", 16]";
    return model.given({fresh + ", 64]", fresh + ", 32]", fresh + ", 32]", cache, cache,
                        "int32[" + b + "] {" + last + "}",
                        "int32 {" + std::to_string(total) + "}"});
  };
  step(2, 40, 0, "39, 39", 40).matches_reference();
  step(1, 35, 9, "43", 44).matches_reference();
  step(3, 1, 12, "7, 1, 4", 8).matches_reference();
  step(1, 1, 4, "4", 4).fails("has no room");
  step(1, 1, 4, "6", 7).fails("holds 4 positions, not 6");
}

// A copy has zeros after the new position, so the 9 that stays shows that there was none.
TEST_CASE("GroupQueryAttention on Vulkan updates in place a cache that nothing else needs",
          "[vulkan]") {
  Model(17, R"(g (float16[1, 1, 1] x, float16[1, 1, 3, 1] old, int32[1] last, int32 total)
                   => (float16[] y, float16[] keys, float16[] values, float16[] kept) {
                 own = Neg(old)
                 kept = Abs(old)
                 y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>
                     (x, x, x, own, kept, last, total)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given(
          {"float16[1, 1, 1] {0}", "float16[1, 1, 3, 1] {-4, -5, -9}", "int32[1] {1}", "int32 {2}"})
      .gives({"float16[1, 1, 1] {2}", "float16[1, 1, 3, 1] {4, 0, 9}",
              "float16[1, 1, 3, 1] {4, 0, 0}", "float16[1, 1, 3, 1] {4, 5, 9}"});
}
