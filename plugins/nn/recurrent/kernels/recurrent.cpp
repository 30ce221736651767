// The input's share of the gates is one large product for all steps. What is left for each step is
// the product with the hidden state, whose speed is that of reading the weights from the cache.
#include "onnxconv/kernels/recurrent.hpp"

#include <algorithm>

#include "onnxconv/kernels/packing.hpp"
#include "onnxconv/kernels/recurrent_cells.hpp"

namespace onnxconv {
namespace {

using detail::Step;
using detail::Strided;

template <class T>
void expect_shape(const char* name, const View<T>& operand, const Shape& expected) {
  if (operand.present() && operand.shape() != expected) {
    fail("a recurrent layer needs ", name, " of shape ", expected, ", not ", operand.shape());
  }
}

struct Sizes {
  int64_t steps;
  int64_t batch;
  int64_t features;
  int64_t directions;
  int64_t hidden;
  int64_t padded;
  int64_t gates;
  bool batch_first;

  Shape states() const {
    return batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  }
  Shape sequence() const {
    return batch_first ? Shape{batch, steps, directions, hidden}
                       : Shape{steps, directions, batch, hidden};
  }
  int64_t state_offset(int64_t direction, int64_t item) const {
    return (batch_first ? item * directions + direction : direction * batch + item) * hidden;
  }
  int64_t sequence_offset(int64_t time, int64_t direction, int64_t item) const {
    if (batch_first) return ((item * steps + time) * directions + direction) * hidden;
    return ((time * directions + direction) * batch + item) * hidden;
  }
};

template <class T>
Sizes sizes_of(const View<T>& input, const View<T>& recurrence, int64_t gates,
               const RecurrentOptions<T>& options) {
  if (input.rank() != 3) fail("a recurrent layer needs an input of rank 3, not ", input.shape());
  const int64_t hidden =
      options.hidden_size.value_or(recurrence.dim(recurrence.rank() == 5 ? 3 : -1));
  return {.steps = input.dim(options.batch_first ? 1 : 0),
          .batch = input.dim(options.batch_first ? 0 : 1),
          .features = input.dim(2),
          .directions = options.direction == Direction::bidirectional ? 2 : 1,
          .hidden = hidden,
          .padded = ceil_div(hidden, panel_width) * panel_width,
          .gates = gates,
          .batch_first = options.batch_first};
}

template <class T>
void check(const View<T>& bias, const RecurrentOptions<T>& options, const Sizes& sizes) {
  expect_shape("a bias", bias, {sizes.directions, 2 * sizes.gates * sizes.hidden});
  expect_shape("lengths", options.lengths, {sizes.batch});
  expect_shape("a hidden state", options.hidden, sizes.states());
  expect_shape("a cell state", options.cell, sizes.states());
  expect_shape("peepholes", options.peepholes, {sizes.directions, 3 * sizes.hidden});
  for (const int64_t length : options.lengths) {
    if (length < 0 || length > sizes.steps)
      fail("a sequence of ", sizes.steps, " steps cannot have the length ", length);
  }
}

template <class T>
View<T> packed(Context& ctx, const View<T>& weights, const Sizes& sizes, int64_t depth) {
  const Shape plain{sizes.directions, sizes.gates * sizes.hidden, depth};
  const Packing packing{.layout = Packing::gates, .groups = sizes.gates};
  expect_shape("weights", weights, weights.rank() == 5 ? packing.plan(plain).shape : plain);
  if (weights.rank() == 5) return weights;
  return pack_weights<T>(ctx, weights, packing);
}

template <class Cell, class T>
class RecurrentLayer {
 public:
  RecurrentLayer(Context& ctx, const View<T>& input, const View<T>& weights,
                 const View<T>& recurrence, const View<T>& bias, const RecurrentOptions<T>& options)
      : options_(options),
        sizes_(sizes_of(input, recurrence, Cell::gates, options)),
        width_(Cell::gates * sizes_.padded) {
    check(bias, options, sizes_);
    recurrence_ = packed(ctx, recurrence, sizes_, sizes_.hidden);
    pad_bias(ctx, bias);
    project(ctx, input, packed(ctx, weights, sizes_, sizes_.features));
    states_ = ctx.filled<T>({sizes_.directions, state_count, sizes_.batch, sizes_.padded}, 0);
    from_state_ = ctx.allocate<T>({sizes_.directions, sizes_.batch, width_});
    sequence_ = ctx.allocate<T>(sizes_.sequence());
    load_state(options.hidden, 0);
    load_state(options.cell, cell_state);
    if (sequence_.size() > 0) run(ctx);
  }

