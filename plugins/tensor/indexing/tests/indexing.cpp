#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("GatherElements and ScatterElements take fewer indices than there is data") {
  Model(18, R"(g (float[a, b] x, int32[c, d] i, float[c, d] u) => (float[] y, float[] z) {
                 y = GatherElements<axis = -1>(x, i)
                 z = ScatterElements<axis = 1>(x, i, u)
               })")
      .infers({"float[c, d]", "float[a, b]"})
      .given({"float[2, 3] {1, 2, 3, 4, 5, 6}", "int32[1, 2] {-1, 0}", "float[1, 2] {8, 9}"})
      .gives({"float[1, 2] {3, 1}", "float[2, 3] {9, 2, 8, 4, 5, 6}"})
      .given({"float[1, 1] {1}", "int32[1, 0] {}", "float[1, 0] {}"})
      .gives({"float[1, 0] {}", "float[1, 1] {1}"})
      .given({"float[2, 3]", "int32[1, 1] {3}", "float[1, 1]"})
      .fails("out of range")
      .given({"float[2, 3]", "int32[3, 1] {0, 0, 0}", "float[3, 1]"})
      .fails("do not suit");
}

TEST_CASE("Scatters combine repeated indices") {
  Model(18,
        R"(g (int32[2] x, int64[3] i, int32[3] u) => (int32[] a, int32[] b, int32[] c, int32[] d) {
                 a = ScatterElements<reduction = "add">(x, i, u)
                 b = ScatterElements<reduction = "mul">(x, i, u)
                 c = ScatterElements<reduction = "max">(x, i, u)
                 d = ScatterElements<reduction = "min">(x, i, u)
               })")
      .given({"int32[2] {2, 5}", "int64[3] {0, 1, 0}", "int32[3] {-3, 4, 7}"})
      .gives({"int32[2] {6, 9}", "int32[2] {-42, 20}", "int32[2] {7, 5}", "int32[2] {-3, 4}"});
  Model(18, R"(g (string[1] x, int64[1] i) => (string[] y) {
                 y = ScatterElements<reduction = "add">(x, i, x)
               })")
      .refused("strings");
}

TEST_CASE("Scatter is the old name") {
  Model(9, "g (bool[3] x, int64[1] i, bool[1] u) => (bool[] y) { y = Scatter(x, i, u) }")
      .given({"bool[3] {0, 0, 0}", "int64[1] {1}", "bool[1] {1}"})
      .gives({"bool[3] {0, 1, 0}"});
}

TEST_CASE("GatherND and ScatterND work on slices") {
  Model(18, R"(g (float[a, b, c] x, int64[a, n, 1] i) => (float[] y, float[] batched, float[] z) {
                 y = GatherND(x, i)
                 batched = GatherND<batch_dims = 1>(x, i)
                 z = ScatterND<reduction = "add">(x, i, y)
               })")
      .infers({"float[a, n, b, c]", "float[a, n, c]", "float[a, b, c]"})
      .given({"float[3, 4, 5]", "int64[3, 2, 1] {0, -1, 2, 1, -3, 0}"})
      .matches_reference()
      .given({"float[1, 4, 5]", "int64[1, 1, 1] {1}"})
      .fails("out of range");
}

TEST_CASE("ScatterND checks the shapes at run time") {
  Model(18,
        "g (float[2, 2] x, int64[1, k] i, float[n] u) => (float[] y) { y = ScatterND(x, i, u) }")
      .given({"float[2, 2] {1, 2, 3, 4}", "int64[1, 2] {1, -2}", "float[1] {9}"})
      .gives({"float[2, 2] {1, 2, 9, 4}"})
      .given({"float[2, 2]", "int64[1, 2] {0, 0}", "float[2]"})
      .fails("but need [1]")
      .given({"float[2, 2]", "int64[1, 3] {0, 0, 0}", "float[1]"})
      .fails("do not suit");
}

TEST_CASE("Indexing folds on shapes") {
  Model(
      18,
      R"(g (float[a, b] x) => (int64[] y) <int64[1, 1] i = {0}, int64[1] u = {7}, int64[2] j = {1, 0}> {
                 shape = Shape(x)
                 changed = ScatterND(shape, i, u)
                 y = GatherElements(changed, j)
               })")
      .emits("{b, 7}");
}

