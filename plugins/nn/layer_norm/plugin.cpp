// LayerNormalization and RMSNormalization.
#include "onnxconv/plugin.hpp"

#include <algorithm>

#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/internal/precision.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "recognize.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr float usual_epsilon = 1e-5F;

struct Normalization {
  struct Config {
    int64_t axis;
    float epsilon;
    Element stash;
  };

  static Config extract_config(const Node& node) {
    // It is only the type of the statistics. Some exporters write 0.
    const bool given =
        node.get<int64_t>("stash_type", 0) != 0 && (node.output(1) || node.output(2));
    const Element stash = given ? node.get<Element>("stash_type") : Element::float32;
    require(is_float(stash), "stash_type is ", stash, ", but must be a floating-point type");
    return {node.get<int64_t>("axis", -1), node.get<float>("epsilon", usual_epsilon), stash};
  }

  static void infer_types(const Config& config, Inference& node) {
    // The host checks the operands only from the opset that brought the op.
    for (const Value operand : {required_input(node, 0), required_input(node, 1)}) {
      require(is_float(operand.element()), operand.name(), " is ", operand.type(),
              ", not of floats");
    }
    MaybeDims shape = node.input(0).shape();
    // The standard gives the result the type of the scale, which only RMSNormalization lets differ.
    node.set_output(0, node.input(1).element(), shape);
    if (shape) {
      const size_t axis = normalize_axis(config.axis, shape->size());
      require_rank(node.input(1), 0, static_cast<int>(shape->size()));
      require_rank(node.input(2), 0, static_cast<int>(shape->size()));
      broadcast(node.inputs());
      std::fill(shape->begin() + static_cast<ptrdiff_t>(axis), shape->end(), 1);
    }
    node.set_output(1, config.stash, shape);
    node.set_output(2, config.stash, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    const Value input = code.input(0);
    const Element element =
        compute_element(config.stash == Element::float64 ? config.stash : input.element());
    Options options;
    if (!is_last_axis(config.axis, input)) options.add("axis", config.axis);
    options.add("epsilon", config.epsilon, usual_epsilon);

    const bool has_statistics = code.output(1) || code.output(2);
    // The plain kernels widen 16-bit floats themselves.
    const bool as_it_is = !has_statistics && element == Element::float32 &&
                          element_size(input.element()) == 2 &&
                          input.element() == code.output().element();
    const Element stored = as_it_is ? input.element() : element;

    std::vector<Code> arguments{"ctx", converted(input, stored)};
    arguments.push_back(converted(is_plain_one(code.input(1)) ? Value() : code.input(1), element));
    if (code.is("LayerNormalization")) arguments.push_back(converted(code.input(2), element));
    arguments.push_back(options);

    if (has_statistics) {
      const Values outputs{code.output(0), code.output(1), code.output(2)};
      define_converted(code, outputs, call_with("layer_norm_with_statistics", arguments), element);
    } else {
      const Code kernel = code.is("LayerNormalization") ? "layer_norm" : "rms_norm";
      define_converted(code, {code.output()}, call_with(kernel, arguments), stored);
    }
  }
};

}  // namespace

// Early exporters wrote LayerNormalization into the default domain before the standard had it.
ONNXCONV_PLUGIN("layer_norm", op<Normalization>("LayerNormalization", since(1), trait::any_float),
                op<Normalization>("RMSNormalization", since(23), trait::any_float),
                lowering("vulkan", "LayerNormalization", {.supports = has_no_doubles}),
                lowering("vulkan", "RMSNormalization", {.supports = has_no_doubles}),
                normalization_rewrites(), keras_rewrites());
