// Replaces the built-in Tanh, which is vectorised, by one that is rounded from double precision.
#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

struct Tanh : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config&, Emitter& code) { code.call("custom::exact_tanh", code.input(0)); }
};

}  // namespace

ONNXCONV_PLUGIN("exact_tanh", op<Tanh>("Tanh", since(1)));
