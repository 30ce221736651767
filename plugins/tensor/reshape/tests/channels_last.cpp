#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("The Transposes around a reshape of an image's positions cancel") {
  Model(14, R"(g (float[b, 2, 3, 4] image, float[b, 6, 4] tokens, float[5, 4] a)
               => (float[] y, float[] z, float[] product)
               <int64[3] flat = {0, 4, 6}, int64[4] square = {0, 4, 3, 2}> {
                 planes = Transpose<perm = [0, 3, 1, 2]>(image)
                 rows = Reshape(planes, flat)
                 y = Transpose<perm = [0, 2, 1]>(rows)
                 product = MatMul(a, rows)
                 columns = Transpose<perm = [0, 2, 1]>(tokens)
                 grid = Reshape(columns, square)
                 z = Transpose<perm = [0, 2, 3, 1]>(grid)
               })")
      .also_without_rewrites()
      .omits("transpose(ctx")
      .given({"float[2, 2, 3, 4]", "float[2, 6, 4]", "float[5, 4]"})
      .matches_reference();
}

TEST_CASE("A reshape that mixes channels with positions keeps its Transposes") {
  Model(14, R"(g (float[b, 2, 3, 4] image) => (float[] y) <int64[3] flat = {0, 6, 4}> {
                 planes = Transpose<perm = [0, 3, 1, 2]>(image)
                 rows = Reshape(planes, flat)
                 y = Transpose<perm = [0, 2, 1]>(rows)
               })")
      .emits("{0, 3, 1, 2}")
      .given({"float[2, 2, 3, 4]"})
      .matches_reference();
}

TEST_CASE("A Transpose that moves nothing goes, and does not pass the reshape") {
  Model(14, R"(g (float[b, 1, 4] x) => (float[] y) <int64[4] grid = {0, 4, 1, 1}> {
                 columns = Transpose<perm = [0, 2, 1]>(x)
                 y = Reshape(columns, grid)
               })")
      .omits("transpose(ctx")
      .given({"float[2, 1, 4]"})
      .matches_reference();
}
