// Each invocation computes one element.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_math.glsl"

PARAMETERS {
  int count;
  int channels;
  int pixels;
  int before;  // the channels that are summed on either side
  int after;
  float weight;
  float bias;
  float beta;
} p;

WRITES(1, float, result);
READS(2, float, x);

// A negative base has a power only if the exponent is whole.
float to_beta(float base) {
  if (p.beta == 0) return 1;
  const float size = math_exp(p.beta * math_log(abs(base)));
  if (!(base < 0)) return size;
  return fract(p.beta) != 0 ? NAN : fract(p.beta * 0.5) != 0 ? -size : size;
}

void main() {
  const int at = global_index();
  if (at >= p.count) return;
  const int channel = at / p.pixels % p.channels;
  float squares = 0;
  for (int i = -min(p.before, channel); i <= min(p.after, p.channels - 1 - channel); ++i) {
    const float element = x[at + i * p.pixels];
    squares += element * element;
  }
  result[at] = divide(x[at], to_beta(squares * p.weight + p.bias));
}
