// One step of an LSTM, a GRU or a plain RNN, for a range of the hidden units.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/packing.hpp"
#include "onnxconv/kernels/recurrent.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::detail {

template <class V>
[[gnu::noinline]] V activate_unusual(const GateFunction& function, V x) {
  const V zero = 0.0F;
  const V one = 1.0F;
  const V alpha = function.alpha;
  const V beta = function.beta;
  switch (function.kind) {
    case GateFunction::relu:
      return simd::max(x, zero);
    case GateFunction::leaky_relu:
      return simd::select(x < zero, alpha * x, x);
    case GateFunction::thresholded_relu:
      return simd::select(x < alpha, zero, x);
    case GateFunction::scaled_tanh:
      return alpha * simd::tanh(beta * x);
    case GateFunction::hard_sigmoid:
      return simd::min(simd::max(alpha * x + beta, zero), one);
    case GateFunction::elu:
      return simd::select(x < zero, alpha * (simd::exp(x) - one), x);
    case GateFunction::softsign:
      return x / (one + simd::abs(x));
    case GateFunction::softplus:
      return simd::max(x, zero) + simd::log(one + simd::exp(-simd::abs(x)));
    default:
      return alpha * x + beta;
  }
}

template <class V>
V activate(const GateFunction& function, V x) {
  if (function.kind == GateFunction::sigmoid) return simd::sigmoid(x);
  if (function.kind == GateFunction::tanh) return simd::tanh(x);
  return activate_unusual(function, x);
}

/// Rows that start `stride` apart.
template <class T>
struct Strided {
  T* data = nullptr;
  int64_t stride = 0;

  T* operator[](int64_t row) const { return data + row * stride; }
};

/// to = from * packed weights + bias, for `columns` columns. The bias may be null.
template <class T>
struct GateProduct {
  Strided<const T> from;
  const T* weights;
  const T* bias;
  Strided<T> to;
  int64_t rows;
  int64_t columns;
  int64_t depth;

  /// Runs on this thread, or on the threads of a context if one is given.
  template <class... MaybeContext>
  void run([[maybe_unused]] MaybeContext&... ctx) const {
    if constexpr (std::is_same_v<T, float>) {
      matrix_product(ctx..., {.rows = rows,
                              .columns = columns,
                              .depth = depth,
                              .a = from.data,
                              .a_stride = from.stride,
                              .b = Panels::packed(weights, depth),
                              .c = {to.data, bias},
                              .c_stride = to.stride});
    } else {
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t first = 0; first < columns; first += panel_width) {
          run_panel(row, first);
        }
      }
    }
  }

 private:
  void run_panel(int64_t row, int64_t first) const {
    std::array<T, panel_width> sums{};
    if (bias != nullptr) std::copy_n(bias + first, panel_width, sums.begin());
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t i = 0; i < panel_width; ++i) {
        sums[i] += from[row][k] * weights[first * depth + k * panel_width + i];
      }
    }
    std::copy(sums.begin(), sums.end(), to[row] + first);
  }
};

/// The hidden units from `first`, a multiple of 16, up to `last`.
struct Units {
  int64_t first;
  int64_t last;
};

/// What one step of one direction reads and writes. Each row is an item of the batch, and has
/// `padded` elements for each gate.
template <class T>
struct Step {
  const RecurrentOptions<T>* options;
  std::array<GateFunction, 3> functions;
  int64_t batch;
  int64_t hidden;
  int64_t padded;
  int64_t time;
  /// Going back and forth starts each step on the weights that are still in the cache.
  bool descending;
  const T* recurrence;
  const T* recurrence_bias;
  const T* peepholes;
  /// The input's share of each gate, and room for the hidden state's.
  Strided<const T> from_input;
  Strided<T> from_state;
  Strided<const T> previous;
  Strided<T> next;
  /// An LSTM's cell state, or a GRU's hidden state after the reset gate.
  Strided<T> cell;

  /// Sets one gate of from_state.
  void multiply(Strided<const T> state, int gate, Units units) const {
    const int64_t column = gate * padded + units.first;
    const int64_t columns = ceil_div(units.last - units.first, panel_width) * panel_width;
    // The weights have pushed the input's share out of the cache, and it is needed next.
    for (int64_t item = 0; item < batch; ++item) {
      for (int64_t i = 0; i < columns; i += panel_width) {
        __builtin_prefetch(from_input[item] + column + i);
      }
    }
    GateProduct<T>{state,
                   recurrence + column * hidden,
                   recurrence_bias + column,
                   {from_state.data + column, from_state.stride},
                   batch,
                   columns,
                   hidden}
        .run();
  }

  /// Sets the first `count` gates of from_state, from the previous state.
  void multiply_gates(int count, Units units) const {
    for (int i = 0; i < count; ++i) {
      multiply(previous, descending ? count - 1 - i : i, units);
    }
  }

