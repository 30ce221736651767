#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Transpose moves floats in squares, thin strips and rows") {
  Model model(
      13, R"(g (float[a, b, c, d] x) => (float[] last, float[] first, float[] heads, float[] all) {
                       last = Transpose<perm = [0, 2, 3, 1]>(x)
                       first = Transpose<perm = [0, 3, 1, 2]>(x)
                       heads = Transpose<perm = [0, 2, 1, 3]>(x)
                       all = Transpose(x)
                     })");
  model.infers(
      {"float[a, c, d, b]", "float[a, d, b, c]", "float[a, c, b, d]", "float[d, c, b, a]"});
  for (const char* input :
       {"float[2, 3, 61, 67]", "float[2, 37, 41, 3]", "float[1, 2, 9, 2]", "float[3, 70, 9, 19]",
        "float[5, 9, 1, 4]", "float[1, 7, 1, 1]", "float[1, 130, 5, 131]", "float[2, 0, 3, 4]"}) {
    model.given({input}).matches_reference();
  }
}

TEST_CASE("Transpose moves elements of every size") {
  Model(13, R"(g (uint8[a, b] p, int16[a, b] q, int64[a, b] r, string[2, 2] s)
                 => (uint8[] P, int16[] Q, int64[] R, string[] S) {
                 P = Transpose(p)
                 Q = Transpose(q)
                 R = Transpose(r)
                 S = Transpose(s)
               })")
      .given({"uint8[35, 19]", "int16[35, 19]", "int64[35, 19]",
              R"(string[2, 2] {"a", "b", "c", "d"})"})
      .matches_reference()
      .given({"uint8[99, 3]", "int16[99, 3]", "int64[99, 3]", R"(string[2, 2] {"", "b", "c", ""})"})
      .matches_reference();
}

TEST_CASE("Transpose refuses what is no permutation") {
  Model(13, "g (float[2, 3] x) => (float[] y) { y = Transpose<perm = [0, 0]>(x) }")
      .refused("repeat");
  Model(13, "g (float[2, 3] x) => (float[] y) { y = Transpose<perm = [0]>(x) }").refused("suit");
}

TEST_CASE("DepthToSpace and SpaceToDepth") {
  Model(13, R"(g (float[n, 8, h, w] x) => (float[] a, float[] b, float[] c) {
                 a = DepthToSpace<blocksize = 2>(x)
                 b = DepthToSpace<blocksize = 2, mode = "CRD">(x)
                 c = SpaceToDepth<blocksize = 3>(x)
               })")
      .infers(
          {"float[n, 2, 2 * h, 2 * w]", "float[n, 2, 2 * h, 2 * w]", "float[n, 72, h / 3, w / 3]"})
      .given({"float[2, 8, 6, 21]"})
      .matches_reference()
      .given({"float[1, 8, 4, 3]"})
      .fails("blocks of 3");
  Model(13, "g (float[1, 6, 2, 2] x) => (float[] y) { y = DepthToSpace<blocksize = 2>(x) }")
      .refused("not a multiple of 4");
}

TEST_CASE("Transposes merge and cancel, even if the first has other users") {
  Model(13, R"(g (float[a, b, c] x) => (float[] t, float[] same, float[] merged) {
                 t = Transpose<perm = [1, 2, 0]>(x)
                 same = Transpose<perm = [2, 0, 1]>(t)
                 merged = Transpose<perm = [1, 0, 2]>(t)
               })")
      .also_without_rewrites()
      .omits("{2, 0, 1}")
      .emits("{2, 1, 0}")
      .given({"float[2, 3, 4]"})
      .matches_reference();
}

TEST_CASE("Transposes sink through Pad, Split, Slice and Concat to cancel") {
  Model(18, R"(g (float[n, h, w, 6] x) => (float[] y)
               <int64[4] pads = {1, 0, 0, 2}, int64[2] axes = {-1, 2}, int64[1] one = {1},
                int64[1] three = {3}> {
                 t = Transpose<perm = [0, 3, 1, 2]>(x)
                 padded = Pad<mode = "edge">(t, pads, "", axes)
                 a, b = Split<axis = 1, num_outputs = 2>(padded)
                 cut = Slice(a, one, three, one)
                 joined = Concat<axis = -3>(b, cut)
                 y = Transpose<perm = [0, 2, 3, 1]>(joined)
               })")
      .also_without_rewrites()
      .omits("transpose(")
      .given({"float[2, 3, 4, 6]"})
      .matches_reference();
}

TEST_CASE("A Transpose sinks through the old forms, and past a part that was not transposed") {
  Model(9, R"(g (float[4, 3] x, float[2, 6] z) => (float[] y) {
                t = Transpose(x)
                padded = Pad<pads = [0, 1, 1, 1], value = 2.0>(t)
                cut = Slice<starts = [1], ends = [9]>(padded)
                joined = Concat<axis = 0>(cut, z)
                y = Transpose(joined)
              })")
      .also_without_rewrites()
      .omits("transpose(ctx, std::move(x)")
      .emits("transpose(ctx, std::move(z)")
      .given({"float[4, 3]", "float[2, 6]"})
      .matches_reference();
}

TEST_CASE("A Transpose stays where nothing would undo it") {
  Model(18, R"(g (float[n, 4] x) => (float[] a, float[] b) {
                 t = Transpose(x)
                 a, b = Split<num_outputs = 2>(t)
               })")
      .emits("transpose(ctx, std::move(x)");
}

TEST_CASE("A Transpose sinks through an empty list of axes as through none") {
  Model(18, R"(g (float[2, 2] x) => (float[] cut, float[] padded)
               <int64[0] none = {}, int64[1] start = {0}, int64[1] end = {1},
                int64[4] pads = {1, 0, 0, 0}> {
                 t = Transpose(x)
                 a = Slice(t, start, end, none)
                 cut = Transpose(a)
                 b = Pad(t, pads, "", none)
                 padded = Transpose(b)
               })")
      .also_without_rewrites()
      .omits("transpose(")
      .given({"float[2, 2] {1, 2, 3, 4}"})
      .gives({"float[2, 1] {1, 3}", "float[2, 3] {0, 1, 2, 0, 3, 4}"});
}
