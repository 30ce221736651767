#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Slice clamps bounds that arrive at run time") {
  Model model(13, R"(g (int32[a, b] x, int64[k] s, int64[k] e, int64[k] axes, int64[k] steps)
                       => (int32[] y) { y = Slice(x, s, e, axes, steps) })");
  const auto given = [&](const std::string& start, const std::string& end,
                         const std::string& step) -> Model& {
    return model.given({"int32[1, 5] {0, 1, 2, 3, 4}", "int64[1] {" + start + "}",
                        "int64[1] {" + end + "}", "int64[1] {-1}", "int64[1] {" + step + "}"});
  };
  const std::string most = "9223372036854775807";
  const std::string least = "-9223372036854775808";
  given("-2", most, "1").gives({"int32[1, 2] {3, 4}"});
  given(least, most, "2").gives({"int32[1, 3] {0, 2, 4}"});
  given(most, least, "-3").gives({"int32[1, 2] {4, 1}"});
  given("1", most, most).gives({"int32[1, 1] {1}"});
  given("3", least, least).gives({"int32[1, 1] {3}"});
  given("4", "2", "1").gives({"int32[1, 0] {}"});
  given("0", "1", "0").fails("must not be 0");
  model.given({"int32[0, 3] {}", "int64[1] {-1}", "int64[1] {-9}", "int64[1] {0}", "int64[1] {-1}"})
      .gives({"int32[0, 3] {}"})
      .given({"int32[2, 3]", "int64[2] {0, 0}", "int64[2] {1, 1}", "int64[2] {1, -1}",
              "int64[2] {1, 1}"})
      .fails("repeats the axis");
}

TEST_CASE("Slice has exact symbolic dims") {
  Model model(
      13,
      R"(g (float[n] x, float[m] like) => (float[] back, float[] odd, float[] head, float[] tail)
                     <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] minus = {-1},
                      int64[1] most = {9223372036854775807}, int64[1] least = {-9223372036854775807}> {
                       back = Slice(x, minus, least, zero, minus)
                       odd = Slice(x, one, most, zero, two)
                       size = Shape(like)
                       head = Slice(x, zero, size)
                       start = Sub(two, size)
                       tail = Slice(x, start, most)
                     })");
  model.emits("slice(ctx, x, {.axis = 0, .start = 1, .step = 2})");
  for (const char* x : {"float[0]", "float[1]", "float[4]", "float[7]"}) {
    for (const char* like : {"float[0]", "float[2]", "float[5]"}) {
      model.given({x, like}).matches_reference();
    }
  }
}

TEST_CASE("Slice folds on shapes, and vanishes if it takes all") {
  Model(9, R"(g (float[a, b, c] x) => (int64[] y, float[] z) {
                shape = Shape(x)
                y = Slice<starts = [1], ends = [9]>(shape)
                z = Slice<starts = [0, 0], ends = [9223372036854775807, 2147483647]>(x)
              })")
      .omits("slice(")
      .emits("{b, c}");
}

TEST_CASE("Slice refuses lists that do not fit") {
  Model(9, "g (float[2, 2] x) => (float[] y) { y = Slice<starts = [0], ends = [1, 1]>(x) }")
      .refused("equally many");
  Model(9, "g (float[2] x) => (float[] y) { y = Slice<starts = [0], ends = [1], axes = [1]>(x) }")
      .refused("the axis is 1");
}

TEST_CASE("Slices merge if they cut different axes") {
  Model(9, R"(g (float[a, b] x) => (float[] y) {
                rows = Slice<starts = [1], ends = [4]>(x)
                both = Slice<starts = [-3], ends = [-1], axes = [1]>(rows)
                y = Slice<starts = [1], ends = [2]>(both)
              })")
      .also_without_rewrites()
      .emits("{{.axis = 0, .start = 1, .end = 4}, {.axis = 1, .start = -3, .end = -1}}")
      .emits("{.axis = 0, .start = 1, .end = 2}")
      .given({"float[5, 6]"})
      .matches_reference();
}