TEST_CASE("TensorScatter writes each sample at its own place") {
  Model(24, R"(g (float[2, 3] cache, float[2, 2] u, int64[2] at, int64[2] round)
                 => (float[] first, float[] linear, float[] circular) {
                 first = TensorScatter<axis = 1>(cache, u)
                 linear = TensorScatter<axis = -1>(cache, u, at)
                 circular = TensorScatter<axis = 1, mode = "circular">(cache, u, round)
               })")
      .given({"float[2, 3] {0, 0, 0, 0, 0, 0}", "float[2, 2] {1, 2, 3, 4}", "int64[2] {1, 0}",
              "int64[2] {2, 4}"})
      .gives({"float[2, 3] {1, 2, 0, 3, 4, 0}", "float[2, 3] {0, 1, 2, 3, 4, 0}",
              "float[2, 3] {2, 0, 1, 0, 3, 4}"})
      .given({"float[2, 3]", "float[2, 2]", "int64[2] {2, 0}", "int64[2]"})
      .fails("cannot write 2 entries at 2");
}

namespace {

// Both of PyTorch's exports of `x[arange(b)[:, None], arange(n)]`, with some parts to vary.
std::string grid_lookup(const std::string& coordinates, const std::string& row_step) {
  return R"(g (float[b, n] x) => (float[] y, float[] z)
            <int64 zero = {0}, int64 one = {1}, int64[1] last = {-1}> {
              shape = Shape(x)
              b = Gather(shape, zero)
              n = Gather(shape, one)
              rows = Range(zero, b, one)
              columns = Range(zero, n, one)
              tall = Unsqueeze(rows, last)
              i = Expand(tall, shape)
              j = Expand(columns, shape)
              I = Unsqueeze(i, last)
              J = Unsqueeze(j, last)
              indices = Concat<axis = -1>()" +
         coordinates + R"()
              y = GatherND(x, indices)
              flat = Reshape(x, last)
              starts = Mul(tall, )" +
         row_step + R"()
              positions = Add(starts, columns)
              z = Gather(flat, positions)
            })";
}

}  // namespace

TEST_CASE("A gather of every entry in order is a reshape, and no other is") {
  Model(17, grid_lookup("I, J", "n"))
      .also_without_rewrites()
      .omits("gather")
      .given({"float[3, 4]"})
      .matches_reference();
  Model(17, grid_lookup("J, I", "one"))
      .emits("gather_nd(")
      .emits("gather(")
      .given({"float[3, 3]"})
      .matches_reference();
}

TEST_CASE("ScatterND refuses updates that would have to broadcast") {
  Model(18, R"(g (float[4, 3] x, float[2, 1] u) => (float[] y) <int64[2, 1] i = {0, 1}> {
                 y = ScatterND(x, i, u) })")
      .refused("the updates are [2, 1], but must be [2, 3]");
}

TEST_CASE("Indices at the ends of int64 are out of range") {
  Model(18, R"(g (int64[2] x, int64[1] i) => (int64[] y) { y = GatherElements(x, i) })")
      .given({"int64[2] {9223372036854775807, -9223372036854775808}", "int64[1] {-1}"})
      .gives({"int64[1] {-9223372036854775808}"})
      .given({"int64[2]", "int64[1] {-9223372036854775808}"})
      .fails("out of range")
      .given({"int64[2]", "int64[1] {9223372036854775807}"})
      .fails("out of range");
}

TEST_CASE("A scatter may leave the mean of an element and its updates") {
  Model(29, R"(g (float[4, 3] x, int64[6, 3] at, int64[6, 1] rows, float[6, 3] u, int32[4, 3] n,
                  int32[6, 3] m) => (float[] y, float[] z, int32[] whole) {
                 y = ScatterElements<reduction = "mean">(x, at, u)
                 z = ScatterND<reduction = "mean">(x, rows, u)
                 whole = ScatterElements<reduction = "mean">(n, at, m)
               })")
      .given({"float[4, 3]", "int64[6, 3] in [-4, 2]", "int64[6, 1] in [0, 2]", "float[6, 3]",
              "int32[4, 3] in [-99, 99]", "int32[6, 3] in [-99, 99]"})
      .matches_reference();
}
