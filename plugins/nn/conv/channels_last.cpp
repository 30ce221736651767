// A float Conv over one or two axes becomes a channels-last layer between two Transposes, which
// cancel against those of its neighbours.
#include "entries.hpp"
#include "filters.hpp"
#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/sdk/layer.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr const char* dense_op = "onnxconv::ConvChannelsLast";
constexpr const char* depthwise_op = "onnxconv::DepthwiseConv";
constexpr const char* expanding_op = "onnxconv::ExpandAndDepthwiseConv";
constexpr const char* expansion_prefix = "expansion_";

// Either of the two ops. Their kernels describe the layouts of their weights.
struct ConvLayer {
  struct Config {
    Convolution window;
    int64_t outputs;
    int64_t joined;
    bool exact;
    Epilogue epilogue;
  };

  static Config extract_config(const Node& node) {
    return {Convolution::of(node), node.get<int64_t>("outputs"), node.get<int64_t>("joined", 1),
            node.get<bool>("exact", false), Epilogue::of(node)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    Dims shape{x.dim(0)};
    for (size_t axis = 0; axis < config.window.axes(x, {}).value_or(0); ++axis) {
      shape.push_back(config.window.output_size(axis, x.dim(static_cast<int64_t>(axis) + 1), {}));
    }
    shape.emplace_back(config.outputs);
    Epilogue::infer(node, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    const Value weights = code.input(1);
    const bool dense = code.is(dense_op);
    Options options;
    if (dense && weights.dim(0) * weights.dim(1) * panel_width != config.outputs) {
      options.add("outputs", config.outputs);
    }
    options.add("joined", config.joined, 1);
    config.window.add_window(options);
    options.add("exact", config.exact, false);
    config.epilogue.add_options(code, options);
    include_kernel(dense ? "conv_channels_last.hpp" : "depthwise_conv.hpp");
    code.call(dense ? "conv_channels_last" : "depthwise_conv", code.input(0), weights, options);
  }

  static Dim flops(const Config& config, const Node& node) {
    const Dim inputs = node.is(dense_op) ? node.input(1).dim(-2) : 1;
    return 2 * node.output().size() * product(to_dims(config.window.kernel)) * inputs;
  }
};

// A depthwise layer that computes its own input with a pointwise one, whose weights and bias are
// two more inputs.
struct ExpandingLayer {
  struct Config {
    ConvLayer::Config depthwise;
    Epilogue expansion;
  };

  static Config extract_config(const Node& node) {
    return {ConvLayer::extract_config(node), Epilogue::of(node, expansion_prefix)};
  }

  static void infer_types(const Config& config, Inference& node) {
    ConvLayer::infer_types(config.depthwise, node);
  }

  static void emit(const Config& config, Emitter& code) {
    Options expansion("bias", code.input(5));
    config.expansion.add_functions(expansion);
    Options options;
    config.depthwise.window.add_window(options);
    config.depthwise.epilogue.add_options(code, options);
    include_kernel("depthwise_conv.hpp");
    code.call("expand_and_depthwise_conv", code.input(0), code.input(4),
              Code(expansion).empty() ? Code("{}") : Code(expansion), code.input(1), options);
  }

  static Dim flops(const Config& config, const Node& node) {
    return ConvLayer::flops(config.depthwise, node) +
           2 * node.input(0).size() * config.depthwise.outputs;
  }
};

bool is_pointwise(const Node& layer) {
  if (!layer.is(dense_op) || layer.input(1).dim(0) != 1 || layer.get<int64_t>("joined", 1) != 1)
    return false;
  const Convolution window = Convolution::of(layer);
  for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
    if (window.kernel[axis] != 1 || window.stride(axis) != 1 || window.padding(axis) != 0) {
      return false;
    }
  }
  return true;
}

void absorb_expansion(Rewriter& layer) {
  const Value x = layer.input(0);
  const Node first = x.producer();
  if (!is_pointwise(first) || first.input(3) || x.users().size() != 1 || !x.has_one_user() ||
      x.rank() != 4) {
    return;
  }
  Attributes attributes = Convolution::of(layer).window_attributes();
  attributes.emplace_back("outputs", layer.get<int64_t>("outputs"));
  for (const Attributes& more :
       {Epilogue::of(layer).attributes(""), Epilogue::of(first).attributes(expansion_prefix)}) {
    attributes.insert(attributes.end(), more.begin(), more.end());
  }
  const Values inputs{first.input(0), layer.input(1), layer.input(2),
                      layer.input(3), first.input(1), first.input(2)};
  layer.replace(layer.add(expanding_op, inputs, attributes));
}

// The convolutions that can share one packed copy of the filters.
std::vector<Node> convolutions_with(const Filters& filters) {
  std::vector<Node> found;
  for (const Node& user : filters.weights.users()) {
    if (user.is("Conv") && user.input(1) == filters.weights && user.input(0) != filters.weights &&
        user.input(0).rank() && Convolution::of(user).groups == filters.groups) {
      found.push_back(user);
    }
  }
  return found;
}

// Replaces one convolution. `packed` is made on first use.
void lower(Rewriter& graph, const Node& conv, const Filters& filters, bool may_scale,
           Value& packed) {
  const bool constant_weights = filters.weights.is_constant();
  // A kernel may add the bias before its sums are complete.
  const Value late_bias = conv.output().is_exact() ? conv.input(2) : Value();
  Value bias = late_bias ? Value() : conv.input(2);
  ChannelAffine affine(conv.output(), filters.outputs);
  if (!bias || bias.is_constant()) {
    affine.add(bias);
    affine.extend(1, may_scale && constant_weights);
    bias = affine.bias();
  }
  if (!packed) packed = constant_weights ? filters.pack(affine.scale) : filters.add_packing(graph);

  Convolution window = Convolution::of(conv);
  window.kernel = filters.kernel;
  Attributes attributes = window.window_attributes();
  attributes.emplace_back("outputs", filters.outputs);
  if (constant_weights && filters.joined() > 1) attributes.emplace_back("joined", filters.joined());
  const bool suits_winograd = filters.kernel == Int64s{3, 3} && !filters.depthwise();
  if (suits_winograd && conv.output().is_exact()) attributes.emplace_back("exact", 1);
  const Values inputs{to_channels_last(graph, conv.input(0)), packed, bias};
  Value y = graph.add(filters.depthwise() ? depthwise_op : dense_op, inputs, attributes, conv);
  if (late_bias) y = graph.add("Add", {y, late_bias}, {}, conv);
  graph.replace(affine.end, to_channels_first(graph, y));
}

void move_channels_last(Rewriter& node) {
  const Value weights = node.input(1);
  const Int64s shape = constants(weights.shape()).value_or(Int64s());
  if (weights.element() != Element::float32 || shape.size() < 3 || shape.size() > 4 ||
      weights.size() == 0) {
    return;
  }
  // The rewrite keeps numbers for each channel, and nothing in the file bounds a declared count.
  constexpr int64_t most_declared_channels = 1 << 20;
  if (!weights.is_constant() && shape[0] > most_declared_channels) return;
  const Filters filters{.weights = weights,
                        .kernel = Int64s(shape.begin() + 2, shape.end()),
                        .outputs = shape[0],
                        .group_inputs = shape[1],
                        .groups = Convolution::of(node).groups};
  const std::vector<Node> convolutions = convolutions_with(filters);
  Value packed;
  for (const Node& conv : convolutions) {
    lower(node, conv, filters, convolutions.size() == 1, packed);
  }
}

}  // namespace

Entries channels_last_entries() {
  return {op<ConvLayer>(dense_op, since(1)),
          op<ConvLayer>(depthwise_op, since(1)),
          op<ExpandingLayer>(expanding_op, since(1)),
          rewrite("lower_conv", stage::lower, "Conv", move_channels_last),
          rewrite("conv_epilogue", stage::epilogue, dense_op, absorb_epilogue),
          rewrite("conv_epilogue", stage::epilogue, depthwise_op, absorb_epilogue),
          rewrite("expand_into_depthwise", stage::finish, depthwise_op, absorb_expansion)};
}
