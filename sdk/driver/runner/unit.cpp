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

// The inputs of a State are put into it, and its outputs are read from it.
std::string write_forward(const Converted& model, size_t number) {
  const std::string type = fmt::format("models_{}::{}", number, model.class_name);
  std::string state;
  std::string arguments;
  for (size_t i = 0; const core::Port& input : model.inputs) {
    const std::string value = fmt::format("call.input<{}>({})", input.spelled, i++);
    if (input.member.empty()) arguments += ", " + value;
    if (!input.member.empty()) state += fmt::format("  state.{} = {};\n", input.member, value);
  }
  const size_t result_count = core::plain_ports(model.outputs).size();
  std::string outputs;
  for (size_t i = 0; const core::Port& output : model.outputs) {
    std::string value = !output.member.empty() ? "state." + output.member
                        : result_count == 1    ? "result"
                                               : "result." + output.identifier;
    // A member that stays where it is stands for an empty output.
    if (!output.empty_shape.empty()) {
      state +=
          fmt::format("  const auto* before{0} = ({1} = call.ctx.own({1})).data();\n", ++i, value);
      value = fmt::format("{1}.data() == before{0} ? {1}.part(0, {2}) : {1}", i, value,
                          output.empty_shape);
    }
    outputs += fmt::format("  call.output({});\n", value);
  }
  if (!state.empty()) {
    state.insert(0, fmt::format("  {}::State state;\n", type));
    arguments.insert(0, ", state");
  }
  return fmt::format(
      "[](const Call& call) {{\n  const auto model = call.load<{}>();\n{}  "
      "{}model.forward(call.ctx{});\n{}}},\n",
      type, state, result_count > 0 ? "const auto result = " : "", arguments, outputs);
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
