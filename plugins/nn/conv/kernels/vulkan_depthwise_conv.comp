// Each invocation has one channel of a few neighbouring pixels. The next one has the next channel.
#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_conv_axis.glsl"

struct Layer {
  ConvAxis frames;
  ConvAxis height;
  ConvAxis width;
  int multiplier;
  int count;
};

#include "onnxconv/kernels/vulkan_layer.glsl"

layout(constant_id = 2) const int pixels = 1;

READS(7, float, x);
READS(8, float, weights);

float sums[pixels];

// Adds one line of the windows, of which the first starts at column `left`.
void add_line(int line, int first_tap, int left, int channel) {
  const int inputs = epilogue.channels / layer.multiplier;
  const int start = line * layer.width.inputs * inputs + channel / layer.multiplier;
  for (int tap = 0; tap < layer.width.kernel; ++tap) {
    const float weight = weights[(first_tap + tap) * epilogue.channels + channel];
    [[unroll]] for (int i = 0; i < pixels; ++i) {
      const int column = left + i * layer.width.stride + tap * layer.width.dilation;
      if (is_below(column, layer.width.inputs)) {
        sums[i] = fma(x[start + column * inputs], weight, sums[i]);
      }
    }
  }
}

void compute_sums() {
  int rest = global_index();
  if (rest >= layer.count) return;
  const int channel = split_off(rest, epilogue.channels);
  const int first = split_off(rest, (layer.width.outputs + pixels - 1) / pixels) * pixels;
  const int result = (rest * layer.width.outputs + first) * epilogue.channels + channel;
  const int top = window_start(layer.height, split_off(rest, layer.height.outputs));
  const int front = window_start(layer.frames, split_off(rest, layer.frames.outputs));
  [[unroll]] for (int i = 0; i < pixels; ++i) sums[i] = 0;
  for (int z = 0; z < layer.frames.kernel; ++z) {
    const int frame = front + z * layer.frames.dilation;
    for (int y = 0; y < layer.height.kernel; ++y) {
      const int line = top + y * layer.height.dilation;
      if (!is_below(frame, layer.frames.inputs) || !is_below(line, layer.height.inputs)) continue;
      add_line((rest * layer.frames.inputs + frame) * layer.height.inputs + line,
               (z * layer.height.kernel + y) * layer.width.kernel,
               window_start(layer.width, first), channel);
    }
  }
  [[unroll]] for (int i = 0; i < pixels; ++i) {
    if (first + i < layer.width.outputs) finish_sum(result + i * epilogue.channels, sums[i]);
  }
}
