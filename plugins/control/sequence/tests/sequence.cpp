#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A sequence is read and changed at a position from either end, and stays as it was") {
  Model(17, R"(g (seq(int64[n]) s, int64[m] x, int32 p)
                 => (seq(int64[]) more, seq(int64[]) fewer, int64[] at, int64 length) {
                 more = SequenceInsert(s, x, p)
                 fewer = SequenceErase(s, p)
                 at = SequenceAt(s, p)
                 length = SequenceLength(s)
               })")
      .given({"seq(int64[1] {1}; int64[2] {2, 3})", "int64[1] {9}", "int32 {-1}"})
      .gives({"seq(int64[1] {1}; int64[1] {9}; int64[2] {2, 3})", "seq(int64[1] {1})",
              "int64[2] {2, 3}", "int64 {2}"})
      .given({"seq(int64[1] {1}; int64[2] {2, 3})", "int64[0] {}", "int32 {0}"})
      .gives({"seq(int64[0] {}; int64[1] {1}; int64[2] {2, 3})", "seq(int64[2] {2, 3})",
              "int64[1] {1}", "int64 {2}"})
      .given({"seq(int64[1] {1})", "int64[1] {9}", "int32 {-2}"})
      .fails("index -2 is out of range");
}

TEST_CASE("A list that is built in the graph keeps its shapes") {
  Model(17, R"(g (float[n, 2] a, float[n, 2] b) => (float[] stacked, float[] joined, float[] last)
                 <int64 two = {2}> {
                 empty = SequenceEmpty()
                 one = SequenceInsert(empty, a)
                 both = SequenceInsert(one, b)
                 stacked = ConcatFromSequence<axis = -1, new_axis = 1>(both)
                 pair = SequenceConstruct(b, a)
                 joined = ConcatFromSequence<axis = 0>(pair)
                 three = SequenceInsert(pair, a, two)
                 less = SequenceErase(three)
                 count = SequenceLength(one)
                 last = SequenceAt(less, count)
               })")
      .infers({"float[n, 2, 2]", "float[2 * n, 2]", "float[n, 2]"})
      .omits("sequence_length")
      .given({"float[3, 2]", "float[3, 2]"})
      .matches_reference();
}

TEST_CASE("SplitToSequence cuts by one, by a length or by a list") {
  Model(17, R"(g (float[b, n] x, int64 size, int32[k] list)
                 => (seq(float[]) ones, seq(float[]) even, seq(float[]) listed) {
                 ones = SplitToSequence<keepdims = 0>(x)
                 even = SplitToSequence<axis = -1, keepdims = 0>(x, size)
                 listed = SplitToSequence<axis = 1>(x, list)
               })")
      .given({"float[2, 3] {1, 2, 3, 4, 5, 6}", "int64 {2}", "int32[2] {0, 3}"})
      .gives({"seq(float[3] {1, 2, 3}; float[3] {4, 5, 6})",
              "seq(float[2, 2] {1, 2, 4, 5}; float[2, 1] {3, 6})",
              "seq(float[2, 0] {}; float[2, 3] {1, 2, 3, 4, 5, 6})"})
      .given({"float[2, 3]", "int64 {0}", "int32[1] {3}"})
      .fails("parts of length 0")
      .given({"float[2, 3]", "int64 {9223372036854775807}", "int32[2] {1, 1}"})
      .fails("add up to 2")
      .given({"float[2, 3]", "int64 {1}", "int32[2] {4, -1}"})
      .fails("does not fit");
}

TEST_CASE("The parts of an even split have a known shape") {
  const auto first_part = [](const std::string& length) {
    return Model(17, "g (float[n, 6] x) => (float[] y) <int64 zero = {0}, int64 k = {" + length +
                         "}> { s = SplitToSequence<axis = 1>(x, k) y = SequenceAt(s, zero) }");
  };
  first_part("3").infers({"float[n, 3]"});
  first_part("4").infers({"float[n, ?]"});
}

TEST_CASE("SequenceMap applies its body to each tensor") {
  Model(17, R"(g (seq(float[n]) s, float[1] x) => (seq(float[]) y, float[] joined) {
                 y = SequenceMap<body = b (float[] p, float[1] q) => (float[] r) { r = Add(p, q) }>(s, x)
                 joined = ConcatFromSequence<axis = 0>(y)
               })")
      .given({"seq(float[1] {1}; float[2] {2, 3})", "float[1] {10}"})
      .gives({"seq(float[1] {11}; float[2] {12, 13})", "float[3] {11, 12, 13}"})
      .given({"seq()", "float[1] {10}"})
      .fails("at least one tensor");
}

TEST_CASE("A sequence holds one element type") {
  Model(17, R"(g (int64 x) => (seq(float[]) y) { s = SequenceEmpty() y = SequenceInsert(s, x) })")
      .refused("must agree");
}
