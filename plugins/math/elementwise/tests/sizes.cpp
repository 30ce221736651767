// Arithmetic on sizes has the type that the file says. An empty tensor can have any long axis.
#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Sizes in floats are rounded after each step") {
  Model model(17, R"(g (float[n, m, 0] x)
      => (int64 same, int64 resampled, int64 third, int64 scaled, float next, int64 wide, int64 area) {
    shape = Shape(x)
    zero = Constant<value = int64 {0}>()
    first = Constant<value = int64 {1}>()
    n = Gather(shape, zero)
    m = Gather(shape, first)
    real = Cast<to = 1>(n)
    same = Cast<to = 7>(real)
    up = Constant<value = float {160}>()
    down = Constant<value = float {441}>()
    product = Mul(real, up)
    quotient = Div(product, down)
    whole = Ceil(quotient)
    resampled = Cast<to = 7>(whole)
    three = Constant<value = float {3}>()
    part = Div(real, three)
    third = Cast<to = 7>(part)
    factor = Constant<value = float {1.25}>()
    more = Mul(real, factor)
    floored = Floor(more)
    scaled = Cast<to = 7>(floored)
    next = Add(real, three)
    precise = Cast<to = 11>(n)
    seven = Constant<value = double {7}>()
    share = Div(precise, seven)
    wide = Cast<to = 7>(share)
    other = Cast<to = 1>(m)
    both = Mul(real, other)
    area = Cast<to = 7>(both)
  })");
  model.also_without_rewrites().omits("divide(");
  for (const char* n : {"0", "441", "48759", "180697", "16777217", "50331647", "5000000001"}) {
    model.given({"float[" + std::string(n) + ", 4099, 0] {}"}).matches_reference();
  }
}

TEST_CASE("Sizes in int32 wrap, and an axis that int32 cannot hold is refused") {
  Model(17, R"(g (float[n, 0] x) => (int32[] quotient, int32[] square, int64[] back) {
                 shape = Shape<end = 1>(x)
                 size = Cast<to = 6>(shape)
                 large = Constant<value = int32 {1000003}>()
                 seven = Constant<value = int32 {7}>()
                 product = Mul(size, large)
                 quotient = Div(product, seven)
                 square = Mul(size, size)
                 back = Cast<to = 7>(square)
               })")
      .omits("multiply(")
      .given({"float[3000, 0] {}"})
      .matches_reference()
      .given({"float[50000, 0] {}"})
      .matches_reference()
      .given({"float[2147483648, 0] {}"})
      .fails("int32, which cannot hold 2147483648");
}

TEST_CASE("A Reshape by sizes in int32 or floats keeps what is known of its dims") {
  Model(17, R"(g (float[b, n, 6] x) => (float[] rows, float[] halves, float[] filled) {
                 shape = Shape<end = 2>(x)
                 narrow = Cast<to = 6>(shape)
                 count = ReduceProd(narrow)
                 wide = Cast<to = 7>(count)
                 rest = Constant<value = int64[1] {-1}>()
                 target = Concat<axis = 0>(wide, rest)
                 rows = Reshape(x, target)
                 real = Cast<to = 1>(shape)
                 factors = Constant<value = float[2] {1, 2}>()
                 twice = Mul(real, factors)
                 whole = Cast<to = 7>(twice)
                 longer = Concat<axis = 0>(whole, rest)
                 halves = Reshape(x, longer)
                 again = Cast<to = 7>(narrow)
                 filled = ConstantOfShape(again)
               })")
      .infers({"float[b * n, 6]", "float[b, 2 * n, 3]", "float[b, n]"})
      .given({"float[2, 3, 6]"})
      .matches_reference();
}

TEST_CASE("A broadcast of which only the shape is read blames no earlier step") {
  Model(17, R"(g (float[n] a, float[m] b) => (float[] r, float[] y) {
                 ["first"] r = Relu(a)
                 sum = Add(a, b)
                 shape = Shape(sum)
                 ["fill"] y = ConstantOfShape(shape)
               })")
      .given({"float[3]", "float[4]"})
      .fails("cannot broadcast dims 3 and 4, in node \"fill\"");
}
