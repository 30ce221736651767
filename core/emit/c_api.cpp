// NAME_c.h and NAME_c.cpp, which put the model's class behind the runtime's C interface.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/ir/element.hpp"

namespace onnxconv::core {
namespace {

bool is_sequence(const Type& type) {
  return type.container == OC_SEQUENCE || type.container == OC_MAP_SEQUENCE;
}

std::string print_port(const Port& port) {
  const Type& type = port.type;
  if (!type.is_tensor()) {
    const char* kind = type.optional ? "OPTIONAL" : is_sequence(type) ? "SEQUENCE" : "MAP";
    return fmt::format("{}, ONNXCONV_{}, 1, {{-1}}", string_literal(port.name), kind);
  }
  std::vector<int64_t> dims;
  for (const Dim dim : type.shape.value_or(std::vector<Dim>())) {
    dims.push_back(dim.is_constant() ? dim.constant : -1);
  }
  return fmt::format("{}, {}, {}, {{{}}}", string_literal(port.name), type.element,
                     type.shape ? std::ssize(dims) : -1, fmt::join(dims, ", "));
}

std::string print_ports(const char* kind, const std::vector<Port>& ports) {
  std::string text =
      fmt::format("constexpr std::array<onnxconv_port, {}> {}s{{{{\n", ports.size(), kind);
  for (const Port& port : ports) {
    text += fmt::format("    {{{}}},\n", print_port(port));
  }
  return text + "}};\n";
}

// As ONNX Runtime writes them.
std::string print_types(const std::vector<Port>& ports) {
  std::string lines;
  for (const Port& port : ports) {
    const Type& type = port.type;
    std::string text = fmt::format("tensor({})", element_type(type.element).name);
    if (type.key != 0) text = fmt::format("map({},{})", element_type(type.key).name, text);
    if (is_sequence(type)) text = fmt::format("seq({})", text);
    if (type.optional) text = fmt::format("optional({})", text);
    lines += fmt::format("    \"{}\",\n", text);
  }
  return fmt::format("constexpr std::array<const char*, {}> types{{\n{}}};\n", ports.size(), lines);
}

std::string print_input(const Port& port, size_t index) {
  const Type& type = port.type;
  if (type.is_tensor()) {
    return fmt::format("call.input<{}>({})", element_type(type.element).spelled, index);
  }
  return fmt::format("container_input<{}>(call, {}, {{{}, {}}})", port.spelled, index, type.element,
                     type.key);
}

std::string print_output(const Port& port, size_t index, const std::string& value) {
  const Type& type = port.type;
  if (type.is_tensor()) return fmt::format("  call.output({}, {});\n", index, value);
  return fmt::format("  container_output(call, {}, {{{}, {}}}, {});\n", index, type.element,
                     type.key, value);
}

std::string print_call(const Generated& generated) {
  std::string arguments =
      generated.has_state() ? "call.ctx, *static_cast<Model::State*>(call.state)" : "call.ctx";
  for (size_t i = 0; const Port& port : plain_ports(generated.inputs)) {
    arguments += ", " + print_input(port, i++);
  }
  const std::vector<Port> outputs = plain_ports(generated.outputs);
  std::string text =
      lay_out(1, fmt::format("{}static_cast<const Model*>(model)->forward({});",
                             outputs.empty() ? "" : "const auto result = ", arguments));
  for (size_t i = 0; const Port& port : outputs) {
    text += print_output(port, i++, outputs.size() == 1 ? "result" : "result." + port.identifier);
  }
  return text;
}

constexpr std::string_view header = R"(/* {generated_by}. */
#ifndef {guard}
#define {guard}

#include "onnxconv/runtime/c_api.h"

#ifdef __cplusplus
extern "C" {{
#endif

/* The inputs, outputs and functions of the model, which stay valid as long as the program runs. */
const onnxconv_api* {name}_c_api(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

constexpr std::string_view source = R"(// {generated_by}.
#include "{name}_c.h"

#include <array>

#include "{name}.hpp"
#include "onnxconv/runtime/{runtime}.hpp"

namespace onnxconv::c_api {{
namespace {{

using Model = {scope}::{type};

{inputs}
{outputs}
{types}
void forward(const void* model, const Call& call) {{
{call}}}

constexpr Definition definition{{
    "{name}", inputs, outputs, types, from_file<Model>, from_memory<Model>, touch_weights<Model>, forward,
    Model::metadata{state}}};

}}  // namespace
}}  // namespace onnxconv::c_api

const onnxconv_api* {name}_c_api() {{
  static const onnxconv_api api = onnxconv::c_api::table<onnxconv::c_api::definition>();
  return &api;
}}
)";

}  // namespace

void add_c_api(Generated& generated) {
  std::vector<Port> ports = plain_ports(generated.inputs);
  const std::string inputs = print_ports("input", ports);
  const std::string outputs = print_ports("output", plain_ports(generated.outputs));
  std::ranges::copy(plain_ports(generated.outputs), std::back_inserter(ports));
  const bool only_tensors = std::ranges::all_of(ports, &Type::is_tensor, &Port::type);
  generated.companions[generated.name + "_c.h"] =
      fmt::format(header, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
                  fmt::arg("guard", include_guard("models_" + generated.name + "_c_h")));
  generated.companions[generated.name + "_c.cpp"] =
      fmt::format(source, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
                  fmt::arg("type", generated.class_name), fmt::arg("inputs", inputs),
                  fmt::arg("outputs", outputs), fmt::arg("types", print_types(ports)),
                  fmt::arg("scope", generated.scope),
                  fmt::arg("runtime", only_tensors ? "c_api" : "c_containers"),
                  fmt::arg("call", print_call(generated)),
                  fmt::arg("state", generated.has_state() ? ", &state_type<Model::State>" : ""));
}

}  // namespace onnxconv::core
