// The columns of a state do not depend on each other, so a strip of them goes through all the
// tokens while it stays in the cache.
#include "onnxconv/kernels/linear_attention.hpp"

#include <algorithm>
#include <cmath>

#include "onnxconv/kernels/matrix_tile.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

using simd::Floats;

constexpr int state_vectors = 4;
constexpr int64_t state_width = state_vectors * Floats::size;
using Row = Tile<1, state_vectors>;

// An operand of [batch, length, heads * size], as `readers` heads see it.
struct TokenHeads {
  const float* data;
  int64_t heads;
  int64_t size;

  const float* at(int64_t token, int64_t reader, int64_t readers) const {
    return data + (token * heads + reader / (readers / heads)) * size;
  }
};

// Some columns of one head's state, padded to whole vectors.
struct Strip {
  float* memory;
  int64_t rows;
  int64_t columns;

  int64_t lanes(int64_t vector) const {
    return std::clamp<int64_t>(columns - vector * Floats::size, 0, Floats::size);
  }
  Row load(const float* from) const {
    Row row;
    row.for_each(
        [&](Floats& x, int, int64_t v) { x = Floats::load(from + v * Floats::size, lanes(v)); });
    return row;
  }
  void store(Row row, float* to) const {
    row.for_each([&](Floats x, int, int64_t v) { x.store(to + v * Floats::size, lanes(v)); });
  }
  float* place(int64_t row, int64_t vector) const {
    return memory + row * state_width + vector * Floats::size;
  }

  void read(const float* from, int64_t stride) const {
    for (int64_t i = 0; i < rows; ++i) {
      load(from + i * stride).for_each([&](Floats x, int, int v) { x.store(place(i, v)); });
    }
  }
  void write(float* to, int64_t stride) const {
    for (int64_t i = 0; i < rows; ++i) {
      store(load(place(i, 0)), to + i * stride);
    }
  }

  // The sum of the rows, each times `factor(i)`. Two sums take turns, to hide the latency.
  template <class Factor>
  Row weighted(const Factor& factor) const {
    Row even;
    Row odd;
    for (int64_t i = 0; i < rows; ++i) {
      const Floats weight = factor(i);
      even.for_each([&](Floats& sum, int, int v) {
        sum = multiply_add(Floats::load(place(i, v)), weight, sum);
      });
      std::swap(even, odd);
    }
    even.for_each([&](Floats& sum, int, int v) { sum = sum + odd.sums[0][v]; });
    return even;
  }

  // Row i becomes decay(i) * row + key[i] * change. Gives the new rows weighted by the query.
  template <class Decay>
  Row update(const Decay& decay, const float* key, const Row& change, const float* query) const {
    Row sums;
    for (int64_t i = 0; i < rows; ++i) {
      const Floats kept = decay(i);
      const Floats added = key[i];
      const Floats asked = query[i];
      sums.for_each([&](Floats& sum, int, int v) {
        const Floats next =
            multiply_add(change.sums[0][v], added, Floats::load(place(i, v)) * kept);
        next.store(place(i, v));
        sum = multiply_add(next, asked, sum);
      });
    }
    return sums;
  }
};

struct Recurrence {
  TokenHeads query;
  TokenHeads key;
  TokenHeads value;
  // The factors themselves, and not their logarithms.
  TokenHeads decay;
  TokenHeads beta;
  float scale;
  int64_t result_heads;
  float* result;

  [[gnu::flatten]] void step(const Strip& strip, int64_t token, int64_t head,
                             int64_t column) const {
    const int64_t heads = value.heads;
    const float* const k = key.at(token, head, heads);
    const float* const factors = decay.at(token, head, heads);
    const auto kept = [factors, stride = decay.size > 1 ? 1 : 0](int64_t i) {
      return factors[i * stride];
    };
    Row change = strip.load(value.at(token, head, heads) + column);
    if (beta.data != nullptr) {
      const Row recalled = strip.weighted([&](int64_t i) { return k[i] * kept(i); });
      const Floats rate = *beta.at(token, head, heads);
      change.for_each([&](Floats& x, int, int v) { x = (x - recalled.sums[0][v]) * rate; });
    }
    const int64_t group = result_heads / heads;
    for (int64_t reader = head * group; reader < (head + 1) * group; ++reader) {
      const float* const q = query.at(token, reader, result_heads);
      Row y = reader == head * group ? strip.update(kept, k, change, q)
                                     : strip.weighted([&](int64_t i) { return q[i]; });
      y.for_each([&](Floats& x, int, int) { x = x * scale; });
      strip.store(y, result + (token * result_heads + reader) * value.size + column);
    }
  }
};

