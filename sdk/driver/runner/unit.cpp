#include "sdk/driver/runner/unit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <sstream>

namespace onnxconv::driver {
namespace {

// Includes move to the top of the unit, out of the reach of the macro that renames the namespace.
std::string isolate(const Converted& model, size_t number, std::set<std::string>& includes) {
  std::string code = fmt::format("#define models models_{}\n", number);
  std::istringstream lines(model.code);
  for (std::string line; std::getline(lines, line);) {
    constexpr std::string_view guard = "#ifndef ";
    if (line.starts_with(guard)) code += fmt::format("#undef {}\n", line.substr(guard.size()));
    if (line.starts_with("#include ")) {
      includes.insert(line);
    } else if (line != "#pragma once") {
      code += line + "\n";
    }
  }
  return code + "#undef models\n";
}

std::string write_forward(const Converted& model, size_t number) {
  std::string code = fmt::format(
      "[](const Call& call) {{\n"
      "  const auto model = call.load<models_{}::{}>();\n"
      "  const auto result = model.forward(call.ctx",
      number, model.class_name);
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    code += fmt::format(", call.input<{}>({})", model.inputs[i].spelled, i);
  }
  code += ");\n";
  for (const core::Port& output : model.outputs) {
    const std::string field = model.outputs.size() == 1 ? "" : "." + output.identifier;
    code += fmt::format("  call.output(result{});\n", field);
  }
  return code + "},\n";
}

}  // namespace

std::string write_unit(std::span<const Converted* const> models) {
  std::set<std::string> includes{"#include \"sdk/driver/harness/glue.hpp\""};
  std::string code;
  std::string forwards;
  for (size_t i = 0; i < models.size(); ++i) {
    code += isolate(*models[i], i, includes);
    forwards += write_forward(*models[i], i);
  }
  return fmt::format(
      "{}\n{}namespace onnxconv::harness {{\nconst Forward forwards[] = {{\n{}}};\n}}\n",
      fmt::join(includes, "\n"), code, forwards);
}

}  // namespace onnxconv::driver
