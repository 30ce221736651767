#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Transpose moves elements of each width on the device", "[vulkan]") {
  Model model(13, R"(g (uint8[a, b, c, d] u, int16[a, b, c, d] h, float[a, b, c, d] f,
                        int64[a, b, c, d] l)
                     => (uint8[] u1, int16[] h1, float[] f1, int64[] l1, uint8[] u2, float[] f2) {
                       u1 = Transpose<perm = [0, 2, 3, 1]>(u)
                       h1 = Transpose<perm = [0, 3, 1, 2]>(h)
                       f1 = Transpose(f)
                       l1 = Transpose<perm = [1, 0, 3, 2]>(l)
                       u2 = Transpose<perm = [0, 2, 1, 3]>(u)
                       f2 = Transpose<perm = [0, 2, 1, 3]>(f)
                     })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  for (const std::string dims : {"[9, 33, 10, 70]", "[2, 3, 5, 16]", "[1, 32, 1, 64]",
                                 "[2, 3, 4, 3]", "[1, 1, 1, 1]", "[2, 0, 3, 4]"}) {
    model
        .given({"uint8" + dims + " in [0, 255]", "int16" + dims + " in [-30000, 30000]",
                "float" + dims, "int64" + dims + " in [-99999999999, 99999999999]"})
        .matches_reference();
  }
}

TEST_CASE("DepthToSpace and SpaceToDepth run on the device", "[vulkan]") {
  Model(13, R"(g (float[n, c, h, w] x) => (float[] a, float[] b, float[] d) {
                 a = DepthToSpace<blocksize = 2>(x)
                 b = DepthToSpace<blocksize = 2, mode = "CRD">(x)
                 d = SpaceToDepth<blocksize = 2>(x)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[2, 12, 6, 10]"})
      .matches_reference()
      .given({"float[1, 6, 2, 2]"})
      .fails("cannot spread the channels");
}
