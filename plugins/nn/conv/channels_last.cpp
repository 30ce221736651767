// A float Conv over up to three axes becomes a channels-last layer between two Transposes, which
// cancel against those of its neighbours.
#include "channels_last.hpp"

#include <algorithm>

#include "entries.hpp"
#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/internal/fusing.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::Packing;
using onnxconv::panel_width;

constexpr const char* expanding_op = "onnxconv::ExpandAndDepthwiseConv";
constexpr const char* expansion_suffix = "_of_expansion";

// Either of the first two ops, on weights [outputs, inputs / groups, kernel...].
struct ConvLayer {
  struct Config {
    Convolution window;
    int64_t outputs;
    PackedInput weights;
    bool exact;
  };

  static Config extract_config(const Node& node) {
    accept_epilogue(node);
    node.ignore(packed_attribute);
    const Convolution window = Convolution::of(node);
    const Packing dense{.layout = Packing::filters,
                        .groups = window.groups,
                        .joined = node.get<int64_t>("joined", 1)};
    return {window,
            node.get<int64_t>("outputs"),
            {.packing = node.is(dense_op) ? dense : Packing{.layout = Packing::depthwise},
             .scales = scales_input},
            node.get<bool>("exact", false)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    Dims shape{x.dim(0)};
    for (size_t axis = 0; axis < config.window.axes(x, {}).value_or(0); ++axis) {
      shape.push_back(config.window.output_size(axis, x.dim(static_cast<int64_t>(axis) + 1), {}));
    }
    shape.emplace_back(config.outputs);
    infer_layer(node, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    const Packing& packing = config.weights.packing;
    const bool dense = code.is(dense_op);
    Options options;
    if (dense) {
      const bool fills_panels = config.outputs / packing.groups * packing.joined % panel_width == 0;
      options.add_unless(fills_panels, "outputs", config.outputs);
    }
    options.add("joined", packing.joined, 1);
    if (!dense) options.add("multiplier", config.outputs / config.window.groups, 1);
    config.window.add_window(options);
    const bool suits_winograd = dense && config.window.kernel.back() >= 3;
    options.add("exact", config.exact && suits_winograd, false);
    add_epilogue(code, options);
    include_kernel(dense ? "conv_channels_last.hpp" : "depthwise_conv.hpp");
    code.call(dense ? "conv_channels_last" : "depthwise_conv", code.input(0),
              config.weights.code(code), options);
  }

  static Dim flops(const Config& config, const Node& node) {
    const Dim inputs = node.is(dense_op) ? node.input(1).dim(is_packed(node) ? -2 : 1) : 1;
    return 2 * node.output().size() * product(to_dims(config.window.kernel)) * inputs;
  }
};

// A depthwise layer that computes its own input with a pointwise one, whose weights, bias and
// scales are three more inputs.
struct ExpandingLayer {
  static constexpr size_t expansion_bias = 6;
  static constexpr PackedInput expansion_weights{{.layout = Packing::filters}, 5, 7};

  struct Config {
    ConvLayer::Config depthwise;
    LayerFunctions expansion;
  };

  static Config extract_config(const Node& node) {
    return {ConvLayer::extract_config(node), LayerFunctions::of(node, expansion_suffix)};
  }

  static void infer_types(const Config& config, Inference& node) {
    ConvLayer::infer_types(config.depthwise, node);
  }

  static void emit(const Config& config, Emitter& code) {
    Options expansion("bias", code.input(expansion_bias));
    config.expansion.add_options(expansion);
    Options options;
    config.depthwise.window.add_window(options);
    add_epilogue(code, options);
    include_kernel("depthwise_conv.hpp");
    const Code pointwise = expansion_weights.code(code);
    code.call("expand_and_depthwise_conv", code.input(0), pointwise,
              Code(expansion).empty() ? Code("{}") : Code(expansion),
              config.depthwise.weights.code(code), options);
  }

  static Dim flops(const Config& config, const Node& node) {
    return ConvLayer::flops(config.depthwise, node) +
           2 * node.input(0).size() * config.depthwise.outputs;
  }
};

void absorb_expansion(Rewriter& layer) {
  if (!target_device().empty()) return;
  const Value x = layer.input(0);
  const Node first = x.producer();
  if (!is_pointwise(first) || first.input(residual_input) || x.users().size() != 1 ||
      !x.has_one_user() || x.rank() != 4 || x.dim(-1) != layer.get<int64_t>("outputs")) {
    return;
  }
  Attributes attributes = Convolution::of(layer).window_attributes();
  attributes.emplace_back("outputs", layer.get<int64_t>("outputs"));
  Values inputs = layer.inputs();
  inputs.resize(scales_input + 1);
  inputs[0] = first.input(0);
  inputs.insert(inputs.end(), {first.input(1), first.input(bias_input), first.input(scales_input)});
  LayerFunctions::of(layer).add_to(inputs, attributes);
  LayerFunctions::of(first).add_to(inputs, attributes, expansion_suffix);
  layer.replace(layer.add(expanding_op, inputs, attributes));
}

// Whether no other convolution could share the packed filters.
bool has_own_filters(const Node& conv) {
  const std::vector<Node> users = conv.input(1).users();
  return std::none_of(users.begin(), users.end(), [&](const Node& user) {
    return user != conv && (user.is("Conv") || user.is(dense_op) || user.is(depthwise_op));
  });
}

void move_channels_last(Rewriter& conv) {
  const Value weights = conv.input(1);
  const Int64s shape = constants(weights.shape()).value_or(Int64s());
  if (weights.element() != Element::float32 || shape.size() < 3 || shape.size() > 5 ||
      weights.size() == 0 || !conv.input(0).rank() || conv.input(0) == weights) {
    return;
  }
  // The rewrite keeps numbers for each channel, and nothing in the file bounds a declared count.
  constexpr int64_t most_declared_channels = 1 << 20;
  const Value stored = stored_weights(weights);
  if (!stored && shape[0] > most_declared_channels) return;
  const FoldedSums folded({.value = conv.output(),
                           .channels = shape[0],
                           .axis = 1,
                           .addend = conv.input(2),
                           .scalable = has_own_filters(conv) ? stored : Value()});
  Convolution window = Convolution::of(conv);
  window.kernel.assign(shape.begin() + 2, shape.end());
  Attributes attributes = window.window_attributes();
  attributes.emplace_back("group", window.groups);
  attributes.emplace_back("outputs", shape[0]);
  attributes.emplace_back("exact", int64_t{conv.output().is_exact()});
  const Values inputs{to_channels_last(conv, conv.input(0)), weights,
                      folded.addend ? folded.addend : folded.bias, Value(), folded.scales};
  // A channel with so many filters fills a vector by itself.
  const bool depthwise =
      shape[1] == 1 && (window.groups > 1 ? shape[0] < 8 * window.groups : shape[0] == 1);
  const Value y = conv.add(depthwise ? depthwise_op : dense_op, inputs, attributes);
  conv.replace(folded.end, to_channels_first(conv, folded.finish(conv, y)));
}

void pack(Rewriter& layer) {
  const ConvLayer::Config config = ConvLayer::extract_config(layer);
  PackedInput weights = config.weights;
  if (layer.is(expanding_op)) {
    return pack_inputs(layer, {ExpandingLayer::expansion_weights, weights});
  }
  // Narrow groups would leave most of a vector empty, so several become one.
  int64_t& joined = weights.packing.joined;
  if (layer.is(dense_op) && stored_weights(layer.input(1)) && !is_on_device(layer)) {
    joined = std::max<int64_t>(panel_width / (config.outputs / config.window.groups), 1);
    while (config.window.groups % joined != 0) {
      --joined;
    }
  }
  pack_inputs(layer, {weights}, {{"joined", joined}});
}

bool has_plain_groups(const Node& layer) { return layer.get<int64_t>("joined", 1) == 1; }

}  // namespace

bool is_pointwise(const Node& layer) {
  if (!layer.is(dense_op)) return false;
  const Convolution window = Convolution::of(layer);
  for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
    if (window.kernel[axis] != 1 || window.stride(axis) != 1 || window.padding(axis) != 0) {
      return false;
    }
  }
  return window.groups == 1;
}

Entries channels_last_entries() {
  return {
      op<ConvLayer>(dense_op, since(1)),
      op<ConvLayer>(depthwise_op, since(1)),
      op<ExpandingLayer>(expanding_op, since(1)),
      lowering("vulkan", dense_op, {.host_inputs = {scales_input}, .supports = has_plain_groups}),
      lowering("vulkan", depthwise_op, {.host_inputs = {scales_input}}),
      rewrite("lower_conv", stage::lower, "Conv", move_channels_last),
      rewrite("conv_epilogue", stage::epilogue, dense_op, absorb_epilogue_by_channel),
      rewrite("conv_epilogue", stage::epilogue, depthwise_op, absorb_epilogue_by_channel),
      rewrite("expand_into_depthwise", stage::finish, depthwise_op, absorb_expansion),
      rewrite("pack_conv", stage::pack, dense_op, pack),
      rewrite("pack_conv", stage::pack, depthwise_op, pack),
      rewrite("pack_conv", stage::pack, expanding_op, pack)};
}
