// ConvTranspose, and the channels-last layer that takes over when its weights are constant.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/internal/fusing.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/sdk/layer_shaders.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr const char* layer_op = "onnxconv::ConvTransposeChannelsLast";

struct Geometry {
  Convolution window;
  Int64s output_padding;
  Int64s output_shape;

  static Geometry of(const Node& node) {
    return {Convolution::of(node), window_list(node, "output_padding", 0),
            node.get<Int64s>("output_shape", {})};
  }

  // Some exporters put the batch and the channels in output_shape too.
  Int64s spatial_shape(size_t axes) const {
    const bool whole = output_shape.size() == axes + 2;
    return {output_shape.begin() + (whole ? 2 : 0), output_shape.end()};
  }

  // The result's spatial dims, for an input whose own start at axis `first`.
  Dims output_dims(Value x, int64_t first, size_t axes, Value weights) const {
    const Int64s given = spatial_shape(axes);
    for (const Int64s& list : {output_padding, given}) {
      require(
          list.empty() || (list.size() == axes && *std::min_element(list.begin(), list.end()) >= 0),
          "output_padding and output_shape need ", axes, " sizes each, not ", list);
    }
    if (!given.empty()) return to_dims(given);
    Dims dims;
    for (size_t axis = 0; axis < axes; ++axis) {
      const Dim scaled = x.dim(first + static_cast<int64_t>(axis)) * window.stride(axis);
      const Dim extra = window.span(axis, weights) - window.stride(axis) - window.padding(axis) +
                        (output_padding.empty() ? 0 : output_padding[axis]);
      dims.push_back(window.auto_pad == "NOTSET" ? scaled + extra : scaled);
      require(less(dims.back(), 0) != 1, "the pads ", window.pads, " exceed the result");
    }
    return dims;
  }

  void add_options(const Node& node, Options& options) const {
    window.add_window(options);
    const auto axes = static_cast<size_t>(node.output().rank().value_or(2) - 2);
    options.add_unless_all("output_padding", output_padding, 0);
    options.add("output_shape", spatial_shape(axes));
  }
};

struct ConvTranspose {
  using Config = Geometry;

  static Config extract_config(const Node& node) { return Geometry::of(node); }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const Value weights = node.input(1);
    const int64_t groups = config.window.groups;
    const std::optional<size_t> axes = config.window.axes(x, weights);
    require(axes || config.output_shape.empty(), "output_shape needs an input of known rank");
    if (!axes) return node.set_output(0, x.element(), std::nullopt);

    const Dim inputs = unify(x.dim(1), weights.dim(0), "the channels of the input and the weights");
    require(inputs.constant().value_or(0) % groups == 0, "the ", inputs,
            " input channels do not divide into ", groups, " groups");
    require_rank(node.input(2), 1, 1);
    const Dim outputs =
        unify(weights.dim(1) * groups, node.input(2).dim(0), "the filters and the biases");
    node.set_output(0, x.element(),
                    join({x.dim(0), outputs}, config.output_dims(x, 2, *axes, weights)));
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    config.add_options(code, options);
    options.add("groups", config.window.groups, 1);
    code.call("conv_transpose", code.input(0), code.input(1), code.input(2), options);
  }

  static Dim flops(const Config&, const Node& node) {
    const MaybeDims filters = node.input(1).shape();
    return filters ? 2 * node.input(0).size() * product(slice(*filters, 1)) : Dim();
  }
};

// A layer on weights [inputs, outputs / groups, kernel...].
struct ConvTransposeLayer {
  struct Config {
    Geometry geometry;
    int64_t outputs;
    PackedInput weights;
  };

