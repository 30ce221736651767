#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Unsqueeze {
  struct Config {
    Value axes;
  };

  static Config extract_config(const Node& node) {
    const Value axes = node.attribute_or_input("axes", 1, 13);
    if (!axes) fail("the axes are missing");
    return {axes};
  }

  static void infer_types(const Config& config, Inference& node) {
    const MaybeDims input = node.input(0).shape();
    const MaybeDims axes = entries(config.axes);
    MaybeDims shape;
    if (input && axes) shape = Dims(input->size() + axes->size());
    if (const std::optional<Int64s> known = constants(axes); shape && known) {
      const std::vector<bool> inserted = axis_flags(*known, shape->size());
      for (size_t axis = 0, next = 0; axis < shape->size(); ++axis) {
        (*shape)[axis] = inserted[axis] ? 1 : (*input)[next++];
      }
    }
    node.set_output(0, node.input(0).element(), shape);
  }

  static void fold(const Config&, Folding& node) { node.keep_elements(node.input(0)); }

  static void emit(const Config& config, Emitter& code) {
    code.call("unsqueeze", code.input(0), int_list(config.axes));
  }
};

}  // namespace

ONNXCONV_PLUGIN("unsqueeze",
                op<Unsqueeze>("Unsqueeze", since(1), trait::reshapes | trait::any_float),
                lowering("vulkan", "Unsqueeze", {.host_inputs = {1}}));
