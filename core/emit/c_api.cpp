// NAME_c.h and NAME_c.cpp, which put the model's class behind the runtime's C interface.
#include <fmt/ranges.h>

#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/error.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

std::string print_ports(const Model& model, const char* kind, const std::vector<Port>& ports) {
  std::string text =
      fmt::format("constexpr std::array<onnxconv_port, {}> {}s{{{{\n", ports.size(), kind);
  for (const Port& port : ports) {
    if (!port.type.is_tensor()) {
      refuse("{} {} is {}, but --c-api takes only tensors: cut the model with --from or --to", kind,
             quote(port.name), print_type(model.dims, port.type));
    }
    std::vector<int64_t> dims;
    for (const Dim dim : port.type.shape.value_or(std::vector<Dim>())) {
      dims.push_back(dim.is_constant() ? dim.constant : -1);
    }
    text +=
        fmt::format("    {{{}, {}, {}, {{{}}}}},\n", string_literal(port.name), port.type.element,
                    port.type.shape ? std::ssize(dims) : -1, fmt::join(dims, ", "));
  }
  return text + "}};\n";
}

std::string print_call(const Generated& generated) {
  std::string arguments =
      generated.has_state() ? "call.ctx, *static_cast<Model::State*>(call.state)" : "call.ctx";
  for (size_t i = 0; const Port& port : plain_ports(generated.inputs)) {
    arguments += fmt::format(", call.input<{}>({})", element_type(port.type.element).spelled, i++);
  }
  const std::vector<Port> outputs = plain_ports(generated.outputs);
  std::string text =
      lay_out(1, fmt::format("{}static_cast<const Model*>(model)->forward({});",
                             outputs.empty() ? "" : "const auto result = ", arguments));
  for (size_t i = 0; const Port& port : outputs) {
    const std::string field = outputs.size() == 1 ? "" : "." + port.identifier;
    text += fmt::format("  call.output({}, result{});\n", i++, field);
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
#include "onnxconv/runtime/c_api.hpp"

namespace onnxconv::c_api {{
namespace {{

using Model = models::{type};

{inputs}
{outputs}
void forward(const void* model, const Call& call) {{
{call}}}

constexpr Definition definition{{
    "{name}", inputs, outputs, from_file<Model>, from_memory<Model>, touch_weights<Model>, forward,
    Model::metadata{state}}};

}}  // namespace
}}  // namespace onnxconv::c_api

const onnxconv_api* {name}_c_api() {{
  static const onnxconv_api api = onnxconv::c_api::table<onnxconv::c_api::definition>();
  return &api;
}}
)";

}  // namespace

void add_c_api(const Model& model, Generated& generated) {
  const std::string inputs = print_ports(model, "input", plain_ports(generated.inputs));
  const std::string outputs = print_ports(model, "output", plain_ports(generated.outputs));
  generated.companions[generated.name + "_c.h"] =
      fmt::format(header, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
                  fmt::arg("guard", include_guard(generated.name + "_c_h")));
  generated.companions[generated.name + "_c.cpp"] =
      fmt::format(source, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
                  fmt::arg("type", generated.class_name), fmt::arg("inputs", inputs),
                  fmt::arg("outputs", outputs), fmt::arg("call", print_call(generated)),
                  fmt::arg("state", generated.has_state() ? ", &state_type<Model::State>" : ""));
}

}  // namespace onnxconv::core
