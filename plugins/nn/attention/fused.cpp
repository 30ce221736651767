#include "fused.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

using namespace fused_input;

struct FusedAttention {
  using Config = AttentionSettings;

  static Config extract_config(const Node& node) {
    return {.heads = node.get<int64_t>("heads"),
            .key_heads = node.get<int64_t>("key_heads"),
            .sequence_first = node.get<bool>("sequence_first"),
            .merge_heads = node.get<bool>("merge_heads"),
            .scale = node.get<float>("scale"),
            .softcap = node.get<float>("softcap"),
            .fill = node.get<float>("fill"),
            .pad_masks = node.get<bool>("pad_masks"),
            .causal = node.get<bool>("causal"),
            .left_window = node.get<int64_t>("left_window"),
            .right_window = node.get<int64_t>("right_window"),
            .zero_rows = node.choice("zero_rows", {"none", "masked", "undefined"})};
  }

  // An operand's dims as [batch, heads, length, size].
  static Dims head_dims(const Config& config, const Node& node, Input index) {
    const bool together = !node.input(key);
    const Value operand = node.input(together ? query : index);
    if (operand.rank() != 3)
      return {operand.dim(0), operand.dim(1), operand.dim(2), operand.dim(3)};
    const int64_t heads = index == query ? config.heads : config.key_heads;
    const int batch = config.sequence_first ? 1 : 0;
    return {operand.dim(batch), heads, operand.dim(1 - batch),
            floor_div(operand.dim(2), together ? heads * 3 : heads)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Dims queries = head_dims(config, node, query);
    const Dims values = head_dims(config, node, value);
    const Dim batch = broadcast(broadcast(queries[0], head_dims(config, node, key)[0]), values[0]);
    const Dims scores = scores_shape({batch, queries[1], queries[2]},
                                     {node.input(bias), node.input(keep), node.input(mask)});
    Dims result = join(scores, {values[3]});
    if (config.merge_heads || node.input(query).rank() == 3) {
      result = {scores[0], scores[2], scores[1] * values[3]};
      if (config.sequence_first) std::swap(result[0], result[1]);
    }
    node.set_output(0, Element::float32, result);
    for (size_t i = 0; i < 2 && node.input(past_key); ++i) {
      Dims joined = node.input(past_key + i).shape().value();
      joined.at(2) = joined.at(2) + node.input(key + i).dim(2);
      node.set_output(1 + i, Element::float32, joined);
    }
  }

  static void emit(const Config& config, Emitter& code) {
    ScoreCode terms;
    terms.bias = code.input(bias);
    terms.keep = code.input(keep);
    terms.mask = code.input(mask);
    Config settings = config;
    const int64_t size = head_dims(config, code, query)[3].constant().value_or(0);
    // A scale that was applied in two halves may be a few roundings away from the usual one.
    if (std::abs(config.scale.value_or(1) * std::sqrt(size) - 1) < 3e-7) settings.scale.reset();
    const Code options = options_code(code, settings, terms);
    if (!code.input(key)) return code.call("self_attention", code.input(query), options);
    if (code.input(past_key)) {
      if (is_on_device(code)) include_kernel("attention_cache.hpp");
      return code.call_tuple(3, "attention_with_cache", code.input(query), code.input(past_key),
                             code.input(key), code.input(past_value), code.input(value), options);
    }
    code.call("attention", code.input(query), code.input(key), code.input(value), options);
  }

  static Dim flops(const Config& config, const Node& node) {
    const Dims queries = head_dims(config, node, query);
    const Dims values = head_dims(config, node, value);
    const Dim keys = values[2] + (node.input(past_value) ? node.input(past_value).dim(2) : 0);
    return product(slice(queries, 0, 3)) * keys * (queries[3] + values[3]) * 2;
  }
};

// Whether a Concat lengthens an input of the graph, which only this node reads before it goes back.
bool is_cache_of(const Node& attention, Value joined) {
  const Node concat = joined.producer();
  return concat.is("Concat") && concat.inputs().size() == 2 && concat.input(0).rank() == 4 &&
         concat.input(1).rank() == 4 && normalize_axis(concat.get<int64_t>("axis", 1), 4) == 2 &&
         !concat.input(0).producer() && joined.is_graph_output() &&
         joined.users() == std::vector{attention};
}

void absorb_cache(Rewriter& node) {
  const Value keys = node.input(key);
  const Value values = node.input(value);
  Values inputs = node.inputs();
  const auto is_once = [&](Value joined) { return std::ranges::count(inputs, joined) == 1; };
  if (node.input(past_key) || !is_cache_of(node, keys) || !is_cache_of(node, values) ||
      !is_once(keys) || !is_once(values)) {
    return;
  }
  inputs.resize(past_value + 1);
  for (size_t i = 0; i < 2; ++i) {
    const Node concat = inputs[key + i].producer();
    inputs[past_key + i] = concat.input(0);
    inputs[key + i] = concat.input(1);
  }
  const Values results = node.add_tuple(3, fused_attention, inputs,
                                        to_attributes(FusedAttention::extract_config(node)));
  node.replace(results[0]);
  node.replace(keys, results[1]);
  node.replace(values, results[2]);
}

}  // namespace

Code options_code(const Node& node, const AttentionSettings& settings, const ScoreCode& terms) {
  const std::string zero_rows = (is_on_device(node) ? target_device() + "::" : "") + "ZeroRows::";
  Options options;
  if (settings.heads > 0) options.add("heads", settings.heads);
  if (settings.key_heads > 0) options.add("key_heads", settings.key_heads, settings.heads);
  return options.add("sequence_first", settings.sequence_first, false)
      .add("merge_heads", settings.merge_heads, false)
      .add("scale", settings.scale ? Code(static_cast<float>(*settings.scale)) : Code())
      .add("softcap", settings.softcap, 0.0F)
      .add("bias", terms.bias)
      .add("keep", terms.keep)
      .add("fill", settings.fill, AttentionSettings().fill)
      .add("mask", terms.mask)
      .add("pad_masks", settings.pad_masks, false)
      .add("causal", settings.causal, false)
      .add("past", terms.past)
      .add("key_lengths", terms.key_lengths)
      .add("left_window", settings.left_window, -1)
      .add("right_window", settings.right_window, -1)
      .add("zero_rows", Code::raw(zero_rows + settings.zero_rows), Code::raw(zero_rows + "none"));
}

bool uses_positions(const Node& fused) {
  return FusedAttention::extract_config(fused).uses_positions();
}

Attributes to_attributes(const AttentionSettings& settings) {
  return {{"heads", settings.heads},
          {"key_heads", settings.key_heads},
          {"sequence_first", settings.sequence_first},
          {"merge_heads", settings.merge_heads},
          {"scale", static_cast<float>(settings.scale.value_or(1))},
          {"softcap", settings.softcap},
          {"fill", settings.fill},
          {"pad_masks", settings.pad_masks},
          {"causal", settings.causal},
          {"left_window", settings.left_window},
          {"right_window", settings.right_window},
          {"zero_rows", settings.zero_rows}};
}

Dims scores_shape(Dims dims, const Values& terms) {
  for (const Value term : terms) {
    if (!term) continue;
    const int rank = term.rank().value_or(4);
    if (rank == 4) dims[0] = broadcast(dims[0], term.dim(0));
    if (rank >= 2) dims[2] = broadcast(dims[2], term.dim(-2));
  }
  return dims;
}

Entries fused_attention_op() {
  return {op<FusedAttention>(fused_attention, since(1)), lowering("vulkan", fused_attention),
          rewrite("cache_into_attention", stage::finish, fused_attention, absorb_cache)};
}
