#include "onnxconv/kernels/cached_attention.hpp"

#include <functional>

#include "onnxconv/kernels/attention.hpp"

namespace onnxconv {
namespace {

// Some items of a batch. An operand with one item serves them all.
View<float> items(const View<float>& all, int64_t first, int64_t count) {
  if (!all.present() || all.dim(0) == 1) return all;
  Shape shape = all.shape();
  shape[0] = count;
  return all.part(first * shape.product(1), shape);
}

void check_cache_operands(const View<float>& query, const View<float>& keys,
                          const View<float>& values, const View<float>& bias) {
  if (query.rank() != 3 || keys.rank() != 4 || values.rank() != 4 || keys.dim(0) != query.dim(0) ||
      values.dim(0) != query.dim(0)) {
    fail("cannot attend with ", query.shape(), " to ", keys.shape(), " and ", values.shape());
  }
  if (bias.present() && (bias.rank() != 4 || bias.dim(2) != query.dim(1) ||
                         (bias.dim(0) != 1 && bias.dim(0) != query.dim(0)))) {
    fail("a bias of shape ", bias.shape(), " does not suit the query ", query.shape());
  }
}

}  // namespace

ONNXCONV_SHARED void check_cache_starts(const View<int64_t>& starts, int64_t batch, int64_t added,
                                        int64_t room) {
  if (starts.size() != batch) fail("a batch of ", batch, " has ", starts.size(), " lengths");
  for (const int64_t start : starts) {
    if (start < 0) fail("new keys cannot start at the position ", start);
    if (start > room - added) {
      fail("a cache of ", room, " positions has no room for ", added, " more after ", start);
    }
  }
}

ONNXCONV_SHARED Tensor<float> cached_attention(Context& ctx, View<float> query, View<float> keys,
                                               View<float> values, View<int64_t> starts,
                                               const CachedAttentionOptions& options) {
  check_cache_operands(query, keys, values, options.bias);
  const int64_t batch = query.dim(0);
  const int64_t length = query.dim(1);
  check_cache_starts(starts, batch, length, keys.dim(2));
  const bool causal = !options.ends.present();
  const auto attend = [&](int64_t first, int64_t count) {
    const int64_t start = count > 0 ? starts[first] : 0;
    if (options.bias.present() && options.bias.dim(3) < start + length) {
      fail("a bias of shape ", options.bias.shape(), " does not cover ", start + length, " keys");
    }
    const AttentionOptions<float> settings{
        .heads = options.heads,
        .scale = options.scale != 0 ? std::optional<double>(options.scale) : std::nullopt,
        .softcap = options.softcap,
        .mask = items(options.bias, first, count),
        .pad_masks = true,
        .causal = causal,
        .past = start,
        .key_lengths = causal ? View<int64_t>() : options.ends.part(first, {count}),
        .left_window = options.window > 0 ? options.window - 1 : -1,
        .sinks = options.sinks};
    return attention(ctx, items(query, first, count), items(keys, first, count),
                     items(values, first, count), settings);
  };
  if (std::adjacent_find(starts.begin(), starts.end(), std::not_equal_to()) == starts.end()) {
    return attend(0, batch);
  }
  Tensor<float> result = ctx.allocate<float>({batch, length, options.heads * values.dim(3)});
  for (int64_t item = 0; item < batch; ++item) {
    const Tensor<float> part = attend(item, 1);
    std::copy(part.begin(), part.end(), result.data() + item * part.size());
  }
  return result;
}

}  // namespace onnxconv
