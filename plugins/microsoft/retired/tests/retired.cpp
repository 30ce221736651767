#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("The experiments of the first opsets give what ONNX Runtime gives") {
  Model(8, R"(g (float[n, 3, h, w] x) => (float[] a, float[] b, float[] c, float[] d, float[] e,
                 float[] f, float[] g, float[] m, float[] across, float[] centered) {
                a = Scale<scale = 2.5>(x)
                b = Affine<alpha = 0.5, beta = -1.0>(x)
                c = ImageScaler<scale = 0.25, bias = [1.0, 2.0, 3.0]>(x)
                d = ScaledTanh<alpha = 2.0, beta = 0.5>(x)
                e = ParametricSoftplus<alpha = 2.0, beta = 3.0>(x)
                f = Crop<border = [1, 2, 3, 1]>(x)
                g = Crop<border = [1, 2, 0, 0], scale = [3, 4]>(x)
                m = MeanVarianceNormalization(x)
                across = MeanVarianceNormalization<across_channels = 1>(x)
                centered = MeanVarianceNormalization<normalize_variance = 0>(x)
              })")
      .given({"float[2, 3, 6, 7]"})
      .matches_reference();
}

TEST_CASE("Microsoft's forms of standard ops give what ONNX Runtime gives") {
  Model(9, R"(g (float[n, 3, 4, 4] x, int64[2, 2] at, float[n, 2, 3, 2] grid, int32 end)
               => (float[] a, float[] b, float[] c, int32[] d, float[] e, float[] f)
               <int32 axis = {-2}, int32 start = {2}, int64[1] one = {1}, int64[1] three = {3}> {
                 a = com.microsoft.GatherND(x, at)
                 b = com.microsoft.ExpandDims(x, axis)
                 c = com.microsoft.Trilu<upper = 0>(x)
                 d = com.microsoft.Range(start, end)
                 e = com.microsoft.GridSample<padding_mode = "border", align_corners = 1>(x, grid)
                 f = DynamicSlice(x, one, three, three)
               })")
      .given({"float[2, 3, 4, 4]", "int64[2, 2] in [0, 1]", "float[2, 2, 3, 2]", "int32 {6}"})
      .matches_reference();
}
