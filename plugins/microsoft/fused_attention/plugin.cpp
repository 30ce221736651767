// ONNX Runtime's ops for attention and rotary embeddings, made of the standard's where those serve.
#include "onnxconv/plugin.hpp"

#include <algorithm>

#include "ops.hpp"
#include "rotation.hpp"

namespace {

using namespace rotation;

// Turns the node's first input.
Values turn(Rewriter& node, const Rotation& rotation) {
  // Neither changes what ONNX Runtime computes.
  node.ignore("scale");
  node.ignore("is_packed_batching");
  const Value x = required_input(node, 0);
  auto heads = node.get<int64_t>("num_heads", 0);
  if (heads == 0 && x.rank() != 4) {
    heads = x.dim(-1).constant().value_or(0) / rotation.size();
    require(heads > 0, "num_heads is needed, since the input is ", x.type());
  }
  return {rotation.turn(node, x, heads, node.get<int64_t>("rotary_embedding_dim", 0))};
}

Values rotary_embedding(Rewriter& node) {
  Value positions = required_input(node, 1);
  require(positions.rank().has_value(), "its position_ids must have a known rank");
  if (positions.rank() < 2) {
    positions = positions_from(node, positions, axis_size(node, required_input(node, 0), -2));
  }
  return turn(node, Rotation::at(node, positions, 2, node.get<bool>("interleaved", false)));
}

// For each column of the tables, whether it takes the positions in height (1) or in width (2).
Value columns_of_stream(const Node& node, int64_t stream, int64_t columns) {
  const auto sections = node.get<Int64s>("mrope_section");
  const auto in_range = [&](int64_t size) { return size >= 0 && size <= columns; };
  require(sections.size() == 3 && std::all_of(sections.begin(), sections.end(), in_range) &&
              sections[0] + sections[1] + sections[2] == columns,
          "mrope_section is ", sections, ", but must be three sizes that add up to ", columns);
  const bool alternate = node.get<bool>("mrope_layout", false);
  const int64_t first = alternate ? stream : sections[0] + (stream - 1) * sections[1];
  std::vector<double> flags(columns);
  for (int64_t i = 0; i < sections[stream]; ++i) {
    if (const int64_t at = first + i * (alternate ? 3 : 1); at < columns) flags[at] = 1;
  }
  return constant(Element::boolean, {columns}, flags);
}

// A token has three positions: in time, in height and in width.
Values multimodal_rotary_embedding(Rewriter& node) {
  require_rank(required_input(node, 1), 3, 3);
  const auto along = [&](int64_t stream) {
    const Value index = constant(Element::int64, {}, {static_cast<double>(stream)});
    return Rotation::at(node, node.add("Gather", {node.input(1), index}), 2,
                        node.get<bool>("interleaved", false));
  };
  Rotation rotation = along(0);
  for (const int64_t stream : {1, 2}) {
    const Rotation other = along(stream);
    const Value takes = columns_of_stream(node, stream, rotation.size() / 2);
    rotation.cosines = node.add("Where", {takes, other.cosines, rotation.cosines});
    rotation.sines = node.add("Where", {takes, other.sines, rotation.sines});
  }
  if (const auto scale = node.get<float>("scale", 1); scale != 1) {
    rotation.cosines = node.add("Mul", {rotation.cosines, number_like(rotation.cosines, scale)});
    rotation.sines = node.add("Mul", {rotation.sines, number_like(rotation.sines, scale)});
  }
  return turn(node, rotation);
}

}  // namespace

ONNXCONV_PLUGIN("fused_attention",
                composite<rotary_embedding, 4>("com.microsoft::RotaryEmbedding", since(1)),
                composite<multimodal_rotary_embedding, 4>("com.microsoft::MRotaryEmbedding",
                                                          since(1)),
                group_query_entries(), multi_head_entries(), cache_entries());
