#include "onnxconv/sdk/expression.hpp"

#include <algorithm>
#include <span>
#include <sstream>

#include "host.hpp"
#include "onnxconv/sdk/glsl.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "onnxconv/sdk/registration.hpp"

namespace onnxconv::sdk {
namespace {

oc_formula_info info_of(const Expression& expression) {
  return detail::info(&oc_host::formula_info, detail::to_text(expression.text));
}

std::string as_formula(const std::string& text) {
  return detail::compose(OC_TERM_FORMULA, {Code::raw(text)}).text();
}

}  // namespace

void detail::set_expression(const Code& expression) {
  host(&oc_host::set_expression, to_text(expression.text()));
}

std::optional<Expression> Expression::of(Node node) {
  if (!node || node.output().element() != Element::float32) return std::nullopt;
  const oc_expression raw = detail::host(&oc_host::formula, node.handle());
  Expression result{detail::from_text(raw.text), {}};
  if (result.text.empty()) return std::nullopt;
  std::istringstream kernels(detail::from_text(raw.kernels));
  for (std::string kernel; kernels >> kernel;) {
    result.kernels.push_back(kernel);
  }
  const oc_formula_info info = info_of(result);
  for (const size_t index : std::span(info.operands, info.operand_count)) {
    if (node.input(index).element() != Element::float32) return std::nullopt;
  }
  // Fused, it would take its neighbours off the device too.
  if (target_device() == "vulkan" && !glsl_function(result, 0, "formula")) return std::nullopt;
  return result;
}

Expression Expression::argument(size_t index) { return {"$" + std::to_string(index), {}}; }

Expression Expression::number(float value) {
  return {detail::compose(OC_TERM_NUMBER, {value}).text(), {}};
}

Code Expression::apply(const char* sign, const std::vector<Code>& operands) {
  std::vector<Code> parts = operands;
  parts.insert(parts.begin(), sign);
  return detail::compose(OC_TERM_OPERATOR, parts);
}

bool Expression::uses(size_t index) const {
  const oc_formula_info info = info_of(*this);
  return std::count(info.operands, info.operands + info.operand_count, index) > 0;
}

size_t Expression::operation_count() const { return info_of(*this).operations; }

Expression Expression::substitute(const std::vector<Expression>& arguments) const {
  std::vector<Code> parts{Code::raw(text)};
  for (const Expression& argument : arguments) {
    parts.push_back(Code::raw(argument.text));
  }
  Expression result{detail::compose(OC_TERM_SUBSTITUTED, parts).text(), kernels};
  const oc_formula_info info = info_of(*this);
  for (const size_t index : std::span(info.operands, info.operand_count)) {
    const std::vector<std::string>& more = arguments[index].kernels;
    result.kernels.insert(result.kernels.end(), more.begin(), more.end());
  }
  std::sort(result.kernels.begin(), result.kernels.end());
  result.kernels.erase(std::unique(result.kernels.begin(), result.kernels.end()),
                       result.kernels.end());
  return result;
}

std::vector<std::string> Expression::to_strings() const {
  std::vector<std::string> strings{as_formula(text)};
  strings.insert(strings.end(), kernels.begin(), kernels.end());
  return strings;
}

Expression Expression::from_strings(const std::vector<std::string>& strings) {
  // A file may name a plugin's fused op, and its text must not become code.
  require(!strings.empty() && as_formula(strings.front()) == strings.front(),
          "only a rewrite can give it a formula");
  return {strings.front(), {strings.begin() + 1, strings.end()}};
}

Code function_code(const Expression& expression, size_t arity) {
  for (const std::string& kernel : expression.kernels) {
    include_kernel(kernel);
  }
  std::vector<Code> parts{Code::raw(expression.text)};
  for (size_t i = 0; i < arity; ++i) {
    parts.push_back(Code::raw(Expression::argument(i).text));
  }
  return detail::compose(OC_TERM_FUNCTION, parts);
}

}  // namespace onnxconv::sdk
