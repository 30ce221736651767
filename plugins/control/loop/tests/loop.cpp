#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Carried values may swap and feed each other, and zero trips keep the step's shape") {
  Model(16, R"(g (int64 count, float[n] a0, float[n] b0) => (float[] a, float[] b, float[] all) {
                 a, b, all = Loop(count, , a0, b0) <body = body (int64 i, bool go, float[] p, float[] q)
                     => (bool on, float[] next_p, float[] next_q, float[] step) {
                   on = Identity(go)
                   next_p = Identity(q)
                   next_q = Add(p, q)
                   step = Identity(p)
                 }>
               })")
      .infers({"float[n]", "float[n]", "float[?, n]"})
      .emits("for (int64_t i = 0; i < count.item(); ++i) {")
      .given({"int64 {5}", "float[1] {0}", "float[1] {1}"})
      .gives({"float[1] {5}", "float[1] {8}", "float[5, 1] {0, 1, 1, 2, 3}"})
      .given({"int64 {0}", "float[2] {1, 2}", "float[2] {3, 4}"})
      .gives({"float[2] {1, 2}", "float[2] {3, 4}", "float[0, 2] {}"})
      .given({"int64 {-3}", "float[1] {1}", "float[1] {3}"})
      .gives({"float[1] {1}", "float[1] {3}", "float[0, 1] {}"});
}

TEST_CASE("A while loop grows one value, and changes the rank of another") {
  Model(16, R"(g (bool start, int64 last, int64[1] x) => (int64[] list, int64[] deep, int64[] seen)
                 <int64[0] empty = {}, int64[1] zero = {0}> {
                 list, deep, seen = Loop("", start, empty, x) <body = body (int64 i, bool go, int64[] l, int64[] d)
                     => (bool on, int64[] longer, int64[] deeper, int64 step) {
                   entry = Unsqueeze(i, zero)
                   longer = Concat<axis = 0>(l, entry)
                   deeper = Unsqueeze(d, zero)
                   on = Less(i, last)
                   step = Identity(i)
                 }>
               })")
      .infers({"int64[?]", "int64[...]", "int64[?]"})
      .given({"bool {1}", "int64 {4}", "int64[1] {7}"})
      .gives(
          {"int64[5] {0, 1, 2, 3, 4}", "int64[1, 1, 1, 1, 1, 1] {7}", "int64[5] {0, 1, 2, 3, 4}"})
      .given({"bool {0}", "int64 {4}", "int64[1] {7}"})
      .gives({"int64[0] {}", "int64[1] {7}", "int64[0] {}"});
}

TEST_CASE("Nested loops read a captured value in every iteration, and count along a dim") {
  Model(16, R"(g (float[n] x) => (float[] total, float[] rows) <int64 two = {2}> {
                 n = Size(x)
                 outer = Neg(x)
                 total, rows = Loop(n, , x) <body = body (int64 i, bool go, float[] sum)
                     => (bool on, float[] next, float[] row) {
                   on = Identity(go)
                   row = Neg(outer)
                   next = Loop(two, go, sum) <body = inner (int64 j, bool go2, float[] part)
                       => (bool on2, float[] more) {
                     on2 = Identity(go2)
                     more = Add(part, row)
                   }>
                 }>
               })")
      .infers({"float[n]", "float[n, n]"})
      .emits("i < n;")
      .given({"float[2] {1, 2}"})
      .gives({"float[2] {5, 10}", "float[2, 2] {1, 2, 1, 2}"});
}

TEST_CASE("The body's condition ends a loop that has only a limit") {
  Model(16, R"(g (float x) => (float y) <int64 ten = {10}, float bound = {5}> {
                 y = Loop(ten, , x) <body = body (int64 i, bool go, float v) => (bool on, float twice) {
                   twice = Add(v, v)
                   on = Less(twice, bound)
                 }>
               })")
      .given({"float {1}"})
      .matches_reference()
      .given({"float {-1}"})
      .gives({"float {-1024}"});
}

TEST_CASE("Sequences and optionals go round") {
  Model(16,
        R"(g (int64 count, optional(float[1]) maybe, float[1] x) => (float[] y, seq(float[]) list) {
                 empty = SequenceEmpty()
                 y, list = Loop(count, , maybe, empty)
                     <body = body (int64 i, bool go, optional(float[1]) m, seq(float[]) s)
                     => (bool on, float[] next, seq(float[]) longer) {
                   on = Identity(go)
                   has = OptionalHasElement(m)
                   next = If(has) <
                     then_branch = t () => (float[] a) { v = OptionalGetElement(m) a = Add(v, x) },
                     else_branch = e () => (float[] a) { a = Neg(x) }>
                   longer = SequenceInsert(s, next)
                 }>
               })")
      .given({"int64 {2}", "none", "float[1] {3}"})
      .gives({"float[1] {0}", "seq(float[1] {-3}; float[1] {0})"})
      .given({"int64 {1}", "float[1] {1}", "float[1] {3}"})
      .gives({"float[1] {4}", "seq(float[1] {4})"})
      .given({"int64 {0}", "none", "float[1] {3}"})
      .fails("is empty");
}

TEST_CASE("A scan output must keep its shape, and a carried value its type") {
  Model(16, R"(g (int64 count, float[1] x) => (float[] all) {
                 "", all = Loop(count, , x) <body = body (int64 i, bool go, float[] v)
                     => (bool on, float[] next, float[] step) {
                   on = Identity(go)
                   next = Concat<axis = 0>(v, v)
                   step = Identity(v)
                 }>
               })")
      .given({"int64 {1}", "float[1] {4}"})
      .gives({"float[1, 1] {4}"})
      .given({"int64 {0}", "float[1] {4}"})
      .gives({"float[0, 0] {}"})
      .given({"int64 {2}", "float[1] {4}"})
      .fails("changes its shape from [1] to [2]");
  Model(16, R"(g (int64 count, float x) => (float[] y) {
                 y = Loop(count, , x) <body = body (int64 i, bool go, float v) => (bool on, int64 next) {
                   on = Identity(go)
                   next = Identity(i)
                 }>
               })")
      .refused("must agree in all but shape");
}

