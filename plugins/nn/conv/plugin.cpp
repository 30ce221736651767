// Conv as the standard has it. channels_last.cpp takes over the common cases.
#include "onnxconv/plugin.hpp"

#include "entries.hpp"
#include "onnxconv/internal/products.hpp"

namespace {

using namespace onnxconv::sdk;

struct Conv {
  using Config = Convolution;

  static Config extract_config(const Node& node) { return Convolution::of(node); }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    node.set_output(0, x.element(), conv_shape(config, x, node.input(1), node.input(2)));
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    config.add_window(options);
    options.add("groups", config.groups, 1);
    code.call("conv", code.input(0), code.input(1), code.input(2), options);
  }

  static Dim flops(const Config&, const Node& node) {
    const MaybeDims filters = node.input(1).shape();
    return filters ? 2 * node.output().size() * product(slice(*filters, 1)) : Dim();
  }
};

}  // namespace

ONNXCONV_PLUGIN("conv", op<Conv>("Conv", since(1)), padding_entries(), channels_last_entries(),
                parts_entries());
