// Two ops that run on the CPU and on a GPU: one through its own shader, and one as a formula.
#include "onnxconv/plugin.hpp"

#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct OnFloats : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_inputs(node, 1);
    const Value x = required_input(node, 0);
    require(x.element() == Element::float32, "its input is ", x.element(), ", not float");
    node.set_output(0, x.type());
  }
};

// Scales each row to a length of 1.
struct UnitRows : OnFloats {
  static void emit(const Config&, Emitter& code) { code.call("custom::unit_rows", code.input(0)); }
};

// It needs no lowering, since vulkan_unit_rows.glsl has the twin of its function.
struct Cube : OnFloats {
  static Code expression(const Config&, const Node&) { return call("custom::cube", "$0"); }
  static void emit(const Config&, Emitter& code) { code.call("custom::cube", code.input(0)); }
};

constexpr const char* name = "com.example::UnitRows";

}  // namespace

ONNXCONV_PLUGIN("unit_rows", op<UnitRows>(name, since(1)), lowering("vulkan", name),
                op<Cube>("com.example::Cube", since(1)));
