// CausalConvWithState, as the standard and ONNX Runtime have it.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/internal/precision.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr const char* standard_op = "CausalConvWithState";

enum Input : uint8_t { signal, weights, bias, past };

struct CausalConv {
  struct Config {
    int64_t dilation;
    bool silu;
  };

  static Config extract_config(const Node& node) {
    return {positive_count(node, "dilation", 1),
            node.choice("activation", {"none", "silu", "swish"}) != "none"};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(signal);
    for (const Input index : {signal, weights, past}) {
      require_rank(node.input(index), 3, 3);
    }
    const Dim channels =
        unify(x.dim(1), node.input(weights).dim(0), "the channels of the input and the weights");
    const Dim kept =
        unify((node.input(weights).dim(2) - 1) * config.dilation, node.input(past).dim(2),
              "the length of the state and the reach of the kernel");
    node.set_output(0, x.element(), Dims{x.dim(0), channels, x.dim(2)});
    node.set_output(1, x.element(), Dims{x.dim(0), channels, kept});
  }

  static void emit(const Config& config, Emitter& code) {
    const auto operand = [&](Input index) {
      return converted(code.input(index), Element::float32);
    };
    const Options options = Options()
                                .add("bias", operand(bias))
                                .add("past", operand(past))
                                .add("dilation", config.dilation, 1)
                                .add("silu", config.silu, false);
    define_converted(code, {code.output(0), code.output(1)},
                     call("causal_conv", "ctx", operand(signal), operand(weights), options),
                     Element::float32);
  }

  static Dim flops(const Config&, const Node& node) {
    return 2 * node.input(signal).size() * node.input(weights).dim(2);
  }
};

Values microsoft_form(Rewriter& node) {
  require_default(node, "ndim", 1);
  require_default(node, "state_channels_last", -1);
  for (const char* name : {"state_window", "state_length", "state_update_capacity",
                           "input_channels", "input_channel_offset"}) {
    require_default(node, name);
  }
  Attributes attributes;
  forward<int64_t>(node, "dilation", attributes);
  forward<std::string>(node, "activation", attributes);
  if (!node.get<bool>("channels_last", false))
    return node.add_tuple(2, standard_op, node.inputs(), attributes);
  // The channels may then have several axes.
  const Value x = required_input(node, signal);
  const auto turned = [&](Value rows) {
    return node.add("Transpose", {rows}, {{"perm", Int64s{0, 2, 1}}});
  };
  const auto with_channels = [&](Value rows, Value channels) {
    const Value shape =
        node.add("Concat", {node.add("Shape", {rows}, {{"end", 2}}), channels}, {{"axis", 0}});
    return node.add("Reshape", {rows, shape}, {{"allowzero", 1}});
  };
  const Value axes = node.add("Shape", {x}, {{"start", 2}});
  const auto planes = [&](Value rows) {
    if (!rows) return rows;
    return turned(rows.rank() == 3 ? rows : with_channels(rows, node.add("ReduceProd", {axes})));
  };
  const Values inputs{planes(x), node.input(weights), node.input(bias), planes(node.input(past))};
  const Values results = node.add_tuple(2, standard_op, inputs, attributes);
  return {with_channels(turned(results[0]), axes), with_channels(turned(results[1]), axes)};
}

}  // namespace

ONNXCONV_PLUGIN("causal_conv", op<CausalConv>(standard_op, since(27), trait::any_float),
                composite<microsoft_form, 4>("com.microsoft::CausalConvWithState", since(1)));