  Tensor<T> sequence() const { return sequence_; }
  Tensor<T> last_hidden(Context& ctx) const { return save_state(ctx, sizes_.steps % 2); }
  Tensor<T> last_cell(Context& ctx) const { return save_state(ctx, cell_state); }

 private:
  // The hidden state goes back and forth between the first two.
  static constexpr int64_t state_count = 3;
  static constexpr int64_t cell_state = 2;
  // The units whose gates are worked out together.
  static constexpr int64_t chunk = 64;

  Strided<T> state(int64_t direction, int64_t which) const {
    return {states_.data() + (direction * state_count + which) * sizes_.batch * sizes_.padded,
            sizes_.padded};
  }

  void load_state(const View<T>& from, int64_t which) {
    for (int64_t direction = 0; from.present() && direction < sizes_.directions; ++direction) {
      for (int64_t item = 0; item < sizes_.batch; ++item) {
        std::copy_n(from.data() + sizes_.state_offset(direction, item), sizes_.hidden,
                    state(direction, which)[item]);
      }
    }
  }

  Tensor<T> save_state(Context& ctx, int64_t which) const {
    Tensor<T> result = ctx.filled<T>(sizes_.states(), 0);
    for (int64_t direction = 0; direction < sizes_.directions; ++direction) {
      for (int64_t item = 0; item < sizes_.batch; ++item) {
        // The standard is silent on a length of 0. ONNX Runtime gives zeros.
        if (options_.lengths.present() && options_.lengths[item] == 0) continue;
        std::copy_n(state(direction, which)[item], sizes_.hidden,
                    result.data() + sizes_.state_offset(direction, item));
      }
    }
    return result;
  }

  void pad_bias(Context& ctx, const View<T>& bias) {
    bias_ = ctx.filled<T>({sizes_.directions, 2, width_}, 0);
    for (int64_t gate = 0; bias.present() && gate < sizes_.directions * 2 * Cell::gates; ++gate) {
      std::copy_n(bias.data() + gate * sizes_.hidden, sizes_.hidden,
                  bias_.data() + gate * sizes_.padded);
    }
  }

  void project(Context& ctx, const View<T>& input, const View<T>& weights) {
    const int64_t rows = sizes_.steps * sizes_.batch;
    from_input_ = ctx.allocate<T>({sizes_.directions, rows, width_});
    for (int64_t direction = 0; from_input_.size() > 0 && direction < sizes_.directions;
         ++direction) {
      const detail::GateProduct<T> product{
          .from = {input.data(), sizes_.features},
          .weights = weights.data() + direction * width_ * sizes_.features,
          .bias = bias_.data() + direction * 2 * width_,
          .to = {from_input_.data() + direction * rows * width_, width_},
          .rows = rows,
          .columns = width_,
          .depth = sizes_.features};
      product.run(ctx);
    }
  }

  std::array<GateFunction, 3> functions(int64_t direction) const {
    std::array<GateFunction, 3> result;
    for (size_t i = 0; i < Cell::functions.size(); ++i) {
      result[i] = options_.activations[static_cast<size_t>(direction) * Cell::functions.size() + i];
      if (result[i].kind == GateFunction::usual) result[i].kind = Cell::functions[i];
    }
    return result;
  }

  Step<T> step(int64_t direction, int64_t count) const {
    const bool backwards = direction == 1 || options_.direction == Direction::reverse;
    const int64_t time = backwards ? sizes_.steps - 1 - count : count;
    const T* from_input = from_input_.data() + direction * sizes_.steps * sizes_.batch * width_;
    const T* peepholes = options_.peepholes.data();
    return {.options = &options_,
            .functions = functions(direction),
            .batch = sizes_.batch,
            .hidden = sizes_.hidden,
            .padded = sizes_.padded,
            .time = time,
            .descending = count % 2 != 0,
            .recurrence = recurrence_.data() + direction * width_ * sizes_.hidden,
            .recurrence_bias = bias_.data() + (direction * 2 + 1) * width_,
            .peepholes = peepholes != nullptr ? peepholes + direction * 3 * sizes_.hidden : nullptr,
            .from_input = sizes_.batch_first
                              ? Strided<const T>{from_input + time * width_, sizes_.steps * width_}
                              : Strided<const T>{from_input + time * sizes_.batch * width_, width_},
            .from_state = {from_state_.data() + direction * sizes_.batch * width_, width_},
            .previous = {state(direction, count % 2).data, sizes_.padded},
            .next = state(direction, 1 - count % 2),
            .cell = state(direction, cell_state)};
  }

  void record(const Step<T>& step, int64_t direction, detail::Units units) const {
    for (int64_t item = 0; item < sizes_.batch; ++item) {
      T* to = sequence_.data() + sizes_.sequence_offset(step.time, direction, item);
      if (step.is_running(item)) {
        std::copy(step.next[item] + units.first, step.next[item] + units.last, to + units.first);
      } else {
        std::fill(to + units.first, to + units.last, T{0});
      }
    }
  }

