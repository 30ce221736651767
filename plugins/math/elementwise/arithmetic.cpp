// The ops that arithmetic.hpp serves.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "formula.hpp"

namespace elementwise {
namespace {

Dim sum_of_dims(const Dims& x) { return std::accumulate(x.begin() + 1, x.end(), x[0]); }
double sum_of_numbers(const Numbers& x) { return std::accumulate(x.begin() + 1, x.end(), x[0]); }

Dim least_dim(const Dims& x) {
  return std::accumulate(x.begin() + 1, x.end(), x[0], onnxconv::sdk::min);
}
Dim greatest_dim(const Dims& x) {
  return std::accumulate(x.begin() + 1, x.end(), x[0], onnxconv::sdk::max);
}

double least_number(const Numbers& x) {
  return std::accumulate(x.begin(), x.end(), x[0],
                         [](double a, double b) { return b < a || std::isnan(b) ? b : a; });
}

double greatest_number(const Numbers& x) {
  return std::accumulate(x.begin(), x.end(), x[0],
                         [](double a, double b) { return a < b || std::isnan(b) ? b : a; });
}

void configure_div(const Node& node, Formula& formula) {
  if (is_float(node.input(0).element())) {
    formula.on_dims = [](const Dims& x) { return ratio(x[0], x[1]); };
  }
}

void configure_mod(const Node& node, Formula& formula) {
  if (!node.get<bool>("fmod", false)) return;
  formula.function = "truncated_mod";
  formula.on_dims = [](const Dims& x) { return x[0] - truncated_div(x[0], x[1]) * x[1]; };
  formula.on_numbers = [](const Numbers& x) { return std::fmod(x[0], x[1]); };
}

void configure_clip(const Node& node, Formula& formula) {
  if (node.opset() < 11) {
    constexpr float largest = std::numeric_limits<float>::max();
    formula.parameters = {node.get<float>("min", -largest), node.get<float>("max", largest)};
    formula.on_dims = nullptr;
    formula.on_numbers = nullptr;
    return;
  }
  formula.scalar_bounds = true;
  formula.operands = std::vector<size_t>{0};
  for (const size_t index : {1, 2}) {
    const Value bound = node.input(index);
    if (!bound) continue;
    require_single(bound, "a bound");
    formula.operands->push_back(index);
  }
  if (node.input(1) && node.input(2)) return;
  formula.function = node.input(1) ? "maximum" : node.input(2) ? "minimum" : nullptr;
  formula.on_dims = greatest_dim;  // Only a lower bound leaves no gap among the inputs.
  formula.on_numbers = greatest_number;
}

// Before opset 7, a vector of slopes has one for each channel.
void configure_prelu(const Node& node, Formula& formula) {
  const Value slope = node.input(1);
  if (node.opset() < 7 && slope.rank() == 1 && slope.size() != 1 && node.input(0).rank() != 1) {
    formula.axis = 1;
  }
}

}  // namespace

std::vector<Row> arithmetic_rows() {
  return {
      {"Add",
       1,
       {.function = "add", .infix = "+", .on_dims = sum_of_dims, .on_numbers = sum_of_numbers}},
      {"Sub",
       1,
       {.function = "subtract",
        .infix = "-",
        .on_dims = [](const Dims& x) { return x[0] - x[1]; },
        .on_numbers = [](const Numbers& x) { return x[0] - x[1]; }}},
      {"Mul",
       1,
       {.function = "multiply",
        .infix = "*",
        .on_dims = [](const Dims& x) { return x[0] * x[1]; },
        .on_numbers = [](const Numbers& x) { return x[0] * x[1]; }}},
      {"Div",
       1,
       {.function = "divide",
        .infix = "/",
        .on_dims = [](const Dims& x) { return truncated_div(x[0], x[1]); },
        .on_numbers = [](const Numbers& x) { return x[0] / x[1]; },
        .configure = configure_div}},
      {"Mod",
       10,
       {.function = "floor_mod",
        .on_dims = [](const Dims& x) { return x[0] - floor_div(x[0], x[1]) * x[1]; },
        .fusible = false,
        .configure = configure_mod},
       trait::discontinuous},
      {"Neg",
       1,
       {.function = "negate",
        .infix = "-",
        .on_dims = [](const Dims& x) { return -x[0]; },
        .on_numbers = [](const Numbers& x) { return -x[0]; }}},
      {"Abs",
       1,
       {.function = "absolute",
        .on_dims = [](const Dims& x) { return max(x[0], -x[0]); },
        .on_numbers = [](const Numbers& x) { return std::abs(x[0]); }}},
      {"Sign",
       9,
       {.function = "sign", .on_dims = [](const Dims& x) { return less(0, x[0]) - less(x[0], 0); }},
       trait::discontinuous},
      {"Reciprocal",
       1,
       {.function = "reciprocal",
        .on_dims = [](const Dims& x) { return ratio(1, x[0]); },
        .on_numbers = [](const Numbers& x) { return 1 / x[0]; }}},
      {"Sum",
       1,
       {.function = "add",
        .infix = "+",
        .on_dims = sum_of_dims,
        .on_numbers = sum_of_numbers,
        .variadic = true}},
      {"Mean", 1, {.function = "add", .infix = "+", .variadic = true, .average = true}},
      {"Min",
       1,
       {.function = "minimum", .on_dims = least_dim, .on_numbers = least_number, .variadic = true},
       trait::moves_data},
      {"Max",
       1,
       {.function = "maximum",
        .on_dims = greatest_dim,
        .on_numbers = greatest_number,
        .variadic = true},
       trait::moves_data},
      {"Clip",
       1,
       {.function = "clip",
        .on_dims = [](const Dims& x) { return min(max(x[0], x[1]), x[2]); },
        .on_numbers = [](const Numbers& x) { return std::min(std::max(x[0], x[1]), x[2]); },
        .configure = configure_clip}},
      {"Relu", 1, {.function = "relu", .on_dims = [](const Dims& x) { return max(x[0], 0); }}},
      {"LeakyRelu",
       1,
       {.function = "leaky_relu",
        .configure =
            [](const Node& node, Formula& formula) {
              formula.parameters = {node.get<float>("alpha", 0.01F)};
            }}},
      {"PRelu", 1, {.function = "leaky_relu", .configure = configure_prelu}},
  };
}

}  // namespace elementwise
