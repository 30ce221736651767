// The twins of activations.hpp. They are precise so that a value has the same bits in every shader.
#ifndef ONNXCONV_ACTIVATIONS_GLSL
#define ONNXCONV_ACTIVATIONS_GLSL

#include "onnxconv/kernels/vulkan_math.glsl"

// x / (1 + power). A device's division is undefined from 2^126 on, and may miss a quotient of 1.
precise float damped(float x, float power) {
  const float divisor = 1.0 + power;
  return divisor == 1.0 ? x : divisor > 8e37 ? x * 0.0 : x / divisor;
}

float sigmoid(float x) { return damped(1.0, quick_exp(-x)); }
float silu(float x) { return damped(x, quick_exp(-x)); }
precise float swish(float x, float alpha) { return damped(x, quick_exp(-alpha * x)); }

precise float gelu(float x) {
  const float t = abs(x);
  float fit = -3.66814202e-4 + t * (-8.4593099e-5 + t * (1.72122309e-5 + t * -9.68847189e-7));
  fit = -0.459163874 + t * (-0.0526599549 + t * (7.33555853e-3 + t * fit));
  const float tail = quick_exp2(-1.0 + t * (-1.1511091 + t * fit));
  return x * (x < 0.0 ? tail : 1.0 - tail);
}

precise float gelu_tanh(float x) {
  const float scale = -1.5957691216;
  return damped(x, quick_exp(x * (x * x * (scale * 0.044715) + scale)));
}

precise float hard_sigmoid(float x, float alpha, float beta) {
  return within(alpha * x + beta, 0.0, 1.0);
}
precise float hard_swish(float x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); }

precise float elu(float x, float alpha) { return x < 0.0 ? alpha * math_expm1(x) : x; }
precise float selu(float x, float alpha, float gamma) { return gamma * elu(x, alpha); }
precise float celu(float x, float alpha) { return x < 0.0 ? alpha * math_expm1(x / alpha) : x; }

precise float softplus(float x) { return (x < 0.0 ? 0.0 : x) + math_log1p(math_exp(-abs(x))); }
precise float softsign(float x) { return divide(x, 1.0 + abs(x)); }

precise float mish(float x) {
  const float power = math_exp(x);
  const float product = power * (power + 2.0);
  return x > 20.0 ? x : x * (product / (product + 2.0));
}

float thresholded_relu(float x, float alpha) { return x > alpha ? x : 0.0; }

precise float shrink(float x, float lambda, float bias) {
  return x < -lambda ? x + bias : x > lambda ? x - bias : 0.0;
}

#endif
