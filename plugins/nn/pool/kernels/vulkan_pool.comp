// Pools [outer, depth, height, width, inner] over its three middle axes, one result for each
// invocation.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_math.glsl"

const int maximum = 0;
const int average = 1;
const int norm = 2;
// The two halves of an average. The second reads sums, in the shape of the result.
const int sum = 3;
const int share = 4;
layout(constant_id = 1) const int kind = maximum;

struct Axis {
  int size;
  int results;
  int kernel;
  int stride;
  int dilation;
  int before;
  // The positions that count towards an average.
  int first_counted;
  int end_counted;
};

PARAMETERS {
  Axis axes[3];
  int count;
  int inner;
  // The powers that a norm takes of each tap, and of their sum.
  float tap_power;
  float total_power;
} p;
WRITES(1, float, y);
READS(2, float, x);

// The first of a window's taps that lie in [low, high), and how many do.
ivec2 clip(Axis axis, int window, int low, int high) {
  const int start = window * axis.stride - axis.before;
  const int skipped = (max(low - start, 0) + axis.dilation - 1) / axis.dilation;
  const int reached = min((max(high - start, 0) + axis.dilation - 1) / axis.dilation, axis.kernel);
  return ivec2(start + skipped * axis.dilation, max(reached - skipped, 0));
}

// For a base that is not negative. The built-ins promise nothing at the ends of the range.
float power(float base, float exponent) {
  if (exponent == 1 || base == 0 || isinf(base) || isnan(base)) return base;
  if (exponent == 2) return base * base;
  return exponent == 0.5 ? math_sqrt(base) : pow(base, exponent);
}

float add_tap(float total, float value) {
  if (kind == maximum) return value > total || isnan(value) ? value : total;
  return total + (kind == norm ? power(abs(value), p.tap_power) : value);
}

void main() {
  const int i = global_index();
  if (i >= p.count) return;
  int rest = i / p.inner;
  const int channel = i - rest * p.inner;
  ivec3 first;
  ivec3 taps;
  float divisor = 1;
  [[unroll]] for (int k = 2; k >= 0; --k) {
    const Axis axis = p.axes[k];
    const int window = rest % axis.results;
    rest /= axis.results;
    const ivec2 inside = clip(axis, window, 0, axis.size);
    first[k] = inside.x;
    taps[k] = inside.y;
    divisor *= max(clip(axis, window, axis.first_counted, axis.end_counted).y, 1);
  }
  if (kind == share) {
    y[i] = divide(x[i], divisor);
    return;
  }

  float total = kind == maximum ? -INFINITY : 0;
  for (int a = 0; a < taps[0]; ++a) {
    const int plane = rest * p.axes[0].size + first[0] + a * p.axes[0].dilation;
    for (int b = 0; b < taps[1]; ++b) {
      const int row = plane * p.axes[1].size + first[1] + b * p.axes[1].dilation;
      for (int c = 0; c < taps[2]; ++c) {
        const int pixel = row * p.axes[2].size + first[2] + c * p.axes[2].dilation;
        total = add_tap(total, x[pixel * p.inner + channel]);
      }
    }
  }
  if (kind == average) total = divide(total, divisor);
  if (kind == norm) total = power(total, p.total_power);
  y[i] = total;
}
