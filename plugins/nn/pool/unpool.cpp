#include "entries.hpp"
#include "onnxconv/internal/convolution.hpp"

using namespace onnxconv::sdk;

namespace {

struct MaxUnpool {
  using Config = Convolution;

  static Config extract_config(const Node& node) {
    Convolution window = Convolution::of(node);
    require(!window.kernel.empty(), "the attribute kernel_shape is missing");
    require(window.dilations.empty() && window.auto_pad == "NOTSET",
            "MaxUnpool has neither dilations nor auto_pad");
    return window;
  }

  static void infer_types(const Config& window, Inference& node) {
    const Value x = node.input(0);
    const size_t axes = window.axes(x, {}).value_or(0);
    if (const Value given = node.input(2)) {
      const Dims shape = entries(given).value_or(Dims(axes + 2));
      require(shape.size() == axes + 2, "the output_shape ", shape, " needs ", axes + 2,
              " entries");
      return node.set_output(0, x.element(), shape);
    }
    Dims shape = x.shape().value_or(Dims(axes + 2));
    for (size_t axis = 0; axis < axes; ++axis) {
      Dim& size = shape[axis + 2];
      size = (size - 1) * window.stride(axis) + window.kernel[axis] - window.padding(axis);
    }
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config& window, Emitter& code) {
    Options options("kernel", window.kernel);
    window.add_window(options);
    options.add("shape", int_list(code.input(2)));
    include_kernel("pool_indices.hpp");
    code.call("max_unpool", code.input(0), code.input(1), options);
  }
};

}  // namespace

Entries unpool_entries() { return op<MaxUnpool>("MaxUnpool", since(9), trait::moves_data); }