  static Config extract_config(const Node& node) {
    using onnxconv::Packing;
    accept_epilogue(node);
    node.ignore(packed_attribute);
    const Packing dense{.layout = Packing::matrix_per_tap, .inputs_first = true};
    return {Geometry::of(node),
            node.get<int64_t>("outputs"),
            {.packing = node.get<bool>("depthwise") ? Packing{.layout = Packing::depthwise} : dense,
             .scales = scales_input}};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const size_t axes = config.geometry.window.axes(x, {}).value_or(0);
    const Dims spatial = config.geometry.output_dims(x, 1, axes, {});
    infer_layer(node, join(join({x.dim(0)}, spatial), {config.outputs}));
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    const int64_t groups = config.geometry.window.groups;
    options.add_unless(config.outputs / groups % onnxconv::panel_width == 0, "outputs",
                       config.outputs);
    options.add("groups", groups, 1);
    config.geometry.add_options(code, options);
    const bool depthwise = config.weights.packing.layout == onnxconv::Packing::depthwise;
    add_epilogue(code, options,
                 {depthwise ? "depthwise_conv_transpose" : "conv_transpose_channels_last"});
    include_kernel("conv_transpose_channels_last.hpp");
    code.call("conv_transpose_channels_last", code.input(0), config.weights.code(code), options);
  }

  static Dim flops(const Config& config, const Node& node) {
    const Dim taps = product(to_dims(config.geometry.window.kernel));
    return 2 * node.input(0).size() * taps * (config.outputs / config.geometry.window.groups);
  }
};

void pack(Rewriter& layer) {
  pack_inputs(layer, {ConvTransposeLayer::extract_config(layer).weights});
}

void move_channels_last(Rewriter& node) {
  const Value weights = node.input(1);
  const Value bias = node.input(2);
  Geometry geometry = Geometry::of(node);
  const Int64s shape = constants(weights.shape()).value_or(Int64s());
  const Value stored = stored_weights(weights);
  if (weights.element() != Element::float32 || weights.size() == 0 || shape.size() < 3 ||
      shape.size() > 4 || !node.input(0).rank()) {
    return;
  }
  // A device has only the layer, so it packs other weights in each call. The rewrite keeps numbers
  // for each channel, and nothing in the file bounds a declared count.
  constexpr int64_t most_declared_channels = 1 << 20;
  const bool is_constant = stored && (!bias || bias.is_constant());
  if (!is_constant && (target_device().empty() || node.input(0) == weights ||
                       shape[1] > most_declared_channels / geometry.window.groups)) {
    return;
  }
  const int64_t groups = geometry.window.groups;
  const bool depthwise = groups > 1 && groups == shape[0] && shape[1] == 1;
  // The groups of other weights share their columns, which thus cannot be scaled.
  const FoldedSums folded({.value = node.output(),
                           .channels = shape[1] * groups,
                           .axis = 1,
                           .addend = bias,
                           .scalable = groups == 1 || depthwise ? stored : Value()});
  geometry.window.kernel.assign(shape.begin() + 2, shape.end());
  Attributes attributes = geometry.window.window_attributes();
  attributes.emplace_back("output_padding", geometry.output_padding);
  attributes.emplace_back("output_shape", geometry.output_shape);
  attributes.emplace_back("outputs", shape[1] * groups);
  attributes.emplace_back("group", groups);
  attributes.emplace_back("depthwise", int64_t{depthwise});
  const Values inputs{to_channels_last(node, node.input(0)), weights,
                      folded.addend ? folded.addend : folded.bias, Value(), folded.scales};
  const Value y = node.add(layer_op, inputs, attributes);
  node.replace(folded.end, to_channels_first(node, folded.finish(node, y)));
}

}  // namespace

ONNXCONV_PLUGIN("conv_transpose", op<ConvTranspose>("ConvTranspose", since(1)),
                op<ConvTransposeLayer>(layer_op, since(1)),
                lowering("vulkan", layer_op, {.host_inputs = {scales_input}}),
                rewrite("lower_conv_transpose", stage::lower, "ConvTranspose", move_channels_last),
                rewrite("conv_transpose_epilogue", stage::epilogue, layer_op,
                        absorb_epilogue_by_channel),
                rewrite("pack_conv_transpose", stage::pack, layer_op, pack));
