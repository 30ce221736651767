// The three transforms of F(4, 3) along one axis: polynomials evaluated at 0, +-a, +-b and
// infinity. With a = 1 / sqrt(2) and b = sqrt(2) they round less than with the usual 1 and 2.
#pragma once

#include <array>

#include "onnxconv/runtime/simd.hpp"

namespace onnxconv::winograd {

using simd::Floats;
template <int Count>
using Line = std::array<Floats, Count>;

inline constexpr float a = 0.70710678118654752F;
inline constexpr float b = 1.41421356237309505F;

/// The values at +-b are halved, which makes them the values at +-a of the reversed filter.
inline Line<6> transform_filter(const Line<3>& g) {
  const Floats even_a = multiply_add(g[2], 0.5F, g[0]);
  const Floats even_b = multiply_add(g[0], 0.5F, g[2]);
  const Floats odd = g[1] * a;
  return {g[0], even_a + odd, even_a - odd, even_b + odd, even_b - odd, g[2]};
}

inline Line<6> transform_input(const Line<6>& d) {
  const Floats even_a = multiply_add(d[2], -2.0F, d[4]);
  const Floats odd_a = multiply_add(d[1], -2.0F, d[3]);
  const Floats even_b = multiply_add(d[2], -0.5F, d[4]);
  const Floats odd_b = multiply_add(d[1], -0.5F, d[3]);
  return {multiply_add(d[2], -2.5F, d[0] + d[4]), multiply_add(odd_a, a, even_a),
          multiply_add(odd_a, -a, even_a),        multiply_add(odd_b, b, even_b),
          multiply_add(odd_b, -b, even_b),        multiply_add(d[3], -2.5F, d[1] + d[5])};
}

/// It also divides by the interpolation's denominators, which the filters are spared.
inline Line<4> transform_output(const Line<6>& m) {
  constexpr float at_a = -1 / 1.5F;
  constexpr float at_b = 1 / 3.0F;
  const Floats even_a = m[1] + m[2];
  const Floats odd_a = m[1] - m[2];
  const Floats even_b = m[3] + m[4];
  const Floats odd_b = m[3] - m[4];
  return {multiply_add(even_a, at_a, multiply_add(even_b, at_b, m[0])),
          multiply_add(odd_a, at_a * a, odd_b * (at_b * b)),
          multiply_add(even_a, at_a / 2, even_b * (at_b * 2)),
          multiply_add(odd_a, at_a * a / 2, multiply_add(odd_b, at_b * b * 2, m[5]))};
}

/// Transforms the square `load(row, column)` along both axes into `store(row, column, value)`.
template <int From, int To, Line<To> (*Transform)(const Line<From>&), class Load, class Store>
[[gnu::always_inline]] inline void transform_square(const Load& load, const Store& store) {
  std::array<Line<To>, From> half;
#pragma GCC unroll 6
  for (int column = 0; column < From; ++column) {
    Line<From> line;
#pragma GCC unroll 6
    for (int row = 0; row < From; ++row) {
      line[row] = load(row, column);
    }
    half[column] = Transform(line);
  }
#pragma GCC unroll 6
  for (int row = 0; row < To; ++row) {
    Line<From> line;
#pragma GCC unroll 6
    for (int column = 0; column < From; ++column) {
      line[column] = half[column][row];
    }
    const Line<To> result = Transform(line);
#pragma GCC unroll 6
    for (int column = 0; column < To; ++column) {
      store(row, column, result[column]);
    }
  }
}

}  // namespace onnxconv::winograd
