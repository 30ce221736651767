// The twins of hyperbolic.hpp.
#ifndef ONNXCONV_HYPERBOLIC_GLSL
#define ONNXCONV_HYPERBOLIC_GLSL

#include "onnxconv/kernels/vulkan_math.glsl"

// exp(|x|) / 2, which is finite a little further out than exp is.
precise float half_of_exp(float x) {
  const float root = math_exp(0.5 * abs(x));
  return 0.5 * root * root;
}

// log(1 + small), or log(2 * size) where the squares that give `small` might overflow.
precise float hyperbolic_area(float size, float small) {
  return size > 67108864.0 ? math_log(size) + math_ln2 : math_log1p(small);
}

precise float math_sinh(float x) {
  const float s = x * x;
  const float series = 1.0 / 6 + s * (1.0 / 120 + s * (1.0 / 5040 + s * (1.0 / 362880)));
  const float rising = half_of_exp(x);
  return s < 1.0 ? x * (1.0 + s * series) : copysign(rising - divide(0.25, rising), x);
}

precise float math_cosh(float x) {
  const float rising = half_of_exp(x);
  return rising + divide(0.25, rising);
}

precise float math_asinh(float x) {
  const float s = x * x;
  return copysign(hyperbolic_area(abs(x), abs(x) + s / (1.0 + sqrt(1.0 + s))), x);
}

precise float math_acosh(float x) {
  const float t = x - 1.0;
  return x >= 1.0 ? hyperbolic_area(x, t + math_sqrt(t * (x + 1.0))) : NAN;
}

precise float math_atanh(float x) {
  const float size = abs(x);
  return size <= 1.0 ? copysign(0.5 * math_log1p(2.0 * divide(size, 1.0 - size)), x) : NAN;
}

#endif
