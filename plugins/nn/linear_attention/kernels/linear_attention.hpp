// Attention whose memory is one matrix for each head. For each token in turn:
//
//   state *= exp(decay)
//   state += key * (beta * (value - state' * key))'     or key * value' without a beta
//   result = scale * state' * query
#pragma once

#include <cstdint>
#include <tuple>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct LinearAttentionOptions {
  /// The values have as many heads as the state. Neighbouring heads share those of an operand that
  /// has fewer.
  int64_t query_heads = 1;
  int64_t state_heads = 1;
  /// 1 / sqrt(key size) if 0.
  float scale = 0;
  /// For each token, a number for each head, or for each row of each head's state.
  View<float> decay = {};
  /// For each token, a number for each head, or one for all.
  View<float> beta = {};
  bool every_state = false;
};

// onnxconv-names: linear_attention(query, key, value) -> attended, memory
/// The operands and the first result are [batch, length, heads * size]. The state, which may be
/// left out, and the second result are [batch, heads, key size, value size]. With `every_state`,
/// the third has the state after each token.
std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> linear_attention(
    Context& ctx, View<float> query, View<float> key, View<float> value, View<float> state,
    const LinearAttentionOptions& options);

}  // namespace onnxconv
