// com.example::UnitRows scales each row to a length of 1, on the CPU and on a GPU.
#include "onnxconv/plugin.hpp"

#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct UnitRows : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_inputs(node, 1);
    const Value x = required_input(node, 0);
    require(x.element() == Element::float32, "its input is ", x.element(), ", not float");
    node.set_output(0, x.type());
  }

  static void emit(const Config&, Emitter& code) { code.call("custom::unit_rows", code.input(0)); }
};

constexpr const char* name = "com.example::UnitRows";

}  // namespace

ONNXCONV_PLUGIN("unit_rows", op<UnitRows>(name, since(1)), lowering("vulkan", name));