TEST_CASE("Slices that are joined the other way round become a roll") {
  Model(9, R"(g (float[a, b, 2] x) => (float[] y, float[] gap) {
                p = Slice<starts = [3], ends = [9223372036854775807]>(x)
                q = Slice<starts = [0], ends = [3]>(x)
                once = Concat<axis = 0>(p, q)
                r = Slice<starts = [-2], ends = [9223372036854775807], axes = [1]>(once)
                s = Slice<starts = [0], ends = [-2], axes = [1]>(once)
                y = Concat<axis = 1>(r, s)
                t = Slice<starts = [2], ends = [9223372036854775807]>(x)
                u = Slice<starts = [0], ends = [1]>(x)
                gap = Concat<axis = 0>(t, u)
              })")
      .also_without_rewrites()
      .emits("roll(ctx, x, {3, -2, 0})")
      .emits("concat<float>(")
      .given({"float[5, 7, 2]"})
      .matches_reference()
      .given({"float[2, 1, 2]"})
      .matches_reference();
}

TEST_CASE("Split takes sizes, or splits evenly") {
  Model(18, R"(g (float[n, 5] x, int64[2] sizes)
                 => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f)
               <int64[2] known = {0, 5}> {
                 a, b = Split<num_outputs = 2>(x)
                 c, d = Split<axis = -1>(x, known)
                 e, f = Split<axis = 1>(x, sizes)
               })")
      .given({"float[3, 5]", "int64[2] {4, 1}"})
      .matches_reference()
      .given({"float[4, 5]", "int64[2] {4, 2}"})
      .fails("cannot split 5")
      .given({"float[4, 5]", "int64[2] {-1, 6}"})
      .fails("cannot split 5");
}

TEST_CASE("Split must be even before opset 18, and folds") {
  Model(11, "g (float[5] x) => (float[] a, float[] b) { a, b = Split(x) }").refused("cannot split");
  Model(11, R"(g (float[a, b, c] x) => (int64[] p, int64[] q) {
                 shape = Shape(x)
                 p, q = Split<split = [1, 2]>(shape)
               })")
      .omits("split<")
      .emits("{b, c}");
}

namespace {

// What PyTorch exports for `x[1:-1, ::2] = u`, with the coordinates in the given order.
std::string assignment(const std::string& coordinates) {
  return R"(g (float[n, n, 2] x, float[2] u) => (float[] y)
            <int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[1] second = {1},
             int64[1] last = {-1}, int64[1] two = {2}, int64[1] most = {9223372036854775807}> {
              shape = Shape(x)
              size = Gather(shape, zero)
              all = Range(zero, size, one)
              rows = Slice(all, second, last)
              columns = Slice(all, first, most, first, two)
              tall = Unsqueeze(rows, last)
              both = Add(tall, columns)
              grid = Shape(both)
              i = Expand(tall, grid)
              j = Expand(columns, grid)
              I = Unsqueeze(i, last)
              J = Unsqueeze(j, last)
              indices = Concat<axis = -1>()" +
         coordinates + R"()
              full = Concat<axis = 0>(grid, two)
              updates = Expand(u, full)
              y = ScatterND(x, indices, updates)
            })";
}

}  // namespace

TEST_CASE("A ScatterND over a grid of ranges becomes an assignment to a slice") {
  Model(17, assignment("I, J"))
      .also_without_rewrites()
      .emits("{{.axis = 0, .start = 1, .end = -1}, {.axis = 1, .step = 2}}, std::move(u))")
      .omits("range<")
      .given({"float[5, 5, 2]", "float[2]"})
      .matches_reference()
      .given({"float[1, 1, 2] {1, 2}", "float[2]"})
      .gives({"float[1, 1, 2] {1, 2}"});
  Model(17, assignment("J, I")).omits("assign_slice(");
}

TEST_CASE("A ScatterND for each axis becomes one assignment") {
  Model(17, R"(g (float[a, b] x, float[p, q] u) => (float[] y)
               <int64 zero = {0}, int64 one = {1}, int64[1] second = {1}, int64[1] last = {-1},
                int64[1] four = {4}> {
                 shape = Shape(x)
                 height = Gather(shape, zero)
                 width = Gather(shape, one)
                 all_rows = Range(zero, height, one)
                 all_columns = Range(zero, width, one)
                 rows = Slice(all_rows, second, last)
                 columns = Slice(all_columns, second, four)
                 i = Unsqueeze(rows, last)
                 j = Unsqueeze(columns, last)
                 part = Slice(x, second, last)
                 turned = Transpose(part)
                 updates = Transpose(u)
                 written = ScatterND(turned, j, updates)
                 back = Transpose(written)
                 y = ScatterND(x, i, back)
               })")
      .also_without_rewrites()
      .emits("{{.axis = 0, .start = 1, .end = -1}, {.axis = 1, .start = 1, .end = 4}}")
      .omits("transpose(")
      .given({"float[4, 6]", "float[2, 3]"})
      .matches_reference()
      .given({"float[4, 6]", "float[3, 3]"})
      .fails("shape")
      .given({"float[4, 6]", "float[2, 1]"})
      .fails("shape");
}

