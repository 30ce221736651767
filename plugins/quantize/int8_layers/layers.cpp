// The two layers on 8 bits, and what they take over from the ops that follow them.
#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/internal/fusing.hpp"
#include "onnxconv/internal/packing.hpp"
#include "quantized.hpp"

namespace int8 {
namespace {

namespace in = layer_input;
using onnxconv::Packing;

// The weights are [inputs, outputs], [outputs, inputs] if `transposed`, or a Conv's.
Packing weights_packing(const Node& layer) {
  if (layer.is(linear_op)) {
    return {.layout = Packing::bytes, .inputs_first = !layer.get<bool>("transposed")};
  }
  const Convolution window = Convolution::of(layer);
  if (window.groups > 1 && layer.input(in::sums).size() == window.groups &&
      layer.get<int64_t>("inputs") == 1) {
    return {.layout = Packing::depthwise_bytes};
  }
  // A run is the taps that lie side by side in the layer's input.
  const bool dense = window.dilations.empty() || window.dilations.back() == 1;
  return {.layout = Packing::bytes,
          .groups = window.groups,
          .joined = dense && window.groups == 1 ? window.kernel.back() : 1};
}

struct Layer {
  struct Config {
    std::optional<Convolution> window;
    int64_t inputs;
    PackedInput codes;
    Element result;
  };

  static Config extract_config(const Node& node) {
    accept_epilogue(node);
    node.ignore(packed_attribute);
    return {node.is(conv_op) ? std::optional(Convolution::of(node)) : std::nullopt,
            node.get<int64_t>("inputs"),
            {weights_packing(node)},
            node.get<Element>("to", Element::float32)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(in::x);
    MaybeDims shape = x.shape();
    for (size_t axis = 0; config.window && axis < config.window->kernel.size(); ++axis) {
      shape->at(axis + 1) = config.window->output_size(axis, shape->at(axis + 1), {});
    }
    if (shape) shape->back() = node.input(in::sums).size();
    const Value residual = node.input(in::residual);
    node.set_output(0, config.result, residual ? broadcast(shape, residual.shape()) : shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options weights("codes", config.codes.code(code));
    weights.add("scales", code.input(in::scales))
        .add("zero_points", code.input(in::zeros))
        .add("sums", code.input(in::sums))
        .add("bias", code.input(in::integer_bias));
    const Packing& packing = config.codes.packing;
    const int64_t run_length = packing.joined * config.inputs;
    if (packing.layout == Packing::bytes && run_length % 4 != 0) {
      weights.add("run_length", run_length);
    }
    Options options;
    if (config.window) {
      weights.add("kernel", config.window->kernel);
      config.window->add_window(options);
    }
    add_epilogue(code, options);

    include_kernel(config.window ? "quantized_conv.hpp" : "quantized_linear.hpp");
    const Code kernel = config.window ? "quantized_conv" : "quantized_linear";
    const Quantized x{code.input(in::x), code.input(in::x_scale), code.input(in::x_zero)};
    if (config.result == Element::float32) return code.call(kernel, x.code(), weights, options);

    code.call(templated(kernel, config.result), x.code(), weights,
              Code(options).empty() ? Code("{}") : Code(options),
              output_code(code, in::output_scale));
  }

  static Dim flops(const Config& config, const Node& node) {
    const Dim taps = config.window ? product(to_dims(config.window->kernel)) : 1;
    return 2 * node.output().size() * taps * config.inputs;
  }
};

void absorb_quantization(Rewriter& layer) {
  const Value y = layer.output();
  if (!y.has_one_user()) return;
  const Node user = y.users().front();
  const Quantized plain = Quantized::made_by(user);
  if (!(plain.is_ordered() || user.is(quantize_channels_op)) || user.input(0) != y ||
      (user.input(2) && !user.input(2).is_constant())) {
    return;
  }
  Values inputs = layer.inputs();
  inputs.resize(std::max<size_t>(inputs.size(), in::count));
  for (size_t i = in::output_scale; i < in::count; ++i) {
    inputs[i] = user.input(1 + i - in::output_scale);
  }
  const Attributes type{{"to", static_cast<int64_t>(user.output().element())}};
  layer.replace(user.output(), layer.copy(layer, inputs, type).front());
}

void pack(Rewriter& layer) { pack_inputs(layer, {{weights_packing(layer)}}); }

Entries entries_of(const char* name) {
  return {op<Layer>(name, since(1)), rewrite("int8_layer_bias", stage::bias, name, absorb_bias),
          rewrite("int8_layer_epilogue", stage::epilogue, name, absorb_epilogue_by_channel),
          rewrite("requantize_in_layer", stage::requantize, name, absorb_quantization),
          rewrite("pack_int8_layer", stage::pack, name, pack)};
}

}  // namespace

Entries layer_entries() { return {entries_of(linear_op), entries_of(conv_op)}; }

}  // namespace int8
