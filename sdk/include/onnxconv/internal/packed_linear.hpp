// The private op of a product with constant weights, whatever type they are stored in.
#pragma once

#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/layer.hpp"

namespace onnxconv::sdk {

/// A layer on weights [outputs / 16][inputs][16]. `Kernel` names its function and its header.
template <const std::string_view& Kernel>
struct PackedLinear {
  struct Config {
    int64_t outputs;
    Epilogue epilogue;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("outputs"), Epilogue::of(node)};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(0), 1, max_rank);
    MaybeDims shape = node.input(0).shape();
    if (shape) shape->back() = config.outputs;
    Epilogue::infer(node, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    if (config.outputs % panel_width != 0) options.add("outputs", config.outputs);
    config.epilogue.add_options(code, options);
    include_kernel(std::string(Kernel) + ".hpp");
    code.call(Code::raw(std::string(Kernel)), code.input(0), code.input(1), options);
  }

  static Dim flops(const Config&, const Node& node) {
    return 2 * node.output().size() * node.input(1).dim(1);
  }
};

}  // namespace onnxconv::sdk
