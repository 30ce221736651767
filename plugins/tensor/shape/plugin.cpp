// Shape and Size. Wherever the rank is known they fold, and leave only arithmetic on dims.
#include "onnxconv/plugin.hpp"
#include "onnxconv/kernels/shape_of.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct ShapeOf {
  using Config = onnxconv::AxisRange;

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("start", 0), node.get<int64_t>("end", INT64_MAX)};
  }

  static MaybeDims wanted_dims(const Config& config, const Node& node) {
    const MaybeDims shape = node.input(0).shape();
    if (!shape) return std::nullopt;
    const auto [start, end] = config.within(std::ssize(*shape));
    return slice(*shape, start, end);
  }

  static void infer_types(const Config& config, Inference& node) {
    const MaybeDims dims = wanted_dims(config, node);
    node.set_output(0, Element::int64, Dims{dims ? std::ssize(*dims) : Dim()});
  }

  static void fold(const Config& config, Folding& node) {
    if (const MaybeDims dims = wanted_dims(config, node)) node.set_output(0, *dims);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("shape_of.hpp");
    code.call("shape_of", code.input(0),
              Options().add("start", config.start, 0).add("end", config.end, INT64_MAX));
  }
};

struct Size : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::int64, Dims{});
  }

  static void fold(const Config&, Folding& node) { node.set_output(0, Dims{node.input(0).size()}); }

  static void emit(const Config&, Emitter& code) {
    include_kernel("shape_of.hpp");
    code.call("size_of", code.input(0));
  }
};

}  // namespace

ONNXCONV_PLUGIN("shape", op<ShapeOf>("Shape", since(1)), op<Size>("Size", since(1)),
                lowering("vulkan", "Shape", {.host_outputs = {0}}),
                lowering("vulkan", "Size", {.host_outputs = {0}}));
