// The models compute statistics of their own samples, rounded so coarsely that the expected value
// is many standard errors away from the next one.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Normal samples have the right mean, variance and fourth moment") {
  Model(17, R"(g (float[n] like) => (float mean, float variance, float fourth) <float three = {3}> {
                 x = RandomNormalLike<mean = 3.0, scale = 2.0>(like)
                 d = Sub(x, three)
                 d2 = Mul(d, d)
                 d4 = Mul(d2, d2)
                 m1 = ReduceMean<keepdims = 0>(x)
                 m2 = ReduceMean<keepdims = 0>(d2)
                 m4 = ReduceMean<keepdims = 0>(d4)
                 ratio = Div(m4, m2)
                 mean = Round(m1)
                 variance = Round(m2)
                 fourth = Round(ratio)
               })")
      .given({"float[400000]"})
      .gives({"float {3}", "float {4}", "float {12}"});
}

TEST_CASE("Uniform samples fill their range but for its end, even in a narrow type") {
  Model(17, R"(g () => (float low, float high, float mean) {
                 narrow = RandomUniform<dtype = 10, low = 1024.0, high = 1124.0, shape = [500, 400]>()
                 x = Cast<to = 1>(narrow)
                 low = ReduceMin<keepdims = 0>(x)
                 high = ReduceMax<keepdims = 0>(x)
                 wide = RandomUniform<low = -4.0, high = 24.0, shape = [100000]>()
                 m = ReduceMean<keepdims = 0>(wide)
                 mean = Round(m)
               })")
      .given({})
      .gives_exactly({"float {1024}", "float {1123}", "float {10}"});
}

TEST_CASE("Equal seeds give equal samples, while twins without a seed and later draws differ") {
  Model(17, R"(g (float[4] x) => (bool[] same, bool[] other, bool[] twins, bool[] later)
                 <int64 zero = {0}, int64 one = {1}, int64 two = {2}> {
                 a = RandomUniformLike<seed = 5.0>(x)
                 b = RandomUniformLike<seed = 5.0>(x)
                 c = RandomUniformLike<seed = 5.5>(x)
                 d = RandomNormal<shape = [4], dtype = 11>()
                 e = RandomNormal<shape = [4], dtype = 11>()
                 draws = Loop(two, "") <body = body (int64 i, bool go) => (bool on, float[] r) {
                   on = Identity(go)
                   r = RandomNormal<shape = [4], seed = 1.0>()
                 }>
                 first = Gather(draws, zero)
                 second = Gather(draws, one)
                 same = Equal(a, b)
                 other = Equal(a, c)
                 twins = Equal(d, e)
                 later = Equal(first, second)
               })")
      .given({"float[4]"})
      .gives({"bool[4] {1, 1, 1, 1}", "bool[4] {0, 0, 0, 0}", "bool[4] {0, 0, 0, 0}",
              "bool[4] {0, 0, 0, 0}"});
}

TEST_CASE("Bernoulli gives ones with each probability") {
  Model(17,
        R"(g (double[3, 1] p) => (float[] tenths) <int64[2] shape = {3, 50000}, float ten = {10}> {
                 all = Expand(p, shape)
                 flips = Bernoulli<dtype = 9>(all)
                 x = Cast<to = 1>(flips)
                 mean = ReduceMean<axes = [1], keepdims = 0>(x)
                 scaled = Mul(mean, ten)
                 tenths = Round(scaled)
               })")
      .given({"double[3, 1] {0, 0.3, 1}"})
      .gives({"float[3] {0, 3, 10}"});
}

TEST_CASE("Multinomial draws classes by the exponentials of its input") {
  Model(17, R"(g (float[b, c] logits) => (float[] tenths)
                 <int64[3, 1, 1] classes = {0, 1, 2}, float ten = {10}> {
                 draws = Multinomial<dtype = 7, sample_size = 50000>(logits)
                 hits = Equal(draws, classes)
                 x = Cast<to = 1>(hits)
                 mean = ReduceMean<axes = [2], keepdims = 0>(x)
                 scaled = Mul(mean, ten)
                 tenths = Round(scaled)
               })")
      // The logarithms of 1, 2 and 7, and then of 0, 1 and 0 with an offset.
      .given({"float[2, 3] {0, 0.6931, 1.9459, -inf, 1000, -inf}"})
      .gives({"float[3, 2] {1, 0, 2, 10, 7, 0}"})
      .given({"float[1, 2] {-inf, -inf}"})
      .fails("not all zero")
      .given({"float[1, 0] {}"})
      .fails("at least one class");
}

TEST_CASE("Types and shapes that cannot be drawn are refused") {
  Model(17, "g (int64[2] x) => (int64[] y) { y = RandomNormalLike(x) }").refused("must be a float");
  Model(17, "g () => (float[] y) { y = RandomUniform<shape = [-1]>() }").refused("negative dim");
  Model(17, "g (float[1, 2] x) => (float[] y) { y = Multinomial<dtype = 1>(x) }").refused("int32");
}
