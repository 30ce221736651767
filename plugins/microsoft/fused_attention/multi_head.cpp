// Attention and MultiHeadAttention differ in how they get their operands, and share the rest.
#include <cmath>

#include "onnxconv/internal/products.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/composite.hpp"
#include "ops.hpp"
#include "rotation.hpp"

namespace {

using namespace rotation;

// Each operand is [batch, length, heads * size] or [batch, heads, length, size].
struct Operands {
  Value query;
  Value key;
  Value value;
  Value past_key = {};
  Value past_value = {};
  Value padding = {};
  Value bias = {};
};

Value slice(Rewriter& node, Value list, Value start, Value end) {
  return node.add("Slice", {list, start, end});
}

// [batch, keys], from a list that holds each item's end and then perhaps each item's start.
// A list of 3 * batch + 2 entries has the ends and then offsets that only GPUs need.
Value keys_between(Rewriter& node, const Operands& operands) {
  const Value batch = axis_size(node, operands.query, 0);
  Value count = axis_size(node, operands.key, -2);
  if (operands.past_key) count = node.add("Add", {count, axis_size(node, operands.past_key, 2)});
  const Value keys = count_up(node, count);
  const Value upright = node.add("Concat", {batch, constant({1})}, {{"axis", 0}});
  const auto column = [&](Value row) {
    return node.add("Reshape", {row, upright}, {{"allowzero", 1}});
  };

  const Value twice = node.add("Add", {batch, batch});
  const Value length = axis_size(node, operands.padding, 0);
  const Value has_starts = node.add("Equal", {length, twice});
  const Value has_offsets = node.add(
      "Equal", {node.add("Sub", {length, twice}), node.add("Add", {batch, constant({2})})});
  const Value items = node.add("Where", {node.add("Or", {has_starts, has_offsets}), batch, length});
  const Value list = if_equal(node, cast(node, operands.padding, Element::int64), items, batch,
                              "the batch sizes of the mask and of the query");
  const Value second = slice(node, node.add("Concat", {list, list}, {{"axis", 0}}), batch, twice);
  const Value starts = node.add("Where", {has_starts, second, number_like(list, 0)});
  const Value ends = slice(node, list, constant({0}), batch);
  return node.add("And", {node.add("GreaterOrEqual", {keys, column(starts)}),
                          node.add("Less", {keys, column(ends)})});
}

// What the padding adds to the scores, as [batch, 1, 1 or queries, keys].
Value padding_term(Rewriter& node, const Operands& operands, float hidden) {
  const Value padding = operands.padding;
  const int rank = padding.rank().value_or(0);
  require(rank >= 1 && rank <= 3, "its mask is ", padding.type(), ", but must have rank 1, 2 or 3");
  Value shown = rank == 1 ? keys_between(node, operands)
                          : node.add("Greater", {padding, number_like(padding, 0)});
  shown = node.add("Unsqueeze", {shown, constant(rank == 3 ? Int64s{1} : Int64s{1, 2})});
  const Value like = operands.query;
  return node.add("Where", {shown, number_like(like, 0), number_like(like, hidden)});
}

// The result and, if `cached`, the keys and the values so far.
Values attend(Rewriter& node, const Operands& operands, bool cached) {
  const auto hidden = node.get<float>("mask_filter_value", -10000);
  Value term = operands.bias;
  if (operands.padding) term = plus_optional(node, padding_term(node, operands, hidden), term);
  const int64_t heads = positive_count(node, "num_heads");
  // A single query comes last, and sees every key.
  const bool causal = node.get<bool>("unidirectional", false) && operands.query.dim(-2) != 1;
  Value key = operands.key;
  const bool may_differ = causal && operands.query.dim(-2) != key.dim(-2);
  if (may_differ) {
    // With several, ONNX Runtime shows only the last every key, and no standard says what is meant.
    const Value queries = axis_size(node, operands.query, -2);
    const Value keys = axis_size(node, key, -2);
    const Value single = node.add("Equal", {queries, constant({1})});
    key = if_equal(node, key, node.add("Where", {single, keys, queries}), keys,
                   "with unidirectional, the lengths of the query and of the key");
  }
  Attributes attributes{{"q_num_heads", heads},
                        {"kv_num_heads", heads},
                        {"is_causal", causal},
                        {"pad_masks", 0},
                        {"onnxconv_queries_last", may_differ}};
  if (const auto scale = node.get<float>("scale", 0); scale != 0) {
    attributes.emplace_back("scale", scale);
  }
  return node.add_tuple(
      cached ? 3 : 1, "Attention",
      {operands.query, key, operands.value, term, operands.past_key, operands.past_value},
      attributes);
}

Value pick(Rewriter& node, Value x, int64_t axis, int64_t index) {
  const Value position = constant(Element::int64, {}, {static_cast<double>(index)});
  return node.add("Gather", {x, position}, {{"axis", axis}});
}

// The bias, once it proves as long as `operands` are wide.
Value checked_bias(Rewriter& node, Value bias, Value width, const std::string& operands) {
  require_rank(bias, 1, 1);
  return if_equal(node, bias, axis_size(node, bias, 0), width,
                  "the length of the bias and the width of " + operands);
}

// With do_rotary, the query and the key turn as in GPT-NeoX.
void rotate(Rewriter& node, Operands& operands) {
  auto size = node.get<int64_t>("rotary_embedding_dim", 0);
  if (!node.get<bool>("do_rotary", false)) return;
  const int64_t heads = positive_count(node, "num_heads");
  const int64_t head_size = operands.query.dim(2).constant().value_or(0) / heads;
  if (size == 0) size = head_size;
  require(size > 0 && size % 2 == 0 && size <= head_size, "do_rotary cannot turn ", size,
          " elements in each head of ", operands.query.type());
  std::vector<double> speeds;
  for (int64_t i = 0; i < size; i += 2) {
    speeds.push_back(std::pow(10000.0, -static_cast<double>(i) / static_cast<double>(size)));
  }
  const Value start = operands.past_key ? axis_size(node, operands.past_key, 2) : constant({0});
  const Value positions = positions_from(node, start, axis_size(node, operands.query, 1));
  const Value angles = node.add(
      "Mul", {cast(node, node.add("Unsqueeze", {positions, constant({2})}), Element::float32),
              constant(Element::float32, {size / 2}, speeds)});
  const auto table = [&](const char* op) {
    return cast(node, node.add(op, {angles}), operands.query.element());
  };
  const Rotation rotation{table("Cos"), table("Sin"), false};
  operands.query = rotation.turn(node, operands.query, heads, size);
  operands.key = rotation.turn(node, operands.key, heads, size);
}

// What Attention and QAttention do with the product of their input and their weights.
Values attend_to_product(Rewriter& node, Value product, Value padding, Value past,
                         Value score_bias) {
  require_default(node, "past_present_share_buffer");
  require_rank(node.input(0), 3, 3);
  Value bias = node.input(2);
  if (bias) bias = checked_bias(node, bias, axis_size(node, node.input(1), -1), "the weights");
  const Value projection = plus_optional(node, product, bias);
  const auto widths = node.get<Int64s>("qkv_hidden_sizes", {});
  const Values parts =
      widths.empty() ? node.add_tuple(3, "Split", {projection}, {{"axis", 2}, {"num_outputs", 3}})
                     : node.add_tuple(3, "Split", {projection, constant(widths)}, {{"axis", 2}});
  Operands operands{.query = parts[0],
                    .key = parts[1],
                    .value = parts[2],
                    .padding = padding,
                    .bias = score_bias};
  if (past) {
    operands.past_key = pick(node, past, 0, 0);
    operands.past_value = pick(node, past, 0, 1);
  }
  rotate(node, operands);
  Values results = attend(node, operands, static_cast<bool>(node.output(1)));
  if (!node.output(1)) return results;
  const auto lifted = [&](Value cache) { return node.add("Unsqueeze", {cache, constant({0})}); };
  return {results[0], node.add("Concat", {lifted(results[1]), lifted(results[2])}, {{"axis", 0}})};
}

Values attention(Rewriter& node) {
  enum Input : uint8_t { x, weights, bias, padding, past, score_bias };
  const Value product = node.add("MatMul", {required_input(node, x), node.input(weights)});
  return attend_to_product(node, product, node.input(padding), node.input(past),
                           node.input(score_bias));
}

Values quantized_attention(Rewriter& node) {
  enum Input : uint8_t { x, weights, bias, x_scale, scale, padding, x_zero, zero, past };
  const Values operands{node.input(x), node.input(weights), node.input(x_zero), node.input(zero)};
  const Value product =
      scaled_product(node, operands, required_input(node, x_scale), required_input(node, scale));
  return attend_to_product(node, product, node.input(padding), node.input(past), {});
}

// One operand from [batch, length, heads, operands, size].
Value unpack(Rewriter& node, Value packed, int64_t index) {
  return node.add("Reshape", {pick(node, packed, 3, index), constant({0, 0, -1})});
}

Operands unpack_operands(Rewriter& node) {
  const Value first = required_input(node, 0);
  const Value second = node.input(1);
  if (!second) {
    require_rank(first, 5, 5);
    return {unpack(node, first, 0), unpack(node, first, 1), unpack(node, first, 2)};
  }
  require_rank(first, 3, 3);
  if (node.input(2)) return {first, second, node.input(2)};
  require_rank(second, 5, 5);
  return {first, unpack(node, second, 0), unpack(node, second, 1)};
}

// The bias holds those of the three operands, end to end. Keys and values that come split into
// heads are a cache, and have theirs already.
void add_biases(Rewriter& node, Operands& operands, Value bias) {
  require(operands.key.rank().has_value(), "with a bias, its key must have a known rank");
  const bool split = operands.key.rank() == 4;
  const auto after = [&](Value start, Value operand) {
    Value width = axis_size(node, operand, -1);
    if (split) width = node.add("Mul", {width, axis_size(node, operand, 1)});
    return node.add("Add", {start, width});
  };
  const Value query_end = axis_size(node, operands.query, -1);
  const Value key_end = after(query_end, operands.key);
  const Value end = after(key_end, operands.value);
  bias = checked_bias(node, bias, end, "the query, key and value together");
  operands.query = node.add("Add", {operands.query, slice(node, bias, constant({0}), query_end)});
  if (split) return;
  operands.key = node.add("Add", {operands.key, slice(node, bias, query_end, key_end)});
  operands.value = node.add("Add", {operands.value, slice(node, bias, key_end, end)});
}

Values multi_head_attention(Rewriter& node) {
  enum Input : uint8_t { bias = 3, padding, score_bias, past_key, past_value };
  Operands operands = unpack_operands(node);
  if (node.input(bias)) add_biases(node, operands, node.input(bias));
  operands.past_key = node.input(past_key);
  operands.past_value = node.input(past_value);
  operands.padding = node.input(padding);
  operands.bias = node.input(score_bias);
  return attend(node, operands, node.output(1) || node.output(2));
}

}  // namespace

Entries multi_head_entries() {
  return {composite<attention, 7>("com.microsoft::Attention", since(1)),
          composite<quantized_attention, 9>("com.microsoft::QAttention", since(1)),
          composite<multi_head_attention, 8>("com.microsoft::MultiHeadAttention", since(1))};
}
