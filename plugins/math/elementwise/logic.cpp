// The ops that logic.hpp serves.
#include "formula.hpp"

namespace elementwise {
namespace {

using OnDims = Dim (*)(const Dims&);
using OnNumbers = double (*)(const Numbers&);

Formula predicate(const char* function, OnDims on_dims = nullptr, OnNumbers on_numbers = nullptr) {
  return {.function = function,
          .on_dims = on_dims,
          .on_numbers = on_numbers,
          .predicate = true,
          .fusible = false};
}

void configure_is_inf(const Node& node, Formula& formula) {
  const bool negative = node.get<bool>("detect_negative", true);
  const bool positive = node.get<bool>("detect_positive", true);
  if (!negative || !positive) formula.parameters = {negative, positive};
}

void configure_shift(const Node& node, Formula& formula) {
  const auto direction = node.get<std::string>("direction");
  require(direction == "LEFT" || direction == "RIGHT", "the direction is ", direction,
          ", but must be LEFT or RIGHT");
  if (direction == "RIGHT") formula.function = "shift_right";
}

}  // namespace

std::vector<Row> logic_rows() {
  return {
      {"Equal", 1,
       predicate(
           "equal", [](const Dims& x) { return equal(x[0], x[1]); },
           [](const Numbers& x) -> double { return x[0] == x[1]; }),
       trait::discontinuous},
      {"Less", 1,
       predicate(
           "less", [](const Dims& x) { return less(x[0], x[1]); },
           [](const Numbers& x) -> double { return x[0] < x[1]; }),
       trait::discontinuous},
      {"Greater", 1,
       predicate(
           "greater", [](const Dims& x) { return less(x[1], x[0]); },
           [](const Numbers& x) -> double { return x[0] > x[1]; }),
       trait::discontinuous},
      {"LessOrEqual", 12,
       predicate(
           "less_or_equal", [](const Dims& x) { return 1 - less(x[1], x[0]); },
           [](const Numbers& x) -> double { return x[0] <= x[1]; }),
       trait::discontinuous},
      {"GreaterOrEqual", 12,
       predicate(
           "greater_or_equal", [](const Dims& x) { return 1 - less(x[0], x[1]); },
           [](const Numbers& x) -> double { return x[0] >= x[1]; }),
       trait::discontinuous},
      {"IsNaN", 9, predicate("is_nan"), trait::discontinuous},
      {"IsInf",
       10,
       {.function = "is_inf", .predicate = true, .configure = configure_is_inf},
       trait::discontinuous},
      {"Not", 1, predicate("logical_not", [](const Dims& x) { return 1 - x[0]; })},
      {"And", 1, predicate("logical_and", [](const Dims& x) { return min(x[0], x[1]); })},
      {"Or", 1, predicate("logical_or", [](const Dims& x) { return max(x[0], x[1]); })},
      {"Xor", 1, predicate("logical_xor", [](const Dims& x) { return 1 - equal(x[0], x[1]); })},
      {"Where",
       9,
       {.function = "where",
        .on_dims = [](const Dims& x) { return select(x[0], x[1], x[2]); },
        .on_numbers = [](const Numbers& x) { return x[0] != 0 ? x[1] : x[2]; },
        .fusible = false},
       trait::moves_data},
      {"BitwiseAnd", 18, {.function = "bitwise_and"}},
      {"BitwiseOr", 18, {.function = "bitwise_or"}},
      {"BitwiseXor", 18, {.function = "bitwise_xor"}},
      {"BitwiseNot",
       18,
       {.function = "bitwise_not", .on_dims = [](const Dims& x) { return -1 - x[0]; }}},
      {"BitShift", 11, {.function = "shift_left", .configure = configure_shift}},
  };
}

}  // namespace elementwise
