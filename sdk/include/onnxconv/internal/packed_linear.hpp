// The private op of a product with constant weights, whatever type they are stored in.
#pragma once

#include "onnxconv/internal/fusing.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/plugin.hpp"

namespace onnxconv::sdk {

/// A layer on weights [inputs, outputs], or [outputs, inputs] if they are `transposed`. `Kernel`
/// names its function and its header.
template <const std::string_view& Kernel>
struct PackedLinear {
  struct Config {
    int64_t inputs;
    int64_t outputs;
    PackedInput weights;
  };

  /// For a new layer.
  static Attributes attributes(Value weights, bool transposed) {
    return {{"inputs", *weights.dim(transposed ? 1 : 0).constant()},
            {"outputs", *weights.dim(transposed ? 0 : 1).constant()},
            {"transposed", int64_t{transposed}}};
  }

  static Config extract_config(const Node& node) {
    accept_epilogue(node);
    node.ignore(packed_attribute);
    return {node.get<int64_t>("inputs"),
            node.get<int64_t>("outputs"),
            {.packing = {.inputs_first = !node.get<bool>("transposed")}, .scales = scales_input}};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(0), 1, max_rank);
    MaybeDims shape = node.input(0).shape();
    if (shape) shape->back() = config.outputs;
    infer_layer(node, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    options.add_unless(config.outputs % panel_width == 0, "outputs", config.outputs);
    add_epilogue(code, options);
    include_kernel(std::string(Kernel) + ".hpp");
    code.call(Code::raw(std::string(Kernel)), code.input(0), config.weights.code(code), options);
  }

  static Dim flops(const Config& config, const Node& node) {
    return 2 * node.output().size() * config.inputs;
  }

  /// The rewrite for stage::pack.
  static void pack(Rewriter& layer) { pack_inputs(layer, {extract_config(layer).weights}); }
};

}  // namespace onnxconv::sdk
