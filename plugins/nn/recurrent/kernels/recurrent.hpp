// Recurrent layers, for float and double.
//
// The input is [steps, batch, features]. The weights are [directions, gates * hidden, features] and
// [directions, gates * hidden, hidden], or those packed as Packing::gates. The bias, if present, is
// [directions, 2 * gates * hidden]. The results are the hidden state at every step, [steps,
// directions, batch, hidden], and the last states, [directions, batch, hidden].
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

enum class Direction : uint8_t { forward, reverse, bidirectional };

/// A gate's activation, with its parameters.
struct GateFunction {
  enum Kind : uint8_t {
    usual,
    sigmoid,
    tanh,
    relu,
    affine,
    leaky_relu,
    thresholded_relu,
    scaled_tanh,
    hard_sigmoid,
    elu,
    softsign,
    softplus
  };
  Kind kind = usual;
  float alpha = 0;
  float beta = 0;
};

template <class T>
struct RecurrentOptions {
  Direction direction = Direction::forward;
  /// The units that the weights must have. By default they may have any number.
  std::optional<int64_t> hidden_size = {};
  /// Whether the batch is the first axis of the input, the states and the results.
  bool batch_first = false;
  /// The steps in each sequence of the batch. Later steps give zeros and leave the state alone.
  View<int32_t> lengths = {};
  /// The states to start from, which are otherwise zero.
  View<T> hidden = {};
  View<T> cell = {};
  /// The cell's functions in the order of the ONNX standard, for one direction and then the other.
  std::array<GateFunction, 6> activations = {};
  /// Bounds what goes into each gate.
  float clip = std::numeric_limits<float>::infinity();
  /// LSTM: [directions, 3 * hidden].
  View<T> peepholes = {};
  /// LSTM: whether the forget gate is 1 minus the input gate.
  bool input_forget = false;
  /// GRU: whether the reset gate applies after the product with the hidden state, as in PyTorch.
  bool linear_before_reset = false;
};

template <class T>
using RecurrentOptionsFor = std::type_identity_t<RecurrentOptions<T>>;

// onnxconv-names: lstm(_, weight, recurrence, bias) -> states, hidden, cell
/// Gives every hidden state, the last one, and the last cell state.
template <class T>
std::tuple<Tensor<T>, Tensor<T>, Tensor<T>> lstm(Context& ctx, View<T> input, View<T> weights,
                                                 View<T> recurrence,
                                                 std::type_identity_t<View<T>> bias = {},
                                                 const RecurrentOptionsFor<T>& options = {});

// onnxconv-names: gru(_, weight, recurrence, bias) -> states, hidden
/// Gives every hidden state, and the last one.
template <class T>
std::tuple<Tensor<T>, Tensor<T>> gru(Context& ctx, View<T> input, View<T> weights,
                                     View<T> recurrence, std::type_identity_t<View<T>> bias = {},
                                     const RecurrentOptionsFor<T>& options = {});

/// Gives every hidden state, and the last one.
template <class T>
std::tuple<Tensor<T>, Tensor<T>> rnn(Context& ctx, View<T> input, View<T> weights,
                                     View<T> recurrence, std::type_identity_t<View<T>> bias = {},
                                     const RecurrentOptionsFor<T>& options = {});

}  // namespace onnxconv
