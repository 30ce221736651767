#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("RotaryEmbedding turns halves or neighbours, in either layout") {
  Model(23, R"(g (float[b, 3, n, 40] x, float[b, n, 88] m, float[b, n, 20] c, float[b, n, 20] s)
                   => (float[] y, float[] z, float[] part) {
                 y = RotaryEmbedding(x, c, s)
                 z = RotaryEmbedding<interleaved = 1>(x, c, s)
                 part = RotaryEmbedding<num_heads = 2, rotary_embedding_dim = 40>(m, c, s)
               })")
      .given({"float[2, 3, 5, 40]", "float[2, 5, 88]", "float[2, 5, 20]", "float[2, 5, 20]"})
      .matches_reference()
      .given({"float[2, 3, 0, 40]", "float[2, 0, 88]", "float[2, 0, 20]", "float[2, 0, 20]"})
      .gives({"float[2, 3, 0, 40] {}", "float[2, 3, 0, 40] {}", "float[2, 0, 88] {}"});
}

TEST_CASE("RotaryEmbedding looks positions up, and checks them") {
  Model(23, R"(g (float16[1, 1, n, 2] x, float16[2, 1] c, float16[2, 1] s, int64[1, n] p)
                   => (float16[] y) { y = RotaryEmbedding(x, c, s, p) })")
      .given({"float16[1, 1, 2, 2] {1, 2, 3, 4}", "float16[2, 1] {1, 0}", "float16[2, 1] {0, 1}",
              "int64[1, 2] {1, 0}"})
      .gives({"float16[1, 1, 2, 2] {-2, 1, 3, 4}"})
      .given({"float16[1, 1, 1, 2]", "float16[2, 1]", "float16[2, 1]", "int64[1, 1] {2}"})
      .fails("index 2 is out of range");
}

TEST_CASE("RotaryEmbedding goes through long sequences in blocks, also in 16 bits") {
  for (const std::string type : {"float", "float16"}) {
    const std::string x = type + "[2, 3, 37, 20]";
    const std::string merged = type + "[2, 37, 40]";
    const std::string table = type + "[50, 8]";
    Model(23, "g (" + x + " x, " + merged + " m, " + table + " c, " + table +
                  R"( s, int64[2, 37] p) => ()" + type + "[] y, " + type + R"([] z) {
                 y = RotaryEmbedding<rotary_embedding_dim = 16>(x, c, s, p)
                 z = RotaryEmbedding<num_heads = 2, rotary_embedding_dim = 16, interleaved = 1>(
                       m, c, s, p)
               })")
        .given({x, merged, table, table, "int64[2, 37] in [0, 49]"})
        .matches_reference();
  }
}

TEST_CASE("RotaryEmbedding refuses operands that do not fit") {
  Model(23,
        "g (float[1, 2, 8] x, float[1, 2, 4] c) => (float[] y) { y = RotaryEmbedding(x, c, c) }")
      .refused("num_heads");
  Model(23,
        "g (float[1, 1, 2, 8] x, float[1, 2, 3] c) => (float[] y) { y = RotaryEmbedding(x, c, c) }")
      .refused("the tables");
}

namespace {

// x * c + concat(halves) * s, where `before` makes x.
std::string written_out(const std::string& inputs, const std::string& before,
                        const std::string& halves = "negated, low") {
  return "g (" + inputs + R"() => (float[] y)
             <int64[1] zero = {0}, int64[1] half = {4}, int64[1] end = {99}, int64[1] last = {-1}> {
           )" +
         before + R"(
           low = Slice(x, zero, half, last)
           high = Slice(x, half, end, last)
           negated = Neg(high)
           turned = Concat<axis = -1>()" +
         halves + R"()
           along = Mul(x, c)
           across = Mul(turned, s)
           y = Add(along, across)
         })";
}

}  // namespace

TEST_CASE("A rotary embedding that is written out becomes one call") {
  Model(17, written_out("float[b, n, 3, 8] p, float[1, 1, n, 8] c, float[1, 1, n, 8] s",
                        "x = Transpose<perm = [0, 2, 1, 3]>(p)"))
      .also_without_rewrites()
      .emits("rotary_embedding(")
      .omits("concat(")
      .given({"float[2, 5, 3, 8]", "float[1, 1, 5, 8]", "float[1, 1, 5, 8]"})
      .matches_reference();
  Model(17, written_out("float[b, n, 3, 8] x, float[n, 1, 8] c, float[n, 1, 8] s", ""))
      .emits("rotary_embedding(")
      .given({"float[2, 3, 3, 8]", "float[3, 1, 8]", "float[3, 1, 8]"})
      .matches_reference();
}

