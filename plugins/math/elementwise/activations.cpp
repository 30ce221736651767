// The ops that activations.hpp serves.
#include "formula.hpp"

namespace elementwise {
namespace {

void configure_alpha(const Node& node, Formula& formula) {
  formula.parameters = {node.get<float>("alpha", 1)};
}

void configure_selu(const Node& node, Formula& formula) {
  const bool rounded = node.opset() < 6;
  formula.parameters = {node.get<float>("alpha", rounded ? 1.6732F : 1.67326319F),
                        node.get<float>("gamma", rounded ? 1.0507F : 1.05070102F)};
}

void configure_hard_sigmoid(const Node& node, Formula& formula) {
  formula.parameters = {node.get<float>("alpha", 0.2F), node.get<float>("beta", 0.5F)};
}

void configure_shrink(const Node& node, Formula& formula) {
  formula.parameters = {node.get<float>("lambd", 0.5F), node.get<float>("bias", 0)};
}

void configure_gelu(const Node& node, Formula& formula) {
  if (node.choice("approximate", {"none", "tanh"}) == "tanh") formula.function = "gelu_tanh";
}

void configure_swish(const Node& node, Formula& formula) {
  if (node.get<float>("alpha", 1) == 1) {
    formula.function = "silu";
  } else {
    configure_alpha(node, formula);
  }
}

}  // namespace

std::vector<Row> activation_rows() {
  return {
      {"Sigmoid", 1, {.function = "sigmoid"}},
      {"Swish", 24, {.function = "swish", .configure = configure_swish}},
      {"Gelu", 20, {.function = "gelu", .configure = configure_gelu}},
      {"HardSigmoid", 1, {.function = "hard_sigmoid", .configure = configure_hard_sigmoid}},
      {"HardSwish", 14, {.function = "hard_swish"}},
      {"Elu", 1, {.function = "elu", .configure = configure_alpha}},
      {"Selu", 1, {.function = "selu", .configure = configure_selu}},
      {"Celu", 12, {.function = "celu", .configure = configure_alpha}},
      {"Softplus", 1, {.function = "softplus"}},
      {"Softsign", 1, {.function = "softsign"}},
      {"Mish", 18, {.function = "mish"}},
      {"ThresholdedRelu",
       1,
       {.function = "thresholded_relu", .configure = configure_alpha},
       trait::discontinuous},
      {"Shrink", 9, {.function = "shrink", .configure = configure_shrink}, trait::discontinuous},
  };
}

}  // namespace elementwise
