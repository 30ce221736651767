#include <numeric>

#include "entries.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr float bert_epsilon = 1e-12F;

// 1 / sqrt(mean(x * x) + epsilon) over the axes from `axis` on, in float.
Value inverse_root_mean_square(Rewriter& node, Value x, int64_t axis, float epsilon) {
  require(axis < 0 || x.rank(), "its statistics need an input of known rank");
  Int64s axes(static_cast<size_t>(axis < 0 ? -axis : x.rank().value_or(0) - axis));
  std::iota(axes.begin(), axes.end(), axis);
  const Value wide = cast(node, x, Element::float32);
  const Value mean = node.add("ReduceMean", {node.add("Mul", {wide, wide}), constant(axes)});
  const Value sum = node.add("Add", {mean, number_like(mean, epsilon)});
  return node.add("Reciprocal", {node.add("Sqrt", {sum})});
}

Values simplified_norm(Rewriter& node) {
  const auto axis = node.get<int64_t>("axis", -1);
  const auto epsilon = node.get<float>("epsilon", 1e-5F);
  const auto stash = node.get<int64_t>("stash_type", 1);
  const Value result = node.add("RMSNormalization", node.inputs(),
                                {{"axis", axis}, {"epsilon", epsilon}, {"stash_type", stash}});
  if (!node.output(1)) return {result};
  require(axis >= -onnxconv::max_rank, "the axis ", axis, " is out of range");
  const Value factor = inverse_root_mean_square(node, node.input(0), axis, epsilon);
  return {result, cast(node, factor, stash == 0 ? Element::float32 : to_element(stash))};
}

// The bias comes first, so that the layer which computed the input can take over both additions.
Value skip_sum(Rewriter& node, Value bias) {
  return node.add("Add", {plus_optional(node, required_input(node, 0), bias), node.input(1)});
}

Values skip_norm(Rewriter& node) {
  const Value sum = skip_sum(node, node.input(4));
  const Values inputs{sum, node.input(2), node.input(3)};
  const size_t count = node.output(1) || node.output(2) ? 3 : 1;
  Values results = node.add_tuple(count, "LayerNormalization", inputs,
                                  {{"epsilon", node.get<float>("epsilon", bert_epsilon)}});
  results.resize(3);
  results.push_back(sum);
  return results;
}

Values skip_simplified_norm(Rewriter& node) {
  const Value sum = skip_sum(node, node.input(3));
  const auto epsilon = node.get<float>("epsilon", bert_epsilon);
  const Value result = node.add("RMSNormalization", {sum, node.input(2)}, {{"epsilon", epsilon}});
  if (!node.output(1) && !node.output(2)) return {result, {}, {}, sum};
  const Value factor = inverse_root_mean_square(node, sum, -1, epsilon);
  const Value no_mean = node.add("ConstantOfShape", {node.add("Shape", {factor})});
  return {result, no_mean, factor, sum};
}

// For each row, how many tokens its mask shows. Without a mask, zeros.
Value mask_index(Rewriter& node, Value ids, Value mask) {
  if (mask) return node.add("ReduceSum", {mask, constant({1})}, {{"keepdims", 0}});
  return node.add("Expand", {constant(Element::int32, {}, {0}), axis_size(node, ids, 0)});
}

// The inputs that EmbedLayerNormalization and its quantized form share.
enum EmbeddingInput : uint8_t { ids, segments, words, places, kinds, gain, bias, mask, more };

// `real(input, elements)` gives the floats that some elements of an input stand for.
template <class Real>
Values normalized_embeddings(Rewriter& node, Value positions, const Real& real) {
  const Value tokens = required_input(node, ids);
  require_rank(tokens, 2, 2);
  require(!node.input(segments) == !node.input(kinds),
          "segment_ids and segment_embedding must be given together");
  const auto rows = [&](EmbeddingInput table, Value indices) {
    return real(table, node.add("Gather", {node.input(table), indices}));
  };
  const Value order = positions ? positions : count_up(node, axis_size(node, tokens, 1));
  Value sum = node.add("Add", {rows(words, tokens), rows(places, order)});
  if (node.input(segments)) sum = node.add("Add", {sum, rows(kinds, node.input(segments))});
  const Value result = node.add("LayerNormalization",
                                {sum, real(gain, node.input(gain)), real(bias, node.input(bias))},
                                {{"epsilon", node.get<float>("epsilon", bert_epsilon)}});
  return {result, mask_index(node, tokens, node.input(mask)), sum};
}

Values embedding_norm(Rewriter& node) {
  node.ignore("mask_index_type");
  return normalized_embeddings(node, node.input(more), [](EmbeddingInput, Value x) { return x; });
}

// The scales of the five weights follow the mask, and their zero points follow those.
Values quantized_embedding_norm(Rewriter& node) {
  return normalized_embeddings(node, {}, [&](EmbeddingInput input, Value codes) {
    const size_t scale = more + input - words;
    return node.add("DequantizeLinear",
                    {codes, node.input(scale), node.input(scale + mask - words)});
  });
}

}  // namespace

Entries norm_entries() {
  // ONNX Runtime puts the first into the default domain, though the standard does not have it.
  return {
      composite<simplified_norm>("SimplifiedLayerNormalization", since(1)),
      composite<skip_norm, 5>("com.microsoft::SkipLayerNormalization", since(1)),
      composite<skip_simplified_norm, 4>("com.microsoft::SkipSimplifiedLayerNormalization",
                                         since(1)),
      composite<embedding_norm, 9>("com.microsoft::EmbedLayerNormalization", since(1)),
      composite<quantized_embedding_norm, 18>("com.microsoft::QEmbedLayerNormalization", since(1))};
}