TEST_CASE("Assignments stay apart if the slices differ, or the Transposes do not cancel") {
  Model(17, R"(g (float[4, 4] x, float[1, 4] u, float[2, 2, 2] cube, float[1, 2, 2] v)
               => (float[] y, float[] z)
               <int64[1] zero = {0}, int64[1] two = {2}, int64[1, 1] i = {1}, int64[2, 1] j = {2, 3}> {
                 part = Slice(x, zero, two)
                 written = ScatterND(part, i, u)
                 y = ScatterND(x, j, written)
                 turned = Transpose<perm = [1, 2, 0]>(cube)
                 changed = ScatterND(turned, i, v)
                 z = Transpose<perm = [1, 2, 0]>(changed)
               })")
      .emits("assign_slice(")
      .given({"float[4, 4]", "float[1, 4]", "float[2, 2, 2]", "float[1, 2, 2]"})
      .matches_reference();
}

TEST_CASE("Known indices become an assignment only if they are evenly spaced and in range") {
  const auto scatter = [](const std::string& indices) {
    return Model(17, "g (float[5] x, float[3] u) => (float[] y) <int64[3, 1] i = {" + indices +
                         "}> { y = ScatterND(x, i, u) }");
  };
  scatter("0, 2, 4").emits("assign_slice(").given({"float[5]", "float[3]"}).matches_reference();
  for (const char* indices : {"0, 1, 3", "3, 4, 5", "-1, 0, 1", "2, 1, 0"}) {
    scatter(indices).emits("scatter_nd(");
  }
}

TEST_CASE("Repeated halving stays one division") {
  Model(13, R"(g (float[n] x) => (float[] odd, float[] even, float[] all)
               <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}> {
                 size = Shape(x)
                 odd = Slice(x, one, size, zero, two)
                 half = Shape(odd)
                 rest = Slice(x, half, size)
                 even = Slice(rest, zero, size, zero, two)
                 all = Concat<axis = 0>(odd, rest)
               })")
      .infers({"float[n / 2]", "float[(n + 3) / 4]", "float[n]"})
      .given({"float[5]"})
      .matches_reference();
}

// Each run compares every inferred length with the real one.
TEST_CASE("Slice infers the length for every kind of bound") {
  std::string steps;
  std::string parts = "x";
  int count = 0;
  for (const char* start : {"0", "2", "-1", "-3"}) {
    for (const char* end : {"3", "-2", "-9223372036854775807"}) {
      for (const char* step : {"1", "2", "-2"}) {
        const std::string y = "y" + std::to_string(count++);
        steps += y + "s = Constant<value_ints = [" + start + "]>()\n";
        steps += y + "e = Constant<value_ints = [" + end + "]>()\n";
        steps += y + "t = Constant<value_ints = [" + step + "]>()\n";
        steps += y + " = Slice(x, " + y + "s, " + y + "e, axes, " + y + "t)\n";
        parts += ", " + y;
      }
    }
  }
  Model model(13, "g (float[n] x) => (float[] y) <int64[1] axes = {0}> {" + steps +
                      "y = Concat<axis = 0>(" + parts + ") }");
  for (const char* x : {"float[1]", "float[2]", "float[3]", "float[4]", "float[7]"}) {
    model.given({x}).matches_reference();
  }
  model.given({"float[0] {}"}).gives({"float[0] {}"});
}

TEST_CASE("Split refuses sizes whose sum overflows") {
  Model(13, R"(g () => (float[] a, float[] b)
               <float[2] x = {1, 2}, int64[2] sizes = {2, 9223372036854775807}> {
                 a, b = Split(x, sizes)
               })")
      .refused("cannot split");
}

// ONNX Runtime goes on to the first element.
TEST_CASE("Backwards, a huge end is clamped as the standard says, and leaves nothing") {
  Model(13, R"(g (float[n] x, int64[1] given) => (float[] y, float[] z)
               <int64[1] start = {2}, int64[1] end = {2147483647}, int64[1] axis = {0},
                int64[1] step = {-1}> {
                 y = Slice(x, start, end, axis, step)
                 z = Slice(x, start, given, axis, step)
               })")
      .given({"float[4]", "int64[1] {2147483647}"})
      .gives({"float[0] {}", "float[0] {}"});
}
