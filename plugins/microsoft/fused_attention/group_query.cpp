// GroupQueryAttention: norms, rotation, the update of a cache, and attention over that.
#include "onnxconv/internal/scalars.hpp"
#include "ops.hpp"
#include "rotation.hpp"

namespace {

using namespace rotation;

enum GroupInput : uint8_t {
  query,
  key,
  value,
  past_key,
  past_value,
  last_positions,
  total_length,
  cos_cache,
  sin_cache,
  position_ids,
  attention_bias,
  head_sink,
  key_scale,
  value_scale,
  query_gain,
  key_gain,
  query_lengths
};

void refuse_rare_forms(const Node& node) {
  require_default(node, "qk_output");
  node.choice("k_quant_type", {"NONE"});
  node.choice("v_quant_type", {"NONE"});
  node.ignore("kv_cache_bit_width");
  require(!node.input(query_lengths), "query_seqlens is not supported: call it for each length");
  require(!node.input(past_key) == !node.input(past_value),
          "past_key and past_value must be given together");
}

// The query, the key and the value, which may lie side by side in the first input.
Values split_operands(Rewriter& node, int64_t heads, int64_t key_heads) {
  const Value first = required_input(node, query);
  require_rank(first, 3, 3);
  if (node.input(key)) return {first, node.input(key), required_input(node, value)};
  const Value size =
      node.add("Div", {axis_size(node, first, 2), constant({heads + 2 * key_heads})});
  const Value widths = node.add("Mul", {size, constant({heads, key_heads, key_heads})});
  return node.add_tuple(3, "Split", {first, widths}, {{"axis", 2}});
}

Value is_first_prompt(Rewriter& node, Value length) {
  return node.add("Equal",
                  {length, cast(node, required_input(node, total_length), Element::int64)});
}

// For each item, the position of its last token that is no padding.
Value last_real(Rewriter& node) {
  const Value given = cast(node, required_input(node, last_positions), Element::int64);
  return node.add("Reshape", {given, constant({-1})});
}

// For each item, the position of its first new token. A first prompt with padding starts at 0 too.
// Any other negative position stays so, for the kernel to refuse.
Value first_positions(Rewriter& node, Value length) {
  const Value last = last_real(node);
  const Value others = node.add("Sub", {length, constant({1})});
  const Value lowest = node.add("Min", {last, number_like(last, 0)});
  const Value starts = node.add("Sub", {last, others});
  return node.add("Where",
                  {is_first_prompt(node, length), node.add("Max", {starts, lowest}), starts});
}

// For a prompt that starts the cache, only the first of the given positions counts.
Value given_positions(Rewriter& node, Value length) {
  const Value given = node.input(position_ids);
  const Value all = node.add("Reshape", {given, constant({-1})});
  const Value counted = positions_from(node, node.add("Gather", {all, constant({0})}), length);
  return node.add("Where", {is_first_prompt(node, length), counted, given});
}

// The RMS norm of each head.
Value normalized(Rewriter& node, Value x, GroupInput gain, int64_t heads) {
  const auto shared = node.get<float>("qk_norm_epsilon", 1e-6F);
  const auto epsilon =
      node.get<float>(gain == query_gain ? "q_norm_epsilon" : "k_norm_epsilon", shared);
  if (!node.input(gain)) return x;
  const Value split = node.add("Reshape", {x, constant({0, 0, heads, -1})});
  const Value y = node.add("RMSNormalization", {split, node.input(gain)}, {{"epsilon", epsilon}});
  return node.add("Reshape", {y, constant({0, 0, -1})});
}

// A smooth softmax has sinks of zero.
Value sinks(const Node& node, int64_t heads) {
  const bool smooth = node.get<int64_t>("smooth_softmax", 0) == 1;
  if (node.input(head_sink) || !smooth) return node.input(head_sink);
  return new_constant<float>({heads}).value;
}

// A cache that holds only the last positions. When it is full, it drops all that have left the
// window.
struct SlidingCache {
  Rewriter& node;
  Value room;
  Value step;

