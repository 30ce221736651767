// Every elementwise op is a row of a table, and one implementation serves them all.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/scalars.hpp"

namespace elementwise {

using namespace onnxconv::sdk;
using Numbers = std::vector<double>;

/// How to compute an op, when the model runs and before.
struct Formula {
  /// The kernel, which gets the operands and then the parameters.
  const char* function = nullptr;
  /// The operator that stands for it in an expression, if there is one.
  const char* infix = nullptr;
  /// One result from one element of each input: for integers and sizes, and for floats.
  Dim (*on_dims)(const Dims&) = nullptr;
  double (*on_numbers)(const Numbers&) = nullptr;
  /// Whether the result is bool whatever the operands are.
  bool predicate = false;
  /// Whether it takes any number of operands, of which the kernel combines two at a time.
  bool variadic = false;
  /// Whether it has a form for vectors of floats, and so can be fused.
  bool fusible = true;
  /// Reads the attributes, and adjusts the formula to them.
  void (*configure)(const Node&, Formula&) = nullptr;

  const char* header = nullptr;
  std::vector<Code> parameters{};
  /// The inputs that are operands. By default, all are.
  std::optional<std::vector<size_t>> operands{};
  /// Whether the operands after the first are single numbers, whatever their rank.
  bool scalar_bounds = false;
  /// Whether the result is then divided by the number of operands.
  bool average = false;
  /// The axis of the first operand at which the second starts, in opsets before 7.
  std::optional<int64_t> axis{};
};

struct Row {
  const char* op;
  int64_t since;
  Formula formula;
  /// Besides those that all have.
  uint64_t traits = 0;
};

/// The kernel headers. Each has a table of the ops that it serves.
inline constexpr const char* arithmetic_header = "arithmetic.hpp";
inline constexpr const char* logic_header = "logic.hpp";
inline constexpr const char* math_header = "math_functions.hpp";
inline constexpr const char* activation_header = "activations.hpp";

std::vector<Row> arithmetic_rows();
std::vector<Row> logic_rows();
std::vector<Row> math_rows();
std::vector<Row> activation_rows();

/// The formula of a node, adjusted to its attributes.
Formula formula_of(const Node& node);

/// Combines two at a time: from the left, but in halves where that would nest too deeply.
template <class Combine>
Code reduce(std::span<const Code> items, const Combine& combine) {
  if (items.size() == 1) return items.front();
  const size_t middle = items.size() > 16 ? items.size() / 2 : items.size() - 1;
  return combine(reduce(items.first(middle), combine), reduce(items.subspan(middle), combine));
}

Entries vulkan_lowering(const char* op);

/// Gives the node its contents, if those of its inputs are known and few.
void fold_formula(const Formula& formula, Folding& node);

}  // namespace elementwise
