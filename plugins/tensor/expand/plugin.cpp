#include "onnxconv/plugin.hpp"
#include "onnxconv/kernels/expand.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Expand : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    const Value input = node.input(0);
    node.set_output(0, input.element(), broadcast(input.shape(), entries(node.input(1))));
  }

  // `rearrange` runs the kernel when converting, if the input and the output's shape are known. The
  // kernel gets `Tokens`, a serial number for each element, and the real elements then follow them.
  static void fold(const Config&, Folding& node) {
    if (node.output().size() == node.input(0).size()) return node.keep_elements(node.input(0));
    const std::optional<Int64s> shape = constants(node.output().shape());
    node.rearrange({node.input(0)}, [&](onnxconv::Context& ctx, std::span<const Tokens> inputs) {
      return onnxconv::expand(ctx, inputs[0], to_ints(*shape));
    });
  }

  static void emit(const Config&, Emitter& code) {
    code.call("expand", code.input(0), int_list(code.input(1)));
  }
};

}  // namespace

ONNXCONV_PLUGIN("expand", op<Expand>("Expand", since(8), trait::moves_data | trait::any_float),
                lowering("vulkan", "Expand", {.host_inputs = {1}}));
