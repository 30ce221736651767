// A transposed convolution in which each channel is a group. Each invocation has one result.
#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_conv_phases.glsl"

#define Layer TransposedConv
#include "onnxconv/kernels/vulkan_layer.glsl"

READS(7, float, x);
READS(8, float, weights);

void compute_sums() {
  int rest = global_index();
  if (rest >= epilogue.size) return;
  const int channels = epilogue.channels;
  const int channel = split_off(rest, channels);
  const Terms across =
      terms_of(layer.width, layer.width_period, split_off(rest, layer.width.inputs));
  const Terms down =
      terms_of(layer.height, layer.height_period, split_off(rest, layer.height.inputs));
  float sum = 0;
  for (int i = 0; i < down.count; ++i) {
    const int line = source_of(down, i);
    if (!is_below(line, layer.height.outputs)) continue;
    for (int j = 0; j < across.count; ++j) {
      const int column = source_of(across, j);
      if (!is_below(column, layer.width.outputs)) continue;
      const int pixel = (rest * layer.height.outputs + line) * layer.width.outputs + column;
      const int tap = tap_of(down, i) * layer.width.kernel + tap_of(across, j);
      sum = fma(x[pixel * channels + channel], weights[tap * channels + channel], sum);
    }
  }
  finish_sum(global_index(), sum);
}
