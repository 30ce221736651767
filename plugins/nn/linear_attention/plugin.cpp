// LinearAttention, as the standard and ONNX Runtime have it.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/internal/precision.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr const char* microsoft_op = "com.microsoft::LinearAttention";

struct LinearAttention {
  enum Input : uint8_t { query, key, value, past, decay, beta };

  struct Config {
    int64_t query_heads;
    int64_t state_heads;
    float scale;
  };

  // The inputs that are there tell the kernel the rule.
  static void check_rule(const Node& node) {
    const std::string rule =
        node.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
    require(rule.starts_with("gated") == static_cast<bool>(node.input(decay)) &&
                rule.ends_with("delta") == static_cast<bool>(node.input(beta)),
            "the update_rule ", rule,
            " takes a decay only if it is gated, and a beta only if it has a delta");
  }

  static Config extract_config(const Node& node) {
    require_inputs(node, beta + 1);
    check_rule(node);
    node.ignore("chunk_size");
    if (node.is(microsoft_op)) require_default(node, "state_window");
    const int64_t query_heads = positive_count(node, "q_num_heads");
    int64_t state_heads = positive_count(node, "kv_num_heads");
    if (node.get<int64_t>("v_num_heads", 0) != 0) state_heads = positive_count(node, "v_num_heads");
    require(query_heads % state_heads == 0 || state_heads % query_heads == 0, query_heads,
            " query heads cannot share ", state_heads, " heads of values");
    return {query_heads, state_heads, node.get<float>("scale", 0)};
  }

  static void infer_types(const Config& config, Inference& node) {
    for (const Input index : {query, key, value}) {
      const Value operand = required_input(node, index);
      require_rank(operand, 3, 3);
      require(is_float(operand.element()), operand.name(), " is ", operand.type(),
              ", not of floats");
    }
    const Value x = node.input(query);
    const Dim size = floor_div(node.input(value).dim(2), config.state_heads);
    const Dims state{config.state_heads, floor_div(x.dim(2), config.query_heads), size};
    const Element held = (node.input(past) ? node.input(past) : x).element();
    node.set_output(0, x.element(),
                    Dims{x.dim(0), x.dim(1), size * max(config.query_heads, config.state_heads)});
    node.set_output(1, held, join({x.dim(0)}, state));
    node.set_output(2, held, join({x.dim(0), x.dim(1)}, state));
  }

  static void emit(const Config& config, Emitter& code) {
    const auto operand = [&](Input index) {
      return converted(code.input(index), Element::float32);
    };
    const Options options = Options("query_heads", config.query_heads)
                                .add("state_heads", config.state_heads)
                                .add("scale", config.scale, 0.0F)
                                .add("decay", operand(decay))
                                .add("beta", operand(beta))
                                .add("every_state", static_cast<bool>(code.output(2)), false);
    const Code results = call("linear_attention", "ctx", operand(query), operand(key),
                              operand(value), operand(past), options);
    define_converted(code, {code.output(0), code.output(1), code.output(2)}, results,
                     Element::float32);
  }

  static Dim flops(const Config& config, const Node& node) {
    return 6 * node.input(value).size() * floor_div(node.input(query).dim(2), config.query_heads);
  }
};

}  // namespace

ONNXCONV_PLUGIN("linear_attention", op<LinearAttention>("LinearAttention", since(27)),
                op<LinearAttention>(microsoft_op, since(1)));
