// Softmax, LogSoftmax and Hardmax.
#include "onnxconv/plugin.hpp"
#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/internal/precision.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "recognize.hpp"

namespace {

using namespace onnxconv::sdk;

struct Softmax {
  struct Config {
    const char* kernel;
    int64_t axis;
    bool flatten;
  };

  static Config extract_config(const Node& node) {
    const bool flatten = node.opset() < 13;
    const char* kernel = node.is("Softmax")   ? "softmax"
                         : node.is("Hardmax") ? "hardmax"
                                              : "log_softmax";
    return {kernel, node.get<int64_t>("axis", flatten ? 1 : -1), flatten};
  }

  static void infer_types(const Config& config, Inference& node) {
    if (const MaybeDims shape = node.input(0).shape()) normalize_axis(config.axis, shape->size());
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel(code.is("Hardmax") && !is_on_device(code) ? "hardmax.hpp" : "softmax.hpp");
    const Value input = code.input(0);
    Options options;
    if (!is_last_axis(config.axis, input)) {
      options.add("axis", config.axis).add("flatten", config.flatten, false);
    }
    const Element element = compute_element(input.element());
    define_converted(code, {code.output()},
                     call(config.kernel, "ctx", converted(input, element), options), element);
  }
};

}  // namespace

ONNXCONV_PLUGIN("softmax", op<Softmax>("Softmax", since(1), trait::any_float),
                op<Softmax>("LogSoftmax", since(1), trait::any_float),
                op<Softmax>("Hardmax", since(1), trait::discontinuous),
                lowering("vulkan", "Softmax", {.supports = has_no_doubles}),
                lowering("vulkan", "LogSoftmax", {.supports = has_no_doubles}),
                lowering("vulkan", "Hardmax", {.supports = has_no_doubles}),
                // Before widening puts casts between the steps.
                rewrite("recognize_log_softmax", stage::modernize, "Sub", recognize_log_softmax));
