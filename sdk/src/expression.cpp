#include "onnxconv/sdk/expression.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>

#include "host.hpp"
#include "onnxconv/sdk/registration.hpp"

namespace onnxconv::sdk {
namespace {

// Calls `visit(index, before, after)` for each $K, with the text on either side of it, and puts
// what that returns in its place.
template <class Visit>
std::string replace_operands(std::string_view text, const Visit& visit) {
  std::string result;
  for (size_t mark = text.find('$'); mark != std::string_view::npos; mark = text.find('$')) {
    result += text.substr(0, mark);
    size_t index = 0;
    const char* end = std::from_chars(text.data() + mark + 1, text.data() + text.size(), index).ptr;
    text.remove_prefix(static_cast<size_t>(end - text.data()));
    result += visit(index, std::string_view(result), text);
  }
  return result += text;
}

// Whether an operator stands outside all parentheses. The sign of an exponent is none.
bool is_compound(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += static_cast<int>(text[i] == '(') - static_cast<int>(text[i] == ')');
    const bool in_number = i > 1 && text[i - 1] == 'e' && std::isdigit(text[i - 2]) != 0;
    const std::string_view signs = in_number ? " */?" : " +-*/?";
    if (depth == 0 && signs.find(text[i]) != std::string_view::npos) return true;
  }
  return false;
}

bool stands_alone(std::string_view before, std::string_view after) {
  return (before.empty() || before.ends_with('(') || before.ends_with(", ")) &&
         (after.empty() || after.starts_with(')') || after.starts_with(','));
}

}  // namespace

void detail::set_expression(const Code& expression) {
  host(&oc_host::set_expression, to_text(expression.text()));
}

std::optional<Expression> Expression::of(Node node) {
  if (!node || node.output().element() != Element::float32) return std::nullopt;
  const oc_expression raw = detail::host(&oc_host::expression, node.handle());
  Expression result{detail::from_text(raw.text), {}};
  if (result.text.empty()) return std::nullopt;
  std::istringstream kernels(detail::from_text(raw.kernels));
  for (std::string kernel; kernels >> kernel;) {
    result.kernels.push_back(kernel);
  }
  const Values inputs = node.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (result.uses(i) && inputs[i].element() != Element::float32) return std::nullopt;
  }
  return result;
}

Expression Expression::argument(size_t index) { return {"$" + std::to_string(index), {}}; }

bool Expression::uses(size_t index) const {
  bool found = false;
  replace_operands(text, [&](size_t operand, auto, auto) {
    found = found || operand == index;
    return "";
  });
  return found;
}

Expression Expression::substitute(const std::vector<Expression>& arguments) const {
  Expression result{{}, kernels};
  result.text = replace_operands(text, [&](size_t index, auto before, auto after) {
    const Expression& given = arguments.at(index);
    result.kernels.insert(result.kernels.end(), given.kernels.begin(), given.kernels.end());
    const bool bare = !is_compound(given.text) || stands_alone(before, after);
    return bare ? given.text : "(" + given.text + ")";
  });
  std::sort(result.kernels.begin(), result.kernels.end());
  result.kernels.erase(std::unique(result.kernels.begin(), result.kernels.end()),
                       result.kernels.end());
  return result;
}

std::vector<std::string> Expression::to_strings() const {
  std::vector<std::string> strings{text};
  strings.insert(strings.end(), kernels.begin(), kernels.end());
  return strings;
}

Expression Expression::from_strings(const std::vector<std::string>& strings) {
  require(!strings.empty(), "an expression must not be empty");
  return {strings.front(), {strings.begin() + 1, strings.end()}};
}

Code function_code(const Expression& expression, size_t arity) {
  for (const std::string& kernel : expression.kernels) {
    include_kernel(kernel);
  }
  std::vector<Expression> names;
  std::vector<Code> marks;
  std::vector<Code> parameters;
  for (size_t i = 0; i < arity; ++i) {
    names.push_back({arity == 1 ? "x" : std::string(1, static_cast<char>('a' + i)), {}});
    marks.push_back(Code::raw(Expression::argument(i).text));
    parameters.push_back(Code::raw(expression.uses(i) ? "auto " + names.back().text : "auto"));
  }
  Code callee = Code::raw(expression.text.substr(0, expression.text.find('(')));
  if (!is_compound(expression.text) && call_with(callee, marks).text() == expression.text) {
    return callee;
  }
  return call_with("[]", parameters) + " { return " + Code::raw(expression.substitute(names).text) +
         "; }";
}

}  // namespace onnxconv::sdk
