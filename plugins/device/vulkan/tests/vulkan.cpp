// Placement: what runs where, and the copies between.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

Model on_device(Model model) { return model.with_options({"--device", "vulkan"}); }
Model wholly_on_device(Model model) {
  return model.with_options({"--device", "vulkan", "--no-fallback"});
}

constexpr const char* determinants = R"(g (float[n, 3, 3] x) => (float[n] y, float[n, 3, 3] z) {
  z = Relu(x)
  d = Det(z)
  y = Tanh(d)
})";

}  // namespace

TEST_CASE("An op without a lowering runs on the CPU, between copies", "[vulkan]") {
  on_device(Model(17, R"(g (float[n, 3, 3] x) => (float[n, 3, 3] y) {
                           r = Relu(x)
                           d = Det(r)
                           y = Mul(r, d)
                         })"))
      .emits("download(ctx, ")
      .emits("upload(ctx, ")
      .given({"float[3, 3, 3]"})
      .matches_reference()
      .given({"float[1, 3, 3]"})
      .matches_reference();
}

TEST_CASE("A cheap step between the CPU and an output needs no copies", "[vulkan]") {
  on_device(Model(17, determinants))
      .omits("upload(ctx")
      .given({"float[5, 3, 3]"})
      .matches_reference();
}

TEST_CASE("--no-fallback names the node that would run on the CPU", "[vulkan]") {
  wholly_on_device(Model(17, determinants))
      .refused(R"("d" (Det, opset 17): vulkan has no kernel for this form of Det on float)");
}

TEST_CASE("An unknown device is refused", "[vulkan]") {
  Model(17, determinants).with_options({"--device", "cuda"}).refused("must be one of cpu, vulkan");
}

