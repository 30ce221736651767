// The ops that ONNX Runtime's optimiser writes into diffusion models. Images have their channels
// last.
#include "entries.hpp"
#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

// The gain and the bias may be floats beside an image of 16 bits.
Value normalized(Rewriter& node, Value x) {
  const bool channels_last = node.get<bool>("channels_last", true);
  require(x.rank() == 4, "its input is ", x.type(), ", but must have rank 4");
  const auto wide = [&](Value value) { return cast(node, value, Element::float32); };
  Value y = node.add("GroupNormalization",
                     {wide(channels_last ? to_channels_first(node, x) : x),
                      wide(required_input(node, 1)), wide(required_input(node, 2))},
                     {{"num_groups", positive_count(node, "groups")},
                      {"epsilon", node.get<float>("epsilon", 1e-5F)}});
  if (channels_last) y = to_channels_last(node, y);
  const auto activation = node.get<int64_t>("activation");
  require(activation == 0 || activation == 1, "activation is ", activation, ", but must be 0 or 1");
  return cast(node, activation == 1 ? node.add("Swish", {y}) : y, x.element());
}

Values group_norm(Rewriter& node) { return {normalized(node, required_input(node, 0))}; }

Values skip_group_norm(Rewriter& node) {
  const bool channels_last = node.get<bool>("channels_last", true);
  const auto on_channels = [&](Value rows) {
    if (!rows) return rows;
    return node.add("Unsqueeze", {rows, constant(channels_last ? Int64s{-3, -2} : Int64s{-2, -1})});
  };
  Value skip = required_input(node, 3);
  require(skip.rank() == 2 || skip.rank() == 4, "its skip is ", skip.type(),
          ", but must have rank 2 or 4");
  if (skip.rank() == 2) skip = on_channels(skip);
  const Value biased = plus_optional(node, required_input(node, 0), on_channels(node.input(4)));
  const Value sum = node.add("Add", {biased, skip});
  return {normalized(node, sum), sum};
}

Values bias_split_gelu(Rewriter& node) {
  const Value sum = node.add("Add", node.inputs());
  const Values halves = node.add_tuple(2, "Split", {sum}, {{"axis", -1}, {"num_outputs", 2}});
  return {node.add("Mul", {halves[0], node.add("Gelu", {halves[1]})})};
}

Values bias_add(Rewriter& node) {
  return {node.add("Add", {node.add("Add", {node.input(0), node.input(1)}), node.input(2)})};
}

// The weights have their input channels last too.
Values nhwc_conv(Rewriter& node) {
  const Values inputs{to_channels_first(node, required_input(node, 0)),
                      to_channels_first(node, required_input(node, 1)), node.input(2)};
  return {to_channels_last(node, node.add("Conv", inputs, convolution_attributes(node)))};
}

}  // namespace

Entries diffusion_entries() {
  return {composite<group_norm, 3>("com.microsoft::GroupNorm", since(1)),
          composite<skip_group_norm, 5>("com.microsoft::SkipGroupNorm", since(1)),
          composite<bias_split_gelu, 2>("com.microsoft::BiasSplitGelu", since(1)),
          composite<bias_add, 3>("com.microsoft::BiasAdd", since(1)),
          composite<nhwc_conv, 3>("com.microsoft::NhwcConv", since(1))};
}
