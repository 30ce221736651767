#include "onnxconv/plugin.hpp"

#include "onnxconv/sdk/layout.hpp"

using namespace onnxconv::sdk;

namespace {

// An attribute that names a type, where 0 stands for none.
std::optional<Element> find_element(const Node& node, const char* name) {
  const auto number = node.get<int64_t>(name, 0);
  return number != 0 ? std::optional(to_element(number)) : std::nullopt;
}

void require_among(Element element, std::initializer_list<Element> allowed, const char* what) {
  require(std::find(allowed.begin(), allowed.end(), element) != allowed.end(), what, " cannot be ",
          element);
}

// How the scales of the inputs (data, scale, zero point) spread over the data.
struct Granularity {
  int64_t axis;
  int64_t block_size;

  static Granularity of(const Node& node) {
    const auto block_size = node.get<int64_t>("block_size", 0);
    require(block_size >= 0, "the block_size is ", block_size, ", but must not be negative");
    return {node.get<int64_t>("axis", 1), block_size};
  }

  void check(const Node& node) const {
    const Value scale = node.input(1);
    unify(scale.size(), node.input(2).size(), "the numbers of scales and of zero points");
    const MaybeDims data = node.input(0).shape();
    if (!data || !differ(scale.size(), 1)) return;
    const size_t index = normalize_axis(axis, data->size());
    Dims expected{(*data)[index]};
    if (block_size > 0) {
      expected = *data;
      expected[index] = ceil_div(expected[index], block_size);
    }
    const Dims found = scale.shape().value_or(expected);
    require(std::equal(found.begin(), found.end(), expected.begin(), expected.end(),
                       [](Dim a, Dim b) { return !differ(a, b); }),
            "the scale is ", scale.type(), ", but must have one element or the shape ", expected);
  }

  Options options(const Node& node) const {
    if (node.input(1).size() == 1) return {};
    return Options().add("axis", axis, 1).add("block_size", block_size, 0);
  }
};

void write_call(Emitter& code, const Code& kernel, const Code& options) {
  const Code zero_point = code.input(2) || !options.empty() ? code.input(2) : Code();
  code.call(kernel, code.input(0), code.input(1), zero_point, options);
}

struct QuantizeLinear {
  struct Config {
    Granularity granularity;
    Element output;
    Element precision;
    bool saturate;
  };

  // The scale's type, or a float that holds its values if it is not one to calculate in.
  static Element default_precision(Element scale) {
    if (scale == Element::int32) return Element::float64;
    return scale == Element::float8e8m0 ? Element::float32 : scale;
  }

  static Config extract_config(const Node& node) {
    const Value zero_point = node.input(2);
    const Element implied = zero_point ? zero_point.element() : Element::uint8;
    const Element output = find_element(node, "output_dtype").value_or(implied);
    require(!zero_point || output == implied, "output_dtype is ", output,
            ", but the zero point is ", implied);
    return {Granularity::of(node), output,
            find_element(node, "precision").value_or(default_precision(node.input(1).element())),
            node.get<bool>("saturate", true)};
  }

  static void infer_types(const Config& config, Inference& node) {
    using enum Element;
    require_among(config.output,
                  {int8, uint8, int16, uint16, int4, uint4, int2, uint2, float8e4m3fn,
                   float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float6e2m3, float6e3m2, float4e2m1},
                  "a quantized type");
    require_among(config.precision, {float32, float64, float16, bfloat16}, "the precision");
    config.granularity.check(node);
    node.set_output(0, config.output, node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    Code types = config.output;
    if (config.precision != Element::float32) types = types + ", " + config.precision;
    Options options = config.granularity.options(code);
    if (is_float(config.output)) options.add("saturate", config.saturate, true);
    write_call(code, templated("quantize", types), options);
  }
};

struct DequantizeLinear {
  struct Config {
    Granularity granularity;
    Element output;
  };

  static Config extract_config(const Node& node) {
    return {Granularity::of(node),
            find_element(node, "output_dtype").value_or(node.input(1).element())};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_among(config.output, {Element::float32, Element::float16, Element::bfloat16},
                  "the output's type");
    config.granularity.check(node);
    node.set_output(0, config.output, node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    const Code kernel = "dequantize";
    write_call(code, config.output == Element::float32 ? kernel : templated(kernel, config.output),
               config.granularity.options(code));
  }
};

struct DynamicQuantizeLinear : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::uint8, node.input(0).shape());
    node.set_output(1, Element::float32, Dims());
    node.set_output(2, Element::uint8, Dims());
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("dynamic_quantize.hpp");
    code.call_tuple(3, "dynamic_quantize", code.input(0));
  }
};

// The Transpose after a channels-last layer passes, to cancel against the next layer's.
void pass_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  const bool one_scale = !node.input(1) || node.input(1).size() == 1;
  if (!x || !x->is_channels_last() || !one_scale || node.get<int64_t>("block_size", 0) != 0) return;
  Values inputs = node.inputs();
  inputs[0] = x->source;
  Values results = node.copy(node, inputs);
  results[0] = x->restore(node, results[0]);
  for (size_t i = 0; i < results.size(); ++i) {
    if (node.output(i)) node.replace(node.output(i), results[i]);
  }
}

template <class Op>
Entries entries_of(const char* name, int64_t first_opset) {
  return {op<Op>(name, since(first_opset)),
          rewrite("sink_through_quantization", stage::layout, name, pass_transpose)};
}

}  // namespace

ONNXCONV_PLUGIN("quantize", entries_of<QuantizeLinear>("QuantizeLinear", 10),
                entries_of<DequantizeLinear>("DequantizeLinear", 10),
                entries_of<DynamicQuantizeLinear>("DynamicQuantizeLinear", 11));