TEST_CASE("Another turn, or tables for each head, are left alone") {
  Model(17, written_out("float[b, 3, n, 8] x, float[n, 8] c, float[n, 8] s", "", "low, negated"))
      .omits("rotary_embedding(");
  Model(17, written_out("float[b, 3, n, 8] x, float[3, n, 8] c, float[3, n, 8] s", ""))
      .omits("rotary_embedding(");
}

TEST_CASE("One angle for all elements is no table") {
  Model(17, written_out("float[b, 3, n, 8] x, float c, float s", ""))
      .omits("rotary_embedding(")
      .given({"float[2, 3, 5, 8]", "float", "float"})
      .matches_reference();
}

TEST_CASE("A rotation stays after a Transpose that others need") {
  Model(23,
        R"(g (float[b, n, 3, 8] p, float[b, n, 4] c, float[b, n, 4] s) => (float[] x, float[] y) {
                 x = Transpose<perm = [0, 2, 1, 3]>(p)
                 y = RotaryEmbedding(x, c, s)
               })")
      .omits("reshape(");
}

namespace {

// `parts` takes x apart into `even` and `odd`, and `rest` joins `first` and `second` as `joined`.
std::string with_neighbours(const std::string& tables, const std::string& parts,
                            const std::string& before, const std::string& after) {
  return "g (float[b, n, 3, 8] x, float[n, 1, " + tables + "] c, float[n, 1, " + tables +
         R"(] s) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2},
             int64[1] end = {99}, int64[1] last = {-1}, int64[5] pairs = {0, 0, 0, -1, 2},
             int64[4] flat = {0, 0, 0, -1}, int64 at0 = {0}, int64 at1 = {1}> {
           )" +
         parts + "\n" + before + R"(
           left = Unsqueeze(first, last)
           right = Unsqueeze(second, last)
           both = Concat<axis = -1>(left, right)
           joined = Reshape(both, flat)
           )" +
         after + "}";
}

const std::string sliced =
    "even = Slice(x, zero, end, last, two)  odd = Slice(x, one, end, last, two)";
const std::string gathered =
    "p = Reshape(x, pairs)  even = Gather<axis = 4>(p, at0)  odd = Gather<axis = 4>(p, at1)";
const std::string split = R"(p = Reshape(x, pairs)  e, o = Split<axis = -1>(p)
                             even = Squeeze(e, last)  odd = Squeeze(o, last))";
const std::string summed = "along = Mul(x, c)  across = Mul(joined, s)  y = Add(along, across)";
const std::string products =
    "ec = Mul(even, c)  es = Mul(even, s)  oc = Mul(c, odd)  os = Mul(odd, s) ";

}  // namespace

TEST_CASE("A rotation of neighbours that is written out becomes one call") {
  for (const std::string& parts : {sliced, gathered, split}) {
    Model(17, with_neighbours("8", parts, "first = Neg(odd)  second = Identity(even)", summed))
        .emits(".interleaved = true")
        .omits("concat<")
        .given({"float[2, 5, 3, 8]", "float[5, 1, 8]", "float[5, 1, 8]"})
        .matches_reference();
    Model(17, with_neighbours("4", parts, products + "first = Sub(ec, os)  second = Add(oc, es)",
                              "y = Identity(joined)"))
        .emits(".interleaved = true")
        .omits("concat<")
        .given({"float[2, 5, 3, 8]", "float[5, 1, 4]", "float[5, 1, 4]"})
        .matches_reference();
  }
}

TEST_CASE("Other formulas over neighbours are left alone") {
  Model(17, with_neighbours("8", sliced, "first = Neg(even)  second = Identity(odd)", summed))
      .omits("rotary_embedding(");
  Model(17, with_neighbours("4", sliced, products + "first = Sub(ec, os)  second = Add(ec, os)",
                            "y = Identity(joined)"))
      .omits("rotary_embedding(");
}
