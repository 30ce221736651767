#include "onnxconv/sdk/glsl.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "onnxconv/sdk/lowering.hpp"

namespace onnxconv::sdk {
namespace {

constexpr std::string_view include_start = "#include \"onnxconv/kernels/";
// It has `divide`, which an operator needs.
constexpr const char* math_file = "vulkan_math.glsl";

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }
bool is_word_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_whole_number(std::string_view text) {
  return text.find_first_not_of("0123456789+-*/() ") == std::string_view::npos;
}

// Translates one step of a formula: calls and the four operators, over operands and numbers.
class Translator {
 public:
  explicit Translator(std::string_view source) : rest_(source) {
    text_ = sum();
    failed_ = failed_ || !rest_.empty();
  }

  bool failed() const { return failed_; }
  const std::string& text() const { return text_; }
  const std::set<std::string>& functions() const { return functions_; }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) { failed_ = !take(token) || failed_; }

  std::string take_while(bool (*belongs)(char)) {
    const std::string run(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(run.size());
    failed_ = failed_ || run.empty();
    return run;
  }

  std::string sum() {
    std::string text = product();
    while (!failed_) {
      const char* sign = take("+") ? " + " : take("-") ? " - " : nullptr;
      if (sign == nullptr) break;
      text += sign + product();
    }
    return text;
  }

  std::string product() {
    std::string text = factor();
    while (!failed_) {
      if (take("*")) {
        text += " * " + factor();
      } else if (take("/")) {
        const std::string divisor = factor();
        failed_ = failed_ || (is_whole_number(text) && is_whole_number(divisor));
        text = "divide(" + text + ", " + divisor + ")";
      } else {
        break;
      }
    }
    return text;
  }

  std::string factor() {
    if (failed_) return "";
    if (take("-")) {
      const std::string negated = factor();
      return negated.starts_with('-') ? "-(" + negated + ")" : "-" + negated;
    }
    if (take("(")) {
      const std::string inner = sum();
      expect(")");
      return "(" + inner + ")";
    }
    if (take("$")) return "x" + take_while(is_digit);
    if (take("@")) return "v" + take_while(is_digit);
    if (take("std::numeric_limits<float>::infinity()")) return "INFINITY";
    if (take("std::numeric_limits<float>::quiet_NaN()")) return "NAN";
    if (take("std::bit_cast<float>(")) {
      const std::string bits = take_while(is_word_part);
      expect(")");
      return "uintBitsToFloat(" + bits + ")";
    }
    return !rest_.empty() && is_digit(rest_.front()) ? number() : call();
  }

  std::string number() {
    std::string text = take_while([](char c) { return is_digit(c) || c == '.'; });
    for (const char* mark : {"e-", "e+", "e"}) {
      if (take(mark)) text += mark + take_while(is_digit);
    }
    if (!take("F")) take("f");
    return text;
  }

  std::string call() {
    std::string name = take_while(is_word_part);
    while (take("::")) {
      name += "::" + take_while(is_word_part);
    }
    name = glsl_name(name);
    functions_.insert(name);
    expect("(");
    std::string text = name + "(" + sum();
    while (take(",")) {
      text += ", " + sum();
    }
    expect(")");
    return text + ")";
  }

  std::string_view rest_;
  bool failed_ = false;
  std::string text_;
  std::set<std::string> functions_;
};

bool defines(const std::string& file, std::string_view function, std::set<std::string>& seen) {
  if (!seen.insert(file).second) return false;
  const std::string text = kernel_text(file);
  const std::string head = " " + std::string(function) + "(";
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = std::string_view(text).substr(start, end - start);
    start = end + 1;
    if (line.starts_with(include_start)) {
      const std::string_view name = line.substr(include_start.size());
      if (defines(std::string(name.substr(0, name.find('"'))), function, seen)) return true;
    } else if (!line.empty() && is_word_part(line.front())) {
      if (line.substr(0, line.find('(') + 1).ends_with(head)) return true;
    }
  }
  return false;
}

std::string listed(size_t count, const std::string& before, const std::string& after = "") {
  std::string list;
  for (size_t i = 0; i < count; ++i) {
    list += (i > 0 ? ", " : "") + before + std::to_string(i) + after;
  }
  return list;
}

std::string element_word(Element element) {
  return element == Element::float32 ? "float32" : Phrase(element).text;
}

}  // namespace

std::string glsl_twin(std::string_view kernel) {
  // That is how the host marks the kernels of an expression.
  if (kernel.starts_with("./")) kernel.remove_prefix(2);
  return "vulkan_" + std::string(kernel.substr(0, kernel.rfind('.'))) + ".glsl";
}

std::string glsl_name(std::string function) {
  for (size_t at = function.find("::"); at != std::string::npos; at = function.find("::")) {
    function.replace(at, 2, "_");
  }
  return function == "sign" ? "sign_" : function;
}

std::string glsl_include(std::string_view file) {
  return std::string(include_start) + std::string(file) + "\"\n";
}

bool glsl_defines(std::string_view file, std::string_view function) {
  std::set<std::string> seen;
  return defines(std::string(file), function, seen);
}

std::optional<std::string> glsl_function(const Expression& expression, size_t arity,
                                         std::string_view name) {
  std::set<std::string> files{math_file};
  const std::vector<std::string> steps = formula_steps(expression);
  std::string body;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Translator step(steps[i]);
    if (step.failed()) return std::nullopt;
    for (const std::string& function : step.functions()) {
      const auto kernel = std::ranges::find_if(expression.kernels, [&](const std::string& each) {
        return glsl_defines(glsl_twin(each), function);
      });
      if (kernel == expression.kernels.end()) return std::nullopt;
      files.insert(glsl_twin(*kernel));
    }
    const bool is_last = i + 1 == steps.size();
    body += (is_last ? "  return " : "  precise float v" + std::to_string(i) + " = ");
    body += step.text() + ";\n";
  }
  std::string text;
  for (const std::string& file : files) {
    text += glsl_include(file);
  }
  return text + "\nprecise float " + std::string(name) + "(" + listed(arity, "float x") + ") {\n" +
         body + "}\n";
}

std::string formula_word(const Expression& expression) {
  std::set<std::string> functions;
  for (const std::string& step : formula_steps(expression)) {
    const Translator translated(step);
    functions.insert(translated.functions().begin(), translated.functions().end());
  }
  return functions.size() == 1 ? *functions.begin() : "formula";
}

const char* glsl_type(Element element) {
  using enum Element;
  switch (element) {
    case float32:
    case float16:
    case bfloat16:
      return "float";
    case int8:
    case int16:
    case int32:
      return "int";
    case boolean:
    case uint8:
    case uint16:
    case uint32:
      return "uint";
    case int64:
      return "int64_t";
    case uint64:
      return "uint64_t";
    default:
      return nullptr;
  }
}

std::string elementwise_shader(std::string_view definitions, std::string_view function,
                               const std::vector<Element>& operands, Element result) {
  const auto described = [](Element element) {
    return element_word(element) + ", " + glsl_type(element) + ")\n";
  };
  std::string text = glsl_include("vulkan_elementwise.glsl") + std::string(definitions);
  text += "\nRESULT(" + described(result);
  for (size_t k = 0; k < operands.size(); ++k) {
    text += "OPERAND(" + std::to_string(k) + ", " + described(operands[k]);
  }
  return text + "\nvoid main() {\n  if (locate()) store(" + glsl_type(result) + "(" +
         std::string(function) + "(" + listed(operands.size(), "operand_", "()") + ")));\n}\n";
}

}  // namespace onnxconv::sdk
