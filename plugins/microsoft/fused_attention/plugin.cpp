// ONNX Runtime's ops for attention and rotary embeddings, made of the standard's where those serve.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/composite.hpp"
#include "ops.hpp"

namespace {

using namespace onnxconv::sdk;

// [batch or 1, length]: the positions of x's tokens, which count up from `starts`.
Value positions_from(Rewriter& node, Value starts, Value length) {
  return node.add("Add",
                  {node.add("Reshape", {starts, constant({-1, 1})}), count_up(node, length)});
}

// The rows are gathered first, so that all the layers of a model share them.
struct Rotation {
  Value cosines;
  Value sines;
  bool interleaved;

  static Rotation at(Rewriter& node, Value positions, size_t first_table, bool interleaved) {
    const auto rows = [&](size_t index) {
      require_rank(required_input(node, index), 2, 2);
      return node.add("Gather", {node.input(index), positions});
    };
    return {rows(first_table), rows(first_table + 1), interleaved};
  }

  // The elements of a head that turn.
  int64_t size() const {
    const std::optional<int64_t> pairs = cosines.dim(-1).constant();
    require(pairs.value_or(0) > 0, "the cos_cache must have a fixed number of columns");
    return 2 * pairs.value_or(0);
  }

  Value turn(Rewriter& node, Value x, int64_t heads, int64_t turned) const {
    const bool whole = x.dim(-1) == (x.rank() == 4 ? turned : heads * turned);
    return node.add("RotaryEmbedding", {x, cosines, sines},
                    {{"num_heads", heads},
                     {"rotary_embedding_dim", whole ? 0 : turned},
                     {"interleaved", interleaved}});
  }
};

Values rotary_embedding(Rewriter& node) {
  // Neither changes what ONNX Runtime computes.
  node.ignore("scale");
  node.ignore("is_packed_batching");
  const Value x = required_input(node, 0);
  Value positions = required_input(node, 1);
  require(positions.rank().has_value(), "its position_ids must have a known rank");
  if (positions.rank() < 2) positions = positions_from(node, positions, axis_size(node, x, -2));
  const Rotation rotation = Rotation::at(node, positions, 2, node.get<bool>("interleaved", false));
  auto heads = node.get<int64_t>("num_heads", 0);
  if (heads == 0 && x.rank() != 4) {
    heads = x.dim(-1).constant().value_or(0) / rotation.size();
    require(heads > 0, "num_heads is needed, since the input is ", x.type());
  }
  return {rotation.turn(node, x, heads, node.get<int64_t>("rotary_embedding_dim", 0))};
}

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
  head_sink
};

void refuse_rare_forms(const Node& node) {
  require(!node.input(head_sink) && node.get<int64_t>("smooth_softmax", 0) != 1,
          "head_sink and smooth_softmax are not supported");
  require(node.get<int64_t>("qk_output", 0) == 0, "qk_output is not supported");
  node.choice("k_quant_type", {"NONE"});
  node.choice("v_quant_type", {"NONE"});
  node.ignore("kv_cache_bit_width");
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

// For each item, the position of its first new token. A first prompt with padding starts at 0 too.
// Any other negative position stays so, for the kernel to refuse.
Value first_positions(Rewriter& node, Value length) {
  const Value given = cast(node, required_input(node, last_positions), Element::int64);
  const Value last = node.add("Reshape", {given, constant({-1})});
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

Values group_query_attention(Rewriter& node) {
  refuse_rare_forms(node);
  const int64_t heads = head_count(node, "num_heads");
  const int64_t key_heads = head_count(node, "kv_num_heads");
  require(heads % key_heads == 0, heads, " query heads cannot share ", key_heads, " key heads");
  Values operands = split_operands(node, heads, key_heads);
  const Value length = axis_size(node, operands[query], 1);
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
  const auto update = [&](GroupInput past, GroupInput fresh) {
    const Value total = required_input(node, total_length);
    return node.add(update_cache_op, {node.input(past), operands[fresh], starts, total},
                    {{"heads", key_heads}});
  };
  const Value keys = update(past_key, key);
  const Value values = update(past_value, value);
  const Value result = node.add(cached_attention_op,
                                {operands[query], keys, values, starts, node.input(attention_bias)},
                                {{"heads", heads},
                                 {"scale", node.get<float>("scale", 0)},
                                 {"softcap", node.get<float>("softcap", 0)},
                                 {"window", node.get<int64_t>("local_window_size", -1)}});
  return {result, keys, values};
}

}  // namespace

ONNXCONV_PLUGIN("fused_attention",
                composite<rotary_embedding, 4>("com.microsoft::RotaryEmbedding", since(1)),
                composite<group_query_attention, 12>("com.microsoft::GroupQueryAttention",
                                                     since(1)),
                multi_head_entries(), cache_entries());
