#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Scan runs along any axis, in either direction") {
  Model(16,
        R"(g (float[n] start, float[t, n] x, float[n, u] z) => (float[] sum, float[] a, float[] b) {
                 sum, a, b = Scan<num_scan_inputs = 2, scan_input_axes = [0, -1],
                                  scan_input_directions = [0, 1], scan_output_axes = [0, -1],
                                  scan_output_directions = [0, 1],
                                  body = body (float[] s, float[] p, float[] q)
                                      => (float[] next, float[] first, float[] second) {
                   product = Mul(p, q)
                   next = Add(s, product)
                   first = Identity(next)
                   second = Neg(s)
                 }>(start, x, z)
               })")
      .infers({"float[n]", "float[t, n]", "float[n, t]"})
      .given({"float[3]", "float[5, 3]", "float[3, 5]"})
      .matches_reference()
      .given({"float[1]", "float[2, 1]", "float[1, 2]"})
      .matches_reference()
      .given({"float[2] {1, 2}", "float[0, 2] {}", "float[2, 0] {}"})
      .gives({"float[2] {1, 2}", "float[0, 2] {}", "float[2, 0] {}"})
      .given({"float[3]", "float[5, 3]", "float[3, 4]"})
      .fails("lengths 5 and 4");
}

TEST_CASE("Scan of opset 8 has a batch, and pads its shorter sequences") {
  Model(8,
        R"(g (int64[b] lengths, float[b, 1] start, float[b, t, 1] x) => (float[] sum, float[] all) {
                sum, all = Scan<num_scan_inputs = 1, directions = [1],
                                body = body (float[1] s, float[1] p) => (float[1] next, float[1] step) {
                  next = Add(s, p)
                  step = Identity(next)
                }>(lengths, start, x)
              })")
      .infers({"float[b, 1]", "float[b, t, 1]"})
      .given({"int64[2] {3, 2}", "float[2, 1] {0, 10}", "float[2, 3, 1] {1, 2, 3, 4, 5, 6}"})
      .gives({"float[2, 1] {6, 19}", "float[2, 3, 1] {3, 5, 6, 15, 19, 0}"})
      .given({"int64[1] {0}", "float[1, 1] {7}", "float[1, 2, 1] {1, 2}"})
      .gives({"float[1, 1] {7}", "float[1, 2, 1] {0, 0}"})
      .given({"int64[0] {}", "float[0, 1] {}", "float[0, 2, 1] {}"})
      .gives({"float[0, 1] {}", "float[0, 2, 1] {}"})
      .given({"int64[1] {3}", "float[1, 1] {7}", "float[1, 2, 1] {1, 2}"})
      .fails("a sequence length is 3");
}

TEST_CASE("Scan refuses attributes that do not fit its operands") {
  const auto with = [](const std::string& attributes) {
    return Model(16, "g (float[3, 2] x) => (float[] y) { y = Scan<" + attributes +
                         ", body = b (float[] p) => (float[] q) { q = Neg(p) }>(x) }");
  };
  with("num_scan_inputs = 1").infers({"float[3, 2]"});
  with("num_scan_inputs = 2").refused("num_scan_inputs is 2");
  with("num_scan_inputs = 1, scan_input_axes = [2]").refused("the axis is 2");
  with("num_scan_inputs = 1, scan_output_directions = [0, 1]").refused("must have 1 entries");
}
