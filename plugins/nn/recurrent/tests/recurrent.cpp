#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("LSTM runs both ways, with lengths, states and peepholes") {
  Model(14, R"(g (float[t, n, 7] x, float[2, 280, 7] w, float[2, 280, 70] r, float[2, 560] b,
                  int32[n] lengths, float[2, n, 70] h, float[2, n, 70] c, float[2, 210] p)
                   => (float[] y, float[] last, float[] cell) {
                 y, last, cell = LSTM<hidden_size = 70, direction = "bidirectional">(
                     x, w, r, b, lengths, h, c, p)
               })")
      .with_weights({"w = float[2, 280, 7]", "r = float[2, 280, 70]", "b = float[2, 560]",
                     "p = float[2, 210]"})
      .also_without_rewrites()
      .infers({"float[t, 2, n, 70]", "float[2, n, 70]", "float[2, n, 70]"})
      .given({"float[4, 3, 7]", "int32[3] {4, 1, 3}", "float[2, 3, 70]", "float[2, 3, 70]"})
      .matches_reference()
      .given({"float[1, 1, 7]", "int32[1] {1}", "float[2, 1, 70]", "float[2, 1, 70]"})
      .matches_reference()
      .given({"float[1, 1, 7]", "int32[1] {2}", "float[2, 1, 70]", "float[2, 1, 70]"})
      .fails("cannot have the length 2");
}

TEST_CASE("GRU resets before or after its product, with weights that arrive at run time") {
  Model(14, R"(g (float[t, n, 3] x, float[1, 210, 3] w, float[1, 210, 70] r, float[1, 420] b)
                   => (float[] y, float[] last) {
                 y = GRU<hidden_size = 70>(x, w, r, b)
                 "", last = GRU<hidden_size = 70, linear_before_reset = 1, direction = "reverse">(
                     x, w, r, b)
               })")
      .given({"float[5, 8, 3]", "float[1, 210, 3]", "float[1, 210, 70]", "float[1, 420]"})
      .matches_reference();
}

TEST_CASE("Recurrent layers take other activations, a clip and coupled gates") {
  Model(14, R"(g (float[t, n, 3] x, float[2, 5, 3] w, float[2, 5, 5] r, float[1, 20, 3] u,
                  float[1, 20, 5] v) => (float[] y, float[] z, float[] coupled) {
                 y = RNN<hidden_size = 5, direction = "bidirectional", clip = 0.75,
                         activations = ["Relu", "Softsign"]>(x, w, r)
                 z = LSTM<hidden_size = 5, activations = ["HardSigmoid", "LeakyRelu", "Softsign"],
                          activation_alpha = [0.3, 0.1], activation_beta = [0.4]>(x, u, v)
                 coupled = LSTM<hidden_size = 5, input_forget = 1, clip = 0.5>(x, u, v)
               })")
      .given({"float[4, 2, 3]", "float[2, 5, 3]", "float[2, 5, 5]", "float[1, 20, 3]",
              "float[1, 20, 5]"})
      .matches_reference();
}

TEST_CASE("RNN takes the batch first, doubles and halves, and no steps at all") {
  Model(14, R"(g (double[n, t, 1] x, double[1, 1, 1] w, float16[1, 1, 1] h)
                   => (double[] y, double[] last, float16[] z) {
                 y, last = RNN<hidden_size = 1, layout = 1, activations = ["Relu"]>(x, w, w)
                 "", z = RNN<hidden_size = 1, activations = ["Relu"]>(h, h, h)
               })")
      .given({"double[2, 2, 1] {1, 3, -1, 5}", "double[1, 1, 1] {2}", "float16[1, 1, 1] {3}"})
      .gives(
          {"double[2, 2, 1, 1] {2, 10, 0, 10}", "double[2, 1, 1] {10, 10}", "float16[1, 1, 1] {9}"})
      .given({"double[1, 0, 1]", "double[1, 1, 1]", "float16[1, 1, 1] {1}"})
      .gives({"double[1, 0, 1, 1] {}", "double[1, 1, 1] {0}", "float16[1, 1, 1] {1}"});
}

TEST_CASE("Recurrent layers refuse what does not fit") {
  Model(14, "g (float[1, 1, 1] x) => (float[] y) { y = GRU<hidden_size = 1>(x, x, x) }")
      .refused("must have the shape");
  Model(14, R"(g (float[1, 1, 1] x) => (float[] y) { y = RNN<activations = ["Sine"]>(x, x, x) })")
      .refused("the activation Sine");
}

TEST_CASE("Weights whose shape is known only at run time must have the hidden size") {
  Model(14, R"(g (float[2, 1, 3] x, float[1, a, 3] w, float[1, b, c] r) => (float[] y) {
                 y = RNN<hidden_size = 5>(x, w, r)
               })")
      .also_without_rewrites()
      .given({"float[2, 1, 3]", "float[1, 5, 3]", "float[1, 5, 5]"})
      .matches_reference()
      .given({"float[2, 1, 3]", "float[1, 4, 3]", "float[1, 5, 5]"})
      .fails("needs weights of shape [1, 5, 3], not [1, 4, 3]")
      .given({"float[2, 1, 3]", "float[1, 5, 3]", "float[1, 6, 5]"})
      .fails("needs weights of shape [1, 5, 5], not [1, 6, 5]")
      .given({"float[2, 1, 3]", "float[1, 4, 3]", "float[1, 4, 4]"})
      .fails("needs weights of shape [1, 5, 5], not [1, 4, 4]");
}
