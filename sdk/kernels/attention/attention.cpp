#include "onnxconv/kernels/attention.hpp"

#include <cmath>

#include "onnxconv/kernels/attention_problem.hpp"
#include "onnxconv/kernels/attention_rows.hpp"
#include "onnxconv/kernels/attention_tiles.hpp"
#include "onnxconv/kernels/lengthen.hpp"

namespace onnxconv {
namespace {

using detail::AttentionProblem;
using detail::Heads;
using detail::ScoreTerm;

template <class T>
Heads<T> split_heads(T* data, const Shape& shape, int64_t heads, bool sequence_first) {
  const Shape strides = dense_strides(shape);
  if (shape.size() == 4) {
    return {data, shape[0], shape[1], shape[2], shape[3], strides[0], strides[1], strides[2]};
  }
  if (shape.size() != 3) fail("attention needs operands of rank 3 or 4, not ", shape);
  if (heads < 1 || shape[2] % heads != 0) fail("cannot split ", shape, " into ", heads, " heads");
  const int64_t size = shape[2] / heads;
  const int batch = sequence_first ? 1 : 0;
  return {data, shape[batch],   heads, shape[1 - batch],
          size, strides[batch], size,  strides[1 - batch]};
}

template <class T>
Heads<const T> query_heads(const View<T>& query, const AttentionOptions<T>& options) {
  return split_heads(query.data(), query.shape(), options.heads, options.sequence_first);
}

template <class T>
int64_t count_key_heads(const AttentionOptions<T>& options) {
  return options.key_heads > 0 ? options.key_heads : options.heads;
}

template <class T>
Heads<const T> key_heads(const View<T>& key, const AttentionOptions<T>& options) {
  return split_heads(key.data(), key.shape(), count_key_heads(options), options.sequence_first);
}

template <class T>
Heads<T> some_heads(Heads<T> all, int64_t first, int64_t count) {
  all.data = all.batch * all.length > 0 ? all.row(0, first, 0) : all.data;
  all.heads = count;
  return all;
}

template <class T>
Shape shape_of_heads(const Heads<T>& operand) {
  return {operand.batch, operand.heads, operand.length, operand.size};
}

template <class T>
void check_operands(const Heads<T>& query, const Heads<T>& key, const Heads<T>& value) {
  const bool grouped = query.heads == key.heads || (key.heads > 0 && query.heads % key.heads == 0);
  if (query.size != key.size || !grouped) {
    fail("attention cannot match the query ", shape_of_heads(query), " with the key ",
         shape_of_heads(key));
  }
  if (value.heads != key.heads) {
    fail("attention cannot match the key ", shape_of_heads(key), " with the value ",
         shape_of_heads(value));
  }
}

// Grows the shape of the scores by broadcasting it with a term's.
template <class T>
void widen_scores(Shape& scores, const View<T>& term, bool pad) {
  if (!term.present()) return;
  if (term.rank() == 4) scores[0] = broadcast_dim(scores[0], term.dim(0));
  if (term.rank() >= 2) scores[2] = broadcast_dim(scores[2], term.dim(-2));
  if (term.rank() >= 1 && !pad) scores[3] = broadcast_dim(scores[3], term.dim(-1));
}

template <class T>
Heads<T> stretch(Heads<T> operand, int64_t batch, int64_t length) {
  if (operand.batch != batch) operand.batch_stride = 0;
  if (operand.length != length) operand.stride = 0;
  operand.batch = batch;
  operand.length = length;
  return operand;
}

// Lays a term over the scores, and shortens `covered_keys` to its length if it is to be padded.
template <class T>
ScoreTerm<T> lay_over(const View<T>& term, const Shape& scores, bool pad, int64_t& covered_keys) {
  if (!term.present()) return {};
  const int64_t period = term.rank() == 5 ? term.dim(1) : scores[0];
  if (period != scores[0] && (period == 0 || scores[0] % period != 0)) {
    fail("a batch of ", scores[0], " is not made of ", period, " windows");
  }
  const int64_t keys = pad && term.rank() > 0 ? min_dim(term.dim(-1), scores[3]) : scores[3];
  covered_keys = min_dim(covered_keys, keys);
  const Shape strides = broadcast_strides(term.shape(), {1, period, scores[1], scores[2], keys});
  if (term.size() == 0) return {};
  return {term.data(), period, strides[1], strides[2], strides[3], strides[4]};
}

template <class T>
AttentionProblem<T> describe(const Heads<const T>& query, const Heads<const T>& key,
                             const Heads<const T>& value, const AttentionOptions<T>& options) {
  check_operands(query, key, value);
  const int64_t batch = broadcast_dim(broadcast_dim(query.batch, key.batch), value.batch);
  Shape scores{batch, query.heads, query.length, key.length};
  widen_scores(scores, options.bias, options.pad_masks);
  widen_scores(scores, options.keep, options.pad_masks);
  widen_scores(scores, options.mask, options.pad_masks);
  if (options.key_lengths.present() && options.key_lengths.size() != scores[0]) {
    fail("attention needs ", scores[0], " key lengths, not ", options.key_lengths.shape());
  }
  for (const int64_t length : options.key_lengths) {
    if (length < 0 || length > scores[3]) fail("attention has ", scores[3], " keys, not ", length);
  }
  if (options.sinks.present() && options.sinks.size() != query.heads) {
    fail("attention needs a sink for each of ", query.heads, " heads, not ", options.sinks.shape());
  }
  const int64_t widest = scores[2] + scores[3] + std::abs(options.past);
  AttentionProblem<T> problem{
      .query = stretch(query, scores[0], scores[2]),
      .key = stretch(key, scores[0], scores[3]),
      .value = stretch(value, scores[0], value.length),
      .scale = static_cast<T>(options.scale.value_or(1 / std::sqrt(max_dim(query.size, 1)))),
      .softcap = static_cast<T>(options.softcap),
      .fill = static_cast<T>(options.fill),
      .covered_keys = scores[3],
      .past = options.past,
      .key_lengths = options.key_lengths.data(),
      .left_window = min_dim(options.left_window, widest),
      .right_window = options.causal ? 0 : min_dim(options.right_window, widest),
      .sinks = options.sinks.data(),
      // A sum over no keys is zero, not NaN.
      .zero_rows = scores[3] == 0 ? ZeroRows::masked : options.zero_rows};
  problem.bias = lay_over(options.bias, scores, options.pad_masks, problem.covered_keys);
  problem.keep = lay_over(options.keep, scores, options.pad_masks, problem.covered_keys);
  problem.mask = lay_over(options.mask, scores, options.pad_masks, problem.covered_keys);
  return problem;
}

template <class T>
Tensor<T> solve(Context& ctx, AttentionProblem<T> problem, bool merge_heads, bool sequence_first) {
  const Heads<const T>& query = problem.query;
  if (problem.value.length != problem.key.length) {
    fail("attention has ", problem.key.length, " keys but ", problem.value.length, " values");
  }
  Shape shape{query.batch, query.heads, query.length, problem.value.size};
  if (merge_heads) shape = {query.batch, query.length, query.heads * problem.value.size};
  if (merge_heads && sequence_first) std::swap(shape[0], shape[1]);
  Tensor<T> result = ctx.allocate<T>(shape);
  if (result.size() == 0) return result;
  problem.result = split_heads(result.data(), shape, query.heads, sequence_first);
  if constexpr (std::is_same_v<T, float>) {
    if (detail::suits_tiles(problem)) {
      detail::attend_by_tiles(ctx, problem);
      return result;
    }
  }
  detail::attend_by_rows(ctx, problem);
  return result;
}

}  // namespace

template <class T>
Tensor<T> attention(Context& ctx, View<T> query, View<T> key, View<T> value,
                    const AttentionOptionsFor<T>& options) {
  const AttentionProblem<T> problem = describe(query_heads(query, options), key_heads(key, options),
                                               key_heads(value, options), options);
  return solve(ctx, problem, options.merge_heads || query.rank() == 3, options.sequence_first);
}

template <class T>
Tensor<T> self_attention(Context& ctx, View<T> projection, const AttentionOptionsFor<T>& options) {
  if (projection.rank() != 3 || options.heads < 1) {
    fail("cannot find ", options.heads, " heads in a projection of shape ", projection.shape());
  }
  const int64_t heads = options.heads;
  const int64_t shared = count_key_heads(options);
  const Heads<const T> all = split_heads(projection.data(), projection.shape(), heads + 2 * shared,
                                         options.sequence_first);
  const AttentionProblem<T> problem =
      describe(some_heads(all, 0, heads), some_heads(all, heads, shared),
               some_heads(all, heads + shared, shared), options);
  return solve(ctx, problem, /*merge_heads=*/true, options.sequence_first);
}

ONNXCONV_SHARED std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> attention_with_cache(
    Context& ctx, View<float> query, View<float> past_key, View<float> key, View<float> past_value,
    View<float> value, const AttentionOptions<float>& options) {
  if (past_key.rank() != 4 || past_value.rank() != 4) {
    fail("a cache cannot have the shapes ", past_key.shape(), " and ", past_value.shape());
  }
  Tensor<float> keys = ctx.grow(past_key, joined_shape(past_key.shape(), key.shape(), 2));
  Tensor<float> values = ctx.grow(past_value, joined_shape(past_value.shape(), value.shape(), 2));
  AttentionProblem<float> problem =
      describe(query_heads(query, options), key_heads<float>(keys, options),
               key_heads<float>(values, options), options);
  const auto is_read_once = [&](const View<float>& past, const View<float>& all) {
    return all.size() > 0 && all.dim(0) == problem.query.batch &&
           all.dim(2) == problem.key.length && (all.data() != past.data() || ctx.threads() == 1);
  };
  if (is_read_once(past_key, keys) && is_read_once(past_value, values) &&
      shape_of_heads(problem.query).product() > 0 && !detail::suits_tiles(problem) &&
      detail::heads_stay_whole(ctx, problem)) {
    const auto arriving = [](const Tensor<float>& all, const View<float>& past,
                             const View<float>& fresh) {
      return detail::Arriving<float>{all.data(),  past.data(),  fresh.data(),
                                     past.dim(2), fresh.dim(2), all.dim(3)};
    };
    problem.arriving_keys = arriving(keys, past_key, key);
    problem.arriving_values = arriving(values, past_value, value);
  } else {
    join_into(ctx, past_key, key, keys, 2);
    join_into(ctx, past_value, value, values, 2);
  }
  return {solve(ctx, problem, options.merge_heads || query.rank() == 3, options.sequence_first),
          std::move(keys), std::move(values)};
}

template <class T>
Tensor<T> attention_scores(Context& ctx, View<T> query, View<T> key, ScoreStage stage,
                           const AttentionOptionsFor<T>& options) {
  const Heads<const T> keys = key_heads(key, options);
  const AttentionProblem<T> problem = describe(query_heads(query, options), keys, keys, options);
  Tensor<T> scores = ctx.allocate<T>(
      {problem.query.batch, problem.query.heads, problem.query.length, problem.key.length});
  if (scores.size() == 0) return scores;
  detail::for_each_query(ctx, problem, [&](const detail::QueryRow<T>& row, int64_t index, int) {
    row.score(scores.data() + index * problem.key.length, stage);
  });
  return scores;
}

template Tensor<float> attention(Context&, View<float>, View<float>, View<float>,
                                 const AttentionOptions<float>&);
template Tensor<double> attention(Context&, View<double>, View<double>, View<double>,
                                  const AttentionOptions<double>&);
template Tensor<float> self_attention(Context&, View<float>, const AttentionOptions<float>&);
template Tensor<float> attention_scores(Context&, View<float>, View<float>, ScoreStage,
                                        const AttentionOptions<float>&);
template Tensor<double> attention_scores(Context&, View<double>, View<double>, ScoreStage,
                                         const AttentionOptions<double>&);

}  // namespace onnxconv
