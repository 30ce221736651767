// The ops that math_functions.hpp serves.
#include <cmath>

#include "formula.hpp"

namespace elementwise {
namespace {

Dim power_of_dim(const Dims& x) {
  const int64_t exponent = x[1].constant().value_or(-1);
  if (exponent < 0 || exponent > 64) return {};
  return product(Dims(static_cast<size_t>(exponent), x[0]));
}

// The common exponents have far quicker kernels.
void configure_pow(const Node& node, Formula& formula) {
  const Value base = node.input(0);
  const std::optional<double> exponent =
      is_single_within(node.input(1), base) ? node.input(1).number() : std::nullopt;
  if (!is_float(base.element())) return;
  if (exponent == 0.5) {
    formula.function = "math::sqrt";
  } else if (exponent == 2 || exponent == 3 || exponent == -1) {
    formula.function = exponent == 2 ? "square" : exponent == 3 ? "cube" : "reciprocal";
    formula.header = arithmetic_header;
  } else {
    return;
  }
  formula.operands = std::vector<size_t>{0};
}

}  // namespace

std::vector<Row> math_rows() {
  return {
      {"Floor",
       1,
       {.function = "math::floor",
        .on_dims = [](const Dims& x) { return floor(x[0]); },
        .on_numbers = [](const Numbers& x) { return std::floor(x[0]); }},
       trait::discontinuous},
      {"Ceil",
       1,
       {.function = "math::ceil",
        .on_dims = [](const Dims& x) { return ceil(x[0]); },
        .on_numbers = [](const Numbers& x) { return std::ceil(x[0]); }},
       trait::discontinuous},
      {"Round",
       11,
       {.function = "math::round",
        .on_dims = [](const Dims& x) { return floor(x[0]) == x[0] ? x[0] : Dim(); },
        .on_numbers = [](const Numbers& x) { return std::nearbyint(x[0]); }},
       trait::discontinuous},
      {"Pow",
       1,
       {.function = "math::pow",
        .on_dims = power_of_dim,
        .on_numbers = [](const Numbers& x) { return std::pow(x[0], x[1]); },
        .configure = configure_pow}},
      {"Sqrt",
       1,
       {.function = "math::sqrt", .on_numbers = [](const Numbers& x) { return std::sqrt(x[0]); }}},
      {"Exp",
       1,
       {.function = "math::exp", .on_numbers = [](const Numbers& x) { return std::exp(x[0]); }}},
      {"Log",
       1,
       {.function = "math::log", .on_numbers = [](const Numbers& x) { return std::log(x[0]); }}},
      {"Expm1", 29, {.function = "math::expm1"}},
      {"Log1p", 29, {.function = "math::log1p"}},
      {"Erf", 9, {.function = "math::erf"}},
      {"Sin", 7, {.function = "math::sin"}},
      {"Cos", 7, {.function = "math::cos"}},
      {"Tan", 7, {.function = "math::tan"}},
      {"Asin", 7, {.function = "math::asin"}},
      {"Acos", 7, {.function = "math::acos"}},
      {"Atan", 7, {.function = "math::atan"}},
      {"Sinh", 9, {.function = "math::sinh"}},
      {"Cosh", 9, {.function = "math::cosh"}},
      {"Tanh", 1, {.function = "math::tanh"}},
      {"Asinh", 9, {.function = "math::asinh"}},
      {"Acosh", 9, {.function = "math::acosh"}},
      {"Atanh", 9, {.function = "math::atanh"}},
  };
}

}  // namespace elementwise