  SlidingCache(Rewriter& graph, int64_t window) : node(graph) {
    require(window > 0 && node.input(past_key),
            "sliding_window_cache needs a local_window_size and a past");
    require(!node.input(attention_bias),
            "attention_bias is not supported with sliding_window_cache");
    const Value given = axis_size(node, node.input(past_key), 2);
    room = node.add("Max", {given, constant({window})});
    room = if_equal(node, room, given, room,
                    "the room in a sliding cache and the least that holds its window");
    step = node.add("Sub", {room, constant({window - 1})});
  }

  // How many positions it holds after so many tokens.
  Value held(Value tokens) const {
    const Value spare = node.add("Mod", {node.add("Sub", {room, tokens}), step});
    return node.add("Min", {tokens, node.add("Sub", {room, spare})});
  }
};

Values group_query_attention(Rewriter& node) {
  refuse_rare_forms(node);
  const int64_t heads = positive_count(node, "num_heads");
  const int64_t key_heads = positive_count(node, "kv_num_heads");
  require(heads % key_heads == 0, heads, " query heads cannot share ", key_heads, " key heads");
  Values operands = split_operands(node, heads, key_heads);
  const Value length = axis_size(node, operands[query], 1);
  operands[query] = normalized(node, operands[query], query_gain, heads);
  operands[key] = normalized(node, operands[key], key_gain, key_heads);
  const Value starts =
      if_equal(node, first_positions(node, length), length, axis_size(node, operands[key], 1),
               "the lengths of the query and of the key");

  const bool interleaved = node.get<bool>("rotary_interleaved", false);
  if (node.get<bool>("do_rotary", false)) {
    const Value positions = node.input(position_ids) ? given_positions(node, length)
                                                     : positions_from(node, starts, length);
    const Rotation rotation = Rotation::at(node, positions, cos_cache, interleaved);
    operands[query] = rotation.turn(node, operands[query], heads, rotation.size());
    operands[key] = rotation.turn(node, operands[key], key_heads, rotation.size());
  }
  const auto window = node.get<int64_t>("local_window_size", -1);
  std::optional<SlidingCache> sliding;
  if (node.get<bool>("sliding_window_cache", false)) sliding.emplace(node, window);
  const Value rows = sliding ? sliding->held(starts) : starts;
  const Value tokens = node.add("Add", {last_real(node), constant({1})});
  const Value ends = sliding ? node.add("Add", {rows, node.add("Sub", {tokens, starts})}) : tokens;
  const Value total = sliding ? node.add("ReduceMax", {node.add("Add", {rows, length})})
                              : required_input(node, total_length);
  const auto update = [&](GroupInput past, GroupInput fresh) {
    return node.add(update_cache_op, {node.input(past), operands[fresh], rows, total},
                    {{"heads", key_heads}});
  };
  const Value keys = update(past_key, key);
  const Value values = update(past_value, value);
  const Value result =
      node.add(cached_attention_op,
               {operands[query], keys, values, rows, node.input(attention_bias), sinks(node, heads),
                node.get<bool>("causal", true) ? Value() : ends},
               {{"heads", heads},
                {"scale", node.get<float>("scale", 0)},
                {"softcap", node.get<float>("softcap", 0)},
                {"window", window}});
  if (!sliding) return {result, keys, values};
  const Value kept = sliding->held(tokens);
  const auto slide = [&](Value cache) {
    return node.add(slide_cache_op, {cache, ends, kept, axis_size(node, node.input(past_key), 2)});
  };
  return {result, slide(keys), slide(values)};
}

}  // namespace

Entries group_query_entries() {
  return composite<group_query_attention, query_lengths + 1>("com.microsoft::GroupQueryAttention",
                                                             since(1));
}