TEST_CASE("What decides a size stays on the host, and is no fallback", "[vulkan]") {
  wholly_on_device(Model(17, R"(g (float[n, 6] x, int64[2] parts) => (float[a, b] y)
                                  <int64[1] rest = {-1}, int64 zero = {0}, int64 one = {1}> {
                                  rows = ReduceSum(parts)
                                  shape = Concat<axis = 0>(rows, rest)
                                  r = Reshape(x, shape)
                                  sizes = Shape(r)
                                  columns = Gather(sizes, one)
                                  steps = Range(zero, columns, one)
                                  ramp = Cast<to = 1>(steps)
                                  y = Add(r, ramp)
                                })"))
      .omits("download(ctx")
      .given({"float[4, 6]", "int64[2] {1, 2}"})
      .matches_reference()
      .given({"float[4, 6]", "int64[2] {3, 2}"})
      .fails("(Reshape, opset 17)");
}

TEST_CASE("A condition comes back from the device, and the branches stay there", "[vulkan]") {
  wholly_on_device(Model(17, R"(g (float[n] x) => (float[m] y, int64[1] size) <float zero = {0}> {
                                  sum = ReduceSum<keepdims = 0>(x)
                                  positive = Greater(sum, zero)
                                  chosen, size = If(positive)<
                                    then_branch = a () => (float[n] t, int64[1] s) {
                                      t = Tanh(x)
                                      s = Shape(x)
                                    },
                                    else_branch = b () => (float[2] e, int64[1] s) {
                                      e = Constant<value = float[2] {3, 4}>()
                                      s = Constant<value = int64[1] {7}>()
                                    }>
                                  y = Neg(chosen)
                                })"))
      .given({"float[100] in [0, 1]"})
      .matches_reference()
      .given({"float[100] in [-1, 0]"})
      .matches_reference();
}

TEST_CASE("A mask that decides a size is counted where it lies", "[vulkan]") {
  wholly_on_device(Model(17, R"(g (float[n] x) => (float[m] y)
                                  <float half = {0.5}, int64[1] zero = {0}> {
                                  high = Greater(x, half)
                                  ones = Cast<to = 7>(high)
                                  count = ReduceSum(ones)
                                  y = Slice(x, zero, count)
                                })"))
      .emits("download(ctx, std::move(count")
      .given({"float[1000] in [0, 1]"})
      .matches_reference();
}

TEST_CASE("A large step is a fallback, though it decides a size", "[vulkan]") {
  wholly_on_device(Model(17, R"(g (float[n] x, int64[512, 512] a) => (float[m] y)
                                  <int64[1] zero = {0}> {
                                  square = MatMul(a, a)
                                  most = ReduceMax<keepdims = 0>(square)
                                  end = Unsqueeze(most, zero)
                                  y = Slice(x, zero, end)
                                })"))
      .refused("vulkan has no kernel for this form of MatMul on int64");
}

TEST_CASE("The body of a loop runs on the device", "[vulkan]") {
  on_device(
      Model(
          17,
          R"(g (float[n, 8] x, int64 count, float[8, 8] w) => (float[n, 8] y, float[k, n, 8] all) {
                           r = Relu(x)
                           y, all = Loop(count, , r)<body = b (int64 i, bool go, float[n, 8] h)
                               => (bool on, float[n, 8] next, float[n, 8] each) {
                             on = Identity(go)
                             p = MatMul(h, w)
                             next = Add(p, r)
                             each = Tanh(next)
                           }>
                         })"))
      .with_weights({"w = float[8, 8]"})
      .emits("shaders::tanh")
      .given({"float[5, 8]", "int64 {3}"})
      .matches_reference();
}

TEST_CASE("Weights serve both sides, also those that loading works out", "[vulkan]") {
  on_device(
      Model(17, R"(g (float[3, 3] x, float[3, 3] w) => (float[3, 3] y, float[3, 3] same, float d) {
                           e = Exp(w)
                           s = Add(x, e)
                           y = Mul(s, w)
                           same = Identity(w)
                           both = Concat<axis = 0>(e, x)
                           t = Transpose(both)
                           square = MatMul(t, both)
                           d = Det(square)
                         })"))
      .with_weights({"w = float[3, 3]"})
      .given({"float[3, 3]"})
      .matches_reference();
}

TEST_CASE("A bad index fails the call in its own step, and not the next call", "[vulkan]") {
  wholly_on_device(Model(17, R"(g (int64[n] ids, float[10, 4] table) => (float[n, 4] y) {
                                  rows = Gather(table, ids)
                                  y = Softmax(rows)
                                })"))
      .with_weights({"table = float[10, 4]"})
      .given({"int64[3] {1, 10, 2}"})
      .fails(R"(index 10 is out of range for size 10, in the node that computes "rows")")
      .given({"int64[3] {1, -10, 2}"})
      .matches_reference();
}

TEST_CASE("A dispatch may have more workgroups than an axis holds", "[vulkan]") {
  wholly_on_device(Model(17, "g (float[n, 2] x) => (float[n, 2] y) { y = Softmax(x) }"))
      .given({"float[1100003, 2]"})
      .matches_reference();
}

TEST_CASE("A scan takes its state and its steps from the device", "[vulkan]") {
  on_device(Model(17, R"(g (float[n, 3] x, float[3] h) => (float[3] last, float[n, 3] all) {
                           r = Relu(x)
                           start = Tanh(h)
                           last, all = Scan(start, r)<num_scan_inputs = 1,
                             body = b (float[3] s, float[3] e) => (float[3] next, float[3] each) {
                               next = Add(s, e)
                               each = Identity(start)
                             }>
                         })"))
      .given({"float[4, 3]", "float[3]"})
      .matches_reference();
}

TEST_CASE("A branch may give its own condition, as that lies on the device", "[vulkan]") {
  wholly_on_device(Model(17, R"(g (float[n] x) => (bool y) <float zero = {0}> {
                                  sum = ReduceSum<keepdims = 0>(x)
                                  positive = Greater(sum, zero)
                                  y = If(positive)<
                                    then_branch = a () => (bool t) { t = Identity(positive) },
                                    else_branch = b () => (bool e) { e = Less(sum, zero) }>
                                })"))
      .given({"float[100] in [0, 1]"})
      .matches_reference();
}

TEST_CASE("A step may read one value on both sides", "[vulkan]") {
  wholly_on_device(Model(17, R"(g (int64[1] s) => (int64[a] cut, int64[b] wide)
                                  <int64[1] zero = {0}> {
                                  cut = Slice(s, zero, s)
                                  wide = Expand(s, s)
                                })"))
      .given({"int64[1] {3}"})
      .matches_reference();
}