// Splits an operand into heads of `size`, each of which serves some of the `readers`.
TokenHeads token_heads(const View<float>& x, const char* name, const Shape& tokens, int64_t size,
                       int64_t readers) {
  const int64_t heads = x.rank() == 3 && size > 0 ? x.dim(2) / size : 0;
  if (heads < 1 || readers % heads != 0 || x.shape() != Shape{tokens[0], tokens[1], heads * size}) {
    fail("the ", name, " is ", x.shape(), ", which does not suit ", readers,
         " heads and the query ", tokens);
  }
  return {x.data(), heads, size};
}

Tensor<float> exponentials(Context& ctx, const View<float>& x) {
  Tensor<float> y = ctx.allocate<float>(x.shape());
  simd::sweep<float>(0, x.size(),
                     [&](auto at) { at.store(y.data(), simd::exp(at.load(x.data()))); });
  return y;
}

}  // namespace

ONNXCONV_SHARED std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> linear_attention(
    Context& ctx, View<float> query, View<float> key, View<float> value, View<float> state,
    const LinearAttentionOptions& options) {
  const Shape& tokens = query.shape();
  const int64_t heads = options.state_heads;
  const int64_t result_heads = max_dim(options.query_heads, heads);
  const int64_t rows = query.dim(2) / options.query_heads;
  const int64_t columns = value.dim(2) / heads;
  const int64_t batch = query.dim(0);
  const int64_t length = query.dim(1);
  const Shape state_shape{batch, heads, rows, columns};
  if (state.present() && state.shape() != state_shape) {
    fail("the state is ", state.shape(), ", but must be ", state_shape);
  }
  const View<float> factors = options.decay.present() ? exponentials(ctx, options.decay)
                                                      : ctx.filled({batch, length, 1}, 1.0F);
  Tensor<float> result = ctx.allocate<float>({batch, length, result_heads * columns});
  const Recurrence recurrence{
      .query = token_heads(query, "query", tokens, rows, result_heads),
      .key = token_heads(key, "key", tokens, rows, heads),
      .value = token_heads(value, "value", tokens, columns, heads),
      .decay = token_heads(factors, "decay", tokens, factors.dim(2) > heads ? rows : 1, heads),
      .beta = options.beta.present() ? token_heads(options.beta, "beta", tokens, 1, heads)
                                     : TokenHeads{},
      .scale = options.scale != 0 ? options.scale : 1 / std::sqrt(static_cast<float>(rows)),
      .result_heads = result_heads,
      .result = result.data()};
  if (!state.present()) state = ctx.filled(state_shape, 0.0F);
  Tensor<float> next =
      state.buffer().unique() ? ctx.reuse(state) : ctx.allocate_output<float>(state_shape);
  Tensor<float> all =
      ctx.allocate<float>({batch, options.every_state ? length : 0, heads, rows, columns});

  const int64_t strips = ceil_div(columns, state_width);
  const Tensor<float> scratch = ctx.allocate<float>({ctx.threads(), rows, state_width});
  const auto run_strips = [&](int64_t begin, int64_t end, int thread) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t matrix = task / strips;
      const int64_t column = task % strips * state_width;
      const Strip strip{&scratch[thread * rows * state_width], rows, columns - column};
      strip.read(&state[matrix * rows * columns + column], columns);
      for (int64_t t = 0, token = matrix / heads * length; t < length; ++t, ++token) {
        recurrence.step(strip, token, matrix % heads, column);
        if (options.every_state) {
          strip.write(&all[(token * heads + matrix % heads) * rows * columns + column], columns);
        }
      }
      strip.write(&next[matrix * rows * columns + column], columns);
    }
  };
  ctx.parallel_for(batch * heads * strips, static_cast<double>(4 * rows * (length + 1)),
                   run_strips);
  return {std::move(result), std::move(next), std::move(all)};
}

}  // namespace onnxconv
