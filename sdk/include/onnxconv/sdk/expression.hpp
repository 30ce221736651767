// Elementwise ops as formulas, so that rewrites can fuse ops that they have never heard of.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// Code for one element of a node's output, in which $0, $1, ... are the elements of its inputs:
/// `call("leaky_relu", "$0", 0.1F)`. It must compile for floats and for simd::Floats. An input that
/// it does not mention, such as a bound that became a literal, is no operand of it.
///
/// The host keeps it as a graph, so a part that is used twice is computed once.
struct Expression {
  /// The text of a Code.
  std::string text;
  /// The kernel headers that it needs.
  std::vector<std::string> kernels;

  /// The expression of a node whose op has one, and whose output and operands are all float32.
  static std::optional<Expression> of(Node node);
  /// The operand with this index, on its own.
  static Expression argument(size_t index);
  static Expression number(float value);
  /// For an op's `expression`: an operator such as "-" before one operand, or between several.
  static Code apply(const char* sign, const std::vector<Code>& operands);

  /// Whether it mentions an operand.
  bool uses(size_t index) const;
  /// How many ops it stands for.
  size_t operation_count() const;
  /// This expression with each $K replaced by `arguments[K]`.
  Expression substitute(const std::vector<Expression>& arguments) const;

  /// For keeping it in a string-list attribute of a fused node. `from_strings` refuses any other
  /// strings, such as those of a model's file.
  std::vector<std::string> to_strings() const;
  static Expression from_strings(const std::vector<std::string>& strings);
};

/// In emit: a function object of `arity` operands for `elementwise` or an `Activation`. It prints
/// as a kernel's name, a lambda or, if it is long, a named function. Includes the kernels.
Code function_code(const Expression& expression, size_t arity);

}  // namespace onnxconv::sdk
