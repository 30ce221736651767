// What the sixteen codes stand for in the two formats of bitsandbytes.
#pragma once

#include <array>

namespace onnxconv {

using CodeTable = std::array<float, 16>;

/// Quantiles of the normal distribution, from Dettmers et al., "QLoRA" (2023).
inline constexpr CodeTable nf4_table{-1.0F,
                                     -0.6961928009986877F,
                                     -0.5250730514526367F,
                                     -0.39491748809814453F,
                                     -0.28444138169288635F,
                                     -0.18477343022823334F,
                                     -0.09105003625154495F,
                                     0.0F,
                                     0.07958029955625534F,
                                     0.16093020141124725F,
                                     0.24611230194568634F,
                                     0.33791524171829224F,
                                     0.44070982933044434F,
                                     0.5626170039176941F,
                                     0.7229568362236023F,
                                     1.0F};

/// A sign, two bits of exponent and one of mantissa, scaled so that the largest is 1.
inline constexpr CodeTable fp4_table{
    0.0F,  1.0F / 192,  2.0F / 3,  1.0F,  1.0F / 3,  0.5F,  1.0F / 6,  0.25F,
    -0.0F, -1.0F / 192, -2.0F / 3, -1.0F, -1.0F / 3, -0.5F, -1.0F / 6, -0.25F};

}  // namespace onnxconv
