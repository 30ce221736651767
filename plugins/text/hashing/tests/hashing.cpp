#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("MurmurHash3 hashes strings of each length, and numbers") {
  Model(17, R"(g (string[n] s, int32[2, 3] i, int64[4] l, float[4] f)
               => (uint32[] a, int32[] b, uint32[] c, uint32[] d, uint32[] e) {
                 a = com.microsoft.MurmurHash3(s)
                 b = com.microsoft.MurmurHash3<seed = 42, positive = 0>(s)
                 c = com.microsoft.MurmurHash3(i)
                 d = com.microsoft.MurmurHash3<seed = 7>(l)
                 e = com.microsoft.MurmurHash3(f)
               })")
      .given({R"(string[7] {"", "a", "ab", "abc", "abcd", "größer", "a longer piece of text"})",
              "int32[2, 3] in [-1000, 1000]", "int64[4] in [-9, 9]", "float[4]"})
      .matches_reference();
}

TEST_CASE("MurmurHash3 refuses narrow numbers") {
  Model(17, "g (uint8[2] x) => (uint32[] y) { y = com.microsoft.MurmurHash3(x) }")
      .refused("32 or 64 bits");
}
