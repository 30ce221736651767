// The frame of a layer's shader, which LayerResult dispatches. The shader defines `struct Layer`,
// includes this, and defines `compute_sums`, which reads its parameters from `layer` and hands each
// sum to `finish_sum`. Its own constants start at id 2, and its bindings at 7.
//
// For a layer with an activation, the converter defines the function `activation` and the number
// ACTIVATION_LISTS, and then includes the shader.
#ifndef ONNXCONV_LAYER_GLSL
#define ONNXCONV_LAYER_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

const int whole_stage = 0;
const int sums_stage = 1;
const int rest_stage = 2;
layout(constant_id = 1) const int layer_stage = whole_stage;

struct Epilogue {
  int size;
  int channels;
  int has_bias;
  int has_residual;
  int list_step;
  float low;
  float high;
  int rank;
  int shape[max_rank];
  int sum_strides[max_rank];
  int residual_strides[max_rank];
};

PARAMETERS {
  Epilogue epilogue;
  Layer layer;
};

WRITES(1, float, layer_result);
READS(2, float, layer_bias);
READS(2, float, layer_sums);
READS(3, float, layer_residual);
READS(4, float, first_list);
READS(5, float, second_list);
READS(6, float, third_list);

void compute_sums();

int channel_at(int offset) { return int(uint(offset) % uint(epilogue.channels)); }

float clamp_and_activate(float x, int channel) {
  // A NaN fails both comparisons, and so stays.
  if (x < epilogue.low) x = epilogue.low;
  if (x > epilogue.high) x = epilogue.high;
  const int entry = channel * epilogue.list_step;
#ifndef ACTIVATION_LISTS
  return x;
#elif ACTIVATION_LISTS == 0
  return activation(x);
#elif ACTIVATION_LISTS == 1
  return activation(x, first_list[entry]);
#elif ACTIVATION_LISTS == 2
  return activation(x, first_list[entry], second_list[entry]);
#else
  return activation(x, first_list[entry], second_list[entry], third_list[entry]);
#endif
}

// Takes the sum for this element of the result through the epilogue, and stores it.
void finish_sum(int offset, float products) {
  precise float sum = products;
  const int channel = channel_at(offset);
  if (epilogue.has_bias != 0) sum += layer_bias[channel];
  if (layer_stage == whole_stage) {
    if (epilogue.has_residual != 0) sum += layer_residual[offset];
    sum = clamp_and_activate(sum, channel);
  }
  layer_result[offset] = sum;
}

void add_broadcast_residual(int offset) {
  int sum = 0;
  int addend = 0;
  for (int axis = epilogue.rank - 1, rest = offset; axis >= 0; --axis) {
    const int place = rest % epilogue.shape[axis];
    rest /= epilogue.shape[axis];
    sum += place * epilogue.sum_strides[axis];
    addend += place * epilogue.residual_strides[axis];
  }
  layer_result[offset] =
      clamp_and_activate(layer_sums[sum] + layer_residual[addend], channel_at(offset));
}

void main() {
  if (layer_stage != rest_stage) {
    compute_sums();
  } else if (global_index() < epilogue.size) {
    add_broadcast_residual(global_index());
  }
}

#endif
