#include "sdk/driver/runner/unit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <sstream>

namespace onnxconv::driver {
namespace {

// Includes move to the top of the unit, out of the reach of the macro that renames the namespace.
// The words of a shader stay in their list.
std::string isolate(const Converted& model, size_t number, std::set<std::string>& includes) {
  std::string code = fmt::format("#define models models_{}\n", number);
  std::istringstream lines(model.code);
  for (std::string line; std::getline(lines, line);) {
    constexpr std::string_view guard = "#ifndef ";
    if (line.starts_with(guard)) code += fmt::format("#undef {}\n", line.substr(guard.size()));
    if (line.starts_with("#include ") && !line.ends_with(".inc\"")) {
      includes.insert(line);
    } else if (line != "#pragma once") {
      code += line + "\n";
    }
  }
  return code + "#undef models\n";
}

// The lines of the glue that come before a call of `forward` and after it.
struct Lines {
  std::string before;
  std::string after;
};

std::string host_type(const core::Port& input) {
  const std::string scope = input.type.device + "::";
  return input.spelled.substr(input.spelled.starts_with(scope) ? scope.size() : 0);
}

void put_into_state(const core::Port& input, const std::string& value, Lines& lines) {
  if (input.type.device.empty()) {
    lines.before += fmt::format("  state.{} = {};\n", input.member, value);
  } else {
    lines.before += fmt::format("  state.{} = device.upload_later({});\n", input.member, value);
  }
}

// Gives the code for the value. A member that stays where it is stands for an empty output.
std::string take_from_state(const core::Port& output, size_t number, Lines& lines) {
  const std::string member = "state." + output.member;
  const bool is_on_host = output.type.device.empty();
  std::string value = is_on_host ? member : fmt::format("device.download({})", member);
  if (output.empty_shape.empty()) return value;
  std::string stayed;
  if (is_on_host) {
    lines.before += fmt::format("  const auto* before{0} = ({1} = call.ctx.own({1})).data();\n",
                                number, member);
    stayed = fmt::format("{}.data() == before{}", member, number);
  } else {
    lines.before += fmt::format("  const auto before{} = {}.range();\n", number, member);
    stayed = fmt::format("start_together({}.range(), before{})", member, number);
  }
  return fmt::format("{0} ? {1}.part(0, {2}) : {1}", stayed, value, output.empty_shape);
}

// The copies to and from a State are no part of what a call is counted to ask of the device.
void add_device(const Converted& model, Lines& lines) {
  if (!std::ranges::all_of(model.inputs, [](auto& input) { return input.type.device.empty(); })) {
    lines.before.insert(
        0, fmt::format("  static {}::Context device(model.device());\n", model.device));
    lines.before += "  device.finish();\n";
  }
  lines.before += "  const auto counts = model.device().counts();\n";
  lines.after.insert(0, "  call.count_since(counts, model.device());\n");
}

// The inputs of a State are put into it, and its outputs are read from it.
std::string write_forward(const Converted& model, size_t number) {
  const std::string type = fmt::format("models_{}::{}", number, model.class_name);
  Lines lines;
  std::string arguments;
  for (size_t i = 0; const core::Port& input : model.inputs) {
    const std::string value = fmt::format("call.input<{}>({})", host_type(input), i++);
    if (input.member.empty()) arguments += ", " + value;
    if (!input.member.empty()) put_into_state(input, value, lines);
  }
  const size_t result_count = core::plain_ports(model.outputs).size();
  for (size_t i = 0; const core::Port& output : model.outputs) {
    const std::string value = !output.member.empty() ? take_from_state(output, i++, lines)
                              : result_count == 1    ? "result"
                                                     : "result." + output.identifier;
    lines.after += fmt::format("  call.output({});\n", value);
  }
  if (!lines.before.empty()) {
    lines.before.insert(0, fmt::format("  {}::State state;\n", type));
    arguments.insert(0, ", state");
  }
  if (!model.device.empty()) add_device(model, lines);
  return fmt::format(
      "[](const Call& call) {{\n  const auto model = call.load<{}>();\n{}  "
      "{}model.forward(call.ctx{});\n{}}},\n",
      type, lines.before, result_count > 0 ? "const auto result = " : "", arguments, lines.after);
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
