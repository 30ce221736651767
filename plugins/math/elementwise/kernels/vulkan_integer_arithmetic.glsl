// The twins of all elementwise kernels for integers. A shader first defines the type Number, which
// has 32 or 64 bits, and the `number_width` of its tensors, to which a result wraps when stored.
#ifndef ONNXCONV_INTEGER_ARITHMETIC_GLSL
#define ONNXCONV_INTEGER_ARITHMETIC_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

Number add(Number a, Number b) { return a + b; }
Number subtract(Number a, Number b) { return a - b; }
Number multiply(Number a, Number b) { return a * b; }
Number negate(Number x) { return -x; }
Number absolute(Number x) { return x < 0 ? -x : x; }
Number sign_(Number x) { return x < 0 ? Number(-1) : x > 0 ? Number(1) : x; }

// The divisor is not zero. Dividing the lowest number by -1 would be undefined, and so is a
// remainder of negative numbers.
Number divide(Number a, Number b) { return b < 0 && b == Number(-1) ? -a : a / b; }
Number truncated_mod(Number a, Number b) { return a - divide(a, b) * b; }
Number floor_mod(Number a, Number b) {
  const Number rest = truncated_mod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Number minimum(Number a, Number b) { return min(a, b); }
Number maximum(Number a, Number b) { return max(a, b); }
Number clip(Number x, Number low, Number high) { return min(max(x, low), high); }
Number relu(Number x) { return max(x, Number(0)); }
Number leaky_relu(Number x, Number slope) { return x < 0 ? x * slope : x; }

Number math_pow(Number base, Number exponent) {
  // The result is a fraction, which rounds to zero, unless the base is 1 or -1.
  if (exponent < 0 && absolute(base) != 1) return Number(0);
  Number result = Number(1);
  for (uint64_t bits = uint64_t(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1ul) != 0) result *= base;
    base *= base;
  }
  return result;
}

Number bitwise_and(Number a, Number b) { return a & b; }
Number bitwise_or(Number a, Number b) { return a | b; }
Number bitwise_xor(Number a, Number b) { return a ^ b; }
Number bitwise_not(Number x) { return ~x; }

Number shift_left(Number x, Number count) {
  return count >= 0 && count < number_width ? x << int(count) : Number(0);
}
Number shift_right(Number x, Number count) {
  return count >= 0 && count < number_width ? x >> int(count) : x < 0 ? Number(-1) : Number(0);
}

#endif