  // `share(chunks, body)` calls `body(begin, end)` for ranges that cover the chunks.
  template <class Share>
  void run_direction(int64_t direction, const Share& share) const {
    const int phases = Cell::phases(options_);
    for (int64_t count = 0; count < sizes_.steps; ++count) {
      const Step<T> current = step(direction, count);
      for (int phase = 0; phase < phases; ++phase) {
        share(ceil_div(sizes_.hidden, chunk), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const int64_t first = (current.descending ? begin + end - 1 - i : i) * chunk;
            const detail::Units units{first, std::min(first + chunk, sizes_.hidden)};
            Cell::advance(current, phase, units);
            if (phase == phases - 1) record(current, direction, units);
          }
        });
      }
    }
  }

  void run(Context& ctx) const {
    if (sizes_.directions == 2 && (ctx.threads() == 2 || sizes_.hidden <= 2 * chunk)) {
      const double cost =
          product_cost(sizes_.batch, width_, sizes_.hidden) * static_cast<double>(sizes_.steps);
      ctx.parallel_for(2, cost, [&](int64_t begin, int64_t end) {
        for (int64_t direction = begin; direction < end; ++direction) {
          run_direction(direction, [](int64_t chunks, const auto& body) { body(0, chunks); });
        }
      });
      return;
    }
    const double cost = product_cost(sizes_.batch, Cell::gates * chunk, sizes_.hidden);
    for (int64_t direction = 0; direction < sizes_.directions; ++direction) {
      run_direction(direction, [&](int64_t chunks, const auto& body) {
        ctx.parallel_for(chunks, cost, body);
      });
    }
  }

  const RecurrentOptions<T>& options_;
  Sizes sizes_;
  int64_t width_;
  View<T> recurrence_;
  Tensor<T> bias_;        // [directions, 2, width]
  Tensor<T> from_input_;  // [directions, the input's rows, width]
  Tensor<T> from_state_;  // [directions, batch, width]
  Tensor<T> states_;      // [directions, state_count, batch, padded]
  Tensor<T> sequence_;
};

}  // namespace

template <class T>
std::tuple<Tensor<T>, Tensor<T>, Tensor<T>> lstm(Context& ctx, View<T> input, View<T> weights,
                                                 View<T> recurrence,
                                                 std::type_identity_t<View<T>> bias,
                                                 const RecurrentOptionsFor<T>& options) {
  const RecurrentLayer<detail::LstmCell, T> layer(ctx, input, weights, recurrence, bias, options);
  return {layer.sequence(), layer.last_hidden(ctx), layer.last_cell(ctx)};
}

template <class T>
std::tuple<Tensor<T>, Tensor<T>> gru(Context& ctx, View<T> input, View<T> weights,
                                     View<T> recurrence, std::type_identity_t<View<T>> bias,
                                     const RecurrentOptionsFor<T>& options) {
  const RecurrentLayer<detail::GruCell, T> layer(ctx, input, weights, recurrence, bias, options);
  return {layer.sequence(), layer.last_hidden(ctx)};
}

template <class T>
std::tuple<Tensor<T>, Tensor<T>> rnn(Context& ctx, View<T> input, View<T> weights,
                                     View<T> recurrence, std::type_identity_t<View<T>> bias,
                                     const RecurrentOptionsFor<T>& options) {
  const RecurrentLayer<detail::RnnCell, T> layer(ctx, input, weights, recurrence, bias, options);
  return {layer.sequence(), layer.last_hidden(ctx)};
}

template std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> lstm(
    Context&, View<float>, View<float>, View<float>, View<float>, const RecurrentOptions<float>&);
template std::tuple<Tensor<double>, Tensor<double>, Tensor<double>> lstm(
    Context&, View<double>, View<double>, View<double>, View<double>,
    const RecurrentOptions<double>&);
template std::tuple<Tensor<float>, Tensor<float>> gru(Context&, View<float>, View<float>,
                                                      View<float>, View<float>,
                                                      const RecurrentOptions<float>&);
template std::tuple<Tensor<double>, Tensor<double>> gru(Context&, View<double>, View<double>,
                                                        View<double>, View<double>,
                                                        const RecurrentOptions<double>&);
template std::tuple<Tensor<float>, Tensor<float>> rnn(Context&, View<float>, View<float>,
                                                      View<float>, View<float>,
                                                      const RecurrentOptions<float>&);
template std::tuple<Tensor<double>, Tensor<double>> rnn(Context&, View<double>, View<double>,
                                                        View<double>, View<double>,
                                                        const RecurrentOptions<double>&);

}  // namespace onnxconv
