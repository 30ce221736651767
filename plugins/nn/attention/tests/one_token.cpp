#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// A transformer's layer, of whose result `y` is the last token.
Model layer(const std::string& more_outputs) {
  Model model(17, R"(g (float[b, n, 8] x, float[b, n, n] mask, float[n, 8] position,
                        float[b, 1, 8] shift, float[8, 8] wq, float[8, 24] up, float[8] gain)
                         => (float[] y)" +
                      more_outputs + R"() <int64 last = {-1}> {
                       normal = LayerNormalization(x, gain)
                       q = MatMul(normal, wq)
                       kt = Transpose<perm = [0, 2, 1]>(normal)
                       scores = MatMul(q, kt)
                       masked = Add(scores, mask)
                       weights = Softmax(masked)
                       mixed = MatMul(weights, normal)
                       sum = Add(mixed, x)
                       placed = Add(position, sum)
                       shifted = Mul(placed, shift)
                       wide = MatMul(shifted, up)
                       all = Tanh(wide)
                       y = Gather<axis = 1>(all, last)
                     })");
  model.with_weights({"wq = float[8, 8]", "up = float[8, 24]", "gain = float[8]"});
  return model;
}

}  // namespace

TEST_CASE("Only the token that is read goes through the last layer") {
  layer("")
      .also_without_rewrites()
      .emits("// [b, 1, 8]")
      .omits("[b, n, 24]")
      .given({"float[2, 7, 8]", "float[2, 7, 7]", "float[7, 8]", "float[2, 1, 8]"})
      .matches_reference()
      .given({"float[1, 0, 8]", "float[1, 0, 0]", "float[0, 8]", "float[1, 1, 8]"})
      .fails("out of range");
}

TEST_CASE("A token is picked late if the others are needed") {
  layer(", float[] wide").emits("[b, n, 24]");
  Model(17, R"(g (float[2, 3, 4] x, float[4] gain) => (float[] y) <int64 first = {0}> {
                 all = LayerNormalization<axis = 1>(x, gain)
                 y = Gather<axis = 1>(all, first)
               })")
      .emits("layer_norm(ctx, std::move(x)");
}
