// Ops that make a tensor from a few numbers: ConstantOfShape, Range, EyeLike and OneHot.
#include "onnxconv/plugin.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/kernels/one_hot.hpp"
#include "onnxconv/kernels/range.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct ConstantOfShape {
  struct Config {
    Value value;
  };

  static Config extract_config(const Node& node) {
    const auto value = node.get<Value>("value", constant(Element::float32, {}, {0}));
    require(value.size() == 1, "the value is ", value.type(), ", but must have one element");
    return {value};
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.value.element(), entries(node.input(0)));
  }

  static void fold(const Config& config, Folding& node) {
    node.rearrange({config.value}, [&](onnxconv::Context& ctx, std::span<const Tokens> value) {
      return ctx.filled(to_ints(*constants(node.output().shape())), value[0].item());
    });
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("filled.hpp");
    code.call("filled", int_list(code.input(0)), item(config.value));
  }

  static void emit_on_device(Emitter& code) {
    include_kernel("filled.hpp");
    code.call("filled_on_device", int_list(code.input(0)), item(extract_config(code).value));
  }
};

struct Range {
  struct Config {};

  static Config extract_config(const Node& node) {
    // The kernel computes every float in double, which is at least what this asks for.
    node.ignore("stash_type");
    return {};
  }

  // With the kernel's own arithmetic, since rounding may decide the length.
  static Dim float_length(const Node& node) {
    const auto start = node.input(0).number();
    const auto limit = node.input(1).number();
    const auto delta = node.input(2).number();
    if (!start || !limit || !delta) return {};
    if (node.input(0).element() == Element::float64) {
      return onnxconv::range_length(*start, *limit, *delta);
    }
    return onnxconv::range_length<float>(*start, *limit, *delta);
  }

  static void infer_types(const Config&, Inference& node) {
    const Dim delta = known_item(node.input(2));
    require(delta != 0, "the step must not be 0");
    Dim length = is_float(node.input(0).element()) ? float_length(node) : Dim();
    if (!length.known()) {
      length = max(ceil_div(known_item(node.input(1)) - known_item(node.input(0)), delta), 0);
    }
    node.set_output(0, node.input(0).element(), Dims{length});
  }

  static void fold(const Config&, Folding& node) {
    const int64_t length = node.output().size().constant().value_or(INT64_MAX);
    if (length > max_contents) return;
    Dims elements;
    for (int64_t i = 0; i < length; ++i) {
      elements.push_back(known_item(node.input(0)) + known_item(node.input(2)) * i);
    }
    node.set_output(0, elements);
  }

  static Code bound(Value value) {
    return is_integer(value.element()) ? int_item(value) : item(value);
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("range.hpp");
    const Code delta = bound(code.input(2));
    code.call(templated("range", code.output().element()), bound(code.input(0)),
              bound(code.input(1)), delta == Code(1) ? Code() : delta);
  }
};

struct EyeLike {
  struct Config {
    Element element;
    int64_t diagonal;
  };

  static Config extract_config(const Node& node) {
    return {node.get<Element>("dtype", node.input(0).element()), node.get<int64_t>("k", 0)};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(0), 2, 2);
    require(config.element != Element::string, "the dtype must be a number or bool, not string");
    node.set_output(0, config.element, node.input(0).shape().value_or(Dims(2)));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("eye_like.hpp");
    code.call(templated("eye_like", config.element), code.input(0), config.diagonal);
  }
};

struct OneHot {
  struct Config {
    int64_t axis;
  };

  static Config extract_config(const Node& node) { return {node.get<int64_t>("axis", -1)}; }

  static void infer_types(const Config& config, Inference& node) {
    const Value values = node.input(2);
    require(!differ(values.size(), 2), "the values are ", values.type(), ", but must be 2");
    const Dim depth = truncate(known_item(node.input(1)));
    node.set_output(0, values.element(), insert_axis(node.input(0).shape(), config.axis, depth));
  }

  // PyTorch builds the repeats of `repeat_interleave` this way.
  static void fold(const Config& config, Folding& node) {
    const std::optional<double> depth = node.input(1).number();
    if (!depth || !node.input(0).ints() || node.input(0).is_learned()) return;
    node.rearrange({node.input(2)}, [&](onnxconv::Context& ctx, std::span<const Tokens> values) {
      return onnxconv::one_hot(ctx, int_tensor(ctx, node.input(0)), *depth, values[0],
                               {config.axis});
    });
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("one_hot.hpp");
    code.call("one_hot", code.input(0), item(code.input(1)), code.input(2),
              Options().add("axis", config.axis, -1));
  }
};

}  // namespace

ONNXCONV_PLUGIN("generate", op<ConstantOfShape>("ConstantOfShape", since(9)),
                op<Range>("Range", since(11), trait::discontinuous),
                op<EyeLike>("EyeLike", since(9)),
                op<OneHot>("OneHot", since(9), trait::discontinuous),
                lowering("vulkan", "ConstantOfShape",
                         {.host_inputs = {0}, .emit = ConstantOfShape::emit_on_device}));