  /// Calls `body(item, at)` for the vectors of each sequence that has not ended. The others keep
  /// their state.
  template <class Body>
  [[gnu::flatten]] void update(Units units, const Body& body) const {
    for (int64_t item = 0; item < batch; ++item) {
      if (is_running(item)) {
        simd::sweep<T>(units.first, units.last, [&](auto at) { body(item, at); });
      } else {
        std::copy(previous[item] + units.first, previous[item] + units.last,
                  next[item] + units.first);
      }
    }
  }

  bool is_running(int64_t item) const {
    return !options->lengths.present() || time < options->lengths[item];
  }

  /// What goes into a gate.
  template <class At>
  simd::Vector<T> sum(int64_t item, int gate, At at) const {
    return at.load(from_input[item] + gate * padded) + at.load(from_state[item] + gate * padded);
  }

  /// Clips a sum, and applies one of the functions to it.
  simd::Vector<T> gate(int function, simd::Vector<T> sum) const {
    const simd::Vector<T> clip = options->clip;
    return activate(functions[function], simd::min(simd::max(sum, -clip), clip));
  }
};

// A cell has a number of gates and its usual functions. A step may take several phases, each of
// which needs all the units of the one before.

struct RnnCell {
  static constexpr int gates = 1;
  static constexpr std::array functions{GateFunction::tanh};

  template <class T>
  static int phases(const RecurrentOptions<T>&) {
    return 1;
  }

  template <class T>
  static void advance(const Step<T>& step, int, Units units) {
    step.multiply_gates(gates, units);
    step.update(units, [&](int64_t item, auto at) {
      at.store(step.next[item], step.gate(0, step.sum(item, 0, at)));
    });
  }
};

struct LstmCell {
  enum Gate : uint8_t { input, output, forget, candidate };
  static constexpr int gates = 4;
  static constexpr std::array functions{GateFunction::sigmoid, GateFunction::tanh,
                                        GateFunction::tanh};

  template <class T>
  static int phases(const RecurrentOptions<T>&) {
    return 1;
  }

  template <class T>
  static void advance(const Step<T>& step, int, Units units) {
    step.multiply_gates(gates, units);
    step.update(units, [&](int64_t item, auto at) { combine(step, item, at); });
  }

 private:
  template <class T, class At>
  static void combine(const Step<T>& step, int64_t item, At at) {
    using Vector = simd::Vector<T>;
    const auto open = [&](Gate gate, Vector cell) {
      const Vector sum = step.sum(item, gate, at);
      if (step.peepholes == nullptr) return step.gate(0, sum);
      return step.gate(0, sum + cell * at.load(step.peepholes + int{gate} * step.hidden));
    };
    const Vector old_cell = at.load(step.cell[item]);
    const Vector taken = open(input, old_cell);
    const Vector kept = step.options->input_forget ? T{1} - taken : open(forget, old_cell);
    const Vector cell = kept * old_cell + taken * step.gate(1, step.sum(item, candidate, at));
    at.store(step.cell[item], cell);
    at.store(step.next[item], open(output, cell) * activate(step.functions[2], cell));
  }
};

struct GruCell {
  enum Gate : uint8_t { update, reset, candidate };
  static constexpr int gates = 3;
  static constexpr std::array functions{GateFunction::sigmoid, GateFunction::tanh};

  template <class T>
  static int phases(const RecurrentOptions<T>& options) {
    return options.linear_before_reset ? 1 : 2;
  }

  template <class T>
  static void advance(const Step<T>& step, int phase, Units units) {
    if (step.options->linear_before_reset) {
      step.multiply_gates(gates, units);
    } else if (phase == 1) {
      step.multiply({step.cell.data, step.cell.stride}, candidate, units);
    } else {
      step.multiply_gates(candidate, units);
      return step.update(units, [&](int64_t item, auto at) {
        at.store(step.cell[item],
                 step.gate(0, step.sum(item, reset, at)) * at.load(step.previous[item]));
      });
    }
    step.update(units, [&](int64_t item, auto at) { combine(step, item, at); });
  }

 private:
  template <class T, class At>
  static void combine(const Step<T>& step, int64_t item, At at) {
    using Vector = simd::Vector<T>;
    const int64_t column = int{candidate} * step.padded;
    Vector recalled = at.load(step.from_state[item] + column);
    if (step.options->linear_before_reset)
      recalled = recalled * step.gate(0, step.sum(item, reset, at));
    const Vector fresh = step.gate(1, at.load(step.from_input[item] + column) + recalled);
    const Vector kept = step.gate(0, step.sum(item, update, at));
    at.store(step.next[item], (T{1} - kept) * fresh + kept * at.load(step.previous[item]));
  }
};

}  // namespace onnxconv::detail