TEST_CASE("A step that needs elements may wait for a later iteration") {
  Model(16, R"(g (int64 count, float[1, 2] x) => (float[] rows)
                 <float[0, 2] empty = {}, int64 zero = {0}, int64[1] last = {-1}> {
                 rows = Loop(count, , empty) <body = body (int64 i, bool go, float[] past)
                     => (bool on, float[] longer) {
                   on = Identity(go)
                   first = Equal(i, zero)
                   row = If(first) <
                     then_branch = t () => (float[] a) { a = Identity(x) },
                     else_branch = e () => (float[] a) { b = Gather(past, last) a = Add(b, x) }>
                   longer = Concat<axis = 0>(past, row)
                 }>
               })")
      .infers({"float[?, 2]"})
      .given({"int64 {3}", "float[1, 2] {1, 2}"})
      .gives({"float[3, 2] {1, 2, 2, 4, 3, 6}"});
}

TEST_CASE("A body may give constants, captured values, its condition and one value twice") {
  Model(16, R"(g (bool[1] start, float[n] x, string s)
                 => (float[] a, float[] b, float[] c, float[] d, bool[] flags, string[] words)
                 <int64 two = {2}, float[2] k = {5, 6}> {
                 outer = Neg(x)
                 a, b, c, d, flags, words = Loop(two, start, x, x, outer, outer)
                     <body = body (int64 i, bool[1] go, float[] p, float[] q, float[] r, float[] u)
                     => (bool[1] on, float[] a1, float[] b1, float[] c1, float[] d1, bool[1] flag,
                         string word) {
                   on = Identity(go)
                   a1 = Identity(k)
                   b1 = Identity(outer)
                   c1 = Add(r, u)
                   d1 = Identity(c1)
                   flag = Identity(go)
                   word = Identity(s)
                 }>
               })")
      .given({"bool[1] {1}", "float[1] {1}", R"(string {"a word too long to be held inline"})"})
      .gives({"float[2] {5, 6}", "float[1] {-1}", "float[1] {-4}", "float[1] {-4}",
              "bool[2, 1] {1, 1}",
              R"(string[2] {"a word too long to be held inline",
                            "a word too long to be held inline"})"});
}

TEST_CASE("The counter and the condition have the rank that the body declares") {
  Model(17, R"(g (int64 n, bool c, float[m, 2] x) => (float[] rows, bool[] truths) {
                 rows, truths = Loop(n, c) <
                   body = each (int64[1] i, bool[1] go) => (bool[1] on, float[] row, bool[] truth) {
                     on = Identity(go)
                     truth = Not(go)
                     row = Gather(x, i)
                   }>
               })")
      .given({"int64 {2}", "bool {1}", "float[2, 2] {1, 2, 3, 4}"})
      .gives({"float[2, 1, 2] {1, 2, 3, 4}", "bool[2, 1] {0, 0}"});
}

TEST_CASE("An error names its node inside and after bodies, however often they ran") {
  Model(17, R"(g (int64 n, bool[k] c, float[m] x, int64 inner, int64 outer, int64[1] shape)
               => (float[] y) {
                 ["loop"] sum = Loop(n, "", x) <
                   body = each (int64 i, bool go, float[] s) => (bool on, float[] next) {
                     on = Identity(go)
                     ["by counter"] entry = Gather(x, i)
                     ["choice"] extra = If(c) <
                       then_branch = t () => (float[] a) { ["yes"] a = Gather(x, inner) },
                       else_branch = e () => (float[] b) { ["no"] b = Gather(s, inner) }>
                     both = Mul(entry, extra)
                     next = Add(s, both)
                   }>
                 ["after"] last = Gather(sum, outer)
                 ["fold"] y = Reshape(last, shape)
               })")
      .given({"int64 {3}", "bool[1] {1}", "float[2]", "int64 {0}", "int64 {0}", "int64[1] {1}"})
      .fails("index 2 is out of range for size 2, in node \"by counter\" (Gather, opset 17)")
      .given({"int64 {2}", "bool[1] {1}", "float[2]", "int64 {5}", "int64 {0}", "int64[1] {1}"})
      .fails("index 5 is out of range for size 2, in node \"yes\" (Gather, opset 17)")
      .given({"int64 {2}", "bool[1] {0}", "float[2]", "int64 {5}", "int64 {0}", "int64[1] {1}"})
      .fails("index 5 is out of range for size 2, in node \"no\" (Gather, opset 17)")
      .given({"int64 {2}", "bool[2] {0, 1}", "float[2]", "int64 {0}", "int64 {0}", "int64[1] {1}"})
      .fails("but the shape is [2], in node \"choice\" (If, opset 17)")
      .given({"int64 {0}", "bool[1] {0}", "float[2]", "int64 {0}", "int64 {7}", "int64[1] {1}"})
      .fails("index 7 is out of range for size 2, in node \"after\" (Gather, opset 17)")
      .given({"int64 {2}", "bool[1] {1}", "float[2]", "int64 {0}", "int64 {7}", "int64[1] {1}"})
      .fails("index 7 is out of range for size 2, in node \"after\" (Gather, opset 17)")
      .given({"int64 {2}", "bool[1] {1}", "float[2]", "int64 {0}", "int64 {0}", "int64[1] {3}"})
      .fails("cannot reshape [] to [3], in node \"fold\" (Reshape, opset 17)");
}
